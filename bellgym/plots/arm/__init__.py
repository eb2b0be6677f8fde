"""An arm's workspace and configuration space, with a plan in both."""

from bellgym.plots.arm.joint_maps import configuration_space
from bellgym.plots.arm.scenery import workspace
from bellgym.plots.arm.side_by_side import overview, save_animation

__all__ = ["configuration_space", "overview", "save_animation", "workspace"]
