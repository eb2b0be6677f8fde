"""A change to an env or a wrapper takes effect or raises, and every kind of copy works."""

import copy
import inspect
import pickle

import gymnasium as gym
import joblib
import numpy as np
import pytest
from helpers import assert_same, grid

import bellgym
from bellgym.agents import QLearning
from bellgym.envs.grid.env import GridWorldEnv, GridWorldVectorEnv
from bellgym.sb3 import make_vec_env
from bellgym.wrappers import (
    BackstepPunishment,
    PotentialShaping,
    RewardDistanceReduction,
    VariableDiscretization,
    vector,
)

BUILDERS = {env_id: lambda env_id=env_id: gym.make(env_id).unwrapped for env_id in bellgym.ENV_IDS}
BUILDERS |= {
    "vector": lambda: gym.make_vec("GridWorld-v0", 3, slip=0.2, max_steps=7),
    "backstep": lambda: BackstepPunishment(grid(slip=0.2)),
    "distance": lambda: RewardDistanceReduction(gym.make("Positioning-v0")),
    "potential": lambda: PotentialShaping(grid(), np.arange(25)),
    "bins": lambda: VariableDiscretization(gym.make("Positioning-v0")),
    "vector backstep": lambda: vector.BackstepPunishment(BUILDERS["vector"]()),
    "vector distance": lambda: vector.RewardDistanceReduction(BUILDERS["vector"]()),
}


@pytest.mark.parametrize("name", BUILDERS)
def test_every_argument_is_fixed_and_tags_are_free(name):
    env = BUILDERS[name]()
    for argument in set(inspect.signature(type(env)).parameters) - {"render_mode"}:
        with pytest.raises(AttributeError, match=f"new one with ({argument}=|other arg)"):
            setattr(env, argument, 1)
    env.label = "mine"
    assert env.label == "mine"


@pytest.mark.parametrize(
    "change",
    [
        "env.set_wrapper_attr('slip', 0.5)",
        "env.set_wrapper_attr('penalty', 10)",
        "env.unwrapped.observation_space = None",
        "env.unwrapped.P = {}",
        "env.unwrapped.task = None",
        "env.unwrapped.task.slip = 0.5",
        "env.unwrapped.task.max_steps = 3",
        "env.unwrapped.task.starts[0] = 999",
        "env.unwrapped.task.tiles[1, 1] = 1",
        "env.unwrapped.task.dynamics.rewards[0] = 1",
        "env.unwrapped.task.set_starts([3])",
        "env.env.recipe.penalty = 10",
    ],
)
def test_other_ways_to_change_an_env_raise(change):
    env = gym.Wrapper(BackstepPunishment(grid()))
    for options in (None, {"goal": (2, 2)}):
        env.reset(options=options)
        for one in (env, copy.deepcopy(env)):
            with pytest.raises(ValueError, match=r"cannot be changed|read-only"):
                exec(change, {"env": one})


def test_a_users_subclass_keeps_what_is_its_own():
    class Windy(GridWorldEnv):
        def __init__(self, gust=1, slip=0.1):
            super().__init__(slip=slip)
            self.gust, self.slip, self.observation_space = gust, slip, gym.spaces.Discrete(99)

    env = Windy()
    env.gust, env.slip, env.render_mode = 2, 0.5, "ansi"
    env.reset()
    assert env.render().startswith("A")
    with pytest.raises(AttributeError, match="goal_reward"):
        env.goal_reward = 1


@pytest.mark.parametrize(
    "change",
    [
        "env.observation_space = Discrete(3)",
        "env.observation_space.n = 3",
        "env.action_space.n = 9",
    ],
)
def test_a_space_that_was_changed_from_outside_never_reaches_a_kernel(change):
    exec(change, {"env": (env := grid()), "Discrete": gym.spaces.Discrete})
    with pytest.raises(ValueError, match=r"not in|from 0 to 3"):
        QLearning(env, seed=0).learn(10_000)


def test_a_position_that_changes_its_length_is_refused():
    env = BackstepPunishment(gym.make("CliffWalking-v1"), position=lambda s: [0] * (s // 12))
    env.reset()
    with pytest.raises(ValueError, match="position gave 3"):
        env.step(0)


def through_joblib(env, folder, **options):
    joblib.dump(env, folder / "env")
    return joblib.load(folder / "env", **options)


CLONES = {
    "pickle": lambda env, _: pickle.loads(pickle.dumps(env)),
    "joblib": through_joblib,
    "read-only maps": lambda env, folder: through_joblib(env, folder, mmap_mode="r"),
}


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("name", BUILDERS)
def test_a_copy_goes_on_as_the_original(name, clone, tmp_path):
    env = BUILDERS[name]()
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(30)]
    env.reset(seed=0)
    env.step(actions[0])
    twin = CLONES[clone](env, tmp_path)
    assert_same([twin.step(action) for action in actions], [env.step(action) for action in actions])
    assert_same(twin.reset(), env.reset())


@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_the_sb3_env_goes_on_as_the_original(clone, tmp_path):
    env = make_vec_env("GridWorld-v0", 2, 0, {"max_steps": 4}, BackstepPunishment)
    env.reset()
    env.get_attr("spec")
    twin = CLONES[clone](env, tmp_path)
    for actions in np.random.default_rng(0).integers(4, size=(10, 2)):
        assert_same(twin.step(actions)[:3], env.step(actions)[:3])
    assert_same(twin.env_method("render"), env.env_method("render"))


def test_a_vector_env_answers_as_a_sync_one():
    native, sync = (gym.make_vec("RobotArm-v0", 2, mode) for mode in (None, "sync"))
    for env in (native, sync):
        env.reset(seed=0)
        env.step([0, 5])
        env.set_attr("label", ["a", "b"])
    assert_same(native.call("angles_deg"), sync.call("angles_deg"))
    assert native.get_attr("label") == sync.get_attr("label")
    with pytest.raises(AttributeError, match="goal_reward="):
        native.set_attr("goal_reward", 1)


def test_signatures_and_reprs_say_what_matters():
    assert {"num_envs", "slip"} < set(inspect.signature(GridWorldVectorEnv).parameters)
    assert "penalty=1" in repr(BUILDERS["backstep"]())
    assert "gamma=0.99" in repr(BUILDERS["vector distance"]())
