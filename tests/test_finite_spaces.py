"""Tables on any space of whole numbers and texts, and tables that grow."""

import copy
import pickle
from dataclasses import replace
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array
from hypothesis import given, settings
from hypothesis import strategies as st
from space_helpers import Labelled, TutorialWorld, huge, numbered, plain, q_from_log

from bellgym import Model, agents, evaluate, evaluate_q
from bellgym.agents import EpsilonGreedy, QLearning
from bellgym.agents.protocols import UNDECIDED, Update
from bellgym.agents.runtime import seen_states
from bellgym.core.countable import count_of
from bellgym.core.jit import kernel
from bellgym.core.spaces import Numbering

LOWS, SIZES = st.integers(-5, 5), st.sampled_from([1, 2, 3, 100])
SHAPES = st.sampled_from([(1,), (2,), (2, 2)])
WHOLE = st.one_of(
    st.builds(spaces.Discrete, SIZES | st.just(10**15), start=LOWS),
    st.builds(spaces.MultiBinary, SHAPES | st.just(70)),
    st.builds(
        lambda n, low, shape: spaces.MultiDiscrete(np.full(shape, n), start=np.full(shape, low)),
        *(SIZES, LOWS, SHAPES),
    ),
    st.builds(
        lambda n, low, shape, dtype: spaces.Box(low, low + n - 1, shape, dtype),
        *(SIZES, LOWS, SHAPES | st.just(()), st.sampled_from([np.int8, np.int32, np.int64])),
    ),
    st.builds(spaces.Box, st.just(0), st.just(1), SHAPES, st.sampled_from([np.uint8, np.bool_])),
)


def nested(leaves):
    return st.recursive(
        leaves,
        lambda inner: (
            st.lists(inner, min_size=1, max_size=3).map(spaces.Tuple)
            | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(spaces.Dict)
        ),
        max_leaves=4,
    )


def batch_of(space, observations):
    return concatenate(space, observations, create_empty_array(space, len(observations)))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(nested(WHOLE | st.builds(spaces.Text, st.just(3))))
def test_a_table_on_any_nested_space_equals_a_dict(tmp_path_factory, space):
    space.seed(0)
    labels = [space.sample() for _ in range(90)]
    env, path = Labelled(space, labels[:80]), tmp_path_factory.getbasetemp() / "nested.npz"
    agent = QLearning(env, 0.9, 0.5, seed=0, initial_q=2).learn(400)
    q = q_from_log(env, 0.9, 0.5, initial=2)
    expected = np.array([q[plain(label)] for label in labels])
    agent.save(path)
    for one in agent, QLearning.load(path, env):
        assert one.q_values(batch_of(space, labels)) == pytest.approx(expected)
        assert [one.predict(label)[0] for label in labels[-20:]] == [*expected[-20:].argmax(1)]
    if len(agent.q) < 1000:
        assert np.array_equal(agent.q_values(agent.observations), agent.q)
        assert agent.q == pytest.approx(np.array([q[plain(one)] for one in agent.observations]))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(nested(WHOLE).filter(lambda space: count_of(space) < 300))
def test_a_numbering_lists_each_element_once(space):
    numbering = Numbering(space)
    elements, states = list(numbering.each()), list(range(numbering.size))
    assert all(map(space.contains, elements))
    assert len(set(map(plain, elements))) == count_of(space)
    assert list(map(numbering.number, elements)) == states
    assert numbering.numbers(numbering.observations(np.array(states))).tolist() == states


EXPLORING = {"exploration": EpsilonGreedy(0.5)}
METHODS = [
    ("QLearning", EXPLORING | {"trace_decay": 0.8, "replay": True, "initial_q": 1}),
    ("Sarsa", EXPLORING | {"trace_decay": 0.8, "true_online": True}),
    ("Sarsa", EXPLORING | {"n_steps": 3}),
    ("DoubleQ", EXPLORING),
    ("DynaQ", EXPLORING),
    ("MonteCarlo", EXPLORING),
    ("TDPrediction", {}),
]


@pytest.mark.parametrize(("name", "options"), METHODS)
def test_a_growing_table_learns_what_a_full_one_does(name, options, monkeypatch, tmp_path):
    monkeypatch.setattr(seen_states, "_FIRST_ROWS", 16)
    kind = getattr(agents, name)
    full, growing = (kind(env, seed=0, **options).learn(150) for env in (numbered(), huge()))
    full.save(tmp_path / "full.npz")
    growing.save(tmp_path / "agent.npz")
    full, growing = (
        kind.load(tmp_path / "full.npz", full.env).learn(1000),
        kind.load(tmp_path / "agent.npz", growing.env).learn(1).learn(999),
    )
    read = "v_values" if name == "TDPrediction" else "q_values"
    values = [[getattr(one, read)(x) for x in one.env.labels] for one in (full, growing)]
    assert growing.grows
    assert growing.n_states == 256
    assert np.any(values[0])
    assert np.array_equal(*values)


def test_a_users_rule_keeps_its_own_arrays_as_the_table_grows():
    @kernel
    class Counting(NamedTuple):
        visits: np.ndarray

        def update(self, values, policy, step):
            self.visits[step.state] += 1
            return Update(values.move_toward(step, self.visits[step.state]), UNDECIDED)

    class Counter(agents.TabularAgent):
        def update_rule(self):
            return Counting(np.zeros(self.n_states))

    agent = Counter(env := huge(), learning_rate=1, seed=0).learn(1000)
    visits = np.bincount([step[0] for step in env.log], minlength=150)
    assert [agent.q_values(label).max() for label in env.labels] == visits.tolist()


