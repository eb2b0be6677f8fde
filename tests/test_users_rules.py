"""Users' rules, explorations and agent classes are as safe as ours."""

import copy
from dataclasses import dataclass
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, learned
from helpers import assert_same, grid

from bellgym import agents
from bellgym.agents import Agent, Exploration, Identity, LinearAgent, QLearning, TabularAgent
from bellgym.agents.protocols import UNDECIDED, Update, step_from
from bellgym.core.jit import kernel
from bellgym.core.random import uniform


@kernel
class Counting(NamedTuple):
    visits: np.ndarray
    discounts: np.ndarray
    rng: np.ndarray

    def update(self, values, policy, step):
        self.visits[step.state] += 1
        return Update(values.move_toward(step, self.discounts[1] + uniform(self.rng)), UNDECIDED)


class Counter(TabularAgent):
    def __init__(self, env, shape=(25,), **kwargs):
        self.visits, self.diary = np.zeros(shape), []
        super().__init__(env, learning_rate=1, **kwargs)
        self.q[:] = 7

    def update_rule(self):
        return Counting(self.visits, self.gamma ** np.arange(2), self.memory.random("noise"))


def test_a_rules_arrays_and_random_numbers_are_kept(tmp_path):
    agent = Counter(grid(), seed=0).learn(500)
    assert_same(learned(agent), learned(Counter(grid(), seed=0).learn(200).learn(300)))
    assert (agent.q != Counter(grid(), seed=1).learn(500).q).any()
    agent.save(tmp_path / "agent")
    for twin in (Agent.load(tmp_path / "agent", grid()), copy.deepcopy(agent)):
        assert_same(learned(twin), learned(agent))
        assert (twin.learn(100).visits.sum(), twin.settings["shape"]) == (600, (25,))


def test_an_assignment_keeps_a_rules_state_and_renews_its_constants():
    agent = Counter(grid(), seed=0).learn(500)
    agent.diary.append("halved")
    q, agent.gamma = agent.q.copy(), 0.0
    assert_same(agent.q, q)
    assert agent.learn(5000).q[:5].max() < 1
    assert (agent.visits.sum(), agent.diary) == (5500, ["halved"])
    for name, value in [("learning_rate", 0.5), ("shape", (30,)), ("visits", np.zeros(25))]:
        with pytest.raises(ValueError, match=name):
            setattr(agent, name, value)


def test_a_rule_with_state_must_say_that_it_can_be_replayed():
    with pytest.raises(ValueError, match="replayable = True"):
        Counter(grid(), replay=True)
    assert type("Sound", (Counter,), {"replayable": True})(grid(), replay=True).replay


@kernel
class LookingBack(NamedTuple):
    """n-step prediction at −1 a step, which also holds two rows and reads features and weights."""

    states: np.ndarray

    def update(self, values, policy, step):
        n = len(self.states)
        self.states[step.age % n] = step.state
        last = step.age if step.terminated else step.age - n + 1
        for tau in range(max(0, step.age - n + 1), last + 1):
            state = int(self.states[tau % n])
            old, following = values.row(state), values.row(step.next_state)
            total = 0.0
            for k in range(values.n_active(state)):
                index, level = values.feature(state, k)
                total += level * values.weight(index, 0)
            if total != old[0]:
                raise ValueError
            target = tau - step.age - 1 + (0.0 if step.terminated else following[0])
            values.move_toward(step_from(state, 0, step), target)
        return Update(0.0, UNDECIDED)


class EightSteps(LinearAgent):
    def update_rule(self):
        return LookingBack(np.zeros(8))


def test_old_states_on_features_are_right_or_refused():
    def corridor(kind):
        return kind(AsVector(Script([-1.0] * 20, "terminated", 1)), 1, 1, features=lambda x: x)

    assert corridor(EightSteps).learn(20).weights[0, :20].tolist() == [
        -min(8, 20 - s) for s in range(20)
    ]
    with pytest.raises(IndexError, match="looks_back"):
        corridor(type("Forgetful", (EightSteps,), {"looks_back": 1})).learn(20)


@kernel
class Mistaken(NamedTuple):
    mistake: int

    def update(self, values, policy, step):
        q, error, action = values.row(step.next_state), 0.0, UNDECIDED
        if self.mistake == 0:
            values.row(-1)
        elif self.mistake == 1:
            values.credit(step.state, -1, 1.0, step.time)
        elif self.mistake == 2:
            values.add(25, 0, 1.0)
        elif self.mistake == 3:
            policy.choose(q[:2], step.state, step.time)
        elif self.mistake == 4:
            action = -2
        elif self.mistake == 5:
            values.move_toward(step, np.nan)
        elif self.mistake == 6:
            q[0] = np.nan
        elif self.mistake == 7:
            error = np.inf
        elif self.mistake == 8:
            action = 3
        return Update(error, action)


class Homework(TabularAgent):
    def __init__(self, env, mistake):
        super().__init__(env)
        self.mistake = mistake

    def update_rule(self):
        return Mistaken(self.mistake)


