"""Assigning to an agent takes effect or raises, and every kind of copy goes on learning."""

import copy
import pickle
import tempfile
from pathlib import Path

import gymnasium as gym
import joblib
import numpy as np
import pytest
from agent_helpers import Script, learned, noisy
from helpers import assert_same, grid
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from bellgym import Model, evaluate, evaluate_q, solve
from bellgym.agents import (
    Agent,
    Cascade,
    DoubleQ,
    DynaQ,
    EpsilonGreedy,
    Greedy,
    LinearQ,
    LinearSarsa,
    QLearning,
    Reinforce,
    Replay,
    RMax,
    Sarsa,
    TDPrediction,
)
from bellgym.wrappers import RewardDistanceReduction


def positioning(**options):
    return gym.make("Positioning-v0", tolerance=0.2, **options)


def discrete():
    return positioning(actions="discrete")


KINDS = {
    "q": (QLearning, noisy, {}),
    "dyna": (DynaQ, noisy, {"planning_steps": 2}),
    "n-step": (Sarsa, noisy, {"n_steps": 3}),
    "true online": (LinearSarsa, discrete, {"trace_decay": 0.7, "true_online": True}),
    "td": (TDPrediction, noisy, {"policy": np.full((12, 4), 0.25)}),
    "reinforce": (Reinforce, noisy, {"features": np.arange(36).reshape(12, 3) % 5}),
    "r-max": (RMax, noisy, {"known_after": 3}),
    "cascade": (Cascade, positioning, {}),
}
every_kind = pytest.mark.parametrize(("kind", "make", "options"), KINDS.values(), ids=KINDS)


@every_kind
def test_neither_stepping_nor_assigning_the_same_value_changes_anything(kind, make, options):
    fused = kind(make(), seed=0, **options).learn(900)
    stepped, assigned = (kind(env, seed=0, **options) for env in (gym.Wrapper(make()), make()))
    for _ in range(9):
        assigned.learn(100).gamma = 0.99
    assert (fused.fused, stepped.fused) == (True, False)
    assert_same(learned(fused), learned(stepped.learn(400).learn(500)))
    assert_same(learned(fused), learned(assigned))


@every_kind
def test_every_kind_of_copy_is_whole_and_its_own(kind, make, options, tmp_path):
    agent = kind(make(), seed=0, **options).learn(500)
    before = copy.deepcopy(learned(agent))
    joblib.dump(agent, tmp_path / "dumped")
    agent.save(tmp_path / "saved")
    twins = [
        copy.deepcopy(agent),
        pickle.loads(pickle.dumps(agent)),
        joblib.load(tmp_path / "dumped"),
        joblib.load(tmp_path / "dumped", mmap_mode="r"),
        copy.copy(agent),
        Agent.load(tmp_path / "saved", make()),
    ]
    for twin in twins:
        assert_same(dict(twin.settings), dict(agent.settings))
        assert_same(learned(twin), before)
        assert twin.learn(500).num_timesteps == 1000
    for twin in twins[1:5]:
        assert_same(learned(twin), learned(twins[0]))
    assert_same(learned(agent), before)


def test_agents_learn_in_joblibs_workers():
    agent = QLearning(noisy(), seed=0).learn(100)
    (trained,) = joblib.Parallel(2, max_nbytes=0)([joblib.delayed(QLearning.learn)(agent, 500)])
    assert_same(learned(trained), learned(copy.deepcopy(agent).learn(500)))


@pytest.mark.parametrize(
    "change",
    [{"gamma": 0.5}, {"exploration": Greedy()}, {"learning_rate": 0.5}, {"planning_steps": 1}],
)
def test_an_assignment_equals_the_argument_and_is_saved(change, tmp_path):
    ((name, value),) = change.items()
    built, assigned, through_settings = (
        DynaQ(noisy(), seed=0, **change),
        *(DynaQ(noisy(), seed=0) for _ in "ab"),
    )
    setattr(assigned, name, value)
    through_settings.settings[name] = value
    assert_same(assigned.learn(500).q, built.learn(500).q)
    assert_same(through_settings.learn(500).q, built.q)
    assert (built.q != DynaQ(noisy(), seed=0).learn(500).q).any()
    assigned.save(tmp_path / "agent")
    assert getattr(Agent.load(tmp_path / "agent", noisy()), name) == value


