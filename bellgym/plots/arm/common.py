"""What the pictures of an arm share."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from bellgym.core.arrays import Floats
from bellgym.envs.arm import drawing
from bellgym.envs.arm.route import ArmPlan
from bellgym.envs.arm.sampling import SamplingTask
from bellgym.envs.arm.task import ArmTask
from bellgym.plots.figure import Figure, ShownAxes
from bellgym.plots.maps import task_of

PATH, START, GOAL, BLOCKED = (
    to_hex(tuple(np.divide(color, 255)))
    for color in (
        drawing.PATH_COLOR,
        drawing.ARM_COLORS[0],
        drawing.GOAL_COLORS[1],
        drawing.OBSTACLE_COLOR,
    )
)


def any_arm_task(env: Any) -> ArmTask | SamplingTask:
    if not isinstance(task := task_of(env), ArmTask | SamplingTask):
        raise ValueError(f"env must be a RobotArm-v0 env; got {env!r}.")
    return task


def arm_task(env: Any) -> ArmTask:
    """The task of an env that has a lattice."""
    if isinstance(task := any_arm_task(env), SamplingTask):
        task.refuse()
    return task


def new_axes() -> Axes:
    return Figure(figsize=(6, 5.5), layout="constrained").add_subplot(axes_class=ShownAxes)


def start_of(task: ArmTask | SamplingTask, plan: ArmPlan | None) -> Floats:
    if plan:
        return np.asarray(plan.angles_deg[0])
    if isinstance(task, ArmTask) and task.scene.start is None:
        return task.space.angles(task.starts[0])
    return task.scene.first_pose
