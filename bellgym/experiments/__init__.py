"""Descriptions of runs, and studies of many runs on one machine or a cluster."""

from bellgym.experiments.results import Results, load_results
from bellgym.experiments.run import Run
from bellgym.experiments.study import Study, load_study
from bellgym.experiments.sweeping import sweep

__all__ = ["Results", "Run", "Study", "load_results", "load_study", "sweep"]
