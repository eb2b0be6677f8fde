"""What every registered env promises."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from helpers import assert_same, python
from stable_baselines3.common import env_checker, env_util

import bellgym
from bellgym.sb3 import NativeVecEnv, make_vec_env

CASES = [(env_id, {}) for env_id in bellgym.ENV_IDS] + [
    (
        "GridWorld-v0",
        {"layout": ["S.H", "..G"], "slip": 0.3, "observation": mode, "start": "random"},
    )
    for mode in ("index", "coordinates", "image")
]
CASES += [
    ("Positioning-v0", {"dims": 3, "tolerance": 0.3, "actions": "discrete", "rotation_deg": 30}),
    ("Positioning-v0", {"tolerance": 0.3, "observation": "goal", "reward": "dense"}),
    ("ArmReach-v0", {"scene": "three-link", "actions": "tool", "observation": "goal"}),
]
pytestmark = pytest.mark.parametrize(("env_id", "options"), CASES)


def random_actions(space, n):
    space.seed(0)
    return [space.sample() for _ in range(n)]


def test_passes_both_checkers(env_id, options):
    check_env(gym.make(env_id, **options).unwrapped)
    env_checker.check_env(gym.make(env_id, **options).unwrapped)


def test_renders_every_mode(env_id, options):
    frames = {}
    for mode in ("rgb_array", "ansi", "human"):
        with gym.make(env_id, render_mode=mode, **options) as env:
            env.reset(seed=0)
            env.step(env.action_space.sample())
            frames[mode] = env.render()
    assert frames["rgb_array"].dtype == np.uint8
    assert frames["rgb_array"].std() > 0
    assert isinstance(frames["ansi"], str)
    assert frames["human"] is None


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("make", [gym.make, lambda *a, **k: gym.make_vec(*a, num_envs=3, **k)])
def test_a_copy_goes_on_from_mid_episode(env_id, options, clone, make):
    env = make(env_id, **options)
    actions = random_actions(env.action_space, 30)
    env.reset(seed=1)
    env.step(actions[0])
    twin = clone(env)
    assert_same([env.step(action) for action in actions], [twin.step(action) for action in actions])
    assert_same(env.reset(), twin.reset())


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_native_vector_env_matches_sync(env_id, options, mode):
    options = options | {"num_envs": 4, "max_episode_steps": 9}
    native = gym.make_vec(env_id, autoreset_mode=mode, **options)
    sync = gym.make_vec(
        env_id, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    assert isinstance(native, bellgym.envs.NativeVectorEnv)
    assert_same(native.reset(seed=7), sync.reset(seed=7))
    for actions in random_actions(native.action_space, 60):
        step = native.step(actions)
        assert_same(step, sync.step(actions))
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))


def test_native_sb3_env_matches_dummy(env_id, options):
    options = options | {"max_steps": 9}
    native = make_vec_env(env_id, 3, seed=5, env_kwargs=options)
    dummy = env_util.make_vec_env(env_id, 3, seed=5, env_kwargs=options)
    assert isinstance(native, NativeVecEnv)
    assert_same(native.reset(), dummy.reset())
    for actions in random_actions(gym.vector.utils.batch_space(native.action_space, 3), 40):
        steps = native.step(actions), dummy.step(actions)
        for info in (*steps[0][3], *steps[1][3]):
            info.get("episode", {}).pop("t", None)
        assert_same(*steps)


def test_bad_actions_are_refused_and_change_nothing(env_id, options):
    env, vector = gym.make(env_id, **options).unwrapped, gym.make_vec(env_id, 2, **options)
    good = env.action_space.sample()
    if isinstance(env.action_space, gym.spaces.Discrete):
        bad = [-1, env.action_space.n, 1.5, "0", None]
    else:
        bad = [good * np.nan, np.append(good, 0)]
    env.reset(seed=0)
    vector.reset(seed=0)
    twins = copy.deepcopy(env), copy.deepcopy(vector)
    for action in bad:
        with pytest.raises(ValueError, match="action"):
            env.step(action)
        with pytest.raises(ValueError, match="action"):
            vector.step(np.array([action, action]))
    assert_same(env.step(good), twins[0].step(good))
    assert_same(vector.step([good, good]), twins[1].step([good, good]))


def test_the_prefixed_id_works_in_a_fresh_process(env_id, options):
    code = f"import gymnasium; gymnasium.make('bellgym:{env_id}', **{options!r}).reset()"
    finished = python("-c", code)
    assert finished.returncode == 0, finished.stderr
