"""The shaping wrappers."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs

from bellgym.core.world import Env, known_layer, layers
from bellgym.envs.shared.env import CompiledEnv
from bellgym.envs.shared.task import Task
from bellgym.wrappers.shaping.recipes import BackstepRecipe, DistanceRecipe, PotentialRecipe
from bellgym.wrappers.shaping.wrapper import ShapingWrapper as ShapingWrapper


def _task_of(env: Env) -> Task | None:
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be one env; got {env!r}. See bellgym.wrappers.vector.")
    return env.unwrapped.task if isinstance(env.unwrapped, CompiledEnv) else None


def shaping_layers(env: Env) -> list[ShapingWrapper]:
    """The shaping wrappers in a stack, from the inside out."""
    return [layer for layer in layers(env) if isinstance(layer, ShapingWrapper)]


def gamma_conflict(env: Env, gamma: float) -> str | None:
    """What to tell a learner with this discount, if the env is shaped for another."""
    for layer in shaping_layers(env):
        if layer.shaping_gamma not in (None, gamma):
            return (
                f"The agent has gamma={gamma}, but {type(layer).__name__} has gamma="
                f"{layer.shaping_gamma}, so the shaping could change the optimal policy. Pass "
                f"gamma={gamma} to the wrapper, or gamma={layer.shaping_gamma} to the agent."
            )
    return None


@known_layer
class BackstepPunishment(ShapingWrapper, RecordConstructorArgs):
    """Subtracts a penalty for stepping back to the state just left. This can change the optimum.

    In a continuous task, a step counts as back if it ends within half the last step's length of
    where that one began. A step that ends the episode is not punished. The penalty depends on the
    previous state, so `solve` and `evaluate` want the env without it. `audit_shaping` takes it.

    Args:
        penalty: The amount subtracted. By default a hundredth of what the goal pays; in a task
            whose goal pays nothing, a hundredth of its usual reward.
        punish_bumps: Also punish staying in place. False is the classic rule, under which
            standing still beats every punished move.
        position: For another library's env with continuous observations: a function from an
            observation to coordinates.

    Example:
        >>> import gymnasium as gym
        >>> from bellgym.wrappers import BackstepPunishment
        >>> BackstepPunishment(gym.make("FrozenLake-v1")).penalty
        0.01
    """

    recipe: BackstepRecipe

    def __init__(
        self,
        env: Env,
        penalty: float | None = None,
        punish_bumps: bool = True,
        *,
        position: Any = None,
    ) -> None:
        arguments: Any = {"penalty": penalty, "punish_bumps": punish_bumps, "position": position}
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        task = _task_of(env)
        recipe = BackstepRecipe(env, task, penalty, punish_bumps, position)
        super().__init__(env, recipe)

    @property
    def penalty(self) -> float:
        """The amount subtracted."""
        return self.recipe.penalty


@known_layer
class RewardDistanceReduction(ShapingWrapper, RecordConstructorArgs):
    """Rewards getting nearer to the goal, in a form that keeps the optimal policy.

    The bonus is γ·Φ(s′) − Φ(s), where Φ is the return of walking straight to the goal.

    With the step reward c and the goal reward g, Φ = c·(1 − γ^(d−1))/(1 − γ) + γ^(d−1)·g. Here d is
    the number of moves with nothing in the way. On a lattice it is counted exactly, and elsewhere
    it is the distance over the largest step.

    Args:
        gamma: The learner's discount.
        bonus: Instead, pay this much for each step that shrinks the distance. That is the classic
            rule, and an agent can farm it by stepping away and back.
        position: For another library's env: a function from an observation to coordinates.
        goal: With `position`: coordinates, or such a function.
        step_size: With `position`: the length of the largest step.
        goal_reward: What the env pays at the goal. Read from our envs, and from those with `P`.
        step_reward: What it pays for other steps.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = bellgym.wrappers.RewardDistanceReduction(gym.make("GridWorld-v0"))
        >>> bellgym.audit_shaping(env).preserves_optimum
        True
    """

    def __init__(
        self,
        env: Env,
        gamma: float = 0.99,
        bonus: float | None = None,
        *,
        position: Any = None,
        goal: Any = None,
        step_size: float = 1.0,
        goal_reward: float | None = None,
        step_reward: float | None = None,
    ) -> None:
        arguments: Any = {"gamma": gamma, "bonus": bonus, "position": position, "goal": goal}
        arguments |= {"goal_reward": goal_reward, "step_reward": step_reward}
        arguments["step_size"] = step_size
        RecordConstructorArgs.__init__(self, _disable_deepcopy=True, **arguments)
        super().__init__(env, DistanceRecipe(env, _task_of(env), **arguments))


@known_layer
class PotentialShaping(ShapingWrapper, RecordConstructorArgs):
    """Adds γ·Φ(s′) − Φ(s), with Φ = 0 at termination. No Φ changes the optimal policy.

    When a time limit cuts an episode off, the last state keeps its Φ.

    Args:
        potential: Φ, as a number for each state or as a function of the observation.
        gamma: The learner's discount.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> env = gym.make("GridWorld-v0", layout=["S.G"])
        >>> env = bellgym.wrappers.PotentialShaping(env, [1, 4, 0], gamma=0.5)
        >>> env.reset()[0], env.step(3)[1]
        (0, 1.0)
    """

    def __init__(self, env: Env, potential: Any, gamma: float = 0.99) -> None:
        if not callable(potential):
            potential = np.asarray(potential, float).tolist()  # so that the spec can be JSON
        RecordConstructorArgs.__init__(
            self, potential=potential, gamma=gamma, _disable_deepcopy=True
        )
        task = _task_of(env)
        super().__init__(env, PotentialRecipe(env.observation_space, task, potential, gamma))
