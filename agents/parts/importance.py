"""Importance sampling: learning about a target policy π from the steps of a behaviour policy b."""

from typing import NamedTuple, Protocol

import numpy as np

from bellgym.agents.parts.given_policies import GivenPolicy, live_states
from bellgym.agents.protocols import Experience, Values
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Floats
from bellgym.core.jit import inlined, kernel
from bellgym.core.world import Env

_NOT_COVERED = (
    "behavior_policy must cover policy: what follows an action that it never takes cannot be "
    "learned. Give a chance to every action that policy may take."
)


class Importance(Protocol):
    def ratio(self) -> float:
        """ρ = π(A | S) / b(A | S), for the step that was just taken."""

    def tempered(self, values: Values, step: Experience, ratio: float) -> float:
        """The factor on α for a ratio above 0. It is the ratio, unless α is the default.

        That starts near 1. So the ratio is divided by its typical size, and is cut where it would
        still carry the value past its target.
        """

    def move_toward(self, values: Values, step: Experience, target: float, ratio: float) -> float:
        """Move the step's value by α·ratio times its error, and return that error."""


@inlined
def share_moved(values: Values, state: int, action: int, time: int) -> float:
    """α·‖φ‖²: the share of its error by which an update moves a value."""
    share = 0.0
    for k in range(values.n_active(state)):
        share += values.step_size(state, k, action, time) * values.feature(state, k)[1] ** 2
    return share


@kernel
class OnPolicy(NamedTuple):
    def ratio(self) -> float:
        return 1.0

    def tempered(self, values: Values, step: Experience, ratio: float) -> float:
        return ratio

    def move_toward(self, values: Values, step: Experience, target: float, ratio: float) -> float:
        return values.move_toward(step, target)


@kernel
class OffPolicy(NamedTuple):
    latest: Floats  # ρ, which `Weighing` writes
    is_tempered: bool
    sums: Floats  # Σρ and Σρ², whose quotient is the typical ratio under π

    def ratio(self) -> float:
        return float(self.latest[0])

    def tempered(self, values: Values, step: Experience, ratio: float) -> float:
        if not self.is_tempered:
            return ratio
        self.sums[0], self.sums[1] = self.sums[0] + ratio, self.sums[1] + ratio * ratio
        typical = self.sums[1] / self.sums[0]
        share = share_moved(values, step.state, step.action, step.time)
        return float(ratio / max(1.0, typical, ratio * share))

    def move_toward(self, values: Values, step: Experience, target: float, ratio: float) -> float:
        error = target - values.row(step.state)[step.action]
        if ratio > 0:
            values.note_error(step, error)
            weighted = self.tempered(values, step, ratio) * error
            values.credit(step.state, step.action, weighted, step.time)
        return float(error)


def off_policy(memory: Memory, latest: Floats, is_tempered: bool) -> OffPolicy:
    return OffPolicy(latest, is_tempered, memory.array("ratio_sums", 2, valid=np.isfinite))


@kernel
class Weighing(NamedTuple):
    """Follows b, and notes ρ for each action that it draws."""

    behavior: GivenPolicy
    target: GivenPolicy
    latest: Floats

    def choose(self, q: Floats, state: int, time: int) -> int:
        pi, b = self.target.probabilities(q, state, time), self.probabilities(q, state, time)
        for action in range(len(b)):
            if b[action] == 0 and pi[action] > 0:
                raise ValueError(_NOT_COVERED)
        action = self.behavior.choose(q, state, time)
        self.latest[0] = pi[action] / b[action]
        return action

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        return self.behavior.probabilities(q, state, time)

    def note(self, step: Experience) -> None:
        pass


def require_coverage(target: Floats, behavior: Floats, env: Env) -> None:
    """Refuse, before any step, tables that `Weighing` would refuse on the way."""
    uncovered = np.argwhere((target > 0) & (behavior == 0))
    if len(uncovered) and (live := live_states(env)) is not None:
        uncovered = uncovered[np.isin(uncovered[:, 0], live)]
    if len(uncovered):
        state, action = uncovered[0]
        raise ValueError(f"{_NOT_COVERED} It never takes action {action} in state {state}.")