def test_epsilon_can_be_lowered_within_an_episode():
    env = Script([0.0] * 200, "terminated")
    agent = QLearning(env, learning_rate=1e-9, exploration=EpsilonGreedy(1), seed=0)
    q = agent.q
    q[:, 1] = 1
    agent.learn(
        200, lambda agent: setattr(agent, "exploration", EpsilonGreedy(0)), callback_every=100
    )
    assert (agent.episode_lengths.tolist(), min(env.taken[:100]), min(env.taken[101:])) == (
        [200],
        0,
        1,
    )
    assert np.shares_memory(q, agent.q)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("epsilon", 0.01, "Did you mean 'exploration'"),
        ("alpha", 0.1, "Did you mean 'learning_rate'"),
        ("num_timesteps", 0, "not a setting"),
        ("n_states", 5, "not a setting"),
        ("learner", None, "not a setting"),
        ("seed", 1, "fixed"),
        ("initial_q", 5, "fixed"),
        ("gamma", 2, "gamma"),
        ("gamma", 0.5, "shaping"),
        ("exploration", 0.1, "EpsilonGreedy"),
        ("replay", Replay(5), "would be lost"),
        ("q", np.zeros((3, 4)), "shape"),
        ("q", np.nan, "finite"),
        ("env", "CliffWalking-v1", "same shape"),
    ],
)
def test_a_refused_assignment_changes_nothing(name, value, message):
    agent, twin = (
        QLearning(RewardDistanceReduction(grid()), replay=Replay(9), seed=0) for _ in "ab"
    )
    with pytest.raises(ValueError, match=message):
        setattr(agent, name, value)
    with pytest.raises(ValueError, match=message):
        agent.settings[name] = value
    assert (agent.settings, learned(agent)[3]) == (twin.settings, 0)
    assert_same(learned(agent), learned(twin))


def test_values_can_be_assigned_or_are_read_only():
    double, linear = DoubleQ(grid()), LinearQ(grid())
    with pytest.raises(ValueError, match="read-only"):
        double.q[:] = 5
    double.q = 5
    assert (double.memory.arrays["q2"] == 5).all()
    linear.weights += 2
    assert (linear.q == 2).all()
    with pytest.raises(AttributeError, match="weights"):
        linear.q = 0


def test_a_changed_maze_keeps_what_was_learned():
    agent = QLearning(grid(["S#G", "...", "..."]), 0.9, seed=0).learn(20_000)
    q = agent.q.copy()
    agent.env = shorter = grid(["S.G", "...", "..."])
    assert_same(agent.q, q)
    assert not evaluate(agent, shorter).is_optimal
    assert evaluate(agent.learn(20_000), shorter).is_optimal


def masked(mask):
    rewards = np.array([[1.0, 2.0], [3.0, 4.0]])
    model = Model.from_arrays(np.ones((2, 2, 2)) / 2, rewards, action_mask=mask)
    return gym.make("TabularMDP-v0", model=model)


@pytest.mark.parametrize("kind", [DynaQ, LinearQ, RMax])
@pytest.mark.parametrize("new_mask", [np.eye(2) == 0, np.ones((2, 2), bool)])
def test_masks_follow_the_env(kind, new_mask, tmp_path):
    swapped = kind(masked(np.eye(2) == 1), 0.5, seed=0).learn(300)
    swapped.save(path := tmp_path / "agent")
    swapped.env = masked(new_mask)
    agents = (
        swapped,
        Agent.load(path, masked(new_mask)),
        Agent.load(path, gym.Wrapper(masked(new_mask))),
    )
    for agent in agents:
        assert_same(np.isfinite(agent.q), new_mask)
        assert evaluate(agent.learn(3000), masked(new_mask)).is_optimal
        assert_same(agent.q, swapped.q)


def test_writing_over_the_table_leaves_illegal_actions_illegal():
    agent = QLearning(masked(np.eye(2) == 0), seed=0)
    agent.q[:] = 5
    assert agent.predict(0)[0] == 1
    agent.q[:] = 5
    assert_same(np.isfinite(agent.learn(100).q), np.eye(2) == 0)


def test_spaces_of_one_size_are_told_apart(tmp_path):
    wide, tall = (grid(shape=shape, observation="coordinates") for shape in [(4, 9), (9, 4)])
    agent = QLearning(wide)
    agent.save(tmp_path / "agent")
    for attempt in (
        lambda: Agent.load(tmp_path / "agent", tall),
        lambda: evaluate(agent, tall),
        lambda: evaluate_q(agent, tall),
        lambda: setattr(agent, "env", tall),
    ):
        with pytest.raises(ValueError, match=r"MultiDiscrete\(\[9, 4\]\)"):
            attempt()


