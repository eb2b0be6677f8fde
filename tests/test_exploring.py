"""Exploring an env: what counts as its state, what is refused, and what is remembered."""
# ruff: noqa: NPY002

import itertools
import pickle
import random
import threading
from collections import deque
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from helpers import grid
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from students_envs import Counting, Target, Walk

from bellgym import Model, audit_shaping, evaluate, evaluate_q, solve
from bellgym.agents import QLearning
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

SETTINGS = {"slip": 0.5}
CALLS = [0]
TICKS = itertools.count()


def slipping(env):
    CALLS[0] += 1
    return env.np_random.random() >= SETTINGS["slip"]


@dataclass(slots=True)
class Slotted:
    count: int = 0


@dataclass(frozen=True)
class Frozen:
    count: int = 0


@dataclass
class Nested:
    inner: list = field(default_factory=lambda: [Slotted()])


def assign(container, key, value):
    container[key] = value


def counter():
    count = 0

    def change(more):
        nonlocal count
        return (count := count + more)

    return change


class Hoard(gym.Env):
    """It shows nothing, and pays 1 for the third step. `add` may give a new hoard."""

    __slots__ = ("hoard",)
    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(1)

    def __init__(self, make, add, count):
        self.make, self.add, self.count = make, add, count

    def reset(self, *, seed=None, options=None):
        self.hoard = self.make()
        return 0, {}

    def step(self, action):
        if isinstance(new := self.add(self.hoard), tuple | Frozen):
            self.hoard = new
        return 0, float(self.count(self.hoard) == 3), self.count(self.hoard) == 3, False, {}


@pytest.mark.parametrize(
    "ways",
    [
        (tuple, lambda x: (*x, 0), len),
        (list, lambda x: x.append(0), len),
        (deque, lambda x: x.appendleft(0), len),
        (set, lambda x: x.add(len(x)), len),
        (dict, lambda x: assign(x, len(x), []), len),
        (lambda: np.zeros(3), lambda x: assign(x, int(x.sum()), 1), sum),
        (Slotted, lambda x: setattr(x, "count", x.count + 1), lambda x: x.count),
        (Frozen, lambda x: replace(x, count=x.count + 1), lambda x: x.count),
        (Nested, lambda x: x.inner.append(x), lambda x: len(x.inner) - 1),
        (lambda: SimpleNamespace(n=[0]), lambda x: assign(x.n, 0, x.n[0] + 1), lambda x: x.n[0]),
        (counter, lambda x: x(1), lambda x: x(0)),
    ],
)
def test_state_may_be_kept_in_anything(ways):
    model = Model.explore(Hoard(*ways))
    assert solve(model, 0.5).value == approx(0.25)
    assert "3 states look alike" in repr(model)


def test_a_large_attribute_that_seldom_changes():
    def moves(env):  # A board is flipped only when leaving the last place but one.
        env.board[0] ^= env.place == 3
        return env.place < 3 or not env.board[0]

    def first(env):
        env.board[0] = False
        return 0

    env = Walk(moves, first, board=[False] * 5000)
    assert solve(Model.explore(env), 1).value == approx(-5)
    assert not any(env.board)


def test_statistics_are_no_state_and_a_counter_that_truncates_is_a_time_limit():
    for rule, limit in [
        (lambda steps, reward, ends: (reward, ends, False), None),
        (lambda steps, reward, ends: (reward, ends, steps >= 50), 50),
        (lambda steps, reward, ends: (reward, ends, steps > 7000 and not ends), 7001),
        (lambda steps, reward, ends: (reward, ends, steps == 30), 30),
    ]:
        model = Model.explore(Counting(rule, moves=slipping))
        assert (model.n_states, model.max_steps, model.notes) == (5, limit, ())
        assert solve(model, 1).value == approx(-8)


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        (lambda steps, reward, ends: (-steps, ends, steps >= 30), -10),
        (lambda steps, reward, ends: (reward, ends or steps >= 2, False), -2),
        (lambda steps, reward, ends: (99 if steps >= 40 else reward, ends, steps >= 40), 60),
    ],
)
def test_a_counter_that_does_more_is_state(rule, value):
    assert solve(Model.explore(Counting(rule)), 1).value == approx(value)


def test_a_counter_that_only_a_time_limit_bounds():
    env = Counting(lambda steps, reward, ends: (steps % 2, ends, False))
    assert solve(wrappers.TimeLimit(env, 9), 1).value == approx(5)
    with pytest.raises(ValueError, match=r"ignore=\['steps'\]"):
        solve(env)
    assert solve(Model.explore(env, ignore=["steps"]), 0.5).value == approx(2)


