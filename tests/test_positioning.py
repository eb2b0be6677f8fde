import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from positioning_helpers import positioning, success_and_steps
from scipy import stats
from scipy.spatial.transform import Rotation

from bellgym.core.random import normal
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction


def first_move(command, **options):
    dims = len(command)
    env = positioning(dims=dims, noise=0, **options)
    before, _ = env.reset(options={"start": [0] * dims, "target": [0.5] * dims})
    return env.step(command)[0] - before


def test_a_command_is_scaled_clipped_and_turned():
    assert first_move([0.5, -7]) == pytest.approx([0.05, -0.1], abs=1e-7)
    assert first_move([1, 0], rotation_deg=90) == pytest.approx([0, 0.1], abs=1e-7)
    assert first_move([1], rotation_deg=120, max_step=0.2) == pytest.approx([-0.1], abs=1e-7)
    turned = Rotation.from_euler("zx", [40, 40], degrees=True).apply([0.1, 0.05, -0.02])
    assert first_move([1, 0.5, -0.2], rotation_deg=40) == pytest.approx(turned, abs=1e-7)


def test_walls_stop_the_tool():
    env = positioning(noise=0)
    env.reset(options={"start": [0.45, 0], "target": [0, 0]})
    assert env.step([1, 1])[0] == pytest.approx([0.5, 0.1])


@pytest.mark.parametrize("size", [1, 1e-3, 0])
def test_noise_is_normal_and_proportional_to_the_step(size):
    envs = gym.make_vec("Positioning-v0", 5000, noise=0.2, observation="goal")
    envs.reset(seed=0, options={"start": [0, 0], "target": [-0.4, -0.4]})
    moves = envs.step(np.tile([0.6 * size, 0.8 * size], (5000, 1)))[0]["achieved_goal"]
    if not size:
        assert not moves.any()
        return
    scores = (moves / (0.1 * size) - [0.6, 0.8]) / 0.2
    assert stats.kstest(scores.ravel(), "norm").pvalue > 0.01
    assert abs(np.corrcoef(scores.T)[0, 1]) < 0.05


def test_normal_draws_fit_in_the_body_and_the_tails():
    rng = np.ones(1, np.uint64)
    draws = [normal(rng) for _ in range(100_000)]
    edges = [-np.inf, -3.45, *np.linspace(-3, 3, 41), 3.45, np.inf]
    expected = len(draws) * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(draws, edges)[0], expected).pvalue > 0.01


@pytest.mark.parametrize("options", [None, {"target": [0.0]}, {"start": [0.0]}])
def test_no_episode_begins_within_the_tolerance(options):
    envs = gym.make_vec("Positioning-v0", 2000, dims=1, tolerance=0.4)
    errors, _ = envs.reset(seed=0, options=options)
    assert 0.4 < abs(errors).min() < 0.401
    assert abs((errors > 0).mean() - 0.5) < 0.05


@settings(max_examples=25)
@given(st.integers(1, 4), st.sampled_from([0.05, 1e-6, 1e-9]), st.integers(0, 1000))
def test_a_proportional_controller_really_reaches_the_tolerance(dims, tolerance, seed):
    env = positioning(dims=dims, tolerance=tolerance)
    task, states = env.unwrapped.task, env.unwrapped.copies.states
    (error, _), terminated = env.reset(seed=seed), False
    while not terminated:
        error, reward, terminated, truncated, info = env.step(-error / 0.1)
        distance = math.dist(task.positions(states[0]), task.targets(states[0]))
        assert np.linalg.norm(error) == pytest.approx(distance, rel=1e-6, abs=0)
        assert terminated == info["is_success"] == (distance <= tolerance) == (reward == 100)
        assert not truncated


def test_the_dense_reward_is_minus_the_distance():
    env = positioning(noise=0, reward="dense", step_reward=-1)
    env.reset(options={"start": [0.4, 0.4], "target": [0, 0]})
    assert env.step([-1, 0])[1] == pytest.approx(-1.5)


