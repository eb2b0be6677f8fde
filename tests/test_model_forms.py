"""Models from functions, from arrays in other libraries' layouts, and from files."""

import json
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from helpers import grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from pytest import approx  # noqa: PT013
from scipy import sparse

from bellgym import Model, solve
from bellgym.planning.model import what_defines


def gambler(capital, stake):
    if 0 < stake <= min(capital, 100 - capital):
        yield 0.4, capital + stake, float(capital + stake == 100), capital + stake == 100
        yield 0.6, capital - stake, 0, capital == stake


def test_the_gambler_as_a_function():
    model = Model.from_function(gambler, {50: 1}, 51, goal=lambda capital: capital == 100)
    values = dict(zip(model.states, solve(model, 1).values, strict=True))
    assert [values[capital] for capital in (25, 50, 75)] == approx([0.16, 0.4, 0.64])
    assert set(model.table.rewards) == {0, 1}
    assert model.action_mask[model.states.index(3)].nonzero()[0].tolist() == [1, 2, 3]
    assert model.knows_goals


def test_an_ending_in_a_state_that_also_goes_on():
    def toss(state, action):
        return [(0.5, "here", 1, True), (0.5, "here", 1, False), (0, "never", 0, False)]

    model = Model.from_function(toss, "here", 1)
    assert (model.states, solve(model, 1).value) == (["here"], approx(2))
    assert solve(Model.from_arrays(*model.to_arrays(), start=0), 1).value == approx(2)


@pytest.mark.parametrize(
    ("outcomes", "start", "words"),
    [
        (lambda s, a: [(0.9, s, 0, False)], "a", r"outcomes\('a', 0\) must sum to 1"),
        (lambda s, a: [(1, [s], 0, False)], "a", "hashable"),
        (lambda s, a: (1, s, 0, False), "a", "each outcome must be"),
        (lambda s, a: [(1, s, np.nan, False)], "a", "finite"),
        (lambda s, a: [(1, s + 1, 0, False)], 0, "max_states"),
        (lambda s, a: [(1, s, 0, True)], {"a": 0.5}, "start"),
        (lambda s, a: [(1, s, 0, True)], ["a"], "start"),
    ],
)
def test_bad_functions(outcomes, start, words):
    with pytest.raises(ValueError, match=words):
        Model.from_function(outcomes, start, 1, max_states=50)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(1, 5))
def test_every_layout_gives_one_model(seed, n, n_actions):
    rng = np.random.default_rng(seed)
    moves, paid = rng.dirichlet(np.ones(n), (n, n_actions)), rng.normal(size=(n, n_actions, n))
    mean = (moves * paid).sum(axis=2)

    def matrices(array):
        return [sparse.csr_matrix(matrix) for matrix in array.swapaxes(0, 1)]

    forms = [
        (matrices(moves), matrices(paid), None),
        (matrices(moves), mean, None),
        (sparse.csr_array(moves.reshape(-1, n)), mean, None),
        (moves.reshape(-1, n), mean.ravel(), None),
    ]
    for axes, order in {"sas": (0, 1, 2), "ass": (1, 0, 2), "ssa": (0, 2, 1)}.items():
        told = axes if n == n_actions else None
        forms += [(moves.transpose(order), x, told) for x in (paid.transpose(order), mean)]
    for transitions, rewards, axes in forms:
        read = Model.from_arrays(transitions, rewards, axes=axes).to_arrays()
        assert_allclose(read[0], moves)
        assert_allclose(read[1], mean)


def test_square_arrays_need_their_axes():
    moves = np.array([[[1, 0], [1, 0]], [[0, 1], [0, 1]]])
    with pytest.raises(ValueError, match="axes="):
        Model.from_arrays(moves, [0, 1])
    assert_allclose(solve(Model.from_arrays(moves, [0, 1], axes="ass"), 0.5).values, [1, 2])
    assert_allclose(solve(Model.from_arrays(moves, [0, 1], axes="sas"), 0.5).values, [0, 2])


def test_pymdptoolboxs_forest():
    moves = [[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3]
    model = Model.from_arrays(moves, [[0, 0], [0, 1], [4, 2]])
    assert_allclose(solve(model, 0.9).values, [26.244, 29.484, 33.484])


def test_quantecons_two_forms():
    """Puterman's example 3.1, whose values have a closed form."""
    moves, truth = [[0.5, 0.5], [0, 1], [0, 1]], [(5 - 5.5 * 0.95) / (1 - 0.475) / 0.05, -20]
    pairs = Model.from_arrays(moves, [5, 10, -1], pairs=([0, 0, 1], [0, 1, 0]))
    full = np.reshape([*moves, [0.5, 0.5]], (2, 2, 2))
    for model in (pairs, Model.from_arrays(full, [[5, 10], [-1, -np.inf]], axes="sas")):
        assert_allclose(solve(model, 0.95).values, truth)
        assert model.action_mask.tolist() == [[True, True], [True, False]]


def test_a_terminal_states_reward_is_not_dropped_in_silence():
    with pytest.raises(ValueError, match="never be paid"):
        Model.from_arrays(np.ones((3, 2, 3)) / 3, [0, 0, 1], terminal=[2])


def test_a_bare_table():
    table = gym.make("FrozenLake-v1").unwrapped.P
    assert solve(table).values[0] == approx(0.542026, abs=1e-6)
    assert solve(Model.from_arrays(table, start=0)).value == approx(0.542026, abs=1e-6)


@dataclass(frozen=True)
class Place:
    x: int


def test_a_file_keeps_everything(tmp_path):
    names = [("a", 1.5, None), frozenset([(1, 2)]), "b", 7, Place(1)]
    walk = Model.from_function(lambda s, a: [(0.2, x, a, x == 7) for x in names], "b", 2)
    envs = gym.make("Taxi-v4"), grid(slip=0.1, observation="image"), grid(observation="coordinates")
    for model in (*map(Model.from_env, envs), walk):
        model.save(tmp_path / "model.npz")
        loaded, states = Model.load(tmp_path / "model.npz"), np.arange(model.n_states)
        assert_equal(what_defines(loaded), what_defines(model))
        assert_equal(loaded.present(states), model.present(states))
        assert loaded.observation_space == model.observation_space
    assert loaded.states == [*walk.states[:-1], "Place(x=1)"]


def header(**changes):
    def edit(old):
        return np.frombuffer(json.dumps(json.loads(old.tobytes()) | changes).encode(), np.uint8)

    return edit


@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("successors", lambda x: x + 99, "no state"),
        ("probabilities", lambda x: x / 2, "sum to 1"),
        ("offsets", lambda x: x[:-1], "offsets"),
        ("start", lambda x: x.astype(object), "not a file that Model.save wrote"),
        ("header", header(version=2), "newer"),
        ("header", header(labels=[1]), "1 of 16"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, edit, words):
    Model.from_env(gym.make("FrozenLake-v1")).save(path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: edit(arrays[name])})
    with pytest.raises(ValueError, match=words):
        Model.load(path)


def test_an_action_with_many_outcomes_is_sampled_as_its_probabilities_say():
    chances = np.random.default_rng(0).dirichlet(np.full(40, 0.3))
    model = Model.from_arrays(np.tile(chances, (40, 1, 1)), np.ones((40, 1)))
    envs = gym.make_vec("TabularMDP-v0", 1000, model=model)
    envs.reset(seed=0)
    states = [envs.step(np.zeros(1000, int))[0] for _ in range(200)]
    counts = np.bincount(np.ravel(states), minlength=40)
    expected = 200_000 * chances
    assert (abs(counts - expected) <= 5 * np.sqrt(expected) + 1).all()
