"""At γ = 1 an episode may go on for ever. This takes out every loop that does not cost.

Going on for ever is worth 0 in a loop that pays nothing, which counts as one more way to end:
resting. In any other loop it is worth +∞, which is an error, or −∞.
"""

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.errors import UnboundedValues
from bellgym.core.world import CONTINUES
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.average import best_gain
from bellgym.planning.solvers.engine.components import components
from bellgym.planning.solvers.engine.precision import residuals_of
from bellgym.planning.solvers.engine.problem import (
    EPSILON,
    by_action,
    by_row,
    only,
    problem_of,
    regrouped,
    rows_within,
    stopped,
)


class Loops:
    """A model's loops, and the same task without those that are free or cannot be left.

    Attributes:
        resting: (S, A) the actions of loops that pay nothing.
        inner: (S, A) these, and the actions of loops whose rewards cancel. The states of such a
            loop can all reach each other for nothing, so `problem` has one state for them.
        usable: (S, A) the actions after which an end or a rest is still certain.
        doomed: (S,) the states without such an action, worth −∞.
        problem: The task in which some policy ends from every state, and every loop costs.
        order: Its components.
        error: How far rounding may have moved the values in it.
    """

    def __init__(self, model: Model) -> None:
        self._model, self.error = model, 0.0
        self.problem = problem_of(model.table, model.action_mask, 1.0)
        self._potential = np.zeros(model.n_states)
        self._place: Ints = np.arange(model.n_states, dtype=np.int32)
        self.resting = self.inner = np.zeros(model.action_mask.shape, bool)
        self.usable, self.doomed = model.action_mask, np.zeros(model.n_states, bool)
        self.order = components(self.problem)
        if not (looping := self._sustainable(rows_within(self.problem, self.order.labels()))).any():
            return
        self._in_place = rows_within(self.problem, self._place)  # the rows that surely stay put
        self.resting = self.inner = self._by_action(
            self._loops_of(looping & (self.problem.rewards == 0))
        )
        if (looping & (self.problem.rewards > 0)).any():
            self._balance(self._loops_of(looping))
        if (looping & (self.problem.rewards != 0)).any():
            self._rule_out_doom()
        if self.inner.any():
            self._merge()

    def lifted(self, values: Floats) -> Floats:
        """The model's values, from those of `problem`."""
        return np.where(self.doomed, -np.inf, values[self._place] + self._potential)

    def _by_action(self, rows: Bools) -> Bools:
        return by_action(self.problem, rows, self._model.n_actions)

    def _by_row(self, actions: Bools) -> Bools:
        return actions.ravel().take(self.problem.origin)

    def _sustainable(self, rows: Bools) -> Bools:
        if not rows.any():
            return rows
        return self._by_row(graph.sustainable(self._model.incoming, self._by_action(rows)))

    def _loops_of(self, rows: Bools) -> Bools:
        """Those of the rows that a policy can take again and again: their end components."""
        while (rows & ~self._in_place).any():
            within = rows_within(self.problem, components(only(self.problem, rows)).labels())
            if not (rows > within).any():
                break
            rows = self._sustainable(rows & within)
        return rows

    def _balance(self, loops: Bools) -> None:
        """Refuse a loop that earns on average, and level the rewards of one that breaks even."""
        problem = self.problem
        earning = problem.rewards > 0
        if not (loops & earning).any():
            return
        if (sure := self._loops_of(loops & (problem.rewards >= 0)) & earning).any():
            raise _endless_gain(problem.origin[sure.argmax()] // self._model.n_actions)
        best = best_gain(only(problem, loops))
        if (best.gain > best.gain_noise).any():
            raise _endless_gain(int((best.gain > best.gain_noise).argmax()))
        is_even = best.gain >= -best.gain_noise
        level = self._loops_of(best.conserving & loops & by_row(problem, is_even))
        if not (level & (problem.rewards != 0)).any():
            return
        # With the bias as a potential, every step of such a loop pays nothing.
        self._potential = best.bias * is_even
        found = residuals_of(problem, self._potential)
        self.problem = problem._replace(rewards=found.advantages, noise=found.noise)
        self.inner = self.resting | self._by_action(level)
        self.error = best.bias_noise + EPSILON * float(abs(self._potential).max())

    def _rule_out_doom(self) -> None:
        model = self._model
        exits = (model.endings != CONTINUES) | self.resting
        while True:
            seeds = graph.states_with(self.usable & exits)
            _, distances = graph.search_back(model.incoming, self.usable, seeds)
            if not (lost := (distances < 0) & ~model.terminal & ~self.doomed).any():
                break
            self.doomed |= lost
            self.usable = graph.sustainable(model.incoming, self.usable & ~self.doomed[:, None])
        if (starts := self.doomed & (model.start > 0)).any():
            raise UnboundedValues(
                f"With gamma=1 the value of the start state {starts.argmax()} is unbounded: every "
                "policy may go on for ever, at a cost. Use gamma < 1, give the task a way to end, "
                'or ask for criterion="average".'
            )
        if self.doomed.any():
            self.inner = self.inner & self.usable
            self.problem = only(self.problem, self._by_row(self.usable))
            self.order = components(self.problem)

    def _merge(self) -> None:
        """Merge each free loop into one state. A resting action of each member stands for rest."""
        inner, resting = self._by_row(self.inner), self._by_row(self.resting)
        rests, rows = np.zeros(len(inner), bool), np.flatnonzero(resting)
        rests[rows[np.diff(self.problem.origin[rows] // self._model.n_actions, prepend=-1) > 0]] = 1
        kept = only(self.problem, ~inner)
        kept = stopped(kept, rests, -by_row(kept, self._potential))
        if (inner > self._in_place).any():
            order = components(only(self.problem, inner))
            self._place = order.labels()
            kept = regrouped(kept, order.states, self._place)
            self.order = components(kept)
        self.problem = kept


def _endless_gain(state: int) -> UnboundedValues:
    return UnboundedValues(
        f"With gamma=1 the values are unbounded: a loop through state {state} earns reward for "
        'ever. Use gamma < 1, or criterion="average".'
    )
