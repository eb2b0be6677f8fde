"""Each rule's update, worked by hand."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import Script
from helpers import corridor, grid
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013

from bellgym import evaluate
from bellgym.agents import (
    Boltzmann,
    DoubleQ,
    DynaQ,
    EpsilonGreedy,
    ExpectedSarsa,
    ExponentialSchedule,
    Greedy,
    IntervalEstimation,
    Kesten,
    LinearSchedule,
    QLearning,
    Replay,
    Sarsa,
    TabularAgent,
    VisitDecay,
)
from bellgym.agents.protocols import UNDECIDED, Update
from bellgym.core.jit import inlined, kernel


@pytest.mark.parametrize("ending", [None, "truncated", "terminated"])
@pytest.mark.parametrize(
    ("kind", "settings", "future"),
    [
        (QLearning, {"exploration": EpsilonGreedy(1)}, 8),
        (Sarsa, {"exploration": Greedy()}, 8),
        (Sarsa, {"exploration": Greedy(), "trace_decay": 0.5}, 8),
        (QLearning, {"trace_decay": 0.5}, 8),
        (ExpectedSarsa, {"exploration": EpsilonGreedy(0.5)}, 0.25 * 4 + 0.75 * 8),
        (ExpectedSarsa, {"exploration": Boltzmann(4 / np.log(3))}, 0.25 * 4 + 0.75 * 8),
        (QLearning, {"exploration": IntervalEstimation()}, 8),
        (DynaQ, {"planning_steps": 0}, 8),
    ],
)
def test_one_update(kind, settings, future, ending):
    env = Script([1.0], ending)
    agent = kind(env, gamma=0.5, learning_rate=0.25, seed=0, **settings)
    agent.q[:] = [[2, 2], [4, 8]]
    target = 1 + 0.5 * future * (ending != "terminated")
    assert agent.learn(1).q[0, env.taken[0]] == approx(2 + 0.25 * (target - 2))
    assert agent.q[0, 1 - env.taken[0]] == 2


def test_sarsa_bootstraps_from_the_action_that_it_then_takes():
    seen = set()
    for seed in range(12):
        env = Script([0.0, 0.0])
        agent = Sarsa(env, 1, 1, EpsilonGreedy(1), seed=seed)
        agent.q[1] = [4, 8]
        assert agent.learn(2).q[0, env.taken[0]] == [4, 8][env.taken[1]]
        seen.add(env.taken[1])
    assert seen == {0, 1}


@pytest.mark.parametrize("ending", ["truncated", "terminated"])
def test_double_q_chooses_with_one_table_and_values_with_the_other(ending):
    results = set()
    for seed in range(12):
        agent = DoubleQ(Script([1.0], ending), 0.5, 1, seed=seed)
        first, second = agent.memory.arrays["q"], agent.memory.arrays["q2"]
        first[1], second[1] = [4, 8], [6, 2]
        agent.learn(1)
        results.add((first[0].sum(), second[0].sum()))
    assert results == ({(2, 0), (0, 3)} if ending == "truncated" else {(1, 0), (0, 1)})


@pytest.mark.parametrize(("ending", "target"), [("truncated", 5), ("terminated", 1)])
@pytest.mark.parametrize(
    ("kind", "settings"),
    [(DynaQ, {"planning_steps": 2}), (QLearning, {"replay": Replay(passes=2)})],
)
def test_planning_and_replay_repeat_the_update(kind, settings, ending, target):
    agent = kind(Script([1.0], ending, n_actions=1), 0.5, 0.5, **settings)
    agent.q[1] = 8
    assert agent.learn(1).q[0, 0] == target * (1 - 0.5**3)


@pytest.mark.parametrize("kind", [QLearning, Sarsa])
def test_traces_decay_and_end_with_the_episode(kind):
    agent = kind(Script([0, 0, 8.0], "terminated", n_actions=1), 0.5, 0.5, trace_decay=0.5)
    assert agent.learn(3).q.ravel().tolist() == [0.25, 1, 4, 0]
    assert agent.learn(1).q.ravel().tolist() == [0.375, 1, 4, 0]


def test_exploring_cuts_q_learnings_trace():
    results = set()
    for seed in range(12):
        env = Script([0, 8.0], "terminated")
        agent = QLearning(env, 1, 1, EpsilonGreedy(1), seed=seed, trace_decay=1)
        agent.q[1] = [0, 1]
        results.add((agent.learn(2).q[0].max(), env.taken[1]))
    assert results == {(1, 0), (8, 1)}


@pytest.mark.parametrize("kind", [QLearning, Sarsa, ExpectedSarsa])
def test_one_pass_of_replay_carries_the_reward_to_the_start(kind):
    env = grid("four-rooms", max_steps=None)
    agent = kind(
        env, learning_rate=1, exploration=Greedy(), replay=Replay(updates_per_step=1), seed=0
    )
    agent.learn(10**6, lambda agent: not len(agent.episode_returns), callback_every=1)
    assert evaluate(agent, env).success_probability == 1


def test_replay_goes_through_older_paths_within_its_budget():
    def updates(**replay):
        env = Script([0.0] * 5, "terminated", n_actions=1)
        agent = QLearning(env, learning_rate=VisitDecay(), replay=Replay(**replay))
        return agent.learn(50).memory.arrays["q_updates"].sum()

    assert updates() == 50 + sum(range(5, 55, 5))
    assert updates(updates_per_step=2) == 50 + 5 + 9 * 10
    assert updates(capacity=15) == 50 + 5 + 10 + 8 * 15


def test_step_sizes():
    def estimates(learning_rate):
        env = Script([0.0], "terminated", n_actions=1)
        agent = QLearning(env, learning_rate=learning_rate)
        return [agent.learn(1).q[0, 0] for env.rewards[0] in (4.0, 8.0, 0.0, 0.0)]

    assert estimates(1) == [4, 8, 0, 0]
    assert estimates(VisitDecay(1)) == approx([4, 6, 4, 3])  # the running mean
    assert estimates(Kesten(1)) == [4, 8, 4, 2]
    assert estimates(LinearSchedule(1, 0, 2)) == [4, 6, 6, 6]
    assert [ExponentialSchedule(8, 2, 2)(time) for time in range(4)] == approx([8, 4, 2, 2])


@pytest.mark.parametrize(
    ("exploration", "expected"),
    [
        (Greedy(), [0, 0.5, 0, 0.5]),
        (EpsilonGreedy(0.3), [0.1, 0.45, 0, 0.45]),
        (Boltzmann(1 / np.log(2)), [0.2, 0.4, 0, 0.4]),
        (Boltzmann(1e-305), [0, 0.5, 0, 0.5]),
    ],
)
def test_action_frequencies(exploration, expected):
    env = Script([0.0], "terminated", n_actions=4)
    agent = QLearning(env, learning_rate=1e-299, exploration=exploration, seed=0)
    agent.q[0] = [1e6, 1e6 + 1, -np.inf, 1e6 + 1]
    agent.learn(10_000)
    predicted = agent.predict(np.zeros(10_000, int), deterministic=False)[0]
    for actions in (env.taken, predicted):
        assert_allclose(np.bincount(actions) / 10_000, expected, atol=0.02)


def test_the_deterministic_rule_finds_the_exact_values():
    agent = QLearning(corridor(4), 0.9, 1, EpsilonGreedy(1), seed=0).learn(3000)
    assert_allclose(agent.q[:4, 3], [72.9, 81, 90, 100])


def users_agent(rule):
    class Homework(TabularAgent):
        def update_rule(self):
            return kernel(rule)(self.gamma)

    return Homework


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper])
def test_a_typo_in_a_users_rule_gets_pythons_own_error(wrap):
    class Typo(NamedTuple):
        gamma: float

        def update(self, values, policy, step):
            return Update(values.move_toward(step, values.row(step.nextstate)[0]), UNDECIDED)

    with pytest.raises(AttributeError, match="nextstate"):
        users_agent(Typo)(wrap(grid())).learn(10)


def test_so_does_a_mistake_that_only_a_later_step_of_an_episode_meets():
    class Late(NamedTuple):
        gamma: float

        def update(self, values, policy, step):
            target = values.row(step.state)[self.gamma] if step.age >= 4 else 0.0
            return Update(values.move_toward(step, target), UNDECIDED)

    with pytest.raises(IndexError, match="only integers"):
        users_agent(Late)(gym.Wrapper(grid())).learn(10)


@pytest.mark.parametrize("excess", [(4, 0, 0), (0, 25, 0), (0, 0, 4)])
def test_a_users_rule_cannot_reach_beyond_an_array(excess):
    class Beyond(NamedTuple):
        gamma: float

        def update(self, values, policy, step):
            target = values.row(step.state + excess[1])[excess[0]]
            return Update(values.move_toward(step, target), excess[2])

    with pytest.raises(IndexError):
        users_agent(Beyond)(grid()).learn(10)


def test_a_field_may_share_its_name_with_a_global(monkeypatch):
    class Plain(NamedTuple):
        gamma: float

        def update(self, values, policy, step):
            return Update(values.move_toward(step, self.gamma), UNDECIDED)

    agent_class = users_agent(Plain)
    for value in (0.5, 0.9):
        monkeypatch.setitem(globals(), "gamma", value)
        assert agent_class(grid(), value).learn(10).q.max() == value


def test_a_variable_that_compiling_has_frozen_cannot_be_changed_unnoticed():
    @inlined
    def helper():
        return target[0]

    class Frozen(NamedTuple):
        gamma: float

        def update(self, values, policy, step):
            return Update(values.move_toward(step, helper()), UNDECIDED)

    agent_class, target = users_agent(Frozen), (3.0,)
    agent = agent_class(grid()).learn(10)
    assert agent.q.max() == 3
    target = (5.0,)
    for learner in (agent, agent_class(grid())):
        with pytest.raises(ValueError, match="Make target a field"):
            learner.learn(10)


def test_a_rate_that_is_chosen_again_goes_on_where_it_was():
    plain, changed = (QLearning("FrozenLake-v1", seed=0).learn(5000) for _ in range(2))
    changed.learning_rate = 0.1
    changed.learning_rate = plain.learning_rate
    assert np.array_equal(changed.learn(500).q, plain.learn(500).q)