def test_asking_and_copying_leave_a_growing_table_alone():
    agent = QLearning(env := huge(), learning_rate=0.5, seed=0).learn(30)
    q = agent.q.copy()
    agent.predict(batch_of(env.observation_space, env.labels), deterministic=False)
    for twin in copy.copy(agent), pickle.loads(pickle.dumps(agent)):
        assert np.array_equal(twin.q, q)
        assert len(twin.learn(300).q) > 64
    assert np.array_equal(agent.q, q)
    assert {*map(plain, agent.observations)} < {*map(plain, env.labels)}
    agent.q = q + 1
    assert np.array_equal(agent.q, q + 1)
    assert len(q) <= 40
    with pytest.raises(ValueError, match=rf"shape \({len(q)}, 3\)"):
        agent.q = q[1:]


def test_resets_alone_make_a_table_grow():
    agent = QLearning(huge(), learning_rate=0.5, seed=0)
    for _ in range(150):
        agent.env.reset()
        agent.prepare()
    assert 64 < len(agent.q) < agent.n_states


def test_a_new_env_may_have_another_dtype():
    def env(dtype):
        labels = np.arange(160).reshape(80, 2).astype(dtype)
        return Labelled(spaces.Box(0, 200, (2,), dtype), labels)

    agent = QLearning(env(np.uint8), learning_rate=0.5, seed=0).learn(500)
    before = agent.q_values(agent.env.labels)
    agent.env = env(np.int64)
    assert before.any()
    assert np.array_equal(agent.q_values(agent.env.labels), before)


@pytest.mark.parametrize("high", [3, 255])
@pytest.mark.parametrize("bad", [[0, 1.5], [0, 256], [-1, 0], [0], [0, np.nan], "ab", None, {}])
def test_an_observation_outside_the_space_is_refused(high, bad):
    space = spaces.Dict(cell=spaces.Box(0, high, (2,), np.uint8))
    agent = QLearning(Labelled(space, [{"cell": [0, 1.0]}]), learning_rate=0.5, seed=0).learn(5)
    for observation in {"cell": bad}, bad, {"cell": [0, 1], "more": 1}:
        for use in agent.predict, agent.sense:
            with pytest.raises(ValueError, match="is not in Dict"):
                use(observation)


def test_a_refusal_names_the_part_and_the_way_out():
    speed = spaces.Box(0, 1, (1,))
    with pytest.raises(ValueError, match=r"observation\['car'\]\[1\] .*TransformObservation"):
        QLearning(Labelled(spaces.Dict(car=spaces.Tuple([spaces.Discrete(2), speed])), [0]))
    with pytest.raises(ValueError, match=r"integer dtype.*DiscretizeObservation.*LinearQ"):
        QLearning(Labelled(speed, [0]))


def test_the_tutorials_grid_is_learned_exactly():
    agent = QLearning(TutorialWorld(), 0.5, 1, seed=0).learn(10_000)
    steps = np.array([abs(x["agent"] - x["target"]).sum() for x in agent.observations])
    assert agent.q.max(axis=1) == pytest.approx(np.where(steps, 0.5 ** (steps - 1.0), 0))
    assert evaluate(agent, TutorialWorld()).is_optimal


@pytest.mark.parametrize("only_image", [False, True])
def test_minigrid_is_learned(only_image):
    wrappers = pytest.importorskip("minigrid.wrappers")
    env = gym.make("MiniGrid-Empty-5x5-v0", agent_view_size=5)
    env = wrappers.ImgObsWrapper(env) if only_image else env
    agent = agents.DynaQ(env, 0.7, seed=0).learn(4000)
    observation, _ = env.reset()
    for _ in range(5):
        observation, _, arrived, *_ = env.step(agent.predict(observation)[0])
    assert arrived
    assert len(agent.q) <= 36


@pytest.mark.parametrize(("name", "content"), [("seen", [8]), ("seen.0", [0.5]), ("seen.2", [])])
def test_a_file_whose_observations_are_damaged_is_refused(name, content, tmp_path):
    QLearning(huge(), learning_rate=0.5, seed=0).learn(20).save(path := tmp_path / "agent.npz")
    with np.load(path) as file:
        members = dict(file) | {name: content}
    np.savez(path, **members)
    with pytest.raises(ValueError, match="do not match the rows"):
        QLearning.load(path, huge())


@pytest.mark.parametrize("high", [99, 10**6])
def test_a_model_that_shows_its_own_observations_fuses(high):
    labels = np.arange(150)[:, None] * 7 % 100  # Some states look alike.
    moves = np.eye(150)[numbered().moves]
    model = Model.from_arrays(moves, numbered().rewards, axes="sas", start=np.full(150, 1 / 150))
    space = spaces.Box(0, high, (1,), int)
    model = replace(model, observation_space=space, present=labels.__getitem__)
    envs = [
        gym.make("TabularMDP-v0", model=model, observation="original", max_steps=3) for _ in "ab"
    ]
    fused = QLearning(envs[0], learning_rate=0.5, seed=0).learn(100).learn(900)
    stepped = QLearning(gym.Wrapper(envs[1]), learning_rate=0.5, seed=0).learn(1000)
    assert (fused.fused, stepped.fused, fused.grows) == (True, False, high > 99)
    assert np.array_equal(fused.observations, stepped.observations)
    assert np.array_equal(fused.q, stepped.q)
    q = fused.q_values(labels)
    assert evaluate(fused, model).value == evaluate(q.argmax(axis=1), model).value
    assert np.array_equal(evaluate_q(fused).q, q)
