"""A study's report, and its charts as Matplotlib figures."""

from bellgym.experiments.report.figures import curves_figure, heat_map_figure, sensitivity_figure
from bellgym.experiments.report.page import card as card
from bellgym.experiments.report.page import write_report

__all__ = ["curves_figure", "heat_map_figure", "sensitivity_figure", "write_report"]