def test_discrete_actions_shrink_to_the_tolerance():
    env = positioning(noise=0, tolerance=0.02, actions="discrete")
    moves = []
    for action in range(env.action_space.n):
        before, _ = env.reset(options={"start": [0, 0], "target": [0.3, 0.3]})
        moves.append(env.step(action)[0] - before)
    compass = np.array([[-1, 0], [1, 0], [0, -1], [0, 1]])
    np.testing.assert_allclose(moves, np.vstack([compass / n for n in (10, 30, 90)]), atol=1e-7)


@pytest.mark.parametrize("reward", ["sparse", "dense"])
def test_compute_reward_repeats_each_step_reward_exactly(reward):
    env = positioning(observation="goal", reward=reward, tolerance=1e-6)
    (seen, _), steps, terminated = env.reset(seed=3), [], False
    while not terminated:
        seen, paid, terminated, _, _ = env.step(10 * (seen["desired_goal"] - seen["observation"]))
        steps.append((seen["achieved_goal"], seen["desired_goal"], paid))
        assert env.unwrapped.compute_reward(*steps[-1][:2], {}) == paid
    achieved, desired, paid = map(np.array, zip(*steps, strict=True))
    np.testing.assert_array_equal(env.unwrapped.compute_reward(achieved, desired, None), paid)


def test_takes_both_shaping_wrappers():
    def bonuses(env):
        env.reset(options={"start": [0.4, 0], "target": [0, 0]})
        return [env.step([x, 0])[4]["shaping_bonus"] for x in (-1, 1, 0)]

    assert bonuses(BackstepPunishment(positioning(noise=0))) == [0, -1, -1]
    assert bonuses(RewardDistanceReduction(positioning(noise=0), bonus=50)) == [50, 0, 0]
    far, near = (100 * 0.9 ** (distance / math.sqrt(0.02) - 1) for distance in (0.4, 0.3))
    expected = [0.9 * near - far, 0.9 * far - near, -0.1 * far]
    assert bonuses(RewardDistanceReduction(positioning(noise=0), 0.9)) == pytest.approx(expected)


@pytest.mark.parametrize(("dims", "width"), [(1, 320), (2, 320), (3, 640), (4, 640)])
def test_the_picture_follows_the_tool(dims, width):
    env = positioning(dims=dims, render_mode="rgb_array")
    env.reset(options={"start": [-0.25] * dims, "target": [0.25] * dims})
    frame = env.render()
    assert frame.shape == (352, width, 3)
    assert tuple(frame[160 if dims == 1 else 232, 88]) == (31, 105, 200)


@pytest.mark.parametrize(
    "options",
    [
        {"dims": 5},
        {"tolerance": 0},
        {"tolerance": 0.9},
        {"noise": -1},
        {"rotation_deg": math.nan},
        {"rotation_deg": 90, "dims": 1},
        {"max_step": 0},
        {"actions": "box"},
        {"observation": "image"},
        {"reward": "shaped"},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        positioning(**options)


@pytest.mark.parametrize(
    "options",
    [{"start": [0]}, {"target": [0, 2]}, {"start": [0, 0], "target": [0, 0.01]}, {"x": 1}],
)
def test_bad_reset_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        positioning().reset(options=options)


def test_ppo_solves_the_default_task():
    from stable_baselines3 import PPO

    from bellgym.sb3 import make_vec_env

    envs = make_vec_env("Positioning-v0", 32, seed=0)
    tuned = {"n_steps": 64, "batch_size": 256, "n_epochs": 5, "learning_rate": 2e-3, "gamma": 0.9}
    model = PPO("MlpPolicy", envs, seed=0, device="cpu", **tuned)
    assert success_and_steps(model)[0] < 0.5
    assert success_and_steps(model.learn(40_000))[0] >= 0.9


def test_sac_learns_from_relabelled_goals():
    from stable_baselines3 import SAC, HerReplayBuffer

    model = SAC(
        "MultiInputPolicy",
        positioning(observation="goal", tolerance=1e-6, max_steps=20),
        replay_buffer_class=HerReplayBuffer,
        buffer_size=1000,
        learning_starts=100,
        policy_kwargs={"net_arch": [16]},
        seed=0,
        device="cpu",
    ).learn(150)
    assert not model.replay_buffer.rewards.any()
    assert model.replay_buffer.sample(256).rewards.max() == 100
