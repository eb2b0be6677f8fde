"""Values that are linear in features: Q(x, a) = Σ w[i, a]·φ_i(x)."""

import math
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.schedules import Ramp
from bellgym.agents.parts.step_sizes import (
    Kesten,
    LearningRate,
    Normalized,
    StepSizes,
    VisitDecay,
    positive_ramp,
    step_sizes,
)
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.feature_sources import FeatureSource
from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import Diverged
from bellgym.core.jit import inlined, kernel


@inlined
def weighted_sum(weights: Floats, action: int, indices: Ints, levels: Floats) -> float:
    """Q(x, action), from the features that are active at x."""
    total = 0.0
    for k in range(len(indices)):  # Unsigned indices spare numba a test for negative ones.
        total += weights[np.uint64(indices[k]), np.uint64(action)] * levels[k]
    return total


@kernel
class Unchanging(NamedTuple):
    """Step sizes that are the same for every weight."""

    def record(self, state: int, action: int, error: float) -> bool:
        return True

    def size(self, state: int, action: int, time: int) -> float:
        return 1.0


@kernel
class LinearValues(NamedTuple):
    source: FeatureSource
    weights: Floats  # (features, actions), so that one feature's weights lie together
    rate: Ramp
    normalized: bool  # whether α is the rate over ‖φ‖²
    own_steps: StepSizes  # each weight's factor on α
    plausible: float  # the largest credible TD error, in units of `scale`
    scale: Floats  # the largest reward so far, or weight that was set by hand
    diverged: Ints
    scratch: Floats

    def encode(self, observation: Any) -> int:
        return self.source.admit(observation)

    def row(self, state: int) -> Floats:
        indices, levels, _ = self.source.active(state)
        last = len(self.scratch) - 1
        for first in range(0, last + 1, 3):  # Three sums side by side take no longer than one.
            a, b = np.uint64(first), np.uint64(min(first + 1, last))
            c = np.uint64(min(first + 2, last))
            sum_a = sum_b = sum_c = 0.0
            for k in range(len(indices)):
                weights = self.weights[np.uint64(indices[k])]
                sum_a += weights[a] * levels[k]
                sum_b += weights[b] * levels[k]
                sum_c += weights[c] * levels[k]
            self.scratch[a], self.scratch[b], self.scratch[c] = sum_a, sum_b, sum_c
        self.source.rule_out(state, self.scratch)
        return self.scratch

    def move_toward(self, step: Experience, target: float) -> float:
        indices, levels, square = self.source.active(step.state)
        error = target - weighted_sum(self.weights, step.action, indices, levels)
        self.record(indices, square, step, error)
        self.spread(indices, levels, step.action, self.shared(square, error, step.time))
        return error

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        indices, levels, square = self.source.active(state)
        self.spread(indices, levels, action, self.shared(square, error, time))

    def shared(self, square: float, error: float, time: int) -> float:
        change = self.rate.at(time) * error
        return change / square if self.normalized else change

    def spread(self, indices: Ints, levels: Floats, action: int, change: float) -> None:
        if not self.diverged[0]:  # The weights stay finite until the agent stops the run.
            for k in range(len(indices)):
                own = change * self.own_steps.size(indices[k], action, 0)
                self.weights[np.uint64(indices[k]), np.uint64(action)] += own * levels[k]

    def record(self, indices: Ints, square: float, step: Experience, error: float) -> None:
        self.scale[0] = max(self.scale[0], abs(step.reward))
        if not abs(error) <= self.plausible * self.scale[0]:
            if self.scale[0] == 0:  # With no reward and no weights, the rule has paid it itself.
                self.scale[0] = abs(error)
            elif not abs(error) <= self.plausible * self.scale[0] * math.sqrt(
                square * len(indices)
            ):
                self.diverged[0] = 1
        for k in range(len(indices)):
            self.own_steps.record(indices[k], step.action, error)

    def n_active(self, state: int) -> int:
        return len(self.source.active(state).indices)

    def feature(self, state: int, k: int) -> tuple[int, float]:
        indices, levels, _ = self.source.active(state)
        return indices[k], levels[k]

    def weight(self, index: int, action: int) -> float:
        return float(self.weights[index, action])

    def add(self, index: int, action: int, change: float) -> None:
        if not self.diverged[0]:
            self.weights[index, action] += change

    def note_error(self, step: Experience, error: float) -> None:
        indices, _, square = self.source.active(step.state)
        self.record(indices, square, step, error)

    def step_size(self, state: int, k: int, action: int, time: int) -> float:
        indices, _, square = self.source.active(state)
        return self.shared(square, 1.0, time) * self.own_steps.size(indices[k], action, time)


class LinearStores:
    """Allocates an agent's linear values, and watches that they do not blow up."""

    def __init__(self, memory: Memory, n_features: int, gamma: float) -> None:
        self._memory, self._n_features, self._gamma = memory, n_features, gamma
        self._weights: list[Floats] = []
        self._scale = memory.array("largest_reward", 1, valid=np.isfinite)
        self._diverged = memory.array("diverged", 1, np.int64)
        self._left_at = memory.scratch("weights_left_at", 2)

    def new(
        self, name: str, source: FeatureSource, columns: int, rate: LearningRate, damping: float
    ) -> LinearValues:
        shape = self._n_features, columns
        self._weights.append(self._memory.array(name, shape, valid=np.isfinite))
        own_steps: StepSizes = Unchanging()
        if isinstance(rate, Kesten | VisitDecay):
            own_steps, rate = step_sizes(rate, self._memory, shape, name), Normalized(1.0)
        normalized = isinstance(rate, Normalized)
        ramp = positive_ramp(
            "learning_rate", rate.share if isinstance(rate, Normalized) else rate, 1e6
        )
        return LinearValues(
            source,
            self._weights[-1],
            ramp._replace(end=ramp.end * damping),
            normalized,
            own_steps,
            1e3 / max(1 - self._gamma, 1e-6),  # a thousand times the largest possible return
            self._scale,
            self._diverged,
            np.zeros(columns),
        )

    def _checksum(self) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(sum(weights.sum() for weights in self._weights))

    def notice_edits(self) -> None:
        """Weights that were set by hand, or learned with another γ, do not count as diverged."""
        if self._left_at.tolist() != [self._checksum(), self._gamma]:
            largest = np.max([abs(weights).max() for weights in self._weights])
            if not np.isfinite(largest):
                raise ValueError("The agent's weights must be finite.")
            self._scale[0], self._diverged[0] = max(self._scale[0], largest), 0

    def check_health(self) -> None:
        self._left_at[:] = self._checksum(), self._gamma
        if self._diverged[0] or not math.isfinite(self._left_at[0]):
            raise Diverged(
                "The agent diverged: its values grew far beyond any possible return. "
                "Use a smaller learning_rate, or local features such as Tiles."
            )
