"""Racetrack-v0."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, known_layer
from bellgym.envs.grid.layout import CLIFF, GOAL, START, WALL, letters_of
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.envs.textbook import drawing
from bellgym.envs.textbook.problem import Problem, ProblemEnv
from bellgym.envs.textbook.tables import Branch
from bellgym.envs.textbook.tracks import load_track, require_finish

#: What each action adds to the velocity: (up, right).
PUSHES = np.array([(up, right) for up in (-1, 0, 1) for right in (-1, 0, 1)])


def _swept_cells(up: int, right: int) -> list[tuple[int, int]]:
    """Each (up, right) that a straight move touches, if only at a corner."""
    rows, columns = (range(min(0, side), max(0, side) + 1) for side in (up, right))
    reach = (abs(up) + abs(right)) / 2
    return [(u, r) for u in rows for r in columns if abs(u * right - r * up) <= reach]


class Racetrack(Problem):
    def __init__(
        self,
        tiles: Ints,
        speeds: range,
        slip: float,
        max_steps: int | None,
        reward_noise: float,
        observation: str,
    ) -> None:
        self.tiles, self.speeds, self.slip = tiles, speeds, checks.number("slip", slip, 0, 1)
        axes = {"row": len(tiles), "col": tiles.shape[1], "up": len(speeds), "right": len(speeds)}
        super().__init__(axes, len(PUSHES), max_steps, reward_noise, observation)

    def is_start(self, state: Any) -> Any:
        row, col, up, right = state
        return (self.tiles[row, col] == START) & (up == 0) & (right == 0)

    def ending(self, state: Any) -> Any:
        tile = self.tiles[state[:2]]
        return np.select([tile == WALL, tile == GOAL], [FAILS, SUCCEEDS], CONTINUES)

    def velocity(self, state: Any) -> tuple[Any, Any]:
        """(up, right). A state holds each modulo the number of speeds, since it may be negative."""
        slowest, n = self.speeds[0], len(self.speeds)
        return (state[2] - slowest) % n + slowest, (state[3] - slowest) % n + slowest

    def outcomes(self, state: Any, action: Ints) -> Iterator[Branch]:
        old_up, old_right = self.velocity(state)
        up = np.clip(old_up + PUSHES[action, 0], self.speeds[0], self.speeds[-1])
        right = np.clip(old_right + PUSHES[action, 1], self.speeds[0], self.speeds[-1])
        stops = (up == 0) & (right == 0)
        up, right = np.where(stops, old_up, up), np.where(stops, old_right, right)
        yield from self._drive(1 - self.slip, state[0], state[1], up, right)
        yield from self._drive(self.slip, state[0], state[1], old_up, old_right)

    def _drive(
        self, chance: float, row: Ints, col: Ints, up: Ints, right: Ints
    ) -> Iterator[Branch]:
        n = len(self.speeds)
        to_row, to_col, crashes = self._moves[:, row, col, up % n, right % n]
        yield Branch(chance * (1 - crashes), (to_row, to_col, up % n, right % n), -1.0)
        line = np.nonzero(self.tiles == START)
        yield Branch(chance * crashes / len(line[0]), (*line, 0, 0), -1.0)

    @cached_property
    def _moves(self) -> Ints:
        """For each cell and velocity, the row and the column reached, and 1 for a crash."""
        moves, margin = np.zeros((3, *self.shape), int), self.speeds[-1]
        padded = np.pad(self.tiles, margin, constant_values=WALL)
        rows, columns = np.meshgrid(*map(np.arange, self.tiles.shape), indexing="ij")
        for up, right in product(self.speeds, repeat=2):
            to_row, to_col, crashes = (moves[k, ..., up, right] for k in range(3))
            to_row[:], to_col[:] = rows - up, columns + right
            # Backwards along the path, so that the first wall or finish cell has the last word.
            for u, r in sorted(_swept_cells(up, right), key=lambda x: -abs(x[0]) - abs(x[1])):
                tile = padded[margin + rows - u, margin + columns + r]
                met = (tile == WALL) | (tile == GOAL)
                to_row[met], to_col[met], crashes[met] = (
                    rows[met] - u,
                    columns[met] + r,
                    tile[met] == WALL,
                )
        return moves

    @property
    def painted_tiles(self) -> Ints:
        """The tiles, with the starting line in the cliff's orange."""
        return np.where(self.tiles == START, CLIFF, self.tiles)

    def picture(self, state: Any) -> Array:
        (row, col), (up, right) = state[:2], self.velocity(state)
        trail = [] if self.tiles[row, col] == GOAL else [(row + up, col - right)]
        return drawing.on_board(self.painted_tiles, (row, col), trail)

    def describe(self, state: Any) -> str:
        rows, (row, col, *_) = letters_of(self.tiles), self.state_at(state)
        rows[row] = f"{rows[row][:col]}A{rows[row][col + 1 :]}"
        return "\n".join(rows) + "\nup {}, right {}\n".format(*self.velocity(self.state_at(state)))


@known_layer
class RacetrackEnv(ProblemEnv):
    """The racetrack (Sutton and Barto, Exercise 5.12).

    A state is (row, col, speed upward, speed to the right). Action 3·i + j adds i − 1 and j − 1 to
    the two speeds, within their limits, unless that would stop the car. The car then moves in a
    straight line, and each step pays −1. If it touches a wall, it is put back at rest on a random
    cell of the starting line, as at first. Reaching the finish line ends the episode.

    Touching a wall's corner counts. In an observation, a negative speed v shows as v +
    2·`max_speed` + 1.

    Args:
        track: "corner", "bend", "hairpin", or a map in any form that GridWorld takes, with `S` for
            each cell of the starting line and `G` for each of the finish line.
        legend: Our letter for each other symbol of the map.
        max_speed: The most cells that a step goes along each axis.
        reverse: Whether the car can also go down and left. By default, only on "hairpin".
        slip: The chance that an action has no effect.
        observation: "index" for the state's number in row-major order, or "coordinates".
        reward_noise: The standard deviation of normal noise on each reward.
        max_steps: The episode limit, or None.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("Racetrack-v0", track=["S.....G"], slip=0)
        >>> bellgym.solve(env, gamma=1).value
        -3.0
    """

    def __init__(
        self,
        track: Any = "corner",
        *,
        legend: Mapping[Any, str] | None = None,
        max_speed: int = 4,
        reverse: bool | None = None,
        slip: float = 0.1,
        observation: str = "index",
        reward_noise: float = 0.0,
        max_steps: int | None = 10_000,
        render_mode: str | None = None,
    ) -> None:
        tiles, needs_reverse = load_track(track, legend)
        fastest = checks.integer("max_speed", max_speed, 1, 10)
        reverse = needs_reverse if reverse is None else checks.flag("reverse", reverse)
        require_finish(tiles, reverse)
        speeds = range(-fastest * reverse, fastest + 1)
        super().__init__(
            Racetrack(tiles, speeds, slip, max_steps, reward_noise, observation), render_mode
        )


@known_layer
class RacetrackVectorEnv(NativeVectorEnv):
    env_class = RacetrackEnv
