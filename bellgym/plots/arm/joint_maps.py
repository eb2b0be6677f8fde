"""Maps of the configuration space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.envs.arm.route import ArmPlan
from bellgym.envs.arm.scene import ToolGoal
from bellgym.envs.arm.task import ArmTask
from bellgym.envs.shared.polylines import subdivided
from bellgym.plots.arm.common import BLOCKED, GOAL, PATH, START, arm_task, new_axes, start_of
from bellgym.plots.maps import degree_ticks

_SHADES = LinearSegmentedColormap.from_list("blocked", ["white", BLOCKED])
_SLICE_PIXELS = 500
_MOST_DOTS = 1500


def _ranges(task: ArmTask) -> Floats:
    """(joints, 2) The angles that each joint's axis shows."""
    arm = task.scene.arm
    return np.where(arm.wraps[:, None], (-180.0, 180.0), arm.limits_deg)


def on_map(task: ArmTask, poses: Floats, pair: Sequence[int]) -> Floats:
    """(2, n) Where poses lie on a map of two joints. A single joint has a strip."""
    poses = np.atleast_2d(poses)
    places = np.where(abs(poses) <= 180, poses, task.scene.arm.wrapped(poses)).T[list(pair)]
    return places if len(pair) == 2 else np.concatenate([places, 0 * places])


def _show_slice(ax: Axes, task: ArmTask, pair: Sequence[int], pose: Floats) -> None:
    """Poses checked afresh, far more finely than on the lattice."""
    ranges = _ranges(task)[list(pair)]
    shares = (np.arange(_SLICE_PIXELS) + 0.5) / _SLICE_PIXELS
    grids = np.meshgrid(*(low + shares * (high - low) for low, high in ranges))
    poses = np.tile(pose, (*grids[0].shape, 1))
    poses[..., list(pair)] = np.stack(grids, axis=-1)
    blocked = np.atleast_2d(~task.space.collisions.is_free(poses)).astype(float)
    left, right, bottom, top, *_ = *ranges.ravel(), -1, 1
    extent = left, right, bottom, top
    ax.imshow(blocked, _SHADES, vmin=0, vmax=1, origin="lower", extent=extent, aspect="auto")


def _show_projection(ax: Axes, task: ArmTask, pair: Sequence[int]) -> None:
    """The share of the lattice's poses that is blocked, over all the other joints."""
    space = task.space
    free = np.moveaxis(space.free.reshape(space.axes.shape), pair, (0, 1))
    blocked, centers = 1 - free.mean(axis=tuple(range(2, free.ndim))), []
    for axis, joint in enumerate(pair):
        # One cell more on each side fills the map to its edge, round the circle or up to a limit.
        count, step = len(space.ticks[joint]), space.steps[joint]
        indices = np.arange(-1, count + 1)
        blocked = blocked.take(indices, axis, mode="wrap" if space.axes.wraps[joint] else "clip")
        centers.append(space.ticks[joint][0] + step * indices)
    ax.pcolormesh(*centers, blocked.T, cmap=_SHADES, norm=PowerNorm(0.6, 0, 1), rasterized=True)


def _show_plan(ax: Axes, task: ArmTask, plan: ArmPlan | None, pair: Sequence[int]) -> None:
    goal = (plan or task).scene.goal
    if isinstance(goal, ToolGoal):
        poses = task.space.angles(task.space.states_near(*goal))
        places = np.unique(on_map(task, poses, pair), axis=1)
        ax.plot(*places, ".", color=GOAL, markersize=4, label="tool at goal")
    if plan:
        line = on_map(task, subdivided(plan.angles_deg, 0.5), pair)
        jumps = np.flatnonzero((abs(np.diff(line)) > 180).any(axis=0)) + 1
        ax.plot(*np.insert(line, jumps, np.nan, axis=1), color=PATH, linewidth=2, label="path")
        goal = plan.angles_deg[-1]
    marks = [("start", start_of(task, plan), "o", 9, START), ("goal", goal, "*", 15, GOAL)]
    for label, pose, marker, size, color in marks:
        if isinstance(pose, np.ndarray):
            style: dict[str, Any] = {"color": color, "ms": size, "mec": "white", "clip_on": False}
            ax.plot(*on_map(task, pose, pair), marker, label=label, zorder=3, **style)


def configuration_space(
    env: Any,
    plan: ArmPlan | None = None,
    joints: Sequence[int] | None = None,
    through_deg: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A map of two joints' angles, grey where the arm collides.

    With more joints it is a projection: the darker, the more of the other joints' lattice poses
    are blocked. The path is projected too, so it may cross grey without touching anything.

    Args:
        env: A RobotArm env.
        plan: A result of `bellgym.plan`.
        joints: The two joints to show, numbered from 0. By default, the first two that move.
        through_deg: A pose. Shows the slice through it, not a projection.
        ax: Where to draw.

    Returns:
        The axes.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.plots.arm import configuration_space
        >>> configuration_space(gym.make("RobotArm-v0")).get_xlabel()
        'joint 0 (°)'
    """
    task, ax = arm_task(env), ax or new_axes()
    arm, space = task.scene.arm, task.space
    joints = arm.joints[:2] if joints is None else joints
    pair = [arm.joints.index(checks.one_of("Each of joints", j, arm.joints)) for j in joints]
    if not len(set(pair)) == len(pair) == min(2, len(arm.joints)):
        raise ValueError(f"joints must be two different joints out of {arm.joints}; got {joints}.")
    if through_deg is not None:
        pose = arm.checked_poses(through_deg).reshape(len(arm.joints))
        _show_slice(ax, task, pair, pose)
        held = [
            f"joint {j} at {pose[k]:g}{arm.units[k]}"
            for k, j in enumerate(arm.joints)
            if k not in pair
        ]
        ax.set_title(", ".join(["Slice", *held]))
    elif len(arm.joints) > 2:
        _show_projection(ax, task, pair)
        ax.set_title("Configuration space, projected")
    else:
        _show_slice(ax, task, pair, np.zeros(len(pair)))
        ax.set_title("Configuration space")
        if task.n_states <= _MOST_DOTS:
            dots = on_map(task, space.angles(np.flatnonzero(space.free)), pair)
            ax.plot(*dots, ".", color=BLOCKED, markersize=2.5, label="lattice")
    _show_plan(ax, task, plan, pair)
    ax.set_yticks([])
    for axis, name, k in zip((ax.xaxis, ax.yaxis), "xy", pair, strict=False):
        label = f"joint {arm.joints[k]} ({arm.units[k].strip()})"
        ax.set(**{f"{name}lim": _ranges(task)[k], f"{name}label": label})
        most = 8 if len(arm.joints) <= 2 else 4
        axis.set_major_locator(MaxNLocator(most - 1) if arm.slides[k] else degree_ticks(most))
    ax.set_box_aspect(1 if len(pair) == 2 else 0.15)
    return ax