def remembering(env):
    env.history.append(env.place)
    return len(env.history) > 0


def forgetting(env):
    env.history.clear()
    return 0


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (Walk(remembering, history=[]), "history carries over"),
        (Walk(remembering, forgetting, history=[]), r"max_states.*ignore=\['history'\]"),
        (Counting(first=lambda env: env.episodes > 10**6), "episodes carries over"),
        (Counting(moves=lambda env: env.episodes < 10**6), "episodes carries over"),
        (Walk(lambda env: next(TICKS) % 7), "hidden state"),
        (Walk(lambda env: next(env.wind), wind=itertools.cycle([0, 1])), "wind holds an iterator"),
        (Walk(lambda env: 1 / (env.place - 2)), "ZeroDivisionError"),
        (wrappers.NormalizeReward(Walk()), "carries over"),
    ],
)
def test_a_refusal_names_its_cause(env, words):
    with pytest.raises(ValueError, match=words):
        Model.explore(env, max_states=300)


def test_an_ignored_attribute_is_held():
    env = Walk(remembering, history=[])
    assert Model.explore(env, ignore=["history"]).n_states == 5
    with pytest.raises(ValueError, match="Did you mean 'history'"):
        Model.explore(env, ignore=["histroy"])


def test_a_reset_may_shuffle_the_same_list_again():
    env = Walk(first=lambda env: random.shuffle(env.doors) or env.doors[0], doors=[0, 1, 2])
    assert_allclose(Model.explore(env).start, [1 / 3] * 3 + [0] * 2)


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0", "Pendulum-v1", "Positioning-v0"])
def test_a_continuous_env_is_refused(name):
    with pytest.raises(ValueError, match=r"continuous|Discrete"):
        solve(gym.make(name))


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_env_and_all_generators_are_left_as_they_were(interrupted):
    def moves(env):
        if interrupted and next(ticks) > 150:
            raise KeyboardInterrupt
        return env.own.random() < random.random() * 0 + 0.5 or np.random.rand() < 0.5

    def everything():
        held = {name: x for name, x in vars(env).items() if not callable(x) and name != "lock"}
        return pickle.dumps((held, random.getstate(), np.random.get_state())), dict(vars(Counting))

    env = Counting(moves=slipping, own=random.Random(0), lock=threading.Lock())
    Counting.moves, ticks = staticmethod(moves), itertools.count()
    del env.moves
    env.reset(seed=1), env.step(1)
    before, functions = everything(), (random.random, np.random.rand, np.random.default_rng)
    try:
        Model.explore(env)
    except KeyboardInterrupt:
        interrupted = False
    assert (everything(), interrupted) == (before, False)
    assert (random.random, np.random.rand, np.random.default_rng) == functions
    del Counting.moves


def test_a_model_is_remembered_until_anything_changes(monkeypatch):
    env = Counting(moves=slipping, first=lambda env: env.settings.start)
    env.settings = SimpleNamespace(start=0)
    model = Model.from_env(env)
    env.reset(), env.step(1)
    calls = CALLS[0]
    assert (Model.from_env(env), CALLS[0]) == (model, calls)
    env.settings.start = 1
    assert solve(env, 1).value == approx(-6)
    monkeypatch.setitem(SETTINGS, "slip", 0.75)
    assert solve(env, 1).value == approx(-12)
    monkeypatch.setattr(Walk, "step", lambda self, action: (4, 5, True, False, {}))
    assert solve(env, 1).value == approx(5)


def test_wrappers_are_explored_with_the_env():
    slippery = grid("russell-norvig", slip=0.2)
    plain = solve(slippery)
    doubled = solve(wrappers.TransformReward(slippery, lambda reward: 2 * reward))
    assert_allclose(doubled.values, 2 * plain.values, atol=1e-5)
    assert doubled.model.max_steps == plain.model.max_steps
    assert evaluate(plain, doubled.model).is_optimal

    shaped = RewardDistanceReduction(grid(slip=0.1))
    assert solve(wrappers.TransformReward(shaped, float)).value == approx(solve(shaped).value)

    walk = Walk()  # This wrapper reads the env through a closure.
    flipped = wrappers.TransformObservation(walk, lambda _: 4 - walk.place, walk.observation_space)
    assert_allclose(solve(flipped, 1).values, [0, -1, -2, -3, -4])


