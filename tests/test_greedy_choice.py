"""The quick ways in which ε-greedy picks an action, against the plain definition."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bellgym.agents.parts.exploring_policies import EpsilonGreedyPolicy
from bellgym.agents.parts.schedules import ramp_of
from bellgym.core.random import below, uniform

VALUES = st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 2.5]), min_size=1, max_size=12)


@given(VALUES.filter(lambda q: max(q) > -np.inf), st.integers(0, 2**63), st.floats(0, 1))
def test_it_takes_any_best_action_or_else_any_legal_one(values, seed, epsilon):
    q, rng = np.array(values), np.array([seed], np.uint64)
    policy = EpsilonGreedyPolicy(ramp_of("epsilon", epsilon, 0), rng.copy(), np.zeros(len(q)))
    for _ in range(10):
        allowed = np.flatnonzero(q > -np.inf if uniform(rng) < epsilon else q == q.max())
        assert policy.choose(q, 0, 0) == allowed[below(len(allowed), rng)]
