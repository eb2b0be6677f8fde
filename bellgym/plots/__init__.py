"""Pictures. Each function returns a Matplotlib `Figure`, or draws on the axes that it is given."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bellgym.plots.cascade import cascade_figure
from bellgym.plots.curves import learning_curve
from bellgym.plots.errors import q_figure
from bellgym.plots.grid import draw_path, draw_policy, draw_values
from bellgym.plots.paths import path_figure
from bellgym.plots.policies import policy_figure
from bellgym.plots.prediction import v_figure
from bellgym.plots.training import training_figure
from bellgym.plots.vision import feature_images

if TYPE_CHECKING:
    from bellgym.plots import arm

__all__ = [
    "arm",
    "cascade_figure",
    "draw_path",
    "draw_policy",
    "draw_values",
    "feature_images",
    "learning_curve",
    "path_figure",
    "policy_figure",
    "q_figure",
    "training_figure",
    "v_figure",
]


def __getattr__(name: str) -> Any:
    if name == "arm":  # It loads on first use, since it needs all the robots' code.
        return import_module("bellgym.plots.arm")
    raise AttributeError(f"module 'bellgym.plots' has no attribute {name!r}")
