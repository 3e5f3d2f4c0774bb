"""Population-based optimizers. Each minimises any function on a box."""

from blastkit.search.optimizers.hpo import HPO
from blastkit.search.optimizers.pso import PSO
from blastkit.search.optimizers.random_search import RandomSearch
from blastkit.search.optimizers.sboa import SBOA
from blastkit.search.optimizers.sthvo import STHVO
from blastkit.search.optimizers.swarm import Minimum, Optimizer, Swarm

OPTIMIZERS: dict[str, Optimizer] = {
    "sboa": SBOA(),
    "sthvo": STHVO(),
    "pso": PSO(),
    "hpo": HPO(),
    "random": RandomSearch(),
}
__all__ = [
    "HPO",
    "OPTIMIZERS",
    "PSO",
    "SBOA",
    "STHVO",
    "Minimum",
    "Optimizer",
    "RandomSearch",
    "Swarm",
]
