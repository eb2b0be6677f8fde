"""GridWorld as a task: a map with its rules, start and goals."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import ndimage

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Ints
from bellgym.core.errors import NoPath
from bellgym.core.random import Random
from bellgym.core.world import SUCCEEDS
from bellgym.envs.grid import drawing, sights
from bellgym.envs.grid.arguments import checked_rules
from bellgym.envs.grid.ends import END_KEYS, Ends, given_ends, require_room_at_marks
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.layout import FREE, GOAL, START, WALL, Cell, letters_of
from bellgym.envs.grid.plans import GridPlan, GridPlanner
from bellgym.envs.grid.rules import MOVES, build_lattice
from bellgym.envs.shared.lattice import Axes, LatticeTask
from bellgym.envs.shared.noise import NoisyTask, spreads_for
from bellgym.envs.shared.task import step_limit
from bellgym.planning import graph


class GridTask(LatticeTask, NoisyTask):
    """See `GridWorldEnv` for the settings.

    Attributes:
        tiles: (rows, columns) The map, with the goals in it.
        home: The state to which a cliff sends the agent.
        frame: Where a ROS map lies in the world.
        unmarked: Which of "start" and "goal" were neither given nor marked, and so are defaults.
    """

    def __init__(
        self, ground: Ground, settings: dict[str, Any], observation: str, max_steps: object
    ) -> None:
        self.ground, self.frame, self.tiles = ground, ground.frame, ground.tiles.copy()
        marked_start = np.flatnonzero(self.tiles == START)
        self.tiles.flat[marked_start] = FREE
        self.rules = checked_rules(settings, ground)
        self.spreads = spreads_for(settings.get("reward_noise", 0.0))
        self.goal_reward, self.step_reward = self.rules.goal_reward, self.rules.step_reward
        moves = MOVES[: self.rules.n_moves]
        self.axes = Axes(self.tiles.shape, np.ones(2), np.zeros(2, bool), moves)
        self._regions: Ints = ndimage.label((self.tiles == FREE) | (self.tiles == GOAL))[0]

        start, goals = given = given_ends(settings, ground)
        require_room_at_marks(given, ground)
        self.unmarked: set[str] = set()
        if start is None and not len(marked_start):
            self.unmarked.add("start")
        if goals is None and not (self.tiles == GOAL).any():
            self.unmarked.add("goal")
            goals = [self._cell(self._largest_region[-1])]
        if goals is not None:
            self._place_goals(goals)
        if isinstance(start, tuple):
            self.home = self._state(start)
        else:
            self.home = int(marked_start[0]) if len(marked_start) else self._first_free_state()
        n_cells = np.count_nonzero(self.tiles != WALL)
        limit = step_limit(
            max_steps, max(1000, round(10 * n_cells / max(1 - self.rules.slip, 0.1)))
        )
        lattice = build_lattice(self.tiles, self.rules, self.home)
        super().__init__(lattice, len(moves), self.tiles.ravel() != FREE, [self.home], limit)  # type: ignore[arg-type]
        self._choose_observation(observation)
        self._viable = self._viable_starts()
        self._place_start(self._cell(self.home) if start is None else start)

    def current(self, rng: Random) -> "GridTask":
        """The maze as it is now, for the copy that has this stream."""
        return self

    def _state(self, cell: Cell) -> int:
        return int(cell[0] * self.tiles.shape[1] + cell[1])

    def _cell(self, state: int) -> Cell:
        return divmod(int(state), int(self.tiles.shape[1]))

    @cached_property
    def _largest_region(self) -> Ints:
        sizes = np.bincount(self._regions.ravel(), minlength=2)[1:]
        if sizes.max() < 2:
            left = f", but robot_radius={self.ground.radius:g} leaves none"
            raise ValueError(
                "The layout needs two free cells side by side, for a start and a goal"
                f"{left if self.ground.radius else ''}."
            )
        return np.flatnonzero(self._regions == sizes.argmax() + 1)

    def _first_free_state(self) -> int:
        region = self._largest_region
        return int(region[(self.tiles.ravel()[region] == FREE).argmax()])

    def _place_goals(self, goals: list[Cell]) -> None:
        self.tiles = np.where(self.tiles == GOAL, np.uint8(FREE), self.tiles)
        for cell in goals:
            self.tiles[cell] = GOAL

    def _place_start(self, start: Cell | str) -> None:
        self._start, viable = start, self._viable
        if isinstance(start, str):
            if not viable.any():
                raise NoPath("The goal is unreachable from every cell.")
            self.set_starts(np.flatnonzero(viable))
            return
        if self.tiles[start] == GOAL:
            raise ValueError(f"start {start} is also a goal. Choose another start or goal.")
        if not viable[self._state(start)]:
            raise self._no_path(start, self._planner.goals, self.unmarked)
        self.set_starts(np.array([self._state(start)]))

    def _no_path(self, start: Cell, goals: list[Cell], unmarked: set[str]) -> NoPath:
        if not goals:
            return NoPath("No path: there is no goal. Pass goal=(row, col).")
        defaults = "".join(f" The map marks no {end}: give one." for end in sorted(unmarked))
        return NoPath(
            f"No path: the goal {goals[0]} is unreachable from the start {start}."
            f"{self.ground.advice(start, goals)}{defaults}"
        )

    def _still_unmarked(self, given: Ends) -> set[str]:
        ends = zip(("start", "goal"), given, strict=True)
        return self.unmarked & {name for name, end in ends if end is None}

    def _viable_starts(self) -> Bools:
        """The free cells from which a goal can be reached."""
        goals = self.tiles == GOAL
        if not goals.any():
            return ~self.terminal
        if not self.rules.portals and not self.rules.wind.any():
            return np.isin(self._regions, self._regions[goals]).ravel() & ~self.terminal
        model = self.copied().model
        seeds = graph.states_with(model.endings == SUCCEEDS)
        return graph.search_back(model.incoming, model.action_mask, seeds)[1] >= 0

    def variant(self, options: dict[str, Any]) -> "GridTask":
        checks.known_keys("reset(options=...)", options, END_KEYS)
        start, goals = given = given_ends(options, self.ground)
        task = self.copied(same_goals=goals is None)
        task.unmarked = self._still_unmarked(given)
        if goals is not None:
            task._place_goals(goals)
            task.dynamics = build_lattice(task.tiles, self.rules, self.home)
            task.terminal = task.tiles.ravel() != FREE
            task._viable = task._viable_starts()
        task._place_start(start or self._start)
        return task

    def shortest_path(self, metric: str, shorten: bool = False, **options: Any) -> GridPlan:
        checks.known_keys("plan()", options, (*END_KEYS, "shorten"))
        if (shorten := checks.flag("shorten", shorten)) and metric == "steps":
            raise ValueError("A shortened path has no steps to count. Use the euclidean metric.")
        given = given_ends(options, self.ground)
        if isinstance(start := given.start or self._start, str):
            raise ValueError("This env starts at random. Pass start=(row, col).")
        planner = self.origin._planner
        goals = planner.goals if given.goals is None else given.goals
        if not (found := planner.plan(start, goals, metric, shorten)):
            raise self._no_path(start, goals, self._still_unmarked(given))
        return found

    @cached_property
    def _planner(self) -> GridPlanner:
        return GridPlanner(self.ground, self.rules, self.dynamics)

    def _choose_observation(self, observation: str) -> None:
        self._observation, self._scale = observation, sights.image_scale(self.tiles.shape)
        self.observable_when_fused = observation not in sights.SIGHTS
        if observation == "coordinates":
            self.observe_coordinates()
        elif observation in sights.SIGHTS:
            self.observation_space = sights.SIGHTS[observation].space(self.tiles.shape)

    def observations(self, states: Array) -> Any:
        if self.observable_when_fused:
            return super().observations(states)
        if self._observation == "egocentric":
            mazes, goals = np.zeros(len(states), np.int64), np.full(len(states), sights.NO_GOAL)
            return sights.egocentric_views(self.tiles[None], mazes, goals, states.astype(np.int64))
        images = np.repeat(self.origin._image[None], len(states), axis=0)  # The map is drawn once.
        rows, columns = self.tiles.shape
        cells = images.reshape(-1, rows, self._scale, columns, self._scale, 3)
        cells[np.arange(len(states)), states // columns, :, states % columns] = drawing.AGENT_COLOR
        return images

    @cached_property
    def _image(self) -> Array:
        return drawing.tile_image(self.tiles, self._scale)

    def observer(self, states: Array) -> Callable[[], Any]:
        if self._observation != "image":
            return super().observer(states)
        empty, scale, columns = self.origin._image, self._scale, self.tiles.shape[1]
        agent = np.full((scale, scale, 3), drawing.AGENT_COLOR, np.uint8)

        def observe() -> Array:
            image, (row, col) = empty.copy(), divmod(states.item(0), columns)
            image[row * scale : (row + 1) * scale, col * scale : (col + 1) * scale] = agent
            return image

        return observe

    @cached_property
    def _board(self) -> Array:
        return drawing.board(self.tiles, self.rules)

    def draw(self, state: Any) -> Array:
        image = self.origin._board.copy()
        scale = len(image) // len(self.tiles)
        drawing.add_disc(image, self._cell(state), scale, drawing.AGENT_COLOR)
        return image

    def describe(self, state: Any) -> str:
        rows, (row, col) = letters_of(self.tiles), self._cell(state)
        rows[row] = f"{rows[row][:col]}A{rows[row][col + 1 :]}"
        return "\n".join(rows) + "\n"
