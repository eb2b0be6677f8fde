"""Action masks for observations that have no numbers: each is kept with its observation."""

import math
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.runtime.fusion import Fusion, fuse
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.feature_sources import Active, FeatureSource, RecentObservations
from bellgym.agents.values.legality import legality_of
from bellgym.agents.values.masks import Masks
from bellgym.core.arrays import Bools, Floats
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class MaskedObservations(NamedTuple):
    inner: FeatureSource
    legal_now: Bools
    illegal: Bools  # a ring beside that of the observations

    def admit(self, observation: Any) -> int:
        number = self.inner.admit(observation)
        for action in range(len(self.legal_now)):
            self.illegal[number & (len(self.illegal) - 1), action] = not self.legal_now[action]
        return number

    def active(self, state: int) -> Active:
        return self.inner.active(state)

    def rule_out(self, state: int, row: Floats) -> None:
        for action in range(len(row)):
            if self.illegal[state & (len(self.illegal) - 1), action]:
                row[action] = -math.inf


class RecentMasks(Masks):
    """Hands each step's mask to the features.

    Attributes:
        source: The recent observations, with their masks if the env may give any.
    """

    def __init__(self, env: Env, memory: Memory, recent: RecentObservations) -> None:
        super().__init__(int(env.action_space.n))  # type: ignore[attr-defined]
        self.source: FeatureSource = recent
        self._legal_now = np.ones(self._n_actions, bool)
        if not legality_of(env, None).is_given and isinstance(fuse(env), Fusion):
            return
        shape = len(recent.points), self._n_actions

        def refit(earlier: Bools) -> Bools:
            ring = np.zeros(shape, bool)
            numbers = recent.total[0] - 1 - np.arange(min(len(ring), len(earlier)))
            ring[numbers % len(ring)] = earlier[numbers % len(earlier)]
            return ring

        self._legal_now = memory.scratch("legal_now", self._n_actions, bool)
        illegal = memory.array(
            "were_illegal", shape, bool, valid=lambda x: ~x.all(axis=1), refit=refit, optional=True
        )
        self.source = MaskedObservations(recent, self._legal_now, illegal)

    def follow(self, env: Env) -> None:
        self.legality, self.is_watching = legality_of(env, None), True

    def on_arrival(self, state: Any, info: dict[str, Any]) -> None:
        mask = self.legality.now(info)
        self._legal_now[:] = True if mask is None else self.flags_of(mask)
        self.is_watching = mask is not None or self.legality.ask is not None
