"""Random search: the baseline that any optimizer has to beat."""

from dataclasses import dataclass

from blastkit.search.optimizers.swarm import Optimizer, Swarm


@dataclass(frozen=True)
class RandomSearch(Optimizer):
    """Draw every point afresh, uniformly on the box."""

    def run(self, swarm: Swarm, iterations: int) -> None:
        for _ in swarm.iterate(iterations):
            swarm.move_to(swarm.lower + swarm.uniform() * (swarm.upper - swarm.lower))
