"""Planning a fixed number of steps ahead in a sketch of the world, between episodes."""

import math
from typing import NamedTuple, Protocol

from bellgym.agents.parts.learned_models import (
    COUNT,
    LINK,
    NEXT_STATE,
    TERMINATED,
    CountedOutcomes,
)
from bellgym.agents.protocols import UNDECIDED, Experience, Policy, Update, Values, highest
from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import kernel

_BACKUPS_PER_STEP = 32  # A dearer plan waits for more steps, unless there is news.
_LONGEST, _WAITED, _HAS_NEWS, _COST = range(4)


@kernel
class RewardMoments(NamedTuple):
    """Each pair's rewards, summed up by Welford's method."""

    sums: Floats  # (S, A, 3) their number, their mean, and their squared distances from it
    largest: Floats

    def record(self, step: Experience) -> None:
        n, mean, squares = self.of(step.state, step.action)
        sums, surprise = self.sums[step.state, step.action], step.reward - mean
        sums[0], sums[1] = n + 1, mean + surprise / (n + 1)
        sums[2] = squares + surprise * (step.reward - sums[1])
        self.largest[0] = max(self.largest[0], abs(step.reward))

    def of(self, state: int, action: int) -> tuple[float, float, float]:
        sums = self.sums[state, action]
        return sums[0], sums[1], sums[2]

    def scale(self) -> float:
        """How large an unseen reward might be: as large as any so far, and at least 1."""
        return max(1.0, float(self.largest[0]))


@kernel
class Sketch(NamedTuple):
    """A model of the seen states, made anew for each plan. The pairs' outcomes lie end to end."""

    states: Ints  # those that were seen, and then `ending()`
    sizes: Ints  # of `states`, and of the outcomes
    pairs: Ints  # each one's state, action, first outcome, and the next pair's first outcome
    rewards: Floats
    successors: Ints
    chances: Floats
    v: Floats

    def ending(self) -> int:
        """The successor of a step that terminates. Its value stays 0."""
        return len(self.v) - 1

    def add(self, successor: int, chance: float) -> None:
        self.successors[self.sizes[1]], self.chances[self.sizes[1]] = successor, chance
        self.sizes[1] += 1

    def add_counts(self, counts: CountedOutcomes, state: int, action: int) -> None:
        """Add each outcome that was seen, with its count in place of a chance."""
        if not counts.tries(state, action):
            return
        row = counts.first(state, action)
        while True:
            if row[COUNT]:
                self.add(self.ending() if row[TERMINATED] else int(row[NEXT_STATE]), row[COUNT])
            if not row[LINK]:
                return
            row = counts.others.rows[int(row[LINK]) - 1]

    def normalize(self, first: int) -> None:
        """Make the chances from this outcome on sum to 1."""
        total = 0.0
        for k in range(first, self.sizes[1]):
            total += self.chances[k]
        for k in range(first, self.sizes[1]):
            self.chances[k] /= total

    def onward(self, pair: int) -> tuple[float, float]:
        """The mean and the variance of V(s′)."""
        mean = square = 0.0
        for k in range(self.pairs[pair, 2], self.pairs[pair, 3]):
            value = self.v[self.successors[k]]
            mean, square = mean + self.chances[k] * value, square + self.chances[k] * value * value
        return mean, max(square - mean * mean, 0.0)


class Outlook(Protocol):
    """What a method makes of the counts."""

    def imagine(self, sketch: Sketch, first: int, state: int, action: int) -> float:
        """Turn a pair's counts, from outcome `first` on, into weights. Returns its reward."""

    def worth(self, sketch: Sketch, pair: int, steps_left: float, log_time: float) -> float:
        """Q of a pair, given `sketch.v` for one step less. `steps_left` is discounted."""


@kernel
class LookAheadRule(NamedTuple):
    """Counts each step, and plans by backward induction."""

    outlook: Outlook
    gamma: float
    horizons: tuple[int, int]  # the least and the most; between them, the longest episode
    counts: CountedOutcomes
    moments: RewardMoments
    is_seen: Bools
    clock: Ints
    sketch: Sketch
    q: Floats

    def update(self, values: Values, policy: Policy, step: Experience) -> Update:
        tries, clock = self.counts.record(step), self.clock
        self.moments.record(step)
        self.is_seen[step.state] = True
        self.is_seen[step.next_state] |= not step.terminated
        clock[_LONGEST], clock[_WAITED] = max(clock[_LONGEST], step.age + 1), clock[_WAITED] + 1
        clock[_HAS_NEWS] |= tries & (tries - 1) == 0  # The tries have doubled.
        if step.terminated or step.truncated:
            is_due = clock[_HAS_NEWS] > 0 or clock[_WAITED] * _BACKUPS_PER_STEP >= clock[_COST]
        else:
            is_due = clock[_HAS_NEWS] > 0 and clock[_WAITED] > self.counts.firsts.size()
        if is_due:
            horizon = min(max(clock[_LONGEST], self.horizons[0]), self.horizons[1])
            n_pairs = self.draw_sketch()
            self.plan(n_pairs, horizon, math.log(step.time + 2))
            clock[_WAITED], clock[_HAS_NEWS], clock[_COST] = 0, 0, n_pairs * horizon
        return Update(0.0, UNDECIDED)

    def draw_sketch(self) -> int:
        """Returns the number of pairs."""
        sketch, n_states, n_pairs = self.sketch, 0, 0
        for state in range(len(self.is_seen)):
            sketch.states[n_states] = state
            n_states += self.is_seen[state]
        sketch.states[n_states], sketch.sizes[0], sketch.sizes[1] = sketch.ending(), n_states + 1, 0
        for state in sketch.states[:n_states]:
            sketch.v[state] = 0.0
            for action in range(self.q.shape[1]):
                if self.q[state, action] > -math.inf:
                    first, pair = sketch.sizes[1], sketch.pairs[n_pairs]
                    sketch.add_counts(self.counts, state, action)
                    sketch.rewards[n_pairs] = self.outlook.imagine(sketch, first, state, action)
                    sketch.normalize(first)
                    pair[0], pair[1], pair[2], pair[3] = state, action, first, sketch.sizes[1]
                    n_pairs += 1
        return n_pairs

    def plan(self, n_pairs: int, horizon: int, log_time: float) -> None:
        sketch, steps_left = self.sketch, 0.0
        for _ in range(horizon):
            steps_left = 1 + self.gamma * steps_left
            for pair in range(n_pairs):
                worth = self.outlook.worth(sketch, pair, steps_left, log_time)
                self.q[sketch.pairs[pair, 0], sketch.pairs[pair, 1]] = worth
            for i in range(sketch.sizes[0] - 1):
                sketch.v[sketch.states[i]] = highest(self.q[sketch.states[i]])
