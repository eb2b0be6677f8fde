"""GridWorld-v0."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.wrappers import TimeLimit

from bellgym.core import checks
from bellgym.core.world import Env, known_layer
from bellgym.envs.grid.changes import ChangingMaze, changing_maze, checked_changes
from bellgym.envs.grid.ground import Ground
from bellgym.envs.grid.levels import pool_seeds
from bellgym.envs.grid.loading import load_layout
from bellgym.envs.grid.plans import GridPlan
from bellgym.envs.grid.pool import MazePool
from bellgym.envs.grid.sights import SIGHTS
from bellgym.envs.grid.specs import SerializableSpec
from bellgym.envs.grid.task import GridTask
from bellgym.envs.shared.finite import FiniteEnv
from bellgym.envs.shared.task import NO_LIMIT
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.planning.model import Model

_OBSERVATIONS = ("auto", "index", "coordinates", *SIGHTS)


@known_layer
class GridWorldEnv(FiniteEnv):
    """Walk from a start to a goal on a grid. Cells are (row, col), with row 0 on top.

    ## Actions
    0 up, 1 down, 2 left, 3 right; with `moves=8` also up-left, up-right, down-left and down-right.
    A move into a wall, off the map or across a wall's corner leaves the agent in place.

    ## Observations
    "index" is row × columns + col, "coordinates" is (row, col), and "image" is a uint8 picture.
    "egocentric" is two planes of 0 and 1, the obstacles and the goals, centred on the agent.
    In a pool, "index" and "coordinates" also tell the mazes and the drawn goals apart.

    ## Rewards
    Each step pays one reward: that of the cell it enters, or of a bump, or of a portal.

    ## Start and end
    Entering a goal or a hole ends the episode. `reset(options={"start": ..., "goal": ...})` changes
    either for one episode, as do `start_xy` and `goal_xy`. In a pool, these and `layout_seed`
    choose among the episodes that a plain reset may draw.

    Arguments left at None take the preset's value if it has one, or else the default given here.

    Args:
        layout: A name, a file, text, rows of cells, an array, or a picture with dark walls.
            Symbols: `#`, 1 or True wall; `.`, `F`, 0, False or a space free; `S` start; `G` goal;
            `H` hole; `C` cliff.
        legend: Our letter for each other symbol of the map, as in {"%": "#", "P": "S"}.
        shape: The size of an "empty", "random" or "maze" layout: (5, 5). For a picture, how many
            cells it shows: one for each pixel.
        layout_seed: The seed of "random" and "maze": 0. A sequence of seeds makes a pool of
            mazes, from which each reset draws one.
        wall_density: The share of walls in "random" (0.2), or the most in "maze".
        start: A cell or "random": the layout's, or the first cell of its largest region.
        goal: A cell or a list of any number: the layout's, or the last cell of that region.
            With "random", each reset draws one of the cells that the start leads to.
        start_xy: On a ROS map, the start as (x, y) in metres.
        goal_xy: Likewise the goal, or a list of goals.
        moves: 4 or 8.
        slip: The chance of moving at a right angle instead, half to each side: 0.
        step_reward: For entering a free cell: 0.
        goal_reward: For entering a goal: 100.
        hole_reward: For entering a hole: −100.
        cliff_reward: For entering a cliff, which sends the agent back to the start: −100.
        bump_reward: For a move that goes nowhere: `step_reward`.
        cell_rewards: {cell: reward} for entering particular cells, exits included.
        portals: A list of (source, target, reward). Every action in a source leads to its target.
        wind: Cells of upward push for each column or cell, or (down, right) for each cell.
        reward_noise: The standard deviation of normal noise on each reward.
        changes: {step: layout} for a maze that changes after so many steps. They are counted
            across episodes, from the last seeded reset. For a preset that changes, just the step.
        robot_radius: How far every path stays from every wall's square: metres on a ROS map, or
            else cells.
        unknown: Whether the unexplored cells of a ROS map are "blocked" or "free".
        observation: "index", "coordinates", "image" or "egocentric". "auto" is the last for a
            sequence of seeds, and otherwise the first.
        max_steps: The episode limit, or None. "auto" is 10 per free cell, more with slip, and at
            least 1,000.

    Example:
        >>> from bellgym.envs.grid.env import GridWorldEnv
        >>> env = GridWorldEnv(["S#", ".G"])
        >>> env.reset()
        (0, {})
        >>> env.step(1)
        (2, 0.0, False, False, {'is_success': False})
    """

    task: GridTask | MazePool
    spec: Any = SerializableSpec()

    def __init__(
        self,
        layout: Any = "empty",
        *,
        legend: Mapping[Any, str] | None = None,
        shape: tuple[int, int] | None = None,
        layout_seed: int | Sequence[int] | None = None,
        wall_density: float | None = None,
        start: Any = None,
        goal: Any = None,
        start_xy: Any = None,
        goal_xy: Any = None,
        moves: int | None = None,
        slip: float | None = None,
        step_reward: float | None = None,
        goal_reward: float | None = None,
        hole_reward: float | None = None,
        cliff_reward: float | None = None,
        bump_reward: float | None = None,
        cell_rewards: Any = None,
        portals: Any = None,
        wind: Any = None,
        reward_noise: float = 0.0,
        changes: Any = None,
        robot_radius: float = 0.0,
        unknown: str = "blocked",
        observation: str = "auto",
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
    ) -> None:
        given = {
            "start": start,
            "goal": goal,
            "start_xy": start_xy,
            "goal_xy": goal_xy,
            "moves": moves,
            "slip": slip,
            "step_reward": step_reward,
            "goal_reward": goal_reward,
            "hole_reward": hole_reward,
            "cliff_reward": cliff_reward,
            "bump_reward": bump_reward,
            "cell_rewards": cell_rewards,
            "portals": portals,
            "wind": wind,
            "reward_noise": reward_noise,
        }
        seeds = pool_seeds(layout_seed)
        observation = checks.one_of("observation", observation, _OBSERVATIONS)
        if observation == "auto":
            observation = "egocentric" if seeds else "index"

        def ground_of(seed: Any) -> Ground:
            loaded = load_layout(layout, shape, seed, wall_density, legend)
            return Ground(loaded, robot_radius, unknown)

        ground = ground_of(seeds[0] if seeds else layout_seed)
        settings = ground.layout.settings | {key: x for key, x in given.items() if x is not None}
        later = checked_changes(changes, settings.get("changes", []))
        task: GridTask | MazePool
        if seeds or isinstance(goal, str):
            if later:
                raise ValueError(
                    'A maze that changes cannot have goal="random" or several of layout_seed. '
                    "Pass changes={} to keep it as it is."
                )
            grounds = map(ground_of, seeds) if seeds else [ground]
            task = MazePool(seeds or [None], grounds, settings, observation, max_steps)
        else:
            task = GridTask(ground, settings, observation, max_steps)
            if later:
                task = changing_maze(task, settings, later, observation)
        super().__init__(task, render_mode)

    @property
    def is_pool(self) -> bool:
        """Whether each reset draws a maze or a goal."""
        return isinstance(self.task, MazePool)

    @property
    def maze(self) -> GridTask:
        """The current episode's maze, as it is now."""
        if isinstance(self.task, MazePool):
            return self.task.maze_of(self._state_in_pool())
        return self.task.current(self.copies.rngs[0])

    @property
    def current_layout_seed(self) -> int | None:
        """Which of a sequence of `layout_seed`s this episode has; None without such a sequence."""
        return self.task.seed_of(self._state_in_pool()) if isinstance(self.task, MazePool) else None

    def _state_in_pool(self) -> int:
        if not self.copies.rngs.any():  # The first reset seeds them.
            raise ValueError(
                'With a pool of layout_seed or goal="random", only a single env that has been '
                "reset has a current maze. Reset one, or make an env with one seed and goal."
            )
        return int(self.copies.states[0])

    @property
    def model_changes(self) -> bool:
        """Whether the exact model depends on how many steps have been taken."""
        return isinstance(self.task, ChangingMaze)

    def catch_up_with(self, other: "GridWorldEnv") -> None:
        """Count as many steps as an env with the same arguments, and so show the same maze."""
        self.copies.rngs[0, 1:] = other.copies.rngs[0, 1:]

    def exact_model(self) -> Model:
        """The model of the maze as it is now, or of a whole pool."""
        return (self.task if self.is_pool else self.maze).current_model()

    def render(self) -> Any:
        """The maze as it is now."""
        if not self.model_changes:
            return super().render()
        view = self.view_of(self.maze, self.copies)
        view._window = self._window
        return view.render()

    def shortest_path(self, metric: str, **options: Any) -> GridPlan:
        """See `bellgym.plan`."""
        return self.maze.shortest_path(metric, **options)

    def cell_at(self, x: float, y: float) -> tuple[int, int]:
        """The cell of a ROS map that holds a point, given in metres.

        Args:
            x: In the map's frame.
            y: Likewise.

        Returns:
            (row, col), which is off the map if the point is.
        """
        if self.task.frame is None:
            raise ValueError("Only a ROS map has world coordinates.")
        return self.task.frame.to_cell(checks.number("x", x), checks.number("y", y))


@known_layer
class GridWorldVectorEnv(NativeVectorEnv):
    env_class = GridWorldEnv
    spec: Any = SerializableSpec()

    def single_envs(self) -> list[Env]:
        """If the maze changes, one env for each copy, since each counts its own steps."""
        envs = super().single_envs()
        if not isinstance(self.task, ChangingMaze):
            return envs
        views = map(self.view, range(self.num_envs))
        return [view if self.limit == NO_LIMIT else TimeLimit(view, self.limit) for view in views]

    def render(self) -> Any:
        """A picture or a text for each copy, with its maze as it is now."""
        is_changing = self.render_mode and isinstance(self.task, ChangingMaze)
        return self.call("render") if is_changing else super().render()
