"""Particle swarm optimization, with the settings of paper 3 as defaults."""

from dataclasses import dataclass

import numpy as np

from blastkit.search.optimizers.swarm import Optimizer, Swarm


@dataclass(frozen=True)
class PSO(Optimizer):
    """Each particle is drawn to its own best point and to the swarm's.

    Parameters
    ----------
    inertia, cognitive, social
        The weights w, φ₁ and φ₂.
    max_velocity
        The longest step in any dimension, in that parameter's own units. The paper's 2 suits
        k and d; raise it for a range such as 50 to 500 trees.
    """

    inertia: float = 0.9
    cognitive: float = 1.5
    social: float = 1.5
    max_velocity: float = 2.0

    def run(self, swarm: Swarm, iterations: int) -> None:
        velocity = np.zeros_like(swarm.x)
        own_best, own_fitness = swarm.x, swarm.fitness
        for _ in swarm.iterate(iterations):
            velocity = (
                self.inertia * velocity
                + self.cognitive * swarm.uniform() * (own_best - swarm.x)
                + self.social * swarm.uniform() * (swarm.best - swarm.x)
            ).clip(-self.max_velocity, self.max_velocity)
            swarm.move_to(swarm.x + velocity)

            own_best = np.where((swarm.fitness < own_fitness)[:, None], swarm.x, own_best)
            own_fitness = np.minimum(swarm.fitness, own_fitness)
