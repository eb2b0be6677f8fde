"""RobotArm-v0."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bellgym.core import checks
from bellgym.core.arrays import Floats, Ints
from bellgym.core.world import known_layer
from bellgym.envs.arm.joint_axes import NoRoom
from bellgym.envs.arm.route import ArmPlan, angles_along
from bellgym.envs.arm.sampling import SamplingTask
from bellgym.envs.arm.scene import Scene, load_scene
from bellgym.envs.arm.space import ConfigurationSpace
from bellgym.envs.arm.task import ArmTask
from bellgym.envs.shared.finite import FiniteEnv
from bellgym.envs.shared.task import Task
from bellgym.envs.shared.vector import NativeVectorEnv


@known_layer
class RobotArmEnv(FiniteEnv):
    """Move an arm past obstacles, on a lattice of joint angles. Every legal move is certified.

    ## Actions
    Action k turns each joint by `moves[k]` lattice steps: −1, 0 or 1. One that would hit something
    or leave a joint's limits leaves the arm in place. The others are marked in
    `info["action_mask"]` and by `action_masks()`.

    ## Observations
    "coordinates" is each joint's lattice index, from its lowest angle. "index" is the state's
    number, in row-major order. "features" are floats from −1 to 1: the cosine and sine of each
    joint that turns freely or the scaled angle of each limited one, then the tool's position
    over the arm's length.

    ## Rewards
    Reaching the goal pays `goal_reward`. Any other step pays `step_reward`, even if it is blocked.

    ## Start and end
    Reaching the goal ends the episode. `reset(options={"start": ..., "goal": ...})` changes either
    for one episode, as do `goal_position` and `goal_tolerance`. If no path leads to the goal,
    `reset`, `solve` and `plan` raise `NoPath`. If the lattice does not fit in memory, there are
    no episodes, and `plan` uses the sampling planner.

    Args:
        scene: A preset's name, the path of a TOML file, the same content as a dict, or another
            env's `scene`.
        resolution: Lattice points per full turn, or one number per joint, in place of the scene's.
        start: Angles in degrees or "random", in place of the scene's. A slide counts in metres.
        goal: Angles in degrees, in place of the scene's goal.
        goal_position: A place for the tool instead, which it must reach within `goal_tolerance`.
        moves: "all" turns any set of joints at once; "single" turns one.
        step_reward: For a step that does not reach the goal.
        goal_reward: For the step that does.
        observation: "coordinates", "index" or "features".
        max_steps: The episode limit, or None. "auto" is enough for ten full turns of each joint,
            and at least 1,000.
        method: "sampling" builds no lattice, even if one would fit. That is quicker for one plan.

    Example:
        >>> import bellgym
        >>> from bellgym.envs.arm.env import RobotArmEnv
        >>> bellgym.plan(RobotArmEnv("two-link"), goal=[0, -60]).angles_deg.tolist()
        [[0.0, 0.0], [0.0, -30.0], [0.0, -60.0]]
    """

    task: ArmTask

    def __init__(
        self,
        scene: Any = "two-link",
        *,
        resolution: Any = None,
        start: Any = None,
        goal: Any = None,
        goal_position: Any = None,
        goal_tolerance: float | None = None,
        moves: str = "all",
        step_reward: float = 0.0,
        goal_reward: float = 100.0,
        observation: str = "coordinates",
        max_steps: int | str | None = "auto",
        method: str = "auto",
        render_mode: str | None = None,
    ) -> None:
        ends = {"start": start, "goal": goal}
        ends |= {"goal_position": goal_position, "goal_tolerance": goal_tolerance}
        loaded = load_scene(scene, resolution).with_ends(ends)
        try:
            if checks.one_of("method", method, ["auto", "sampling"]) == "sampling":
                raise NoRoom('With method="sampling", there is no lattice.')
            task: Task = ArmTask(loaded, moves, step_reward, goal_reward, observation, max_steps)
        except NoRoom as refusal:
            task = SamplingTask(loaded, str(refusal))
        super().__init__(task, render_mode)

    @property
    def scene(self) -> Scene:
        """The arm and its obstacles, with the current episode's start and goal."""
        return self.task.scene

    @property
    def configuration_space(self) -> ConfigurationSpace:
        """The lattice: which poses are free, and which motions."""
        if isinstance(task := self.task, SamplingTask):
            task.refuse()
        return task.space

    @property
    def moves(self) -> Ints:
        """(actions, joints) The lattice steps by which each action turns each joint."""
        return self.configuration_space.axes.moves.copy()

    def angles_deg(self, states: ArrayLike | None = None) -> Floats:
        """The joint angles now, or in the given states.

        Args:
            states: A state's number or a list of them, such as `solve(env).path()`.

        Returns:
            (joints,) or (states, joints), in degrees. Along a path, a joint that turns freely
            counts on past ±180°, so the rows are safe to interpolate linearly.

        Example:
            >>> from bellgym.envs.arm.env import RobotArmEnv
            >>> RobotArmEnv("clutter").angles_deg([70, 71, 72])[:, 1]
            array([170., 175., 180.])
        """
        space = self.configuration_space
        numbers = np.asarray(self.copies.states[0] if states is None else states)
        if numbers.ndim > 1:
            raise ValueError(
                f"states must be a list of states' numbers; got shape {numbers.shape}. "
                "A plan has its own angles_deg."
            )
        if (
            numbers.dtype.kind not in "iu"
            or ((numbers < 0) | (numbers >= self.task.n_states)).any()
        ):
            raise ValueError(f"states must be whole numbers from 0 to {self.task.n_states - 1:,}.")
        return angles_along(numbers, space) if numbers.ndim else space.angles(numbers)

    def shortest_path(self, metric: str, **options: Any) -> ArmPlan:
        """See `bellgym.plan`. With `shorten=True`, certified shortcuts leave the lattice."""
        return self.task.shortest_path(metric, **options)


@known_layer
class RobotArmVectorEnv(NativeVectorEnv):
    env_class = RobotArmEnv