@pytest.mark.parametrize(
    ("mistake", "message"),
    list(
        enumerate([*["does not exist"] * 3, "whole row", "does not exist", *["NaN"] * 3, "illegal"])
    ),
)
def test_a_mistake_in_a_rule_raises(mistake, message):
    agent = Homework(grid(), mistake)
    agent.q[:, 3] = -np.inf
    with pytest.raises((IndexError, ValueError), match=message):
        agent.learn(10)
    agent.q[:], agent.mistake = 0, 99
    assert agent.learn(10).num_timesteps == 10


@pytest.mark.parametrize("field", [[1.0], np.random.default_rng(0)])
def test_a_field_that_would_not_be_saved_is_refused(field):
    with pytest.raises(ValueError, match=r"Mistaken\.mistake is a"):
        Homework(grid(), field)


def test_writing_to_a_computed_row_is_not_ignored():
    @kernel
    class Scribbling(NamedTuple):
        def update(self, values, policy, step):
            values.row(step.state)[0] += 1
            return Update(0.0, UNDECIDED)

    kind = type("Scribbler", (LinearAgent,), {"update_rule": lambda self: Scribbling()})
    with pytest.raises(Exception, match=r"read-?only"):
        kind(AsVector(grid()), features=Identity()).learn(1)


@kernel
class InTurn(NamedTuple):
    turns: np.ndarray
    offset: int

    def choose(self, q, state, time):
        return self.turns[state] % len(q) + self.offset

    def probabilities(self, q, state, time):
        return q

    def note(self, step):
        self.turns[step.state] += 1


@dataclass
class Greedy(Exploration):
    """Not greedy at all: it only shares the name of ours."""

    offset: int = 0

    def policy(self, memory, n_states, n_actions):
        return InTurn(np.zeros(n_states, int), self.offset)


def test_an_exploration_of_ones_own(tmp_path):
    env = Script([0.0], "terminated", n_actions=3)
    agent = QLearning(env, exploration=Greedy()).learn(4)
    agent.save(tmp_path / "agent")
    assert Agent.load(tmp_path / "agent", env).learn(2).exploration == Greedy()
    assert env.taken == [0, 1, 2, 0, 1, 2]
    with pytest.raises(AttributeError, match="new Greedy"):
        agent.exploration.offset = 1
    with pytest.raises(ValueError, match="probability"):
        agent.predict(0, deterministic=False)
    with pytest.raises(IndexError, match="does not exist"):
        QLearning(env, exploration=Greedy(-1)).learn(1)


def test_a_redefined_exploration_is_not_taken_for_the_old_one():
    """As when a notebook's cell is run again."""
    for favourite in (0, 1):

        def probabilities(self, q, state, time, action=favourite):
            q[:] = 0
            q[action] = 1
            return q

        policy = kernel(type("Favouring", (InTurn,), {"probabilities": probabilities}))
        build = {"policy": lambda *_, policy=policy: policy(np.zeros(1, int), 0)}
        agent = QLearning(Script([0.0]), exploration=type("Mine", (Exploration,), build)())
        assert agent.predict(0, deterministic=False)[0] == favourite


def test_a_users_class_may_share_its_name_with_ours(tmp_path):
    class Sarsa(QLearning):
        pass

    for kind in (Sarsa, agents.Sarsa):
        kind(grid(), exploration=agents.Greedy()).save(tmp_path / "agent")
        for loaded in (
            kind.load(tmp_path / "agent", grid()),
            Agent.load(tmp_path / "agent", grid()),
        ):
            assert (type(loaded), loaded.exploration) == (kind, agents.Greedy())
    with pytest.raises(ValueError, match="holds a Sarsa, not a test_users_rules:Sarsa"):
        Sarsa.load(tmp_path / "agent", grid())


def test_a_pause_comes_before_the_next_action_is_chosen():
    @kernel
    class Asking(NamedTuple):
        pause: tuple

        def update(self, values, policy, step):
            self.pause.request()
            return Update(0.0, UNDECIDED)

    class Planner(TabularAgent):
        def update_rule(self):
            return Asking(self.memory.pause)

        def on_pause(self):
            self.q = np.eye(3)[[self.num_timesteps % 3] * 3]

    env = gym.Wrapper(Script([0.0, 0.0], "terminated", n_actions=3))
    Planner(env, exploration=agents.Greedy()).learn(6)
    assert env.env.taken[1:] == [1, 2, 0, 1, 2]


def test_a_constructor_may_wrap_its_env(tmp_path):
    class Shifted(QLearning):
        def __init__(self, env, shift=1, **kwargs):
            space = gym.spaces.Discrete(30)
            shifted = gym.wrappers.TransformObservation(env, lambda state: state + shift, space)
            super().__init__(shifted, **kwargs)

    agent = Shifted(grid())
    agent.gamma = 0.5
    agent.save(tmp_path / "agent")
    for twin in (agent, copy.deepcopy(agent), Agent.load(tmp_path / "agent", grid())):
        assert twin.env.reset()[0] == 1
        twin.shift = 2
        assert twin.env.reset()[0] == 2
