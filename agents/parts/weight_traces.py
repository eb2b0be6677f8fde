"""An eligibility trace z with an entry for each weight. Only the entries above 0 cost time."""

from typing import NamedTuple

import numpy as np

from bellgym.agents.parts.lists import GrowingList
from bellgym.agents.protocols import Experience, Values
from bellgym.agents.runtime.memory import Memory
from bellgym.agents.values.representations import Representation
from bellgym.core.arrays import Floats, Ints
from bellgym.core.jit import kernel

INDEX, ACTION, TRACE, FADE = range(4)  # FADE is the decay since the entry last grew.
_BELOW_ROUNDING = 1e-16


@kernel
class WeightTraces(NamedTuple):
    """α is part of z, so that it may differ between steps and between weights."""

    entries: GrowingList
    places: Ints  # (features, actions) 1 + each weight's row in that list, or 0

    def shrink(self, factor: float) -> None:
        """z ← factor·z."""
        rows, kept = self.entries.rows, 0
        for i in range(self.entries.size()):
            index, action, fade = int(rows[i, INDEX]), int(rows[i, ACTION]), rows[i, FADE] * factor
            rows[kept, INDEX], rows[kept, ACTION] = index, action
            rows[kept, TRACE], rows[kept, FADE] = rows[i, TRACE] * factor, fade
            stays = fade >= _BELOW_ROUNDING
            kept += stays
            self.places[index, action] = kept * stays
        self.entries.keep(kept)

    def add(self, values: Values, state: int, action: int, time: int, factor: float) -> None:
        """z ← z + factor·α·φ(state, action)."""
        for k in range(values.n_active(state)):
            index, level = values.feature(state, k)
            entry = self.entry(index, action)
            entry[TRACE] += values.step_size(state, k, action, time) * factor * level
            entry[FADE] = 1.0

    def overlap(self, values: Values, state: int, action: int) -> float:
        """zᵀφ(state, action)."""
        total = 0.0
        for k in range(values.n_active(state)):
            index, level = values.feature(state, k)
            total += self.entry(index, action)[TRACE] * level
        return total

    def credit(self, values: Values, error: float) -> None:
        """w ← w + error·z."""
        for i in range(self.entries.size()):
            entry = self.entries.rows[i]
            values.add(int(entry[INDEX]), int(entry[ACTION]), error * entry[TRACE])

    def entry(self, index: int, action: int) -> Floats:
        if not self.places[index, action]:
            row = self.entries.append()
            row[INDEX], row[ACTION], row[TRACE] = index, action, 0.0
            self.places[index, action] = self.entries.size()
        return self.entries.row(self.places[index, action] - 1)


@kernel
class DutchTraces(NamedTuple):
    """The update of the true online methods (Sutton and Barto, sections 12.5 and 12.7)."""

    decay: float
    z: WeightTraces
    old: Floats  # this step's value, as the step before saw it

    def learn(
        self, values: Values, step: Experience, value: float, error: float, next_value: float
    ) -> None:
        """z ← γλ·z + α·(1 − γλ·zᵀφ)·φ, then w ← w + (δ + V − V_old)·z − α·(V − V_old)·φ."""
        state, action, drift = step.state, step.action, value - self.old[0] if step.age else 0.0
        values.note_error(step, error)
        self.z.shrink(self.decay if step.age else 0.0)
        self.z.add(values, state, action, step.time, 1 - self.z.overlap(values, state, action))
        self.z.credit(values, error + drift)
        values.credit(state, action, -drift, step.time)
        self.old[0] = next_value


def weight_traces(
    memory: Memory, name: str, represented: Representation, columns: int
) -> WeightTraces:
    """A trace for a store with so many columns. A step may add to each of them once."""
    rows = max(64, 8 * columns * represented.most_active)
    places = memory.scratch(f"{name}_places", (represented.n_features, columns), np.int64)
    return WeightTraces(memory.growing_list(name, 4, rows), places)


def dutch_traces(
    memory: Memory, represented: Representation, columns: int, decay: float
) -> DutchTraces:
    z = weight_traces(memory, "dutch_traces", represented, columns)
    return DutchTraces(decay, z, memory.scratch("old_value", 1))
