"""The exact model of a finite task, and the one way in which any problem becomes one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from bellgym.core.arrays import Array, Bools, Floats, Ints
from bellgym.core.errors import UnknownLayer
from bellgym.core.files import PathLike
from bellgym.core.frozen import read_only, snapshot
from bellgym.core.keys import key_function
from bellgym.core.spaces import Numbering
from bellgym.core.world import CONTINUES
from bellgym.planning import graph, observations, problems, storage
from bellgym.planning.transitions import Transitions, as_arrays, best_endings, expected_rewards


class Shaping(NamedTuple):
    """Says that a model is `original` with γ·Φ(s′) − Φ(s) added to its rewards."""

    original: Model
    potential: Floats
    gamma: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A finite Markov decision process. Build one with any of the static methods.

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
        labels: The value that each state stands for, if it is not its number.
        first_action: What the env calls the model's action 0.
        notes: What a reader of its answers must know, such as that its states look alike.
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
    labels: Sequence[Hashable] | None = None
    first_action: int = 0
    notes: tuple[str, ...] = ()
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
        """The model of an env: its own, that of its table `P`, or else what `explore` finds.

        If an env with `P` has a `reset` of its own, it is explored too, and where its `step`
        differs from `P`, the step counts. With `start`, or if `P` has more than 20,000 outcomes,
        `step` is only played against `P` for 10,000 steps, which can miss a rare difference. `P`
        does not say which endings are goals, so those are known only for FrozenLake, CliffWalking
        and Taxi.

        Args:
            env: An env, or a vector env of one task.
            start: One state, or a probability for each, in place of what `reset` does.

        Raises:
            UnknownLayer: If the env has no exact model, with the cause and the way out.

        Example:
            >>> import gymnasium as gym
            >>> from bellgym import Model
            >>> Model.from_env(gym.make("FrozenLake-v1"))
            Model(16 states, 4 actions, 132 transitions)
        """
        return model_of(env if start is None else problems.GivenStart(env, start))

    @staticmethod
    def explore(
        env: Any,
        seeds: Iterable[int] | None = None,
        ignore: Iterable[str] = (),
        max_states: int = problems.MAX_EXPLORED_STATES,
        *,
        is_success: problems.Verdict | None = None,
    ) -> Model:
        """The exact model of an env in plain Python, with all its wrappers.

        It searches the env's states, and enumerates its random draws in place of sampling them.
        The env is left as it was. The model's `notes` say what to know about its answers.

        It follows integers, choices, samples, shuffles, and binomial, multinomial, Poisson and
        geometric draws, also in a loop that draws until it succeeds. A uniform number may be
        scaled, shifted, compared and rounded. Uniform or normal noise on a reward gives its mean.

        Attributes that no step reads, and numbers that are only added to, are left out of the
        state. A step counter that only truncates becomes `max_steps`. One that does more is part of
        the state, and a truncation then counts as an ending. Legal actions come from
        `action_masks()`, or from an `action_mask` in the info or the observation.

        If each state has its own `Discrete`, `MultiDiscrete` or tuple of `Discrete` observation,
        states are numbered as those are, and any that is never reached counts as terminal.
        Otherwise they are numbered as they were found, and `present(states)` gives their
        observations. Arrays number the actions from 0.

        Args:
            env: Any env with `Discrete` actions.
            seeds: Take the starts from these seeded resets, instead of enumerating `reset`.
            ignore: The names of attributes to hold at their values after the reset.
            max_states: Give up on an env with more states than this.
            is_success: Says from the last observation, reward and info whether an episode was a
                success. By default `info["is_success"]` does.

        Raises:
            UnknownLayer: If there is no exact model, with the cause and the way out.

        Example:
            >>> import bellgym, gymnasium as gym
            >>> env = gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: 10 * r)
            >>> round(bellgym.solve(bellgym.Model.explore(env)).value, 3)
            5.42
        """
        return model_of(problems.ToExplore(env, seeds, ignore, max_states, is_success))

    @staticmethod
    def from_function(
        outcomes: problems.Outcomes,
        start: Any,
        n_actions: int,
        *,
        goal: Callable[[Any], bool] | None = None,
        max_states: int = 1_000_000,
    ) -> Model:
        """The model of all that a function reaches from the start. States are any hashable values.

        A state without a legal action is terminal.

        Args:
            outcomes: `outcomes(state, action)` yields (probability, next state, reward,
                terminated), or nothing for an illegal action.
            start: A dict of states and their probabilities, or one state.
            n_actions: The actions are the numbers below this.
            goal: Says whether an ending in a state is a success.
            max_states: Reaching more states than this is an error.

        Example:
            >>> from bellgym import Model
            >>> def toss(state, action):
            ...     yield 0.5, "heads", 1, True
            ...     yield 0.5, "tails", 0, False
            >>> Model.from_function(toss, {"tails": 1}, n_actions=1).states
            ['tails', 'heads']
        """
        return model_of(problems.GivenFunction(outcomes, start, n_actions, goal, max_states))

    @staticmethod
    def from_arrays(
        transitions: Any,
        rewards: Any = None,
        *,
        terminal: ArrayLike | None = None,
        start: ArrayLike | None = None,
        goal: ArrayLike | None = None,
        action_mask: ArrayLike | None = None,
        axes: str | None = None,
        pairs: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Model:
        """A model from P(s′ | s, a) and the rewards.

        A reward that is given for each state is paid for acting in that state.

        Args:
            transitions: Shape (S, A, S), (A, S, S) or (S, S, A); a list with a sparse matrix for
                each action; a matrix of shape (S·A, S); or, without `rewards`, a toy_text `P`.
            rewards: Shape (S,), (S, A), or that of the transitions. −∞ marks an illegal action.
            terminal: States that end the episode, as a boolean mask or as numbers. A state in
                which every action stays put and pays nothing counts as terminal too.
            start: One state, or a probability for each. By default, any state that is not terminal.
            goal: The terminal states that count as success, as a mask or as numbers.
            action_mask: Shape (S, A), True for legal actions. An illegal action may have no
                transitions; it then stays in place and pays the worst reward, at most 0.
            axes: "sas", "ass" or "ssa". It is needed only if A = S.
            pairs: The state and the action of each row of transitions (L, S) and rewards (L,).

        Example:
            >>> from bellgym import Model
            >>> Model.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[-1], [0]]).terminal
            array([False,  True])
        """
        given = transitions, rewards, terminal, start, goal, action_mask, axes, pairs
        return model_of(problems.GivenArrays(*given))

    @staticmethod
    def load(path: PathLike) -> Model:
        """Read and check a file that `save` wrote."""
        return model_of(problems.SavedFile(path))

    def save(self, path: PathLike) -> None:
        """Write the model to a NumPy archive, with its states and observations."""
        names = "terminal", "start", "action_mask"
        arrays = {name: getattr(self, name) for name in names} | self.table._asdict()
        names = "knows_goals", "first_action", "notes"
        header = {name: getattr(self, name) for name in names} | {
            "max_steps": self.max_steps and int(self.max_steps),
            "labels": self.labels and list(map(storage.label_as_data, self.labels)),
            "observations": None,
        }
        if self.observation_space is not None:
            shown = self.present(np.arange(self.n_states))
            header["observations"] = storage.put_observations(self.observation_space, shown, arrays)
        storage.write(path, header, arrays)

    def to_arrays(self, sparse: bool = False) -> tuple[Any, Floats]:
        """The transitions (S, A, S) and the expected rewards (S, A), with the same values.

        An illegal action pays −∞, and a terminal state stays put and pays nothing. If an episode
        can end in a state that is not terminal, one more state is added, for all such endings.

        Args:
            sparse: Give the transitions as a SciPy matrix of shape (S·A, S).
        """
        matrix, rewards = as_arrays(self.table, self.terminal, self.rewards)
        return matrix if sparse else matrix.toarray().reshape(*rewards.shape, -1), rewards

    @cached_property
    def states(self) -> list[Any]:
        """What each state's number stands for."""
        return list(self.labels or range(self.n_states))

    @property
    def n_states(self) -> int:
        """How many states there are, terminal ones included."""
        return len(self.terminal)

    @property
    def n_actions(self) -> int:
        """How many actions there are."""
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
        """Set if each state's number is that of its observation."""
        space = self.observation_space or spaces.Discrete(self.n_states)
        if not Numbering.suits(space) or (numbering := Numbering(space)).size != self.n_states:
            return None
        states = np.arange(self.n_states)
        return numbering if (numbering.numbers(self.present(states)) == states).all() else None

    @cached_property
    def _showing(self) -> dict[Hashable, list[int]]:
        states = np.arange(self.n_states)
        return observations.states_by_key(self.observation_space, self.present(states), states)

    def actions_for(self, observation: Any, policy: Ints, optimal: Callable[[], Bools]) -> Array:
        """What the env should be told to do for an observation or a batch, by a policy on states.

        Args:
            optimal: Gives (S, A) all the actions that are as good as the policy's.

        Raises:
            ValueError: If states that look like this have no such action in common.
        """
        if self.numbering:
            return policy[self.numbering.numbers(observation)] + self.first_action
        space, actions = self.observation_space, []
        key_of = key_function(space)
        is_batch = observations.is_batch(space, observation)
        for one in observations.each(space, observation) if is_batch else [observation]:
            if (states := self._showing.get(key_of(one))) is None:
                raise ValueError("The observation is not one that this task can give.")
            live = [state for state in states if not self.terminal[state]] or states[:1]
            action = policy[live[0]]
            if (policy[live] != action).any():
                if not (common := optimal()[live].all(axis=0)).any():
                    raise ValueError(
                        f"{len(live)} states look like this observation, and need different "
                        "actions. The solution's policy is that of an agent who sees the state."
                    )
                action = common.argmax()
            actions.append(action + self.first_action)
        return np.array(actions if is_batch else actions[0])[()]

    def __repr__(self) -> str:
        size = len(self.table.successors)
        sizes = f"{self.n_states:,} states, {self.n_actions} actions, {size:,} transitions"
        return f"Model({sizes}. {' '.join(self.notes)})" if self.notes else f"Model({sizes})"

    def __deepcopy__(self, _: object) -> Model:
        return self  # Nothing in it changes, and Gymnasium copies every argument of an env.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: read_only(value) for name, value in state.items()}, memo={})
        self.__post_init__()


def what_defines(model: Model) -> tuple[Any, ...]:
    """The parts that are equal in two models of one task."""
    return *model.table, model.start, model.action_mask, model.max_steps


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


def find_model(problem: Any, without: Source | None = None) -> Model | None:
    """The model that a registered source finds for the problem; None if it is of no known kind."""
    refusal: ValueError | None = None
    for source in reversed(_sources):
        try:
            if source is not without and (model := source(problem)) is not None:
                return model
        except UnknownLayer as error:
            refusal = refusal or error
    if refusal:
        raise refusal
    return None


def model_of(problem: Any) -> Model:
    """A `Model` as it is, or else the model that a registered source finds for the problem."""
    if (model := problem if isinstance(problem, Model) else find_model(problem)) is None:
        raise ValueError(f"Expected an env or a bellgym.Model; got {problem!r}.")
    return model
