"""V* for γ = 1, where an episode may also go on for ever.

Going on for ever is worth 0 in a loop that pays nothing, which counts here as one more way to
end: resting. In any other loop it is worth +∞, which is an error, or −∞.
"""

from functools import partial

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.errors import UnboundedValues
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import EPSILON, action_values, bellman_of, residual, ties
from bellgym.planning.solvers.chain import Chain, one_hot
from bellgym.planning.solvers.optimum import Optimum
from bellgym.planning.solvers.wavefront import Wavefront

_REST = -1
_TIE_MARGIN = 1e-11


class Undiscounted:
    """A model, reduced to the states and actions with finite values.

    Attributes:
        resting: (S, A) the actions that can be followed for ever at no reward.
        usable: (S, A) the actions after which an end or a rest is still certain.
        doomed: (S,) the states without such an action, worth −∞.
        bellman: The backup over usable actions. It values doomed states at 0.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._states = np.arange(model.n_states)
        self._endless = model.action_mask & (model.endings == CONTINUES)
        self._refuse_endless_gain()
        self.resting = graph.sustainable(model.incoming, self._endless & (model.rewards == 0))
        self.usable = self._surely_finishing()
        self.doomed = ~self.usable.any(axis=1) & ~model.terminal
        self.bellman = bellman_of(model, 1.0, np.where(self.usable, model.rewards, -np.inf))
        for state in np.flatnonzero(self.doomed & (model.start > 0))[:1]:
            raise UnboundedValues(
                f"With gamma=1 the value of the start state {state} is unbounded: every policy "
                "may go on for ever, at a cost. Use gamma < 1, or give the task a way to end."
            )

    def _chain(self, policy: Ints) -> Chain:
        return Chain(self.model.table, one_hot(policy, self.model.n_actions), self._states)

    def _refuse_endless_gain(self) -> None:
        """Policy iteration, free to stop anywhere, closes a loop only if the loop gains."""
        model = self.model
        looping = graph.sustainable(model.incoming, self._endless)
        if not (looping & (model.rewards > 0)).any():
            return
        bellman = bellman_of(model, 1.0, np.where(looping, model.rewards, -np.inf))
        margin = 1e-10 * model.rewards[looping].max()
        policy, values = np.full(model.n_states, _REST), np.zeros(model.n_states)
        while True:
            q = action_values(bellman, values)
            better = q.max(axis=1) > values + margin + 1e-10 * values
            if not better.any():
                return
            policy[better] = q.argmax(axis=1)[better]
            chain = self._chain(policy)
            for state in np.flatnonzero(chain.traps)[:1]:
                raise UnboundedValues(
                    f"With gamma=1 the values are unbounded: a loop through state {state} earns "
                    "reward for ever. Use gamma < 1."
                )
            values = chain.total(chain.rewards, 1.0)

    def _surely_finishing(self) -> Bools:
        model, usable = self.model, self.model.action_mask
        while True:
            seeds = graph.states_with((usable & ~self._endless) | self.resting)
            _, distances = graph.search_back(model.incoming, usable, seeds)
            kept = graph.sustainable(model.incoming, usable & (distances >= 0)[:, None])
            if np.array_equal(kept, usable):
                return kept
            usable = kept

    def finishing_policy(self, preferred: Bools, may_rest: Bools) -> Ints:
        """A policy that surely ends or rests, by preferred actions wherever they can."""
        model = self.model
        policy = np.full(model.n_states, graph.UNREACHED)
        for actions, rest in ((preferred, may_rest), (self.usable, self.resting)):
            exits = [actions & (model.endings == ending) for ending in (SUCCEEDS, FAILS)]
            for finishing in (*exits, rest):
                graph.route(model.table, model.incoming, actions, finishing, policy)
                if not ((policy == graph.UNREACHED) & ~self.doomed & ~model.terminal).any():
                    return policy
        return policy

    def first_policy(self) -> Ints:
        """A policy with finite values that does at least as well as resting."""
        rests = self.resting.any(axis=1)
        policy = self.finishing_policy(self.usable, self.resting)
        return np.where(rests, self.resting.argmax(axis=1), policy)

    def values_of(self, policy: Ints) -> Floats:
        """The exact values of a policy; 0 in doomed states."""
        chain = self._chain(np.where(self.doomed, _REST, policy))
        return chain.total(chain.rewards, 1.0)

    def greedy_policy(self, values: Floats, margin: float = _TIE_MARGIN) -> Ints:
        """A greedy policy that finishes, where a zero-reward loop might tie with the way out."""
        may_rest = self.resting & (values <= margin * abs(values).max())[:, None]
        return self.finishing_policy(ties(self.bellman, values, margin), may_rest)

    def _improved(self, policy: Ints, values: Floats) -> Ints:
        q = action_values(self.bellman, values)
        kept = ties(self.bellman, values, 1e-13)[self._states, policy] | (policy == _REST)
        better = np.where(kept, policy, q.argmax(axis=1))
        better = np.where((policy == _REST) & (q.max(axis=1) > 1e-13), q.argmax(axis=1), better)
        better[self.resting.any(axis=1) & (q.max(axis=1) < 0)] = _REST
        # A true improvement never closes a loop, so one that does is rounding error.
        while (undone := self._chain(better).traps & (better != policy)).any():
            better[undone] = policy[undone]
        return better

    def solve(self) -> Optimum:
        """Sweep up from a policy's values, then confirm by policy iteration with linear solves."""
        model = self.model
        values = self.values_of(self.finishing_policy(self.usable, self.resting))
        values = np.where(self.resting.any(axis=1), np.maximum(values, 0), values)
        wavefront = Wavefront(model, self.bellman)
        wavefront.settle(values, 1e-14, max_passes=12)
        policy, seen = self.greedy_policy(values, 1e-13), set()
        while (key := hash(policy.tobytes())) not in seen:
            seen.add(key)
            chain = self._chain(policy)
            values = chain.total(chain.rewards, 1.0)
            policy = self._improved(policy, values)
        duration = chain.total(np.where(chain.traps, 0.0, 1.0), 1.0).max()
        wavefront.settle(values, 2 * EPSILON, max_passes=1)
        bound = 2 * duration * residual(model, self.bellman, values)
        optimal = ties(self.bellman, values, _TIE_MARGIN)
        optimal[self.doomed] = model.action_mask[self.doomed]
        policy = np.where(self.doomed, optimal.argmax(axis=1), self.greedy_policy(values))
        return Optimum(
            np.where(self.doomed, -np.inf, values),
            np.maximum(policy, 0),
            bound,
            "exact_policy_iteration",
            len(seen),
            partial(np.asarray, optimal),
        )
