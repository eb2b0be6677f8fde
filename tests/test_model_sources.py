"""Where models come from: nothing is guessed, nothing can be edited, and new kinds register."""

import copy
import pickle
import random
import threading
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.envs.toy_text.utils import categorical_sample
from helpers import corridor, grid, python
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

from bellgym import Model, evaluate, plan, solve
from bellgym.planning import model as models
from bellgym.planning.evaluation.readers import PolicyReader, register_policy
from bellgym.planning.sources import register_source


class Corridor(gym.Env):
    """Four states at −1 a step. Action 1 goes right, unless it slips."""

    observation_space, action_space = spaces.Discrete(4), spaces.Discrete(2)

    def __init__(self, first=lambda env: 0, listed_slip=0.0, slip=0.0, last_reward=-1, **declared):
        vars(self).update(declared, first=first, slip=slip, last_reward=last_reward)
        self.P = {3: {0: [(1, 3, 0, True)], 1: [(1, 3, 0, True)]}}
        for state in range(3):
            right = [(1 - listed_slip, state + 1, -1, state == 2), (listed_slip, state, -1, False)]
            self.P[state] = {0: [(1, max(state - 1, 0), -1, False)], 1: right}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.first(self)
        return self.state, {}

    def step(self, action):
        moved = int(np.random.random() >= self.slip) if action else -1  # noqa: NPY002
        self.state = max(self.state + moved, 0)
        return self.state, self.last_reward if self.state == 3 else -1, self.state == 3, False, {}


class NearTheGoal(FrozenLakeEnv):
    def reset(self, **arguments):
        super().reset(**arguments)
        self.s = 14
        return 14, {}


def either(env):
    return int(env.np_random.integers(2))


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ({}, -3),
        ({"isd": [1, 0, 0, 0]}, -3),
        ({"first": lambda env: 2, "initial_state_distrib": [1, 0, 0, 0]}, -1),
        ({"first": either, "isd": [0.5, 0.5, 0, 0]}, -2.5),
        ({"first": either, "isd": [0.9, 0.1, 0, 0], "lock": threading.Lock()}, -2.5),
        ({"first": lambda env: int(random.random() < 1e-4)}, -3 + 1e-4),
        ({"listed_slip": 0.25, "slip": 0.25}, -4),
    ],
)
def test_the_start_is_the_one_that_reset_gives(arguments, value):
    assert solve(Corridor(**arguments), 1).value == approx(value)


def test_a_lake_that_starts_elsewhere():
    result = evaluate(solution := solve(NearTheGoal(), 0.95), NearTheGoal(), 0.95)
    assert solution.value == approx(0.724, abs=5e-4)
    assert 0.9 < result.success_probability < 1


def test_a_start_that_cannot_be_found_out_is_asked_for():
    env = gym.wrappers.TimeLimit(Corridor(lambda env: int(env.np_random.normal() > 0)), 9)
    with pytest.raises(ValueError, match="start="):
        solve(env)
    model = Model.from_env(env, start=1)
    assert (solve(model, 1).value, model.max_steps) == (approx(-2), 9)


def test_finding_out_disturbs_neither_the_env_nor_any_generator():
    def snapshot():
        numpys = np.random.get_state()  # noqa: NPY002
        return pickle.dumps((env.state, env.np_random, random.getstate(), numpys))

    env = Corridor(either, 0.5, 0.5, isd=[0.5, 0.5, 0, 0])
    env.reset(seed=3)
    before = snapshot()
    solve(env)
    assert snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "value", "words"),
    [
        ({"last_reward": 10}, 8, "state 2, action 1"),
        ({"slip": 0.25}, -4, "not among the outcomes"),
        ({"listed_slip": 0.1, "slip": 0.5}, -6, "came in the shares"),
    ],
)
def test_a_step_counts_for_more_than_p(arguments, value, words):
    assert solve(Corridor(**arguments), 1).value == approx(value)
    with pytest.raises(ValueError, match=words):  # With its start given, it is only played.
        Model.from_env(Corridor(**arguments), start=0)


