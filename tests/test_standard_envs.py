"""Gymnasium's own envs, fused, against the same envs stepped by Gymnasium's code."""

import functools
import inspect
import pickle
import textwrap
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import learned
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv, MountainCarEnv, acrobot
from gymnasium.envs.toy_text import FrozenLakeEnv, blackjack
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from helpers import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st

import bellgym
from bellgym.agents import EpsilonGreedy, LinearSarsa, QLearning
from bellgym.core.jit import kernel
from bellgym.core.world import Outcome, known_layer
from bellgym.envs.standard import generator
from bellgym.wrappers import BackstepPunishment, PotentialShaping, VariableDiscretization


def episode_of(env):
    names = "s lastaction fickle_step player dealer dealer_top_card_suit dealer_top_card_value_str"
    bare = env.unwrapped
    clock = env.get_wrapper_attr("_elapsed_steps") if env.spec.max_episode_steps else None
    return (
        [vars(bare).get(name) for name in names.split()],
        bare.np_random.bit_generator.state,
        clock,
    )


def both_ways(make_env, method=QLearning):
    """An agent that fuses, and one that an unknown wrapper makes step the same env from Python."""
    agents = [
        method(env, seed=3, exploration=EpsilonGreedy(0.5))
        for env in (make_env(), gym.Wrapper(make_env()))
    ]
    assert [agent.fused for agent in agents] == [True, False]
    return agents


def assert_same_run(fused, stepped, steps=2000):
    for agent in (fused, stepped):
        agent.learn(steps).learn(1)
    assert_same(learned(fused), learned(stepped))
    assert episode_of(fused.env) == episode_of(stepped.env)


def assert_close_run(fused, stepped, steps=400):
    for agent in (fused, stepped):
        agent.learn(steps)
    assert_same(fused.episode_returns, stepped.episode_returns)
    one, other = fused.env.unwrapped, stepped.env.unwrapped
    np.testing.assert_allclose(one.state, other.state, rtol=1e-6, atol=1e-7)
    assert one.np_random.bit_generator.state == other.np_random.bit_generator.state


@settings(max_examples=30)
@given(st.integers(0, 2**70), st.lists(st.sampled_from([0, 1, 3, 13, 2**31 + 1]), max_size=30))
def test_the_generator_draws_what_numpys_does(seed, sizes):
    numpys, spare = np.random.default_rng(seed), np.random.PCG64(0)
    ours = np.array(generator.words_of(numpys.bit_generator), np.uint64)
    for n in sizes:
        if n:
            assert generator.choice(n, ours) == numpys.choice(n)
        else:
            assert generator.between(-0.6, 0.3, ours) == numpys.uniform(-0.6, 0.3)
    generator.put_words(spare, ours)
    assert spare.state == numpys.bit_generator.state


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("FrozenLake-v1", {}),
        ("FrozenLake8x8-v1", {"is_slippery": False, "render_mode": "rgb_array"}),
        ("FrozenLake-v1", {"desc": generate_random_map(11, seed=1), "success_rate": 0.7}),
        ("FrozenLake-v1", {"desc": ["SFS", "HSG"], "reward_schedule": (5, -2.5, -0.1)}),
        ("FrozenLake-v1", {"success_rate": 1.0, "max_episode_steps": 7}),
        ("CliffWalking-v1", {}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {}),
        ("Taxi-v4", {"is_rainy": True, "fickle_passenger": True, "fickle_probability": 0.8}),
        ("Blackjack-v1", {}),
        ("Blackjack-v1", {"sab": False, "natural": True}),
        ("Blackjack-v1", {"sab": False}),
    ],
)
def test_a_finite_env_gives_the_same_run_fused_as_stepped(env_id, options):
    assert_same_run(*both_ways(lambda: gym.make(env_id, **options)), steps=4000)


