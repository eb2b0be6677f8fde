"""The native VecEnv answers questions about its copies as a DummyVecEnv does."""

import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit
from helpers import assert_same
from stable_baselines3.common import env_util
from stable_baselines3.common.monitor import Monitor

from bellgym.sb3 import NativeVecEnv, make_vec_env
from bellgym.wrappers import BackstepPunishment

QUESTIONS = [
    lambda env: env.env_method("angles_deg"),
    lambda env: env.env_method("angles_deg", indices=1),
    lambda env: env.env_method("action_masks", indices=[2, 0]),
    lambda env: [ask() for ask in env.get_attr("action_masks")],
    lambda env: env.reset_infos,
    lambda env: env.get_attr("episode_lengths"),
    lambda env: env.env_method("get_episode_rewards"),
    lambda env: env.env_method("get_total_steps"),
]


def both(wrapper=None):
    options = {"start": "random", "step_reward": -1, "max_episode_steps": 4}
    arguments = {"seed": 0, "env_kwargs": options, "wrapper_class": wrapper}
    pair = [make("RobotArm-v0", 3, **arguments) for make in (make_vec_env, env_util.make_vec_env)]
    assert isinstance(pair[0], NativeVecEnv)
    assert_same(*(env.reset() for env in pair))
    return pair


@pytest.mark.parametrize("wrapper", [None, BackstepPunishment])
def test_answers_follow_each_copy_through_its_episodes(wrapper):
    native, dummy = both(wrapper)
    for step, actions in enumerate(np.random.default_rng(0).integers(8, size=(14, 3))):
        assert_same(native.step(actions)[:3], dummy.step(actions)[:3])
        if step == 5:
            assert_same(*(env.env_method("reset", seed=1, indices=1) for env in (native, dummy)))
        for ask in QUESTIONS:
            assert_same(ask(native), ask(dummy))
    for name in ("spec", "render_mode", "action_space", "metadata"):
        assert native.get_attr(name) == dummy.get_attr(name)
    for layer in (Monitor, TimeLimit, BackstepPunishment):
        assert native.env_is_wrapped(layer) == dummy.env_is_wrapped(layer)


def test_tags_are_kept_for_each_copy_and_settings_are_refused():
    native, dummy = both(BackstepPunishment)
    for env in (native, dummy):
        env.set_attr("level", 1)
        env.set_attr("level", 2, indices=[1])
        env.env_method("set_wrapper_attr", "level", 3, indices=2)
        assert env.get_attr("level") == [1, 2, 3]
    for name in ("goal_reward", "penalty", "step", "_max_episode_steps", "action_masks"):
        with pytest.raises(AttributeError, match=name):
            native.set_attr(name, 1)
        with pytest.raises(AttributeError, match=name):
            native.env_method("set_wrapper_attr", name, 1)
    with pytest.raises(AttributeError, match="goal_reward="):
        native.goal_reward = 1
