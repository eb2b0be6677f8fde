"""Positioning-v0."""

from bellgym.core.world import known_layer
from bellgym.envs.positioning.task import PositioningTask
from bellgym.envs.shared.aiming import AimingEnv
from bellgym.envs.shared.vector import NativeVectorEnv


@known_layer
class PositioningEnv(AimingEnv):
    """Move a tool to a target, in a workspace that spans −0.5 to 0.5 on each axis.

    ## Actions
    A command a in [−1, 1] on each axis; larger ones are clipped. The tool moves by m = max_step·R·a
    plus normal noise of deviation noise·‖m‖ on each axis, and stops at the workspace's walls.
    With `actions="discrete"`, action 2·dims·k + 2·axis commands −3^−k on one axis, and the next
    action +3^−k. The sizes k go on until a step is no longer than the tolerance.

    ## Observations
    "error" is position − target. It is float32, but rounded from a float64 state, so it keeps
    seven digits however small it gets. "goal" is the float64 dict that hindsight replay needs.

    ## Rewards
    `goal_reward` for arriving, or else `step_reward`, less the distance if `reward="dense"`.

    ## Start and end
    Start and target are uniform, and more than the tolerance apart. `reset(options={"start": ...,
    "target": ...})` fixes either for one episode, which ends within the tolerance of the target.

    Args:
        dims: 1 to 4 axes.
        tolerance: The Euclidean distance that counts as arrival.
        noise: The actuators' noise, as a share of the step's length.
        rotation_deg: The angle of R, which no observation reveals. It turns each pair of
            neighbouring axes in order. With one axis, R is the angle's cosine.
        max_step: How far a full command moves the tool along one axis.
        actions: "continuous" or "discrete".
        observation: "error" or "goal".
        reward: "sparse" or "dense".
        goal_reward: For arriving.
        step_reward: For any other step.
        max_steps: The episode limit, or None. "auto" is 50 for each decimal place of the
            tolerance, and at least 100 and 10 / max_step.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("Positioning-v0", noise=0)
        >>> _ = env.reset(options={"start": (0.1, 0), "target": (0, 0)})
        >>> env.step([-1, 0])[1:3]
        (100.0, True)
    """

    task: PositioningTask
    default_task: PositioningTask

    def __init__(
        self,
        dims: int = 2,
        tolerance: float = 0.05,
        noise: float = 0.1,
        rotation_deg: float = 0.0,
        *,
        max_step: float = 0.1,
        actions: str = "continuous",
        observation: str = "error",
        reward: str = "sparse",
        goal_reward: float = 100.0,
        step_reward: float = 0.0,
        max_steps: int | str | None = "auto",
        render_mode: str | None = None,
    ) -> None:
        task = PositioningTask(
            dims=dims,
            tolerance=tolerance,
            noise=noise,
            rotation_deg=rotation_deg,
            max_step=max_step,
            actions=actions,
            observation=observation,
            reward=reward,
            goal_reward=goal_reward,
            step_reward=step_reward,
            max_steps=max_steps,
        )
        super().__init__(task, render_mode)


@known_layer
class PositioningVectorEnv(NativeVectorEnv):
    env_class = PositioningEnv