@pytest.mark.parametrize(
    ("env_id", "options", "constants"),
    [
        ("MountainCar-v0", {}, {}),
        ("MountainCar-v0", {"goal_velocity": 0.01}, {"force": 0.01, "goal_position": -0.2}),
        ("CartPole-v1", {}, {}),
        ("CartPole-v1", {"sutton_barto_reward": True}, {"kinematics_integrator": "semi"}),
        ("CartPole-v1", {}, {"length": 2, "masspole": 0.3, "tau": 0.01}),
        ("Acrobot-v1", {"max_episode_steps": 90}, {}),
        ("Acrobot-v1", {"max_episode_steps": 30}, {"book_or_nips": "nips", "LINK_MASS_2": 0.6}),
        ("Acrobot-v1", {"max_episode_steps": 30}, {"torque_noise_max": 9, "LINK_LENGTH_1": 1.3}),
    ],
)
def test_a_control_env_gives_the_same_run_to_rounding(env_id, options, constants):
    def make_env():
        vars((env := gym.make(env_id, **options)).unwrapped).update(constants)
        return env

    assert_close_run(*both_ways(make_env, LinearSarsa))


@kernel
class Doubled(NamedTuple):
    inner: Any

    def reset(self, i):
        self.inner.reset(i)

    def step(self, i, action):
        reward, ending = self.inner.step(i, action)
        return Outcome(2 * reward, ending)

    def state(self, i):
        return self.inner.state(i)

    def observe(self, i):
        return self.inner.observe(i)