class Sampled(gym.Env):
    """Any table, played honestly. Outcomes may repeat, and an episode may start at its end."""

    def __init__(self, rng, n):
        self.observation_space, self.action_space = spaces.Discrete(n), spaces.Discrete(2)
        self.isd, self.P = rng.dirichlet(np.ones(n)), {0: [[(1, 0, 0, True)]] * 2}

        def outcomes():
            draws = rng.dirichlet(np.ones(3) / 3), rng.integers(n, size=3), rng.integers(2, size=3)
            return list(zip(*draws, rng.random(3) < 0.2, strict=True))

        self.P |= {state: [outcomes(), outcomes()] for state in range(1, n)}

    def reset(self, *, seed=None, options=None):
        self.state = categorical_sample(self.isd, self.np_random)
        return self.state, {}

    def step(self, action):
        listed = self.P[self.state][action]
        chosen = categorical_sample([outcome[0] for outcome in listed], self.np_random)
        _, self.state, reward, terminated = listed[chosen]
        return self.state, reward, terminated, False, {}


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.integers(2, 8))
def test_an_honest_env_is_never_refused(seed, n):
    env = Sampled(np.random.default_rng(seed), n)
    np.testing.assert_allclose(Model.from_env(env).start, env.isd)


def test_later_edits_are_noticed():
    lake, own = gym.make("FrozenLake-v1"), Corridor()
    solve(lake), solve(own)
    lake.unwrapped.P[0][0] = [(1, 15, 7, True)]
    assert solve(lake).value == approx(7)
    own.last_reward = 5
    assert solve(own, 1).value == approx(3)


def test_a_plan_never_takes_a_hole_for_the_goal():
    class Table(gym.Env):
        def __init__(self, lake):
            vars(self).update({k: x for k, x in vars(lake).items() if k != "desc"})

    class Lake(FrozenLakeEnv):
        pass

    lake = Lake(is_slippery=False)
    assert plan(lake).path[-1] == plan(Table(lake), goal=15).path[-1] == 15
    with pytest.raises(ValueError, match="goal="):
        plan(Table(lake))
    assert evaluate(solve(lake), Table(lake)).success_probability is None


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from arrays_in(part)


@pytest.mark.parametrize("clone", [lambda model: model, lambda x: pickle.loads(pickle.dumps(x, 4))])
def test_no_array_of_a_model_can_be_edited(clone):
    chain = Model.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[-1], [0]])
    for model in (Model.from_env(grid()), Model.from_env(gym.make("Taxi-v4")), chain):
        solve(model)
        model = clone(model)
        values = tuple(getattr(model, name) for name in dir(model) if not name.startswith("_"))
        assert [array.flags.writeable for array in arrays_in(values)] == [False] * 15


def test_a_model_never_shares_the_users_arrays():
    arrays = {
        "transitions": np.array([[[0.5, 0.5]], [[0, 1]]]),
        "rewards": np.array([[-1.0], [0]]),
        "terminal": np.array([False, True]),
        "start": np.array([1.0, 0]),
        "action_mask": np.ones((2, 1), bool),
    }
    model = Model.from_arrays(**arrays)
    for array in arrays.values():
        array[:] = 0
    assert solve(model, 1).value == approx(-2)


def test_our_p_refuses_edits_but_its_copy_takes_them():
    env = grid().unwrapped
    for edit in ("P[0] = {}", "P[0][0] = []", "P[0][0][0] = 0", "P[0][0].append(0)"):
        with pytest.raises(ValueError, match="TabularMDP"):
            exec(edit, {"P": env.P})
    with pytest.raises(ValueError, match="read-only"):
        env.initial_state_distrib[0] = 0
    copy.deepcopy(env.P[0])[0].append(0)


def test_a_source_of_models_is_one_registration(monkeypatch):
    monkeypatch.setattr(models, "_sources", list(models._sources))

    class Coin(gym.Env):
        observation_space, action_space, prize = spaces.Discrete(2), spaces.Discrete(1), 3

    @register_source
    def from_coin(problem):
        if isinstance(problem, Coin):
            return Model.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[problem.prize], [0]], start=0)
        return None

    wrapped = gym.vector.SyncVectorEnv([lambda: gym.wrappers.TimeLimit(Coin(), 5)])
    assert solve(wrapped, 1).value == approx(6)
    assert Model.from_env(wrapped).max_steps == 5


def test_a_kind_of_policy_is_one_registration():
    @dataclass
    class Always:
        action: int

    @register_policy(Always)
    class AlwaysReader(PolicyReader):
        def policy_table(self, model, deterministic):
            return np.full(model.n_states, self.policy.action)

    assert evaluate(Always(3), corridor(4)).is_optimal
    assert not evaluate(Always(0), corridor(4)).is_optimal


def test_exact_answers_load_no_library_that_the_user_has_not():
    code = """if True:
        import sys, bellgym, gymnasium
        bellgym.Model.from_env(gymnasium.make("FrozenLake-v1"))
        print({"torch", "stable_baselines3"} & set(sys.modules))
    """
    assert python("-c", code).stdout == "set()\n"
