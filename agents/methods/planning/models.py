"""The models from which Dyna makes up its steps."""

from typing import NamedTuple, Protocol

import numpy as np

from bellgym.agents.parts.experiences import Experiences, allocate_experiences
from bellgym.agents.parts.learned_models import (
    COUNT,
    LINK,
    TOTAL,
    CountedOutcomes,
    counted_outcomes,
    experience_of,
)
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel
from bellgym.core.prefetch import prefetch
from bellgym.core.random import Random, below, uniform

#: The most steps that a model makes up at once. It is a power of two.
BATCH = 32


class LearnedModel(Protocol):
    def record(self, step: Experience) -> None:
        """Hear of a real step."""

    def sample(self, batch: Experiences, n: int, rng: Random, time: int) -> None:
        """Make up n steps. Each is any pair that was tried, with one of its outcomes."""


class PairModel(LearnedModel, Protocol):
    def draw(self, state: int, action: int, rng: Random, time: int) -> Experience:
        """An outcome of this pair, which must have been tried."""


@kernel
class LatestModel(NamedTuple):
    """The book's model. It is right only where nothing is left to chance."""

    outcomes: Experiences
    slots: Ints  # (S, A) 1 + where each pair's outcome is; 0 if untried
    n_tried: Ints

    def record(self, step: Experience) -> None:
        if not self.slots[step.state, step.action]:
            self.n_tried[0] = min(self.n_tried[0] + 1, self.slots.size)
            self.slots[step.state, step.action] = self.n_tried[0]
        self.outcomes.put(self.slots[step.state, step.action] - 1, step)

    def sample(self, batch: Experiences, n: int, rng: Random, time: int) -> None:
        for i in range(n):
            batch.put(i, self.outcomes.recall(below(self.n_tried[0], rng), time))

    def draw(self, state: int, action: int, rng: Random, time: int) -> Experience:
        return self.outcomes.recall(self.slots[state, action] - 1, time)


@kernel
class CountingModel(NamedTuple):
    """Draws each outcome of a pair as often as it was seen.

    A draw is a number below the pair's total. It passes outcomes until their counts exceed it.
    """

    counts: CountedOutcomes
    draws: Floats  # (BATCH,)
    queue: Floats  # (BATCH, 3) a ring of steps, each with its next outcome and what is left to pass

    def record(self, step: Experience) -> None:
        self.counts.record(step)

    def sample(self, batch: Experiences, n: int, rng: Random, time: int) -> None:
        """The draws take turns, so that the processor can fetch their rows side by side."""
        firsts, others, n_tried = self.counts.firsts, self.counts.others, self.counts.firsts.size()
        for i in range(n):
            self.draws[i] = uniform(rng) * n_tried  # Its fraction picks the outcome.
            prefetch(firsts.rows[np.uint64(int(self.draws[i]))], 0)
        head = tail = 0
        for i in range(n):
            pair = int(self.draws[i])
            row = firsts.rows[np.uint64(pair)]
            tail += self.offer(row, (self.draws[i] - pair) * row[TOTAL], batch, i, tail)
        while head < tail:
            waiting, head = self.queue[head & BATCH - 1], head + 1
            row = others.rows[np.uint64(int(waiting[1]) - 1)]
            tail += self.offer(row, waiting[2], batch, int(waiting[0]), tail)

    def offer(self, row: Floats, left: float, batch: Experiences, i: int, tail: int) -> bool:
        """Make this outcome the i-th step. Returns whether the draw passes it, and has to queue.

        It takes a place either way, since the processor could not guess an `if`.
        """
        batch.put(i, experience_of(row, 0))
        waiting = self.queue[tail & BATCH - 1]
        waiting[0], waiting[1], waiting[2] = i, row[LINK], left - row[COUNT]
        return bool((left >= row[COUNT]) & (row[LINK] > 0))

    def draw(self, state: int, action: int, rng: Random, time: int) -> Experience:
        row = self.counts.firsts.row(self.counts.slots[state, action] - 1)
        left = uniform(rng) * row[TOTAL] if row[LINK] else 0.0
        while left >= row[COUNT] and row[LINK]:
            left, row = left - row[COUNT], self.counts.others.rows[int(row[LINK]) - 1]
        return experience_of(row, time)


def latest_model(memory: Memory, n_states: int, n_actions: int) -> LatestModel:
    size = n_states * n_actions
    return LatestModel(
        allocate_experiences(memory, "model", size, n_states, n_actions),
        memory.array("model_slots", (n_states, n_actions), np.int64, valid=indices_below(size + 1)),
        memory.array("model_size", 1, np.int64, valid=indices_below(size + 1)),
    )


def counting_model(memory: Memory, n_states: int, n_actions: int) -> CountingModel:
    counts = counted_outcomes(memory, n_states, n_actions)
    return CountingModel(counts, np.zeros(BATCH), np.zeros((BATCH, 3)))
