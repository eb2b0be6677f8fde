"""A maze that changes at given steps, as the blocking and the shortcut maze do."""

from collections.abc import Mapping
from itertools import pairwise
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Ints
from bellgym.core.errors import NoPath
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random
from bellgym.core.world import CONTINUES, World
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import GOAL, START
from bellgym.envs.grid.loading import load_layout
from bellgym.envs.grid.rules import joined
from bellgym.envs.grid.task import GridTask
from bellgym.envs.shared.finite_world import FiniteWorld
from bellgym.envs.shared.lattice import Lattice
from bellgym.envs.shared.task import EpisodeArrays, GoalGeometry
from bellgym.planning.transitions import Transition

# Each copy counts its steps in two more words of its random stream. Seeding makes them equal.
_COUNT, _COUNT_AT_SEEDING = 1, 2


@inlined
def _phase(change_steps: Ints, rng: Random) -> int:
    """How many changes have happened."""
    steps, phase = np.int64(np.subtract(rng[_COUNT], rng[_COUNT_AT_SEEDING])), 0
    while phase < len(change_steps) and change_steps[phase] <= steps:
        phase += 1
    return phase


@kernel
class ChangingLattice(NamedTuple):
    """Samples the moves of whichever maze is current."""

    mazes: Lattice  # all of them, with the states of each numbered after those of the one before
    landings: Ints  # (mazes, S) each free cell itself, and for any other the start
    change_steps: Ints

    def sample(self, state: int, action: int, rng: Random) -> Transition:
        first_state = _phase(self.change_steps, rng) * self.landings.shape[1]
        there, reward, ending = self.mazes.sample(first_state + state, action, rng)
        there -= first_state
        rng[_COUNT] = np.add(rng[_COUNT], np.uint64(1))
        if ending == CONTINUES:
            there = self.landings[_phase(self.change_steps, rng), there]
        return Transition(there, reward, ending)


def _joined(mazes: list[GridTask], change_steps: Ints) -> ChangingLattice:
    cells = np.arange(mazes[0].n_states)
    landings = np.array([np.where(maze.terminal, maze.starts[0], cells) for maze in mazes])
    return ChangingLattice(joined([maze.dynamics for maze in mazes]), landings, change_steps)


class ChangingMaze(GridTask):
    """Mazes that follow one another. Its own tiles, rules and model are those of the first.

    Attributes:
        mazes: Each of them, with the starts that suit them all.
        change_steps: After how many steps each later one begins.
    """

    random_words = 3

    def __init__(self, mazes: list[GridTask], change_steps: Ints) -> None:
        starts, counts = np.unique(np.concatenate([x.starts for x in mazes]), return_counts=True)
        if not (counts == len(mazes)).any():
            raise NoPath("No path: there is no start from which all the mazes can be solved.")
        for maze in mazes:
            maze.set_starts(starts[counts == len(mazes)])
        vars(self).update(mazes[0].__getstate__())
        self.mazes, self.change_steps = mazes, change_steps
        self._moves = _joined(mazes, change_steps)

    def seal(self) -> None:
        super().seal()
        for maze in self.mazes:
            maze.seal()

    def seed(self, rng: Random, seed: int | None) -> None:
        super().seed(rng, seed)
        rng[:] = rng[0]

    def current(self, rng: Random) -> GridTask:
        return self.mazes[_phase(self.change_steps, rng)]

    def world(self, copies: EpisodeArrays) -> World:
        moves: Any = self._moves
        world = FiniteWorld(moves, self.starts, self._cumulative, copies.states, copies.rngs)
        return self.with_noise(world, copies)

    def variant(self, options: dict[str, Any]) -> "ChangingMaze":
        return ChangingMaze([maze.variant(options) for maze in self.mazes], self.change_steps)

    def goal_geometry(self) -> GoalGeometry | None:
        """None if the goal moves."""
        goals = [maze.tiles == GOAL for maze in self.mazes]
        return super().goal_geometry() if (goals[0] == goals).all() else None


def checked_changes(given: Any, of_preset: list[tuple[int, str]]) -> list[tuple[int, Any]]:
    """The argument `changes` as (step, layout), in the order of the steps."""
    if given is None:
        return of_preset
    if of_preset and isinstance(given, int | np.integer):
        given = [(given, of_preset[0][1])]
    pairs = list(given.items()) if isinstance(given, Mapping) else given
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs
    ):
        raise ValueError(f"changes must be {{step: layout}} or such pairs; got {brief(given)}.")
    changes = []
    for step, layout in pairs:
        is_text = isinstance(step, str) and step.isdecimal()  # as the keys of TOML and JSON are
        changes.append(
            (checks.integer("A step in changes", int(step) if is_text else step, 1), layout)
        )
    changes.sort(key=lambda change: change[0])
    if any(one[0] == other[0] for one, other in pairwise(changes)):
        raise ValueError("changes has the same step twice. Give each step one layout.")
    return changes


def changing_maze(
    first: GridTask,
    settings: dict[str, Any],
    changes: list[tuple[int, Any]],
    observation: str,
) -> ChangingMaze:
    """The first maze followed by the others, which have its start and rules."""
    if not first.observable_when_fused:
        raise ValueError('A maze that changes needs observation="index" or "coordinates".')
    mazes, (legend, shape) = [first], first.ground.layout.read_with
    unknown = "free" if first.ground.enters_unknown else "blocked"
    for step, layout in changes:
        try:
            ground = Ground(load_layout(layout, shape, legend=legend), first.ground.radius, unknown)
            mazes.append(GridTask(ground, _later(ground, first, settings), observation, None))
        except ValueError as error:
            raise type(error)(f"In the layout for step {step:,}: {error}") from None
    return ChangingMaze(mazes, np.array([step for step, _ in changes]))


def _later(ground: Ground, first: GridTask, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings of a later maze."""
    marks, first_marks = ground.layout.tiles, first.ground.layout.tiles
    if marks.shape != first_marks.shape or ground.frame != first.frame:
        raise ValueError(
            "It must have the size and the frame of the first, which is {}×{}; got {}×{}.".format(
                *first_marks.shape, *marks.shape
            )
        )
    later = dict(settings)
    if settings.keys().isdisjoint(["start", "start_xy"]):
        later["start"] = start = divmod(int(first.starts[0]), marks.shape[1])
        if (marks == START).any() and marks[start] != START:
            raise ValueError(f"The start cannot move. Mark it at {start}, or not at all.")
    if settings.keys().isdisjoint(["goal", "goal_xy"]) and not (marks == GOAL).any():
        later["goal"] = np.argwhere(first.tiles == GOAL).tolist()
    return later