def test_our_envs_whose_models_hold_only_mean_rewards_are_not_explored():
    assert solve(wrappers.ClipReward(gym.make("RandomWalk-v0"), 0, 0.5), 1).value == approx(0.25)
    for env in (gym.make("Bandit-v0"), gym.make("CarRental-v0", max_cars=3, max_move=1)):
        with pytest.raises(ValueError, match="noisy"):
            solve(wrappers.ClipReward(env, 0, 1))


def test_a_wrapper_around_backstep_punishment_has_the_previous_state():
    env = wrappers.TransformReward(BackstepPunishment(Walk(), penalty=10), float)
    assert evaluate(lambda place: int(place == 0), env, 0.5).value == approx(-1 - 11)


def test_a_users_own_shaping_is_audited():
    class PaysForMoving(gym.Wrapper):
        def step(self, action):
            place, reward, *rest = self.env.step(action)
            return place, reward + 3 * action, *rest

    audit = audit_shaping(PaysForMoving(Walk()), 0.9)
    assert not audit.preserves_optimum
    assert audit.return_lost == approx(10 - 3.439)
    assert audit_shaping(wrappers.TransformReward(Walk(), lambda x: 2 * x)).preserves_optimum


def test_noise_in_a_reward_gives_its_mean():
    env = wrappers.TransformReward(Walk(), lambda x: x + random.gauss(0, 1) + random.uniform(0, 1))
    assert solve(env, 1).value == approx(-2)
    assert "means" in repr(solve(env))


class Offset(gym.Wrapper):
    """Places from 10 and actions from −1. The last place but one forbids going left."""

    def __init__(self):
        super().__init__(Walk())
        self.observation_space = spaces.Discrete(5, start=10)
        self.action_space = spaces.Discrete(2, start=-1)

    def reset(self, **arguments):
        return self.env.reset(**arguments)[0] + 10, {}

    def step(self, action):
        assert self.action_masks()[action + 1]
        place, *rest = self.env.step(action + 1)
        return place + 10, *rest

    def action_masks(self):
        return [self.env.place != 3, True]


def test_spaces_that_do_not_start_at_zero_and_masks():
    solution = solve(Offset(), 1)
    assert solution.model.action_mask[2:4].tolist() == [[True, True], [False, True]]
    assert solution.predict(12)[0] == 0
    assert evaluate(lambda place: 0, Offset(), 1).is_optimal
    assert evaluate(solution, Offset(), 1).value == approx(-4)


def test_states_that_look_alike():
    def halved(moves):
        return wrappers.TransformObservation(Walk(moves), lambda x: x // 2, spaces.Discrete(3))

    env = halved(lambda env: True)
    assert solve(env).predict([0, 1])[0].tolist() == [1, 1]
    agent = QLearning(env, seed=0)
    agent.q[:] = [0, 1]
    for policy in (agent, [1, 1, 0], np.array([[0, 1]] * 3), lambda seen: 1):
        assert evaluate(policy, env, 1).value == approx(-4)
    assert evaluate_q(agent.q, env, 1).value_errors[:4].tolist() == [5, 4, 3, 2]

    class Twisted(Walk):
        def step(self, action):
            return super().step(action ^ (self.place == 1))

    env = wrappers.TransformObservation(Twisted(), lambda x: x // 2, spaces.Discrete(3))
    assert evaluate(solve(env), env).is_optimal
    with pytest.raises(ValueError, match="sees the state"):
        solve(env).predict(0)


def test_a_solution_is_judged_by_observations_where_the_states_are_numbered_otherwise():
    solution = solve(Target(3))
    assert evaluate(solution, Model.explore(Target(3), seeds=[5])).is_optimal


def test_the_original_observations_in_an_env_and_in_a_file(tmp_path):
    Model.explore(Target(3)).save(tmp_path / "model.npz")
    solution = solve(Model.load(tmp_path / "model.npz"), 0.5)
    env = gym.make("TabularMDP-v0", model=solution.model, observation="original")
    seen, _ = env.reset(seed=0)
    for _ in range(abs(seen["agent"] - seen["target"]).sum()):
        seen, reward, *_ = env.step(solution.predict(seen)[0])
    assert reward == 1
    envs = gym.make_vec("TabularMDP-v0", 8, model=solution.model, observation="original")
    seen, _ = envs.reset(seed=0)
    rewards = envs.step(solution.predict(seen)[0])[1]
    assert_allclose(rewards, abs(seen["agent"] - seen["target"]).sum(axis=1) == 1)
    assert evaluate(solution, env).is_optimal
