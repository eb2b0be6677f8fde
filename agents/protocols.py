"""The pieces of a learner: values, a policy and an update rule. Each is a kernel."""

from typing import Any, NamedTuple, Protocol

from bellgym.core.arrays import Floats
from bellgym.core.jit import inlined

UNDECIDED = -1
#: The hottest loops over actions have an unrolled form for this many.
USUAL_ACTIONS = 4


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
    """Numbers for each state, in a table or as weights on features.

    They are action values, action preferences, or with one column the states' values. A table
    counts as having one feature for each state.
    """

    def encode(self, observation: Any) -> int:
        """A number that stands for an observation from now on."""

    def row(self, state: int) -> Floats:
        """Q(state, ·), with −∞ for illegal actions. Valid until the next call."""

    def move_toward(self, step: Experience, target: float) -> float:
        """Q(s, a) ← Q(s, a) + α·(target − Q(s, a)). Returns the error, target − Q(s, a)."""

    def credit(self, state: int, action: int, error: float, time: int) -> None:
        """Q(s, a) ← Q(s, a) + α·error, without counting as a visit."""

    def n_active(self, state: int) -> int:
        """How many of a state's features may differ from 0."""

    def feature(self, state: int, k: int) -> tuple[int, float]:
        """The number i and the value φ_i of the k-th of those."""

    def weight(self, index: int, action: int) -> float:
        """The weight of the feature with this number."""

    def add(self, index: int, action: int, change: float) -> None:
        """Change that weight."""

    def note_error(self, step: Experience, error: float) -> None:
        """Tell the step sizes of an update that is made with `add`, as `move_toward` would."""

    def step_size(self, state: int, k: int, action: int, time: int) -> float:
        """α for a state's k-th active feature."""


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
def _higher(one: float, other: float) -> float:
    return other if other > one else one  # `max` would also look out for NaN.


@inlined
def highest(q: Floats) -> float:
    """max Q(s, ·)."""
    if len(q) == USUAL_ACTIONS:
        return _higher(_higher(q[0], q[1]), _higher(q[2], q[3]))
    best: float = q[0]
    for action in range(1, len(q)):
        best = _higher(best, q[action])
    return best


@inlined
def step_from(state: int, action: int, step: Experience) -> Experience:
    """`step` with another state and action, to move that pair's value with `move_toward`."""
    return Experience(
        int(state),
        int(action),
        step.reward,
        step.next_state,
        step.terminated,
        step.truncated,
        step.age,
        step.time,
    )