@known_layer
class Doubling(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward

    def wrap_world(self, world):
        return Doubled(world)


@pytest.mark.parametrize(
    ("env_id", "wrap"),
    [
        ("Taxi-v4", lambda env: PotentialShaping(BackstepPunishment(env), np.arange(500) % 7)),
        ("MountainCar-v0", lambda env: gym.wrappers.DiscretizeObservation(env, (9, 7))),
        ("CartPole-v1", lambda env: VariableDiscretization(env, 5, limits=(-2, 2))),
        ("FrozenLake-v1", Doubling),
    ],
)
def test_wrappers_fuse_over_gymnasiums_envs(env_id, wrap):
    assert_same_run(*both_ways(lambda: wrap(gym.make(env_id))))


def test_edits_to_the_table_between_two_calls_take_effect():
    agents = both_ways(lambda: gym.make("FrozenLake-v1"))
    assert_same_run(*agents, steps=500)
    for agent in agents:
        agent.env.unwrapped.P[0][1][0] = (0.1, 15, 7, True)  # These no longer sum to 1.
        agent.env.unwrapped.P[4][2] = [[1.0, 0, -1, False]]
    assert_same_run(*agents)
    assert agents[0].episode_returns.max() == 7
    for agent in agents:
        agent.env.unwrapped.P[4][2][0][2] = -3
        agent.env.unwrapped.initial_state_distrib[[0, 4]] = 0.5
    assert_same_run(*agents)
    assert agents[0].fused


def test_changed_constants_between_two_calls_take_effect(monkeypatch):
    carts = both_ways(lambda: gym.make("CartPole-v1"), LinearSarsa)
    assert_close_run(*carts)
    for agent in carts:
        agent.env.unwrapped.gravity = 30
    assert_close_run(*carts)

    robots = both_ways(lambda: gym.make("Acrobot-v1"), LinearSarsa)
    assert_close_run(*robots, steps=20)
    monkeypatch.setattr(AcrobotEnv, "LINK_MOI", 3.0)
    assert_close_run(*robots, steps=20)

    players = both_ways(lambda: gym.make("Blackjack-v1"))
    assert_same_run(*players, steps=100)
    monkeypatch.setattr(blackjack, "deck", [1, 2, 10])
    assert_same_run(*players)
    assert all(agent.fused for agent in (carts[0], robots[0], players[0]))


def paying_five(step):
    @functools.wraps(step)
    def patched(*arguments):
        observation, _, *rest = step(*arguments)
        return observation, 5.0, *rest

    return patched


@pytest.mark.parametrize("where", ["class", "env", "wrapper"])
def test_a_step_that_is_patched_between_two_calls_is_the_one_that_runs(monkeypatch, where):
    agent = QLearning("FrozenLake-v1", seed=0).learn(100)
    owner = {"class": FrozenLakeEnv, "env": agent.env.unwrapped, "wrapper": agent.env.env}[where]
    monkeypatch.setattr(owner, "step", paying_five(owner.step))
    assert not agent.learn(300).fused
    assert agent.episode_returns[-1] == 5 * agent.episode_lengths[-1]


def test_what_the_kernels_cannot_mirror_is_stepped(monkeypatch):
    class Lake(FrozenLakeEnv):
        pass

    other_generator, odd_table = gym.make("Taxi-v4"), gym.make("FrozenLake-v1")
    other_generator.np_random = np.random.Generator(np.random.MT19937(0))
    odd_table.unwrapped.P[3][0] = [(1.0, 16, 0, False)]
    window = gym.make("FrozenLake-v1", render_mode="human")
    film = gym.make("FrozenLake-v1", render_mode="rgb_array_list")
    for env in (Lake(), other_generator, odd_table, window, film):
        assert not QLearning(env).fused
    monkeypatch.setattr(acrobot, "wrap", lambda angle, low, high: angle)
    assert not LinearSarsa("Acrobot-v1").fused


@pytest.mark.parametrize(
    ("env_class", "method", "old", "new"),
    [
        (CartPoleEnv, "step", "4.0 / 3.0", "1.3333"),
        (CartPoleEnv, "reset", "-0.05", "-0.06"),
        (MountainCarEnv, "step", "reward = -1.0", "reward = terminated - 1.0"),
        (MountainCarEnv, "step", "velocity = 0", "velocity = -velocity"),
        (FrozenLakeEnv, "step", "self.s = s", "self.s = s; self.np_random.random()"),
    ],
)
def test_a_release_with_other_rules_is_stepped(monkeypatch, env_class, method, old, new):
    def install(source):
        written = {}
        source = source.replace("super()", "super(type(self), self)")
        exec(compile(source, function.__code__.co_filename, "exec"), function.__globals__, written)
        monkeypatch.setattr(env_class, method, written[method])

    function = getattr(env_class, method)
    source = textwrap.dedent(inspect.getsource(function))
    install(source)
    assert LinearSarsa(env_class()).fused
    install(source.replace(old, new))
    assert not LinearSarsa(env_class()).fused


def test_a_state_that_blows_up_is_an_error():
    env = gym.make("CartPole-v1")
    env.unwrapped.total_mass = 0.0
    with np.errstate(all="ignore"), pytest.raises(ValueError, match="finite"):
        LinearSarsa(env.unwrapped, seed=0).learn(100)


def test_a_pickled_agent_goes_on_as_its_stepped_twin():
    agents = [agent.learn(300) for agent in both_ways(lambda: gym.make("Taxi-v4"))]
    assert_same_run(*(pickle.loads(pickle.dumps(agent)) for agent in agents))


@pytest.mark.parametrize(("sab", "optimum"), [(True, -0.0431131), (False, -0.0465560)])
def test_blackjack_has_its_published_optimum(sab, optimum):
    solution = bellgym.solve(gym.make("Blackjack-v1", sab=sab), gamma=1)
    assert solution.value == pytest.approx(optimum, abs=1e-7)
    assert [solution.predict(hand)[0] for hand in [(16, 10, 0), (13, 2, 0), (21, 1, 1)]] == [
        1,
        0,
        0,
    ]


def test_blackjack_has_the_value_of_the_books_example():
    judged = bellgym.evaluate(lambda hand: int(hand[0] < 20), gym.make("Blackjack-v1"), gamma=1)
    soft_13_against_a_2 = np.ravel_multi_index((13, 2, 1), (32, 11, 2))
    assert judged.values[soft_13_against_a_2] == pytest.approx(-0.277204, abs=1e-6)


def test_an_agent_earns_at_blackjack_what_the_model_says():
    env = gym.make("Blackjack-v1", sab=False, natural=True)
    agent = QLearning(env, gamma=1, seed=0).learn(3_000_000)
    assert bellgym.evaluate(agent, env).gap < 0.01
    expected = bellgym.evaluate(agent, env).value
    envs, returns = bellgym.make_vec("Blackjack-v1", 500, sab=False, natural=True), []
    hands, _ = envs.reset(seed=0)
    for _ in range(2000):
        hands, rewards, terminated, _, _ = envs.step(agent.predict(hands)[0])
        returns.append(rewards[terminated])
    assert np.concatenate(returns).mean() == pytest.approx(expected, abs=0.006)
