"""Descriptions of runs, and studies of many runs on one machine or a cluster."""

from bellgym.experiments.curves import Curves
from bellgym.experiments.results import Results, load_results
from bellgym.experiments.run import Run
from bellgym.experiments.study import Study, load_study
from bellgym.experiments.sweeping import sweep
from bellgym.experiments.tuning.tune import tune
from bellgym.experiments.winners import Winner

__all__ = [
    "Curves",
    "Results",
    "Run",
    "Study",
    "Winner",
    "load_results",
    "load_study",
    "sweep",
    "tune",
]
