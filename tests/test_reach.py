"""ArmReach-v0 against plane geometry, and its expert. An example checks that PPO learns it."""

import gymnasium as gym
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from stable_baselines3.common.evaluation import evaluate_policy

from bellgym.sb3 import make_vec_env
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction

LINKS, CENTER, RADIUS = np.array([1.0, 0.8]), (1.35, 0.85), 0.2 + 0.02
STIFF = {"arm": {"links": [1], "limits_deg": [[0, 1]]}, "start_deg": [0], "goal_deg": [1]}


def make(**options):
    return gym.make("ArmReach-v0", **options)


def points(q):
    """The base, the elbow and the tool of the default arm."""
    angles = np.cumsum(q)
    return np.cumsum(
        [(0, 0), *np.column_stack([np.cos(angles), np.sin(angles)]) * LINKS[:, None]], 0
    )


def least_gap(one, other):
    lines = shapely.linestrings([points(q) for q in np.linspace(one, other, 200)])
    return shapely.distance(lines, shapely.Point(CENTER)).min() - RADIUS


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_motion_is_made_just_if_it_is_free(seed):
    env = make(max_step=0.6, observation="goal", tolerance=0.001)
    seen, _ = env.reset(seed=seed)
    arm, travelled = env.unwrapped, 0.0
    low, high = np.radians([[-30, -120], [120, 60]])
    for action in np.random.default_rng(seed).uniform(-1.2, 1.2, (10, 2)).astype(np.float32):
        before = arm.joints
        wanted = np.clip(before + 0.6 * action.clip(-1, 1).astype(float), low, high)
        seen, reward, _, _, info = env.step(action)
        gap = least_gap(before, wanted)
        assert gap < 0.01 if info["blocked"] else gap > 0
        assert_allclose(arm.joints, before if info["blocked"] else wanted, atol=1e-12)
        travelled += np.linalg.norm(arm.joints - before)
        assert info["path_length"] == pytest.approx(travelled)
        assert_allclose(seen["achieved_goal"], points(arm.joints)[-1], atol=1e-5)
        assert reward == arm.compute_reward(seen["achieved_goal"], seen["desired_goal"])


def test_a_motion_cannot_jump_through_an_obstacle():
    env = make(start=[10, 0], goal=[90, 0], max_step=1)
    env.reset()
    assert min(least_gap([x, 0], [x, 0]) for x in np.radians([10, 10 + 57.3])) > 0
    assert env.step([1, 0])[4]["blocked"]


@pytest.mark.parametrize(("scene", "start"), [("two-link", [90, -80]), ("puma560", [-60, 20, -30])])
def test_the_tool_moves_as_it_is_told(scene, start):
    env = make(scene=scene, start=start, actions="tool", observation="error", max_step=0.002)
    before, _ = env.reset(seed=0)
    for command in np.eye(len(before)):
        after = env.step(command)[0]
        assert_allclose(after - before, 0.002 * command, atol=1e-4)
        before = after


@pytest.mark.parametrize("observation", ["features", "goal"])
@pytest.mark.parametrize("scene", ["two-link", "three-link", "ur5"])
def test_the_expert_reaches_every_random_target(scene, observation):
    options = {"scene": scene, "observation": observation}
    envs = make_vec_env("ArmReach-v0", 4, seed=0, env_kwargs=options)
    returns, _ = evaluate_policy(
        make(**options).unwrapped.expert(), envs, 20, return_episode_rewards=True, warn=False
    )
    assert returns == [100] * 20


def test_random_ends_are_free_and_spread_out():
    env, starts, targets = make(observation="goal"), [], []
    for seed in range(300):
        seen, _ = env.reset(seed=seed)
        starts.append(env.unwrapped.joints)
        targets.append(seen["desired_goal"])
        assert np.linalg.norm(seen["achieved_goal"] - targets[-1]) > env.unwrapped.tolerance
    assert env.unwrapped.planner.is_free(starts).all()
    assert (np.ptp(np.degrees(starts), axis=0) > [140, 170]).all()
    assert (np.ptp(targets, axis=0) > 2.5).all()


def test_options_hold_for_one_episode():
    env = make(observation="goal")
    seen, _ = env.reset(seed=0, options={"start": [0, 0], "goal_position": [0.5, 1.2]})
    assert_array_equal(seen["desired_goal"], [0.5, 1.2])
    assert_array_equal(env.unwrapped.joints, [0, 0])
    seen, _ = env.reset(options={"goal": [90, 0]})
    assert_allclose(seen["desired_goal"], [0, 1.8], atol=1e-12)
    assert env.unwrapped.joints.any()


def test_shaping_sees_the_tool():
    ends = {"start": [90, 0], "goal": [90, -100]}
    punished, drawn = BackstepPunishment(make(**ends)), RewardDistanceReduction(make(**ends))
    for env in (punished, drawn):
        env.reset()
    assert [punished.step([0, a])[1] for a in (1, 1, -1)] == [0, 0, -1]
    assert drawn.step([0, -1])[1] > drawn.step([0, 1])[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [32, 0]}, "start is in collision"),
        ({"start": [200, 0]}, "limits"),
        ({"goal_position": [3, 0]}, "beyond the arm's reach"),
        ({"goal": [0, 0], "goal_position": [1, 0]}, "either goal or goal_position"),
        ({"start": [0, 0], "goal": [0, 0]}, "already within"),
        ({"tolerance": 1e-9}, "tolerance"),
        ({"scene": STIFF}, "No free start"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        make(**options).reset(seed=0)


def test_the_expert_needs_the_joints():
    with pytest.raises(ValueError, match='actions="joints"'):
        make(actions="tool").unwrapped.expert()
