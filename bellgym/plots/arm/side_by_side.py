"""The workspace beside the configuration space, still or animated."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.files import PathLike, write_atomically
from bellgym.envs.arm import drawing
from bellgym.envs.arm.route import ArmPlan
from bellgym.envs.shared.polylines import evenly_spaced
from bellgym.plots.arm.common import START, arm_task, start_of
from bellgym.plots.arm.joint_maps import configuration_space, on_map
from bellgym.plots.arm.scenery import show_workspace, workspace_backdrop


class _Overview:
    """The workspace beside maps of the configuration space, in which the arm can be moved."""

    def __init__(self, env: Any, plan: ArmPlan | None) -> None:
        self.task = task = arm_task(env)
        joints, start = task.scene.arm.joints, start_of(task, plan)
        indices = range(len(joints))
        # Every pair up to four joints; beyond that, each joint with the next.
        chosen = combinations(indices, 2) if len(joints) <= 4 else pairwise(indices)
        pairs = [list(pair) for pair in chosen] or [[0]]
        n_rows = min(2, len(pairs))
        n_columns = -(-len(pairs) // n_rows)
        widths = [5.5, 5.5 * n_columns / n_rows]
        self.figure = Figure(figsize=(sum(widths) + 0.5, 5.8), dpi=110, layout="constrained")
        grid = self.figure.add_gridspec(1, 2, width_ratios=widths)
        left, right = (self.figure.add_subfigure(grid[k]) for k in range(2))
        self.backdrop = workspace_backdrop(task, plan)
        self.image = show_workspace(left.add_subplot(), task.scene, self.backdrop, start)
        self.cursors: list[tuple[Line2D, Sequence[int]]] = []
        for k, pair in enumerate(pairs):
            ax = right.add_subplot(n_rows, n_columns, k + 1)
            configuration_space(env, plan, [joints[j] for j in pair], ax=ax)
            (cursor,) = ax.plot([], [], "o", color=START, markersize=8, markeredgecolor="white")
            self.cursors.append((cursor, pair))
            if len(pairs) > 1:
                ax.set_title("")
        if len(pairs) > 1:
            right.suptitle("Configuration space, projected (darker: more blocked)")
        entries = ax.get_legend_handles_labels()
        if len(pairs) < n_rows * n_columns:
            right.legend(*entries, loc="center", bbox_to_anchor=(0.85, 0.27), frameon=False)
        else:
            right.legend(*entries, loc="outside lower center", ncols=5, frameon=False)

    def frames(self, poses: Floats) -> list[Image.Image]:
        """A picture for each pose. Only what moves is drawn again."""
        screen: Any = FigureCanvasAgg(self.figure)
        screen.draw()
        still, frames = screen.copy_from_bbox(self.figure.bbox), []
        for pose in poses:
            screen.restore_region(still)
            self.image.set_data(drawing.picture(self.backdrop, self.task.scene.arm, pose))
            for cursor, pair in self.cursors:
                cursor.set_data(*on_map(self.task, pose, pair))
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
    poses = evenly_spaced(plan.angles_deg, checks.integer("n_frames", n_frames, 2, 1000))
    frames = _Overview(env, plan).frames(poses)
    palette = frames[0].quantize(255, Image.Quantize.MEDIANCUT)  # One for all, or they flicker.
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = [600, *[80] * (len(frames) - 2), 1200]
    with write_atomically(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
