"""The shaping wrappers for our native vector envs."""

from typing import Any, cast

import numpy as np
from gymnasium.vector import (
    VectorActionWrapper,
    VectorObservationWrapper,
    VectorWrapper,
)

from bellgym.core.support import support
from bellgym.core.world import known_layer
from bellgym.wrappers.shaping import single as shaping
from bellgym.wrappers.shaping.recipes import BackstepRecipe
from bellgym.wrappers.shaping.reward_scale import unknown_scale
from bellgym.wrappers.shaping.vector_wrapper import AnyVectorEnv, VectorShaping

_PLAIN_STEPS = (VectorWrapper.step, VectorActionWrapper.step, VectorObservationWrapper.step)


def _keeps_rewards(env: Any) -> bool:
    """Whether no vector wrapper in a stack might have scaled the rewards."""
    while isinstance(env, VectorWrapper):
        if support(env) is None and type(env).step not in _PLAIN_STEPS:
            return False
        env = env.env
    return True


@known_layer
class BackstepPunishment(VectorShaping):
    """See `bellgym.wrappers.BackstepPunishment`."""

    single = shaping.BackstepPunishment

    def __init__(
        self, env: AnyVectorEnv, penalty: float | None = None, punish_bumps: bool = True
    ) -> None:
        if penalty is None and not _keeps_rewards(env):
            raise unknown_scale()
        super().__init__(env, {"penalty": penalty, "punish_bumps": punish_bumps})
        if self.recipe.locate:  # The view of one copy cannot tell what Gymnasium's env pays.
            self._arguments["penalty"] = cast(BackstepRecipe, self.recipe).penalty


@known_layer
class RewardDistanceReduction(VectorShaping):
    """See `bellgym.wrappers.RewardDistanceReduction`."""

    single = shaping.RewardDistanceReduction

    def __init__(
        self,
        env: AnyVectorEnv,
        gamma: float = 0.99,
        bonus: float | None = None,
        *,
        goal_reward: float | None = None,
        step_reward: float | None = None,
    ) -> None:
        rewards = {"goal_reward": goal_reward, "step_reward": step_reward}
        super().__init__(env, {"gamma": gamma, "bonus": bonus} | rewards)


@known_layer
class PotentialShaping(VectorShaping):
    """See `bellgym.wrappers.PotentialShaping`."""

    single = shaping.PotentialShaping

    def __init__(self, env: AnyVectorEnv, potential: Any, gamma: float = 0.99) -> None:
        potential = potential if callable(potential) else np.array(potential)
        super().__init__(env, {"potential": potential, "gamma": gamma})


#: The vector form of each single wrapper.
VECTOR_FORMS: dict[Any, type[VectorShaping]] = {
    form.single: form for form in (BackstepPunishment, RewardDistanceReduction, PotentialShaping)
}
