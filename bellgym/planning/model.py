"""The exact model of a finite task, and the one way in which any problem becomes one."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.errors import UnknownLayer
from bellgym.core.frozen import read_only, snapshot
from bellgym.core.spaces import Numbering
from bellgym.core.world import CONTINUES
from bellgym.planning import graph
from bellgym.planning.transitions import Transitions, best_endings, expected_rewards


class Shaping(NamedTuple):
    """Says that a model is `original` with γ·Φ(s′) − Φ(s) added to its rewards."""

    original: Model
    potential: Floats
    gamma: float


class GivenArrays(NamedTuple):
    """The problem that the arguments of `Model.from_arrays` describe."""

    transitions: Any
    rewards: ArrayLike
    terminal: ArrayLike | None
    start: ArrayLike | None
    goal: ArrayLike | None
    action_mask: ArrayLike | None


class GivenStart(NamedTuple):
    """The problem of an env whose start is given, and need not be found out."""

    env: Any
    start: ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A finite Markov decision process. Build one with `from_env` or `from_arrays`.

    It never changes: its arrays are its own, and read-only.

    Attributes:
        table: The outcomes of every state and action.
        terminal: (S,) True where no action is ever taken, as in goals and walls. Worth 0.
        start: (S,) The probability of starting in each state.
        action_mask: (S, A) True for legal actions; all False in terminal states.
        knows_goals: Whether endings are told apart as successes and failures.
        max_steps: The episode limit, if there is one.
        observation_space: What policies are shown. By default, the state's number.
        present: Gives the observations of a batch of states.
        shaping: Set if the rewards are another model's plus potential shaping.
    """

    table: Transitions
    terminal: Bools
    start: Floats
    action_mask: Bools
    knows_goals: bool = False
    max_steps: int | None = None
    observation_space: spaces.Space[Any] | None = None
    present: Callable[[Ints], Any] = np.asarray
    shaping: Shaping | None = None
    #: Solvers keep their latest results here. A copy with other arrays starts a new one.
    memo: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = "table", "terminal", "start", "action_mask", "shaping"
        given = tuple(getattr(self, name) for name in names)
        if not all(map(operator.is_, self.memo.get("describes", [None]), given)):
            own = snapshot(given)
            vars(self).update(zip(names, own, strict=True), memo={"describes": own})

    @staticmethod
    def from_env(env: Any, *, start: ArrayLike | None = None) -> Model:
        """The model of one of our envs with its wrappers, or of a toy_text-style env with `P`.

        Args:
            env: An env, or a vector env of one task.
            start: One state, or a probability for each, in place of what `reset` does.

        Raises:
            UnknownLayer: If a wrapper, a subclass or `reset` does something that we cannot see.

        Example:
            >>> import gymnasium as gym
            >>> from bellgym import Model
            >>> Model.from_env(gym.make("FrozenLake-v1"))
            Model(16 states, 4 actions, 132 transitions)
        """
        return model_of(env if start is None else GivenStart(env, start))

    @staticmethod
    def from_arrays(
        transitions: Any,
        rewards: ArrayLike,
        *,
        terminal: ArrayLike | None = None,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        action_mask: ArrayLike | None = None,
    ) -> Model:
        """A model from P(s′ | s, a) and the expected rewards.

        Args:
            transitions: Shape (S, A, S), or a SciPy sparse matrix of shape (S·A, S).
            rewards: Shape (S, A).
            terminal: States that end the episode, as a boolean mask or as numbers. A state in
                which every action stays put and pays nothing counts as terminal too.
            start: One state, or a probability for each. By default, any state that is not terminal.
            goal: The terminal states that count as success, as a mask or as numbers.
            action_mask: Shape (S, A), True for legal actions. An illegal action may have no
                transitions; it then stays in place and pays the worst reward, at most 0.

        Example:
            >>> from bellgym import Model
            >>> Model.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[-1], [0]]).terminal
            array([False,  True])
        """
        return model_of(GivenArrays(transitions, rewards, terminal, start, goal, action_mask))

    @property
    def n_states(self) -> int:
        return len(self.terminal)

    @property
    def n_actions(self) -> int:
        return self.table.n_actions

    @cached_property
    def rewards(self) -> Floats:
        """(S, A) expected rewards; −∞ for illegal actions."""
        return read_only(expected_rewards(self.table, self.action_mask))

    @cached_property
    def endings(self) -> Ints:
        """(S, A) the best way in which each action may end the episode."""
        return read_only(best_endings(self.table, self.n_states))

    @cached_property
    def is_episodic(self) -> bool:
        """Whether any step can end an episode."""
        return bool(self.table.endings.any())

    @cached_property
    def is_deterministic(self) -> bool:
        """Whether every action has a single outcome."""
        return self.most_outcomes <= 1

    @cached_property
    def most_outcomes(self) -> int:
        return int(np.diff(self.table.offsets).max())

    @cached_property
    def onward(self) -> Floats:
        """Each transition's probability, or 0 if it ends the episode."""
        if not self.is_episodic:
            return self.table.probabilities
        return read_only(np.where(self.table.endings == CONTINUES, self.table.probabilities, 0.0))

    @cached_property
    def incoming(self) -> graph.Incoming:
        """The transitions, reversed."""
        return read_only(graph.reverse(self.table, self.n_states))

    @cached_property
    def start_states(self) -> Ints:
        return read_only(np.flatnonzero(self.start))

    @property
    def likeliest_start(self) -> int:
        return int(self.start.argmax())

    def best_legal_actions(self, scores: Floats) -> Ints:
        """(S,) The legal action with the highest of the (S, A) scores."""
        return np.asarray(np.where(self.action_mask, scores, -np.inf).argmax(axis=1))

    @cached_property
    def usual_reward(self) -> float:
        """The highest reward that a good share of all continuing steps pay; 0 if there is none."""
        table = self.table
        size = len(table.rewards)
        entries = np.arange(997 if size else 0) * size // 997
        continuing = entries[table.endings[entries] == CONTINUES]
        rewards, counts = np.unique(table.rewards[continuing], return_counts=True)
        common = rewards[counts >= 0.2 * len(continuing)]
        return float(common[-1]) if len(common) else 0.0

    @cached_property
    def numbering(self) -> Numbering | None:
        """How observations map to states; None for images and other continuous observations."""
        space = self.observation_space or spaces.Discrete(self.n_states)
        return Numbering(space) if Numbering.suits(space) else None

    def __repr__(self) -> str:
        size = len(self.table.successors)
        return f"Model({self.n_states:,} states, {self.n_actions} actions, {size:,} transitions)"

    def __deepcopy__(self, _: object) -> Model:
        return self  # Nothing in it changes, and Gymnasium copies every argument of an env.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(value) for name, value in state.items()}, memo={})
        self.__post_init__()


@runtime_checkable
class HasModel(Protocol):
    """An env that knows its own model."""

    def exact_model(self) -> Model: ...


#: Gives a problem's model, or None if the problem is not of its kind.
Source = Callable[[Any], Model | None]
_sources: list[Source] = []


def register_source(source: Source) -> Source:
    """Teach `solve`, `evaluate` and the rest one more kind of problem.

    The latest source is asked first. If one raises `UnknownLayer`, the others still get their turn.
    A source for a bare env also serves that env inside wrappers and vector envs.
    """
    _sources.append(source)
    return source


def model_of(problem: Any) -> Model:
    """A `Model` as it is, or else the model that a registered source finds for the problem."""
    if isinstance(problem, Model):
        return problem
    refusal: ValueError | None = None
    for source in reversed(_sources):
        try:
            if (model := source(problem)) is not None:
                return model
        except UnknownLayer as error:
            refusal = refusal or error
    raise refusal or ValueError(f"Expected an env or a bellgym.Model; got {problem!r}.")
