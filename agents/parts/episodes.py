"""The episode so far, for methods that learn when it ends."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import Experience
from bellgym.agents.runtime.memory import Memory
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import inlined, kernel

# The columns of a kept step. NOTE is the method's own, as for the chance of the action.
STATE, ACTION, REWARD, NOTE = range(4)


@inlined
def write_step(row: Floats, step: Experience) -> Floats:
    row[STATE], row[ACTION], row[REWARD] = step.state, step.action, step.reward
    return row


@inlined
def read_step(row: Floats) -> tuple[int, int, float]:
    return int(row[STATE]), int(row[ACTION]), row[REWARD]


@kernel
class Episode(NamedTuple):
    """Row t holds S_t, A_t and R_t+1."""

    steps: GrowingList

    def add(self, step: Experience) -> Floats:
        """Keep a step, and return its row. The first of an episode drops the episode before."""
        self.steps.keep(step.age)
        return write_step(self.steps.append(), step)

    def size(self) -> int:
        return self.steps.size()

    def row(self, t: int) -> Floats:
        row: Floats = self.steps.rows[t]
        return row

    def step(self, t: int) -> tuple[int, int, float]:
        return read_step(self.row(t))

    def sum_rewards(self, gamma: float, rest: float) -> None:
        """Turn each R_t+1 into the return G_t. `rest` is the value of where the episode ended."""
        for t in range(self.size() - 1, -1, -1):
            row = self.row(t)
            rest = row[REWARD] = row[REWARD] + gamma * rest


@kernel
class FirstVisits(NamedTuple):
    """When each pair first came up. An entry counts only if the episode bears it out."""

    times: Ints  # (states, actions), with no rows if states never come up twice

    def note(self, episode: Episode, step: Experience) -> None:
        """Hear of the step that was just added."""
        if len(self.times):
            column = step.action % self.times.shape[1]
            t = self.times[step.state, column]
            state, action, _ = episode.step(min(t, step.age))
            if t > step.age or state != step.state or action % self.times.shape[1] != column:
                self.times[step.state, column] = step.age

    def is_first(self, state: int, action: int, t: int) -> bool:
        return not len(self.times) or bool(self.times[state, action % self.times.shape[1]] == t)


def kept_episode(memory: Memory) -> Episode:
    return Episode(memory.growing_list("episode", 4))


def episode_capacity(memory: Memory) -> int:
    """How far back the episode can reach before its list next grows."""
    return memory.capacity("episode")


def first_visits(memory: Memory, n_states: int | None, n_actions: int) -> FirstVisits:
    """With `n_actions=1` it tells of states. With no `n_states`, every visit counts as first."""
    return FirstVisits(memory.scratch("first_visits", (n_states or 0, n_actions), np.int64))
