"""Hyperparameter search with swarm optimizers, made fast by sharing work between candidates."""

from blastkit.search.scorer import CandidateScorer
from blastkit.search.search_cv import SwarmSearchCV, convergence
from blastkit.search.space import Interval
from blastkit.search.tuning import Trace, tune

__all__ = ["CandidateScorer", "Interval", "SwarmSearchCV", "Trace", "convergence", "tune"]
