"""The workspace beside the configuration space, still or animated."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import PathLike, write_atomically
from bellgym.envs.arm import drawing
from bellgym.envs.arm.route import ArmPlan, poses_along
from bellgym.envs.arm.task import ArmTask
from bellgym.envs.shared.polylines import lengths
from bellgym.plots.arm.common import START, any_arm_task, arm_task, start_of
from bellgym.plots.arm.joint_maps import configuration_space, on_map
from bellgym.plots.arm.scenery import show_workspace, workspace_backdrop
from bellgym.plots.figure import Figure

#: Where a cursor stands, given a pose and the share of the path that lies before it.
_Place = Callable[[Floats, float], Any]
_MOST_NAMED = 10


def _on_map(task: ArmTask, pair: Sequence[int], pose: Floats, _: float) -> Floats:
    return on_map(task, pose, pair)


class _Overview:
    """The workspace beside maps of the configuration space, in which the arm can be moved.

    Without a lattice there are no maps, and the joints' angles along the plan take their place.
    """

    def __init__(self, env: Any, plan: ArmPlan | None) -> None:
        self.task = task = any_arm_task(env)
        indices, start = range(len(task.scene.arm.joints)), start_of(task, plan)
        # Every pair up to four joints; beyond that, each joint with the next.
        chosen = combinations(indices, 2) if len(indices) <= 4 else pairwise(indices)
        pairs = [list(pair) for pair in chosen if isinstance(task, ArmTask)] or [[0]]
        n_rows = min(2, len(pairs))
        n_columns = -(-len(pairs) // n_rows)
        widths = [5.5, 5.5 * n_columns / n_rows][: 2 if plan or isinstance(task, ArmTask) else 1]
        self.figure = Figure(figsize=(sum(widths) + 0.5, 5.8), dpi=110, layout="constrained")
        grid = self.figure.add_gridspec(1, len(widths), width_ratios=widths)
        left, right = (
            self.figure.add_subfigure(grid[0]),
            self.figure.add_subfigure(grid[-1], frameon=False),
        )
        self.backdrop = workspace_backdrop(task.scene, start, plan)
        self.image = show_workspace(left.add_subplot(), task.scene, self.backdrop, start)
        self.cursors: list[tuple[Line2D, _Place]] = []
        if isinstance(task, ArmTask):
            self._add_maps(right, (n_rows, n_columns), pairs, env, plan)
        elif plan:
            self._add_angles(right.add_subplot(), plan)

    def _add_cursor(self, ax: Axes, place: _Place) -> None:
        (cursor,) = ax.plot([], [], "o", color=START, markersize=8, markeredgecolor="white")
        self.cursors.append((cursor, place))

    def _add_maps(
        self,
        panel: SubFigure,
        shape: tuple[int, int],
        pairs: list[list[int]],
        env: Any,
        plan: ArmPlan | None,
    ) -> None:
        task = arm_task(env)
        for k, pair in enumerate(pairs):
            ax = panel.add_subplot(*shape, k + 1)
            configuration_space(env, plan, [task.scene.arm.joints[j] for j in pair], ax=ax)
            self._add_cursor(ax, partial(_on_map, task, pair))
            if len(pairs) > 1:
                ax.set_title("")
        if len(pairs) > 1:
            panel.suptitle("Configuration space, projected (darker: more blocked)")
        entries = ax.get_legend_handles_labels()
        if len(pairs) < shape[0] * shape[1]:
            panel.legend(*entries, loc="center", bbox_to_anchor=(0.85, 0.27), frameon=False)
        else:
            panel.legend(*entries, loc="outside lower center", ncols=5, frameon=False)

    def _add_angles(self, ax: Axes, plan: ArmPlan) -> None:
        arm = plan.scene.arm
        travelled = np.append(0, lengths(plan.angles_deg * arm.weights).cumsum())
        scale = np.where(arm.slides, 100, 1)  # Centimetres fit on an axis of degrees.
        for joint, slides, values in zip(
            arm.joints, arm.slides, (plan.angles_deg * scale).T, strict=True
        ):
            ax.plot(travelled, values, ".-", label=f"joint {joint}{' (cm)' if slides else ''}")
        ax.set(title="Joint angles", xlabel="distance along the path (°)", ylabel="angle (°)")
        if len(arm.joints) <= _MOST_NAMED:
            ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        self._add_cursor(
            ax, lambda pose, share: (np.full(len(pose), share * travelled[-1]), pose * scale)
        )

    def frames(self, poses: Floats) -> list[Image.Image]:
        """A picture for each pose. Only what moves is drawn again."""
        screen: Any = FigureCanvasAgg(self.figure)
        screen.draw()
        still, frames = screen.copy_from_bbox(self.figure.bbox), []
        for pose, share in zip(poses, np.linspace(0, 1, len(poses)), strict=True):
            screen.restore_region(still)
            self.image.set_data(drawing.picture(self.backdrop, self.task.scene.arm, pose))
            for cursor, place in self.cursors:
                cursor.set_data(*place(pose, share))
            spines = self.image.axes.spines.values() if self.task.scene.arm.dims == 2 else ()
            marks = *self.image.axes.lines, *self.image.axes.texts
            for artist in (self.image, *spines, *marks, *(cursor for cursor, _ in self.cursors)):
                self.figure.draw_artist(artist)
            frames.append(Image.fromarray(np.asarray(screen.buffer_rgba())).convert("RGB"))
        return frames


def overview(env: Any, plan: ArmPlan | None = None) -> Figure:
    """The workspace beside the configuration space, with the plan in both.

    Args:
        env: A RobotArm env.
        plan: A result of `bellgym.plan`.

    Returns:
        The figure.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.plots.arm import overview
        >>> overview(gym.make("RobotArm-v0")).savefig("arm.png")
    """
    return _Overview(env, plan).figure


def save_animation(env: Any, plan: ArmPlan, path: PathLike, n_frames: int = 48) -> None:
    """Write a GIF of the overview, in which the arm follows the plan at a steady speed.

    Args:
        env: A RobotArm env.
        plan: A result of `bellgym.plan`.
        path: The file to write.
        n_frames: From 2 to 1,000.

    Example:
        >>> import gymnasium as gym
        >>> import bellgym
        >>> from bellgym.plots.arm import save_animation
        >>> env = gym.make("RobotArm-v0")
        >>> save_animation(env, bellgym.plan(env), "arm.gif", n_frames=3)
    """
    poses = poses_along(plan, checks.integer("n_frames", n_frames, 2, 1000))
    frames = _Overview(env, plan).frames(poses)
    palette = frames[0].quantize(255, Image.Quantize.MEDIANCUT)  # One for all, or they flicker.
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = [600, *[80] * (len(frames) - 2), 1200]
    with write_atomically(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
