"""ArmReach-v0."""

from typing import Any

from bellgym.core.arrays import Floats
from bellgym.core.world import known_layer
from bellgym.envs.arm.scene import load_scene
from bellgym.envs.reach.expert import Expert
from bellgym.envs.reach.task import ReachTask
from bellgym.envs.shared.aiming import AimingEnv
from bellgym.envs.shared.vector import NativeVectorEnv
from bellgym.robots import Planner


@known_layer
class ArmReachEnv(AimingEnv):
    """Bring an arm's tool to a target, past obstacles, by small motions that are all certified.

    ## Actions
    A command in [−1, 1] for each moving joint, which turns by `max_step` times that and stops at
    its limits. With `actions="tool"`, a command for each axis, which the joints follow by damped
    least squares. A motion that would collide is not made, and `info["blocked"]` is then true.
    `info["path_length"]` is how far the joints have moved in this episode.

    ## Observations
    "features" has the cosine and sine of each joint that turns freely, or the scaled value of each
    limited one. Then come the tool's position and its error, over the arm's reach. "error" is
    tool − target alone, in metres. "goal" is the dict that hindsight replay needs.

    ## Rewards
    `goal_reward` for arriving, or else `step_reward`, less the distance if `reward="dense"`.

    ## Start and end
    The start is uniform among the free poses. The target is where a long random walk from there
    takes the tool, so it can always be reached. `start`, `goal` and `goal_position` fix them, also
    for one episode through `reset(options=...)`. An episode ends within the tolerance.

    Args:
        scene: As for `RobotArm-v0`. Only its arm, obstacles and clearance count.
        start: Angles in degrees, or "random".
        goal: Angles in degrees that put the tool at the target, or "random".
        goal_position: The target itself.
        tolerance: The distance that counts as arrival. By default a twentieth of the reach.
        max_step: What a full command moves: by default 0.1 rad, or a twentieth of the reach.
        actions: "joints" or "tool".
        observation: "features", "error" or "goal".
        reward: "sparse" or "dense".
        goal_reward: For arriving.
        step_reward: For any other step.
        max_steps: The episode limit, or None. "auto" is 200, and more if the steps are small.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("ArmReach-v0", start=[0, 0], goal=[0, -10])
        >>> _ = env.reset()
        >>> env.step([0, -1])[1:3]
        (100.0, True)
    """

    task: ReachTask
    default_task: ReachTask

    def __init__(
        self,
        scene: Any = "two-link",
        *,
        start: Any = None,
        goal: Any = None,
        goal_position: Any = None,
        tolerance: float | None = None,
        max_step: float | None = None,
        actions: str = "joints",
        observation: str = "features",
        reward: str = "sparse",
        goal_reward: float = 100.0,
        step_reward: float = 0.0,
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
    ) -> None:
        task = ReachTask(
            load_scene(scene, needs_ends=False),
            {"start": start, "goal": goal, "goal_position": goal_position},
            tolerance=tolerance,
            max_step=max_step,
            actions=actions,
            observation=observation,
            reward=reward,
            goal_reward=goal_reward,
            step_reward=step_reward,
            max_steps=max_steps,
        )
        super().__init__(task, render_mode)

    @property
    def joints(self) -> Floats:
        """The configuration now, in radians."""
        return self.task.joints(self.copies.states[0]).copy()

    @property
    def planner(self) -> Planner:
        """The `bellgym.robots.Planner` of this arm among these obstacles."""
        return self.task.planner

    def expert(self, seed: int = 0) -> Expert:
        """A policy with `predict`, which plans its way to each target."""
        return Expert(self.default_task, seed)


@known_layer
class ArmReachVectorEnv(NativeVectorEnv):
    env_class = ArmReachEnv
