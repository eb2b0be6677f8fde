"""GridWorld as a task: a map with its rules, start and goals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from scipy import ndimage

from bellgym.core import checks
from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.errors import NoPath
from bellgym.core.world import SUCCEEDS
from bellgym.envs.grid import drawing
from bellgym.envs.grid.arguments import checked_cell, checked_goals, checked_rules
from bellgym.envs.grid.layout import FREE, GOAL, LETTERS, START, WALL, Layout
from bellgym.envs.grid.rules import MOVES, Cell, build_lattice
from bellgym.envs.shared.lattice import Axes, LatticeTask
from bellgym.envs.shared.task import step_limit
from bellgym.planning import graph
from bellgym.planning.paths import Plan, shortest_path

_SMALLEST_IMAGE = 36  # what Stable-Baselines3's CnnPolicy needs


@dataclass(frozen=True, eq=False)
class GridPlan(Plan):
    """A path of (row, col) cells. On a ROS map, `world_xy` has their centres in metres."""

    world_xy: Floats | None = None


class GridTask(LatticeTask):
    """See `GridWorldEnv` for the settings.

    Attributes:
        tiles: (rows, columns) The map, with the goals in it.
        frame: Where a ROS map lies in the world.
    """

    def __init__(
        self, layout: Layout, settings: dict[str, Any], observation: str, max_steps: object
    ) -> None:
        self.frame, self.tiles = layout.frame, layout.tiles.copy()
        marked_start = np.flatnonzero(self.tiles == START)
        self.tiles.flat[marked_start] = FREE
        self.rules = checked_rules(settings, self.tiles)
        self.goal_reward, self.step_reward = self.rules.goal_reward, self.rules.step_reward
        moves = MOVES[: self.rules.n_moves]
        self.axes = Axes(self.tiles.shape, np.ones(2), np.zeros(2, bool), moves)
        self._regions: Ints = ndimage.label((self.tiles == FREE) | (self.tiles == GOAL))[0]

        start, goal = settings.get("start"), settings.get("goal")
        if goal is None and not (self.tiles == GOAL).any():
            goal = self._cell(self._largest_region[-1])
        self._place_goals(goal)
        if start is None or isinstance(start, str):
            self._home = int(marked_start[0]) if len(marked_start) else self._first_free_state()
        else:
            self._home = self._state(checked_cell("start", start, self.tiles))
        n_cells = np.count_nonzero(self.tiles != WALL)
        limit = step_limit(
            max_steps, max(1000, round(10 * n_cells / max(1 - self.rules.slip, 0.1)))
        )
        lattice = build_lattice(self.tiles, self.rules, self._home)
        super().__init__(lattice, len(moves), self.tiles.ravel() != FREE, [self._home], limit)  # type: ignore[arg-type]
        self._choose_observation(observation)
        self._viable = self._viable_starts()
        self._place_start(self._cell(self._home) if start is None else start)

    def _state(self, cell: Cell) -> int:
        return int(cell[0] * self.tiles.shape[1] + cell[1])

    def _cell(self, state: int) -> Cell:
        return divmod(int(state), int(self.tiles.shape[1]))

    @cached_property
    def _largest_region(self) -> Ints:
        sizes = np.bincount(self._regions.ravel(), minlength=2)[1:]
        if sizes.max() < 2:
            raise ValueError(
                "The layout needs two free cells side by side, for a start and a goal."
            )
        return np.flatnonzero(self._regions == sizes.argmax() + 1)

    def _first_free_state(self) -> int:
        region = self._largest_region
        return int(region[(self.tiles.ravel()[region] == FREE).argmax()])

    def _place_goals(self, goal: Any) -> None:
        if goal is not None:
            goals = checked_goals(goal, self.tiles)
            self.tiles = np.where(self.tiles == GOAL, np.uint8(FREE), self.tiles)
            for cell in goals:
                self.tiles[cell] = GOAL

    def _place_start(self, start: Any) -> None:
        self._start, viable = start, self._viable
        if isinstance(start, str):
            checks.one_of("start", start, ["random"])
            if not viable.any():
                raise NoPath("The goal is unreachable from every cell.")
            self.set_starts(np.flatnonzero(viable))
            return
        cell = checked_cell("start", start, self.tiles)
        if self.tiles[cell] == GOAL:
            raise ValueError(f"start {cell} is also a goal. Choose another start or goal.")
        if not viable[self._state(cell)]:
            goal = self._cell(int((self.tiles == GOAL).argmax()))
            raise NoPath(f"The goal {goal} is unreachable from the start {cell}.")
        self.set_starts(np.array([self._state(cell)]))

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
        checks.known_keys("reset(options=...)", options, ["start", "goal"])
        task = self.copied(same_goals=options.get("goal") is None)
        if options.get("goal") is not None:
            task._place_goals(options["goal"])
            task.dynamics = build_lattice(task.tiles, self.rules, self._home)
            task.terminal = task.tiles.ravel() != FREE
            task._viable = task._viable_starts()
        task._place_start(self._start if options.get("start") is None else options["start"])
        return task

    def shortest_path(self, metric: str, **options: Any) -> GridPlan:
        checks.known_keys("plan()", options, ["start", "goal"])
        start, goal = options.get("start", self._start), options.get("goal")
        if isinstance(start, str):
            raise ValueError("This env starts at random. Pass start=(row, col).")
        start = checked_cell("start", start, self.tiles)
        endings = self.dynamics.endings if goal is None else self._endings_for(goal)
        lengths = self.axes.move_lengths(metric)
        found = shortest_path(self.dynamics.neighbors, endings, lengths, self._state(start))
        if not found:
            raise NoPath(f"No path leads from {start} to the goal.")
        cells = self.axes.coordinates(found.path)
        return GridPlan(
            cells, found.actions, found.length, self.frame and self.frame.to_world(cells)
        )

    def _endings_for(self, goal: Any) -> Ints:
        endings: Ints = self.dynamics.endings * (self.dynamics.endings != SUCCEEDS)
        endings[[self._state(cell) for cell in checked_goals(goal, self.tiles)]] = SUCCEEDS
        return endings

    def _choose_observation(self, observation: str) -> None:
        checks.one_of("observation", observation, ["index", "coordinates", "image"])
        self.observable_when_fused = observation != "image"
        self._scale = -(-_SMALLEST_IMAGE // min(self.tiles.shape))
        if observation == "coordinates":
            self.observe_coordinates()
        elif observation == "image":
            self.observation_space = spaces.Box(0, 255, self._image.shape, np.uint8)

    @cached_property
    def _image(self) -> Array:
        return drawing.tile_image(self.tiles, self._scale)

    def observations(self, states: Array) -> Any:
        if self.observable_when_fused:
            return super().observations(states)
        images = np.repeat(self.origin._image[None], len(states), axis=0)
        rows, columns = self.tiles.shape
        cells = images.reshape(-1, rows, self._scale, columns, self._scale, 3)
        cells[np.arange(len(states)), states // columns, :, states % columns] = drawing.AGENT_COLOR
        return images

    def observer(self, states: Array) -> Callable[[], Any]:
        if self.observable_when_fused:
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
        image = drawing.board(self.tiles)
        for goal in np.argwhere(self.tiles == GOAL)[:100]:
            drawing.add_disc(image, goal, len(image) // len(self.tiles), drawing.TILE_COLORS[GOAL])
        return image

    def draw(self, state: Any) -> Array:
        image = self.origin._board.copy()
        scale = len(image) // len(self.tiles)
        drawing.add_disc(image, self._cell(state), scale, drawing.AGENT_COLOR)
        return image

    def describe(self, state: Any) -> str:
        letters = np.frombuffer(LETTERS.encode(), np.uint8)[self.tiles]
        letters.flat[state] = ord("A")
        return "".join(row.tobytes().decode() + "\n" for row in letters)
