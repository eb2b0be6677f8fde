"""RobotArm as a task: a configuration space with a start, a goal and rewards."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Array, Ints
from bellgym.core.errors import NoPath
from bellgym.core.world import SUCCEEDS, World
from bellgym.envs.arm import drawing
from bellgym.envs.arm.canvas import Canvas
from bellgym.envs.arm.ends import Ends, join_ends, require_free
from bellgym.envs.arm.joint_axes import require_room_for_model
from bellgym.envs.arm.route import ArmPlan, arm_plan, lattice_motion
from bellgym.envs.arm.sampling import SAMPLING_KEYS
from bellgym.envs.arm.scene import END_KEYS, Scene
from bellgym.envs.arm.space import ConfigurationSpace
from bellgym.envs.shared.lattice import Lattice, LatticeTask
from bellgym.envs.shared.task import EpisodeArrays, step_limit
from bellgym.planning.model import Model
from bellgym.planning.paths import shortest_path

_ARRIVAL = 1  # Payoff 0 is the step's.


class ArmTask(LatticeTask):
    """See `RobotArmEnv` for the settings.

    A scene without a path can be built, so that its pictures can show why. It cannot be run.

    Attributes:
        scene: The arm, its obstacles, the start and the goal.
        space: The lattice, which every variant of the task shares.
        ends: The start and the goal on the lattice.
    """

    def __init__(
        self,
        scene: Scene,
        moves: str,
        step_reward: float,
        goal_reward: float,
        observation: str,
        max_steps: object,
    ) -> None:
        one_joint = checks.one_of("moves", moves, ["all", "single"]) == "single"
        checks.one_of("observation", observation, ["coordinates", "index", "features"])
        self.step_reward = checks.number("step_reward", step_reward)
        self.goal_reward = checks.number("goal_reward", goal_reward)
        limit = step_limit(max_steps, max(1000, 10 * sum(scene.resolution)))
        require_free(scene)
        self.space = ConfigurationSpace(scene.layout.collisions, scene.resolution, one_joint)
        self.axes = self.space.axes
        self._place_ends(scene)
        super().__init__(self.dynamics, len(self.axes.moves), self.terminal, self.starts, limit)
        self.observable_when_fused = observation != "features"
        if observation == "coordinates":
            self.observe_coordinates()
        elif observation == "features":
            shape = self.space.features(self.starts[:1])[0].shape
            self.observe_as(spaces.Box(-1, 1, shape), self.space.features)
        self.restrict_actions(self.space.legal_moves)

    def _endings(self, ends: Ends) -> Ints:
        endings = np.zeros(len(self.space.free), np.int8)
        endings[ends.goals] = SUCCEEDS
        return endings

    def _place_ends(self, scene: Scene) -> None:
        self.scene, self.ends = scene, join_ends(scene, self.space)
        neighbors, regions, goals = self.space.neighbors, self.space.regions, self.ends.goals
        # Every edge goes both ways, so the goals' own neighbours say which moves arrive.
        rows, moves = np.nonzero(neighbors[goals] != goals[:, None])
        payoffs = np.zeros(neighbors.shape, np.uint8)
        payoffs[neighbors[goals[rows], moves], -1 - moves] = _ARRIVAL
        rewards = np.array([self.step_reward, self.goal_reward])
        ahead = np.arange(neighbors.shape[1], dtype=np.min_scalar_type(neighbors.shape[1]))
        veers, endings = ahead[:, None].repeat(3, axis=1), self._endings(self.ends)
        self.dynamics = Lattice(neighbors, payoffs, rewards, endings, veers, 0.0)
        self.terminal = ~self.space.movable | (endings == SUCCEEDS)
        starts = np.array([self.ends.start.state if self.ends.start else 0])
        if scene.start is None:
            viable = np.flatnonzero(np.isin(regions, regions[goals]) & ~self.terminal)
            starts = viable if len(viable) else np.append(goals, 0)[:1]
        self.set_starts(starts)

    def _require_episode(self) -> None:
        self.ends.require_path()
        if self.terminal[self.starts[0]]:
            raise ValueError(
                "The start is already at the goal on this lattice, so an episode has no step. "
                "Choose another start or goal, or a finer resolution."
            )

    def world(self, copies: EpisodeArrays) -> World:
        self._require_episode()
        return super().world(copies)

    @cached_property
    def model(self) -> Model:
        self._require_episode()
        require_room_for_model(int(self.space.movable.sum()), self.n_actions)
        return super().model

    def _scene_for(self, options: dict[str, Any]) -> Scene:
        scene = self.scene.with_ends(options)
        require_free(scene)
        return scene

    def variant(self, options: dict[str, Any]) -> "ArmTask":
        checks.known_keys("reset(options=...)", options, END_KEYS)
        task = self.copied()
        task._place_ends(self._scene_for(options))
        task._require_episode()
        return task

    def shortest_path(self, metric: str, shorten: bool = False, **options: Any) -> ArmPlan:
        checks.known_keys("plan()", options, [*END_KEYS, "shorten", *SAMPLING_KEYS])
        options = {key: value for key, value in options.items() if key in END_KEYS}
        if (shorten := checks.flag("shorten", shorten)) and metric == "steps":
            raise ValueError("A shortened path has no steps to count. Use the euclidean metric.")
        scene = self._scene_for(options) if options else self.scene
        if scene.start is None:
            raise ValueError("This env starts at random. Give a start, as angles in degrees.")
        ends = join_ends(scene, self.space) if options else self.ends
        lengths = self.axes.move_lengths(metric)
        found = ends.start and shortest_path(
            self.space.neighbors, self._endings(ends), lengths, ends.start.state
        )
        if not found:
            raise NoPath(ends.obstruction)
        return arm_plan(found, scene, self.space, ends, metric, shorten)

    def motion_through(self, states: ArrayLike) -> ArmPlan:
        """A policy's path of states as a motion, to draw or to export."""
        return lattice_motion(np.asarray(states), self.scene, self.space)

    @cached_property
    def _backdrop(self) -> Canvas:
        return drawing.backdrop(self.scene)

    def draw(self, state: Any) -> Array:
        return drawing.picture(self._backdrop, self.scene.arm, self.space.angles(state))

    def describe(self, state: Any) -> str:
        pose = self.space.angles(state)
        angles = ", ".join(
            f"{x:g}{unit}" for x, unit in zip(pose, self.scene.arm.units, strict=True)
        )
        tool = ", ".join(f"{x:z.3f}" for x in self.scene.arm.tool_position(pose))
        return f"joints at {angles}; tool at ({tool})\n"
