"""The breadth-first search through an env's states."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from bellgym.core.keys import key_function
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.planning.exploring.counters import Matters
from bellgym.planning.exploring.draws import Draw
from bellgym.planning.exploring.interruptions import Refusal, hidden_state
from bellgym.planning.exploring.outer_state import OuterState
from bellgym.planning.exploring.runner import Reply, Runner
from bellgym.planning.exploring.snapshots import Snapshot, key_of_snapshot
from bellgym.planning.observations import each, stacked
from bellgym.planning.problems import Verdict

_REPEAT_EVERY = 16  # One pair in so many is tried a second time, later on.


class State(NamedTuple):
    """A state that was found. One in which the episode is over has only an observation."""

    observation: int  # its place in `Search.observations`
    snapshot: Snapshot | None = None
    mask: bytes | None = None
    depth: int = 0


class Outcome(NamedTuple):
    """One way in which a step can go."""

    state: int
    reward: float
    ending: int
    is_cut_off: bool  # truncated, and not terminated


Outcomes = dict[Outcome, float]


class Search:
    """Finds every state and every outcome, as long as the roles of the attributes hold.

    Attributes:
        starts: The probability of starting in each state.
        outcomes: Those of each state and action.
        clock_limit: The step at which a withheld clock cuts every episode off.
        last_snapshots: Some snapshots in which an episode was over.
    """

    def __init__(self, runner: Runner, is_success: Verdict | None) -> None:
        self.runner, self._is_success = runner, is_success
        self._chance, self._space = runner.sandbox.chance, runner.env.observation_space
        # Where the state tells the time, the time limit is all that bounds it.
        self._last_step = runner.sandbox.limit if runner.roles.clock_in_state else None
        self.states: list[State] = []
        self.observations: list[Any] = []
        self.starts: dict[int, float] = {}
        self.outcomes: dict[tuple[int, int], Outcomes] = {}
        self.queue: list[int] = []
        self.last_snapshots: dict[int, Snapshot] = {}
        self.clock_limit: int | None = None
        self.knows_goals, self.has_noisy_rewards = is_success is not None, False
        self.observation_bytes = 0
        self._numbers: dict[Hashable, int] = {}
        self._key = key_function(self._space)
        self._sights: dict[Hashable, int] = {}
        self._limits: set[int | None] = set()
        self._outer = OuterState(runner.sandbox.variables, runner.snapshots.sealed)

    def _sight(self, observation: Any) -> int:
        try:
            if (number := self._sights.get(key := self._key(observation))) is None:
                own = next(each(self._space, stacked(self._space, [observation])))
                number = self._sights[key] = len(self.observations)
                self.observations.append(own)
                self.observation_bytes += len(repr(key)) if type(key) is tuple else key.__sizeof__()
        except (LookupError, TypeError, ValueError):
            raise Refusal(f"its observation {observation!r} is not in {self._space}") from None
        return number

    def _number(self, key: Hashable, state: State) -> int:
        if (number := self._numbers.setdefault(key, len(self.states))) == len(self.states):
            self.states.append(state)
        return number

    def _arrival(self, reply: Reply, depth: int) -> int:
        sight, mask = self._sight(reply.observation), self.runner.mask(reply)
        snapshot = self.runner.state()
        key = key_of_snapshot(snapshot), sight, mask, self._last_step and depth
        return self._number(key, State(sight, snapshot, mask, depth))

    def _reset(self, seed: int | None = None) -> int:
        return self._arrival(self.runner.reset(tuple(self.runner.sandbox.base), seed), 0)

    def _step(self, snapshot: Snapshot, depth: int, action: int) -> Outcome:
        reply = self.runner.step(snapshot, action)
        self._outer.note()
        is_over = reply.terminated or reply.truncated or depth + 1 == self._last_step
        if is_over:
            state = self._number(sight := self._sight(reply.observation), State(sight))
        else:
            state = self._arrival(reply, depth + 1)
        if isinstance(reward := reply.reward, Draw):
            reward, self.has_noisy_rewards = reward.expected, True
        if not math.isfinite(reward := float(reward)):
            raise Refusal(f"it pays the reward {reward}")
        if not is_over:
            return Outcome(state, reward, CONTINUES, False)
        if self._is_success:
            succeeds = self._is_success(reply.observation, reward, reply.info)
        else:
            self.knows_goals |= "is_success" in reply.info
            succeeds = bool(reply.info.get("is_success"))
        if state not in self.last_snapshots and not self.runner.time:
            self.last_snapshots[state] = self.runner.snapshots.take()
        return Outcome(state, reward, SUCCEEDS if succeeds else FAILS, not reply.terminated)

    def try_action(self, state: State, action: int) -> Outcomes:
        """The outcomes of an action, with their probabilities."""
        assert state.snapshot is not None
        return self._chance.ways(partial(self._step, state.snapshot, state.depth, action))

    def find_starts(self, seeds: Sequence[int] | None) -> None:
        """Enumerate the reset, or else make one for each seed."""
        generators = self.runner.sandbox.generators
        if seeds is None:
            generators.draw_by_script()
            self.starts = self._chance.ways(self._reset)
        else:
            counts = Counter[int]()
            for seed in seeds:
                generators.draw_really(seed)
                counts[self._reset(seed)] += 1
            self.starts = {state: count / len(seeds) for state, count in counts.items()}
        generators.draw_by_script()
        self.queue = list(self.starts)

    def run(self, watch: Callable[[int], None]) -> None:
        """Try every legal action in every state. `watch` is told how many states are done."""
        queued, done = set(self.queue), list[tuple[int, int]]()
        for n_done, number in enumerate(self.queue):
            state = self.states[number]
            for action in range(self.runner.n_actions):
                if state.mask is None or state.mask[action]:
                    self.runner.flips.clear()
                    self.outcomes[number, action] = outcomes = self.try_action(state, action)
                    self._check_clocks(state, action, outcomes)
                    for outcome in outcomes:
                        if not outcome.ending and outcome.state not in queued:
                            queued.add(outcome.state)
                            self.queue.append(outcome.state)
                    done.append((number, action))
                    if len(done) < _REPEAT_EVERY or len(done) % _REPEAT_EVERY == 0:
                        self.require_repeatable(*done[len(done) * 7919 % 10007 % len(done)])
            watch(n_done + 1)

    def require_repeatable(self, number: int, action: int) -> None:
        if self.try_action(self.states[number], action) != self.outcomes[number, action]:
            self.runner.snapshots.check_constants(self.runner.sandbox.base)
            raise hidden_state("the same step gave other outcomes when it was repeated")

    def require_no_outer_state(self) -> None:
        """Try everything again under the values that the steps have given to outer variables."""

        def step(trial: int, state: State, action: int) -> Outcome:
            assert state.snapshot is not None
            self._outer.assume(trial)
            self.runner.snapshots.touch()  # An attribute may refer to the same object.
            return self._step(state.snapshot, state.depth, action)

        for trial in self._outer.trials():
            for (number, action), outcomes in self.outcomes.items():
                if self._chance.ways(partial(step, trial, self.states[number], action)) != outcomes:
                    raise hidden_state(f"its steps write to {self._outer.names}, and depend on it")

    def _visible(self, outcomes: Outcomes, cut_off: bool) -> dict[Any, float]:
        """What a player would see, or would if the episode were cut off here."""
        seen = Counter[Any]()
        for (state, reward, ending, is_cut_off), chance in outcomes.items():
            is_cut_off |= cut_off and not ending
            seen[self.states[state].observation, reward, is_cut_off or ending - 3] += chance  # type: ignore[assignment]
        return {sight: round(chance, 13) for sight, chance in seen.items()}

    def _check_clocks(self, state: State, action: int, outcomes: Outcomes) -> None:
        """A withheld clock may do nothing but cut every episode off, always at the same step."""
        runner, goes_on = self.runner, any(not outcome.ending for outcome in outcomes)
        limit = None
        while limit is None and (later := [change for change in runner.flips if change > 0]):
            clock = runner.flips[change := min(later)]
            runner.time += change
            runner.flips.clear()
            if self._visible(self.try_action(state, action), False) != self._visible(
                outcomes, True
            ):
                raise Matters(clock)
            limit = runner.time + 1 if goes_on else None
        runner.time = 0
        if goes_on:
            self._limits.add(limit)
            self.clock_limit = limit
            if len(self._limits) > 1:
                raise Matters(min(runner.roles.tallies & runner.roles.clocks.keys()))

    def try_illegal_actions(self) -> bool:
        """Keep the outcomes of masked actions that lead to known states. Say whether all do."""
        known, n_missing = set(self.queue), 0
        for number in self.queue:
            for action, is_legal in enumerate(self.states[number].mask or b""):
                if not is_legal:
                    try:
                        outcomes = self.try_action(self.states[number], action)
                    except Exception:  # The env need not allow it at all.
                        outcomes = {}
                    if outcomes and all(x.ending or x.state in known for x in outcomes):
                        self.outcomes[number, action] = outcomes
                    else:
                        n_missing += 1
        return not n_missing
