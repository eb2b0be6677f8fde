"""A pool of mazes and goals, from which each reset draws one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.frozen import read_only
from bellgym.core.world import World
from bellgym.envs.grid.ends import END_KEYS, given_ends
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import FREE, GOAL
from bellgym.envs.grid.levels import Places, Seeds, mazes_of, random_ends
from bellgym.envs.grid.pool_kernels import GoalDistance, Levels, PoolWorld, levels_of, urns
from bellgym.envs.grid.rules import joined
from bellgym.envs.grid.sights import NO_GOAL, SIGHTS
from bellgym.envs.grid.task import GridTask
from bellgym.envs.shared.lattice_distances import CHESSBOARD, SQUARED, TAXICAB
from bellgym.envs.shared.noise import NoisyTask
from bellgym.envs.shared.task import EpisodeArrays, GoalGeometry
from bellgym.planning.model import Model

_MOST_MODELLED = 2**25  # states


class MazePool(NoisyTask):
    """One finite task that holds every level, which is a maze with a goal.

    Only its exact model has an entry for each state, so a pool can be far larger than that allows.

    Args:
        seeds: Those of the mazes.
        grounds: The map of each.
        settings: See `GridWorldEnv`, as for the rest.
    """

    dynamics: Levels

    def __init__(
        self,
        seeds: Seeds,
        grounds: Iterable[Ground],
        settings: dict[str, Any],
        observation: str,
        max_steps: object,
    ) -> None:
        self._draws_goal = isinstance(goal := settings.get("goal"), str)
        if self._draws_goal:
            checks.one_of("goal", goal, ["random"])
        fixed = settings | {"goal": []} if self._draws_goal else settings
        self._build = partial(GridTask, settings=fixed, observation="index", max_steps=max_steps)
        mazes = list(mazes_of(seeds, grounds, self._build))
        first, lattice = mazes[0], joined([maze.dynamics for maze in mazes])
        self.seeds, self._grounds = seeds, [maze.ground for maze in mazes]
        self.ground, self.frame, self.spreads = first.ground, first.frame, first.spreads
        self._rules, self._shape = first.rules, first.tiles.shape
        self._tiles = np.array([maze.tiles for maze in mazes])
        self.max_steps = first.max_steps and max(maze.max_steps or 0 for maze in mazes)
        self.n_actions, self.action_space = first.n_actions, first.action_space

        free = self._tiles.reshape(len(mazes), -1) == FREE
        if self._draws_goal:
            homes = np.array([maze.home for maze in mazes])
            is_start_random = isinstance(settings.get("start"), str)
            starts, ends = random_ends(lattice, free, homes, is_start_random, seeds)
            owners, goals = map(np.array, ends.nonzero())
        else:
            starts = np.array([np.bincount(x.starts, minlength=x.n_states) for x in mazes], bool)
            owners, goals = np.arange(len(mazes)), np.full(len(mazes), NO_GOAL)
        self.dynamics = levels_of(lattice, first.n_states, owners, goals)
        self.n_states = len(owners) * first.n_states
        self._allow(np.ones(len(owners), bool), starts)
        self._choose_observation(observation)
        self._shown: dict[int, GridTask] = {}

    def _allow(self, levels: Bools, starts: Bools) -> None:
        """Let a reset draw these (levels,) and these (mazes, cells) starts."""
        self._levels, self._starts = levels, starts
        owners, n = self.dynamics.mazes[levels], len(starts)
        by_maze = urns(owners, np.flatnonzero(levels), n), urns(*starts.nonzero(), n)  # type: ignore[call-arg, arg-type]
        self._draws = np.unique(owners), *by_maze

    def _parts(self, states: Ints) -> tuple[Ints, Ints, Ints]:
        """The maze, the drawn goal and the cell of each state."""
        levels, cells = np.divmod(np.asarray(states, np.int64), self.dynamics.n_cells)
        return self.dynamics.mazes[levels], self.dynamics.goals[levels], cells

    def seed_of(self, state: int) -> int | None:
        """The `layout_seed` of the maze that a state is in."""
        return self.seeds[self.dynamics.mazes.item(state // self.dynamics.n_cells)]

    def maze_of(self, state: int) -> GridTask:
        """The maze that a state is in, with its goal."""
        if (level := state // self.dynamics.n_cells) not in self._shown:
            maze = self._build(self._grounds[self.dynamics.mazes[level]])
            if self._draws_goal:
                goal = divmod(self.dynamics.goals.item(level), self._shape[1])
                maze = maze.variant({"goal": goal})
            self._shown = {level: maze}
        return self._shown[level]

    def blank_states(self, n: int) -> Array:
        return np.zeros(n, np.int64)

    def world(self, copies: EpisodeArrays) -> World:
        world = PoolWorld(self.dynamics, *self._draws, copies.states, copies.rngs)
        return self.with_noise(world, copies)

    def variant(self, options: dict[str, Any]) -> "MazePool":
        """The pool with only those episodes that fit the options."""
        checks.known_keys("reset(options=...)", options, ("layout_seed", *END_KEYS))
        *_, n_cells, owners, drawn = self.dynamics
        levels, starts = self._levels, self._starts
        if (seed := options.get("layout_seed")) is not None:
            seed = checks.integer("layout_seed", seed)
            levels = levels & np.array([one == seed for one in self.seeds])[owners]
        start, goals = given_ends(options, self._open_ground)
        if goals is not None:
            if len(goals) != 1 or not self._draws_goal:
                raise ValueError('In a pool, reset can pick one goal, if goal is "random".')
            levels = levels & (drawn == np.ravel_multi_index(goals[0], self._shape))
        if isinstance(start, tuple):
            cell = np.ravel_multi_index(start, self._shape)
            levels = levels & starts[owners, cell] & (drawn != cell)
            starts = starts & (np.arange(n_cells) == cell)
        if not levels.any() or (start == "random" and starts.sum() == len(starts)):
            raise ValueError(
                f"No episode of this pool has {options}. In a pool, the options only choose among "
                "the mazes, goals and starts that a plain reset may draw."
            )
        task = self.copied(same_goals=True)
        task._allow(levels, starts)
        return task

    @cached_property
    def _open_ground(self) -> Ground:
        """On which any cell may be asked for, since a wall in one maze is free in another."""
        return Ground(replace(self.ground.layout, tiles=np.full(self._shape, FREE, np.uint8)))

    def goal_geometry(self) -> GoalGeometry | None:
        if self._draws_goal:
            goals = np.stack(np.divmod(self.dynamics.goals, self._shape[1]), axis=-1)
        elif not len(goals := np.argwhere(self._tiles == GOAL)[:, 1:]):
            return None
        goals = np.array(goals.reshape(len(self.dynamics.goals), -1, 2), order="C")
        gauge = partial(GoalDistance, goals, self.dynamics.n_cells, self._shape[1])
        metric, longest_move = (TAXICAB, 1.0) if self.n_actions == 4 else (CHESSBOARD, 2**0.5)
        rewards = self._rules.goal_reward, self._rules.step_reward
        return GoalGeometry(gauge(SQUARED, longest_move), *rewards, gauge(metric, 1.0))

    def _choose_observation(self, observation: str) -> None:
        self.observation_space = spaces.Discrete(self.n_states)
        self.observable_when_fused = observation not in SIGHTS
        if observation == "coordinates":
            mazes = [] if self.seeds[0] is None else [len(self.seeds)]
            sizes = [*mazes, *self._shape * (1 + self._draws_goal)]
            self.observe_as(spaces.MultiDiscrete(sizes), self._coordinates)
        elif sight := SIGHTS.get(observation):
            self.observe_as(sight.space(self._shape), partial(self._sights, sight.show))

    def _sights(self, show: Callable[..., Array], states: Ints) -> Array:
        return show(self._tiles, *self._parts(states))

    def _coordinates(self, states: Ints) -> Ints:
        mazes, goals, cells = self._parts(states)
        columns = [] if self.seeds[0] is None else [mazes]
        for places in (goals, cells) if self._draws_goal else (cells,):
            columns += np.divmod(places, self._shape[1])
        return np.stack(columns, axis=-1)

    def draw(self, state: Any) -> Array:
        return self.maze_of(int(state)).draw(state % self.dynamics.n_cells)

    def describe(self, state: Any) -> str:
        return self.maze_of(int(state)).describe(state % self.dynamics.n_cells)

    @cached_property
    def terminal(self) -> Bools:  # type: ignore[override]
        if self.n_states > _MOST_MODELLED:
            raise ValueError(
                f"This pool has {self.n_states:,} states, one for each maze, goal and cell, but an "
                f"exact answer takes {_MOST_MODELLED:,} at most. Judge on a pool of fewer seeds."
            )
        *_, n_cells, owners, goals = self.dynamics
        blocked = self._tiles.reshape(-1, n_cells)[owners] != FREE
        return read_only(np.ravel(blocked | (np.arange(n_cells) == goals[:, None])).copy())

    @cached_property
    def starts(self) -> Ints:  # type: ignore[override]
        free = ~self.terminal.reshape(-1, self.dynamics.n_cells)
        return np.flatnonzero(free & self._levels[:, None] & self._starts[self.dynamics.mazes])

    @cached_property
    def start_weights(self) -> Floats:  # type: ignore[override]
        mazes, by_maze, _ = self._draws
        levels = self.starts // self.dynamics.n_cells
        n_goals = np.diff(by_maze.bounds)[self.dynamics.mazes[levels]]
        return np.asarray(1 / (len(mazes) * n_goals * np.bincount(levels)[levels]), float)

    @cached_property
    def model(self) -> Model:
        model, columns = super().model, self._shape[1]
        levels = tuple(
            (self.seeds[maze], None if goal == NO_GOAL else divmod(goal, columns))
            for maze, goal in np.column_stack([self.dynamics.mazes, self.dynamics.goals]).tolist()
        )
        return replace(model, labels=Places(levels, self._shape))
