"""The envs whose states can be laid out as a map."""

import sys
from types import MethodType
from typing import Any, NamedTuple

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv
from matplotlib.ticker import MaxNLocator

from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.support import single_envs
from bellgym.core.world import SUCCEEDS
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.envs.grid.layout import CLIFF, GOAL, HOLE, WALL
from bellgym.envs.grid.rules import MOVES, Rules
from bellgym.envs.grid.task import GridTask
from bellgym.planning import Model


class Map(NamedTuple):
    """Tiles, and the (down, right) of each action.

    An arm's map has `joints`: the number, the values and the unit of the one that runs to the
    right, then of the one that runs upward.
    """

    tiles: Ints
    moves: Array
    joints: tuple[tuple[int, Floats, str], ...] = ()
    rules: Rules | None = None  # a GridWorld's, with its wind and portals

    def arrange(self, by_state: Array) -> Array:
        """An entry per state, laid out like the tiles."""
        if self.joints:
            return np.rot90(by_state.reshape(self.tiles.shape[::-1]))
        return by_state.reshape(self.tiles.shape)

    def cells(self, states: list[int]) -> Ints:
        """The (row, col) of each state."""
        places = np.argsort(self.arrange(np.arange(self.tiles.size)), axis=None)[states]
        return np.transpose(np.unravel_index(places, self.tiles.shape))


def degree_ticks(most: int) -> MaxNLocator:
    """Ticks at round angles, such as the multiples of 30°, 45° or 90°."""
    return MaxNLocator(most, steps=[1, 1.5, 3, 4.5, 6, 9, 10])


def task_of(env: Any) -> Any:
    """The task of one of our envs or vector envs, or of its model; None for any other."""
    if isinstance(env, Model):  # It asks its task for the observations of states.
        return env.present.__self__ if isinstance(env.present, MethodType) else None
    base = single_envs(env)[0].unwrapped
    if isinstance(base, GridWorldEnv) and not base.is_pool:  # A pool's values fit on no one map.
        return base.maze
    return getattr(base, "task", None)


def count_joints(task: Any) -> int:
    """Those of an arm's lattice; 0 for any other task, which need not wait for the arms to load."""
    arms = sys.modules.get("bellgym.envs.arm.task")
    return len(task.axes.shape) if arms and isinstance(task, arms.ArmTask) else 0


def map_of(env: Any) -> Map | None:
    """The map of a GridWorld, an arm with two joints, FrozenLake or CliffWalking."""
    base: Any = env if isinstance(env, Model) else single_envs(env)[0].unwrapped
    task = task_of(base)
    if isinstance(task, GridTask):
        return Map(task.tiles, task.axes.moves, rules=task.rules)
    if count_joints(task) == 2:
        tiles = np.select([task.dynamics.endings == SUCCEEDS, task.terminal], [GOAL, WALL])
        moves = task.axes.moves[:, ::-1] * [-1, 1]
        arm = task.scene.arm
        joints = tuple(zip(arm.joints, task.space.ticks, arm.units, strict=True))
        return Map(np.rot90(tiles.reshape(task.axes.shape)), moves, joints)
    if type(base) is FrozenLakeEnv:
        letters = np.asarray(base.desc)
        tiles = np.select([letters == b"H", letters == b"G"], [HOLE, GOAL])
        return Map(tiles, MOVES[[2, 1, 3, 0]])
    if type(base) is CliffWalkingEnv:
        tiles = base._cliff * CLIFF
        tiles[-1, -1] = GOAL
        return Map(tiles, MOVES[[0, 3, 1, 2]])
    return None
