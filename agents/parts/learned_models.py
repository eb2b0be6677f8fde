"""What an agent has seen of each state and action's outcomes, to plan with."""

from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import Experience, Values, highest
from bellgym.agents.runtime.memory import Memory, indices_below
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import inlined, kernel

# The columns of an outcome. LINK is 1 + the row of the pair's next outcome, or 0.
STATE, ACTION, NEXT_STATE, TERMINATED, REWARD, COUNT, LINK, TOTAL = range(8)
_EXACT_REWARDS = 8  # A pair's later outcomes average their rewards, so that noise takes no room.
_IMPLAUSIBLE = 1e-9


@inlined
def experience_of(row: Floats, time: int) -> Experience:
    """An outcome as a step."""
    state, action, next_state = int(row[STATE]), int(row[ACTION]), int(row[NEXT_STATE])
    return Experience(state, action, row[REWARD], next_state, row[TERMINATED] != 0, False, 0, time)


@kernel
class CountedOutcomes(NamedTuple):
    """Every outcome with its count. A pair starts afresh when its counts can no longer be true."""

    firsts: GrowingList  # each pair's first outcome, with the TOTAL of its counts
    others: GrowingList
    slots: Ints  # (S, A) 1 + each pair's row in `firsts`; 0 if untried
    runs: GrowingList  # beside `firsts`: the latest outcome's place, its run, and that run's chance

    def record(self, step: Experience) -> int:
        """Count a real step. Returns how many steps the model of its pair now rests on."""
        if not 0 < self.slots[step.state, step.action] <= self.firsts.size():
            self.describe(self.firsts.append(), step)
            self.runs.append()
            self.slots[step.state, step.action] = self.firsts.size()
        slot = self.slots[step.state, step.action] - 1
        first = self.firsts.rows[slot]
        row, place = self.outcome_of(first, step)
        if not first[LINK]:  # Nothing else has ever happened.
            first[COUNT] = first[TOTAL] = first[TOTAL] + 1
            return int(first[TOTAL])
        run = self.runs.rows[slot]
        if run[0] != place or not run[1]:
            run[0], run[1], run[2] = place, 0.0, 1.0
        run[1], run[2] = run[1] + 1, run[2] * (row[COUNT] + 1) / (first[TOTAL] + 1)
        row[COUNT], first[TOTAL] = row[COUNT] + 1, first[TOTAL] + 1
        if step.reward != row[REWARD]:
            row[REWARD] += (step.reward - row[REWARD]) / row[COUNT]
        if run[2] < _IMPLAUSIBLE:  # The world has changed, and only this run tells of the new one.
            self.forget(first)
            row[COUNT], first[TOTAL], run[2] = run[1], run[1], 1.0
        return int(first[TOTAL])

    def first(self, state: int, action: int) -> Floats:
        """The first outcome of a pair that was tried."""
        row: Floats = self.firsts.rows[np.uint64(self.slots[state, action] - 1)]
        return row

    def tries(self, state: int, action: int) -> int:
        was_tried = 0 < self.slots[state, action] <= self.firsts.size()
        return int(self.first(state, action)[TOTAL]) if was_tried else 0

    def describe(self, row: Floats, step: Experience) -> None:
        row[STATE], row[ACTION], row[NEXT_STATE] = step.state, step.action, step.next_state
        row[TERMINATED], row[REWARD] = step.terminated, step.reward

    def outcome_of(self, row: Floats, step: Experience) -> tuple[Floats, int]:
        """The row that counts this step, added if it is new, and its place among its pair's."""
        place = 0
        while not (
            row[NEXT_STATE] == step.next_state
            and row[TERMINATED] == step.terminated
            and (row[REWARD] == step.reward or place >= _EXACT_REWARDS)
        ):
            if not row[LINK]:
                self.describe(self.others.append(), step)
                row[LINK] = self.others.size()
            row, place = self.others.row(int(row[LINK]) - 1), place + 1
        return row, place

    def forget(self, row: Floats) -> None:
        row[COUNT] = 0
        while row[LINK]:
            row = self.others.row(int(row[LINK]) - 1)
            row[COUNT] = 0

    def has_led_on(self, step: Experience) -> bool:
        """Whether the step's pair has led to its next state before, without ending the episode."""
        if not self.tries(step.state, step.action):
            return False
        row = self.first(step.state, step.action)
        while row[NEXT_STATE] != step.next_state or row[TERMINATED]:
            if not row[LINK]:
                return False
            row = self.others.rows[int(row[LINK]) - 1]
        return True

    def expected_target(self, values: Values, gamma: float, state: int, action: int) -> float:
        """Σ p̂(s′, r | s, a)·(r + γ·max Q(s′, ·)), for a pair that was tried."""
        row = self.firsts.row(self.slots[state, action] - 1)
        tries, total = row[TOTAL], 0.0
        while True:
            future = 0.0 if row[TERMINATED] else highest(values.row(int(row[NEXT_STATE])))
            total += row[COUNT] / tries * (row[REWARD] + gamma * future)
            if not row[LINK]:
                return float(total)
            row = self.others.rows[int(row[LINK]) - 1]

    def outcomes(self) -> Floats:
        """From Python: a row for each outcome that counts."""
        rows = np.vstack([part.rows[: part.size()] for part in (self.firsts, self.others)])
        return np.asarray(rows[rows[:, COUNT] > 0])


def counted_outcomes(memory: Memory, n_states: int, n_actions: int) -> CountedOutcomes:
    def are_outcomes(rows: Floats, n_others: int) -> Any:
        limits = n_states, n_actions, n_states, 2, np.inf, np.inf, n_others + 1, np.inf
        return indices_below(limits)(np.where(np.arange(8) == REWARD, abs(rows), rows))

    def are_others(rows: Floats) -> Any:
        leads_on = (rows[:, LINK] == 0) | (rows[:, LINK] >= np.arange(len(rows)) + 2)
        return leads_on.all() and are_outcomes(rows, len(rows))

    room = min(2 * n_states * n_actions, 2**21)  # Pages that are never written take no memory.
    others = memory.growing_list("other_outcomes", 8, room, saved=True, valid=are_others)
    firsts = memory.growing_list(
        "first_outcomes", 8, room, saved=True, valid=lambda rows: are_outcomes(rows, others.size())
    )
    runs = memory.growing_list(
        "outcome_runs", 3, room, saved=True, valid=lambda rows: len(rows) == firsts.size()
    )
    slots = memory.array("outcome_slots", (n_states, n_actions), np.int64)
    return CountedOutcomes(firsts, others, slots, runs)
