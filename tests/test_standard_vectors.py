"""The native vector envs of Gymnasium's envs, against `SyncVectorEnv` and `DummyVecEnv`."""

import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from helpers import grid
from stable_baselines3.common import env_util
from stable_baselines3.common.vec_env import DummyVecEnv

import bellgym
from bellgym.envs import NativeVectorEnv
from bellgym.sb3 import NativeVecEnv, make_vec_env
from bellgym.wrappers import BackstepPunishment

ENVS = [
    ("FrozenLake8x8-v1", {}),
    ("CliffWalkingSlippery-v1", {}),
    ("Taxi-v4", {"is_rainy": True, "fickle_passenger": True, "max_episode_steps": 40}),
    ("Blackjack-v1", {}),
    ("MountainCar-v0", {"max_episode_steps": 30}),
    ("CartPole-v1", {}),
    ("Acrobot-v1", {"max_episode_steps": 30}),
]


def assert_close(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        # SyncVectorEnv rounds every `prob` down once a reset has given the int 1. `t` is a clock.
        is_rounded = np.asarray(theirs.get("prob")).dtype == int
        for key in theirs.keys() - {"t", "prob" if is_rounded else None}:
            assert_close(ours[key], theirs[key])
    elif isinstance(theirs, list | tuple) or getattr(theirs, "dtype", None) == np.dtype(object):
        for one, other in zip(ours, theirs, strict=True):
            assert_close(one, other)
    elif theirs is None:
        assert ours is None
    else:
        assert not isinstance(theirs, np.ndarray) or ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-7)


def run_alike(ours, theirs, steps=70):
    actions = np.random.default_rng(0).integers(2, size=(steps, ours.num_envs))
    for row in actions:
        assert_close(ours.step(row), theirs.step(row))


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(("env_id", "options"), ENVS)
def test_make_vec_matches_the_sync_vector_env(env_id, options, mode):
    ours = bellgym.make_vec(env_id, 3, autoreset_mode=mode, **options)
    theirs = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **options)
    assert isinstance(ours, NativeVectorEnv)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    for start in (None, {"low": -0.01, "high": 0.02}):
        assert_close(ours.reset(seed=5, options=start), theirs.reset(seed=5, options=start))
        run_alike(ours, theirs)
    run_alike(pickle.loads(pickle.dumps(ours)), theirs)


@pytest.mark.parametrize(
    ("env_id", "options", "wrapper"),
    [*((*case, None) for case in ENVS), ("FrozenLake-v1", {}, BackstepPunishment)],
)
def test_make_vec_env_matches_sb3s(env_id, options, wrapper):
    ours, theirs = (
        make(env_id, 3, seed=2, env_kwargs=options, wrapper_class=wrapper)
        for make in (make_vec_env, env_util.make_vec_env)
    )
    assert isinstance(ours, NativeVecEnv)
    assert_close(ours.reset(), theirs.reset())
    run_alike(ours, theirs)
    assert_close(ours.reset_infos, theirs.reset_infos)
    assert ours.get_attr("episode_lengths") == theirs.get_attr("episode_lengths")
    assert not ours.has_attr("action_masks")
    np.testing.assert_array_equal(ours.get_images(), theirs.get_images())


def test_each_copy_answers_for_itself_and_refuses_changes():
    ours, theirs = bellgym.make_vec("Taxi-v4", 3), gym.make_vec("Taxi-v4", 3)
    ours.reset(seed=0), theirs.reset(seed=0)
    assert ours.get_attr("s") == theirs.get_attr("s")
    assert ours.call("decode", 77) == theirs.call("decode", 77)
    draws = [[rng.random() for rng in envs.get_attr("np_random")] for envs in (ours, theirs)]
    assert draws[0] == draws[1]
    with pytest.raises(TypeError):
        ours.get_attr("P")[0][0][0] = []
    assert bellgym.solve(ours, gamma=1).value == pytest.approx(7.93)

    carts = make_vec_env("CartPole-v1", 2)
    assert carts.get_attr("gravity") == [9.8, 9.8]
    for change in (
        lambda: carts.set_attr("gravity", 1),
        lambda: carts.env_method("set_wrapper_attr", "gravity", 1),
        lambda: setattr(carts.get_attr("unwrapped")[0], "gravity", 1),
        lambda: setattr(bellgym.make_vec("CartPole-v1"), "gravity", 1),
    ):
        with pytest.raises(ValueError, match="DummyVecEnv"):
            change()


def test_a_patched_class_is_stepped_from_python(monkeypatch):
    before, step = bellgym.make_vec("CartPole-v1", 2), CartPoleEnv.step
    monkeypatch.setattr(CartPoleEnv, "step", lambda env, action: step(env, 1 - action))
    assert isinstance(bellgym.make_vec("CartPole-v1", 2), SyncVectorEnv)
    assert isinstance(make_vec_env("CartPole-v1", 2), DummyVecEnv)
    with pytest.raises(ValueError, match="was changed"):
        before.reset()


def test_lakes_that_draw_their_own_maps_keep_them():
    one, other = bellgym.make_vec("FrozenLake-v1", 2, map_name=None).get_attr("desc")
    assert (one != other).any()


def test_make_vec_env_takes_all_of_sb3s_arguments(tmp_path):
    class Plain(CartPoleEnv):
        def __init__(self):
            super().__init__()

    gym.register("PlainPole-v0", Plain)
    try:
        assert make_vec_env("PlainPole-v0", 2).reset().shape == (2, 4)
    finally:
        del gym.registry["PlainPole-v0"]
    assert make_vec_env(grid, 2, env_kwargs={"layout": [".SG"]}).reset().tolist() == [1, 1]
    assert type(make_vec_env("GridWorld-v0", vec_env_cls=DummyVecEnv)) is DummyVecEnv

    files = {"monitor_dir": tmp_path, "monitor_kwargs": {"info_keywords": ("is_success",)}}
    envs = make_vec_env("GridWorld-v0", 2, env_kwargs={"layout": ["SG"]}, start_index=4, **files)
    envs.reset(), envs.step(np.array([3, 3])), envs.close()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["4.monitor.csv", "5.monitor.csv"]
    assert (tmp_path / "5.monitor.csv").read_text().split()[-1].endswith(",True")


@pytest.mark.parametrize(
    ("options", "limit"), [({"max_steps": 8}, 8), ({"max_steps": 8, "max_episode_steps": 4}, 4)]
)
def test_time_aware_observation_knows_our_episode_limit(options, limit):
    env = gym.wrappers.TimeAwareObservation(grid(**options), flatten=False, normalize_time=True)
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(limit)]
    assert (steps[-1][0]["time"], steps[-1][3], steps[-2][3]) == (1, True, False)
