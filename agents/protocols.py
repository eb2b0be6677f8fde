"""The pieces of a temporal-difference learner. Each is a kernel."""

from typing import Any, NamedTuple, Protocol

from bellgym.core.arrays import Floats
from bellgym.core.jit import inlined

UNDECIDED = -1


class Experience(NamedTuple):
    """One step. `age` counts the episode's steps before it, and `time` the agent's."""

    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    age: int
    time: int


class Update(NamedTuple):
    """An update's TD error, and the next action if the update had to choose it."""

    error: float
    next_action: int


class Values(Protocol):
    """A store of action values."""

    def encode(self, observation: Any) -> int:
        """A number that stands for an observation from now on."""

    def row(self, state: int) -> Floats:
        """Q(state, ·), with −∞ for illegal actions. Valid until the next call."""

    def move_toward(self, step: Experience, target: float) -> float:
        """Q(s, a) ← Q(s, a) + β·(target − Q(s, a)). Returns the error, target − Q(s, a)."""

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        """Q(s, a) ← Q(s, a) + β·error, without counting as a visit."""


class Policy(Protocol):
    """A way to explore, given a state's action values `q`."""

    def choose(self, q: Floats, state: int, time: int) -> int:
        """Draw an action."""

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        """π(· | state). Valid until the next call."""

    def note(self, step: Experience) -> None:
        """Hear of a step that was really taken."""


class Rule(Protocol):
    """An update rule. Traces, planning and replay are rules around an inner rule."""

    def update(self, values: Any, policy: Policy, step: Experience) -> Update: ...


@inlined
def highest(q: Floats) -> float:
    """max Q(s, ·)."""
    best: float = q[0]
    for action in range(1, len(q)):
        best = q[action] if q[action] > best else best
    return best