def test_a_larger_env_cannot_be_slipped_in_under_a_wrapper():
    agent = QLearning(gym.wrappers.TimeLimit(grid(), 50)).learn(10)
    agent.env.env = grid(shape=(50, 50))
    with pytest.raises(ValueError, match="2500"):
        agent.learn(10)
    agent.env.observation_space = gym.spaces.Discrete(25)
    with pytest.raises(ValueError, match="observation"):
        agent.learn(1000)


def test_a_plain_env_that_someone_else_has_reset_teaches_nothing_false():
    agent = QLearning(Script([1.0, 2.0, 3.0], "terminated", n_actions=1), 0).learn(2)
    agent.env.reset()
    assert agent.learn(1).q.ravel().tolist() == [1, 2, 0, 0]


def test_a_change_to_a_fused_wrapper_takes_effect():
    agent = QLearning(gym.wrappers.TimeLimit(grid(), 5), seed=0).learn(10)
    agent.env._max_episode_steps = 2
    assert agent.learn(4).episode_lengths.tolist() == [5, 5, 2, 2]


def test_the_repr_shows_what_differs_from_the_defaults():
    agent = DynaQ(grid(), 0.99, planning_steps=3)
    assert repr(agent) == "DynaQ(planning_steps=3)"
    agent.gamma, agent.planning_steps = 0.5, 10
    assert repr(agent) == repr(copy.copy(agent)) == "DynaQ(gamma=0.5)"
    assert repr(LinearQ(grid(), features=np.eye(25))) == "LinearQ(features=<array (25, 25)>)"


MAZES = [["S..", "..G"], ["S#G", "..."], ["G.", "#.", "S."], ["S...", "...G"]]


class AnySequenceOfCalls(RuleBasedStateMachine):
    """A fused agent and a stepped one get the same calls. They agree, and nothing is lost."""

    @initialize(kind=st.sampled_from([DynaQ, Sarsa]))
    def make(self, kind):
        self.maze, self.steps, self.assigned = MAZES[0], 0, {}
        self.agents = [kind(env, seed=0) for env in self.envs(self.maze)]

    def envs(self, maze):
        return grid(maze, slip=0.1), gym.Wrapper(grid(maze, slip=0.1))

    def replace_each(self, change):
        tables = [agent.q.copy() for agent in self.agents]
        self.agents = list(map(change, self.agents, self.envs(self.maze)))
        assert_same([agent.q for agent in self.agents], tables)

    @rule(steps=st.integers(0, 60))
    def learn(self, steps):
        self.steps += steps
        for agent in self.agents:
            agent.learn(steps)

    @rule(
        name=st.sampled_from(["gamma", "exploration", "n_steps", "planning_steps", "n_states"]),
        value=st.sampled_from([0.5, 1, 3, -1, EpsilonGreedy(0.3), None]),
    )
    def assign(self, name, value):
        def change(agent, _):
            try:
                setattr(agent, name, value)
                self.assigned[name] = getattr(agent, name) if value is None else value
            except ValueError:
                assert (name, value) not in [("gamma", 0.5), ("exploration", EpsilonGreedy(0.3))]
            return agent

        self.replace_each(change)

    @rule(maze=st.sampled_from(MAZES))
    def swap(self, maze):
        if len("".join(maze)) == 6:
            self.maze = maze
            self.replace_each(lambda agent, env: setattr(agent, "env", env) or agent)
        else:
            with pytest.raises(ValueError, match="same shape"):
                self.agents[0].env = grid(maze)

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "agent")
            self.replace_each(lambda agent, env: agent.save(path) or Agent.load(path, env))

    @rule(how=st.sampled_from([copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]))
    def duplicate(self, how):
        self.replace_each(lambda agent, _: how(agent))

    @invariant()
    def all_agrees(self):
        fused, stepped = self.agents
        assert (fused.fused, stepped.fused, fused.num_timesteps) == (True, False, self.steps)
        assert_same(learned(fused), learned(stepped))
        assert fused.settings.items() >= self.assigned.items()
        assert 0 <= fused.q.min() <= fused.q.max() <= solve(fused.env, 1).value + 1e-9


TestAnySequenceOfCalls = AnySequenceOfCalls.TestCase
TestAnySequenceOfCalls.settings = settings(max_examples=40, stateful_step_count=20)
