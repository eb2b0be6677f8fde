import pickle
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import assert_same, corridor, grid
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from stable_baselines3.common import env_util

import bellgym
from bellgym import Model, audit_shaping, evaluate, solve
from bellgym.agents import QLearning
from bellgym.sb3 import NativeVecEnv, make_vec_env
from bellgym.wrappers import BackstepPunishment, PotentialShaping, RewardDistanceReduction
from bellgym.wrappers.vector import VECTOR_FORMS

UP, DOWN, LEFT, RIGHT = range(4)
NOISY = {"layout": ["S..H", ".#..", "...G"], "slip": 0.2, "max_steps": 12, "start": "random"}
WRAPPERS = [
    (BackstepPunishment, {}),
    (RewardDistanceReduction, {}),
    (RewardDistanceReduction, {"bonus": 50}),
    (PotentialShaping, {"potential": np.arange(12.0)}),
    (PotentialShaping, {"potential": np.sqrt}),
]
every_wrapper = pytest.mark.parametrize(("wrapper", "arguments"), WRAPPERS)


def rewards(env, actions, **options):
    env.reset(seed=0, options=options)
    return [env.step(action)[1] for action in actions]


def lake():
    return gym.make("FrozenLake-v1", is_slippery=False)


@pytest.mark.parametrize("observation", ["index", "coordinates", "image"])
def test_the_classic_rewards(observation):
    env, actions = corridor(2, observation=observation), [UP, RIGHT, UP, UP, LEFT, RIGHT, RIGHT]
    assert rewards(BackstepPunishment(env, punish_bumps=False), actions) == [
        0,
        0,
        0,
        0,
        -1,
        -1,
        100,
    ]
    assert rewards(BackstepPunishment(env), actions) == [-1, 0, -1, -1, -1, -1, 100]
    assert rewards(RewardDistanceReduction(env, bonus=50), actions) == [0, 50, 0, 0, 0, 50, 100]


def test_the_potential_is_zero_at_termination_but_not_at_truncation():
    assert rewards(PotentialShaping(corridor(2), [2, 4, 8], 0.5), [UP, RIGHT, RIGHT]) == [-1, 0, 96]
    assert rewards(PotentialShaping(corridor(2, max_steps=1), [2, 6, 8], 0.5), [RIGHT]) == [1]


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_distance_shaping_is_the_return_of_a_free_path(gamma):
    env = RewardDistanceReduction(corridor(5, step_reward=-2, goal_reward=7), gamma)
    assert rewards(env, [RIGHT] * 5) == approx([0] * 5)
    assert rewards(env, [RIGHT] * 2, goal=(0, 2)) == approx([0] * 2)


def test_nothing_leaks_between_episodes_and_info_adds_up():
    env = BackstepPunishment(RewardDistanceReduction(corridor(2), bonus=50))
    rewards(env, [RIGHT, LEFT])
    env.reset()
    assert env.step(RIGHT)[1] == 50
    _, reward, _, _, info = env.step(LEFT)
    assert (reward, info["raw_reward"], info["shaping_bonus"]) == (-1, 0, -1)


@every_wrapper
def test_specs_and_pickles_rebuild_a_wrapper(wrapper, arguments):
    env, actions = wrapper(grid(**NOISY), **arguments), [DOWN, UP, RIGHT, LEFT, RIGHT]
    assert rewards(gym.make(env.spec), actions) == rewards(env, actions) != [0] * 5
    assert pickle.loads(pickle.dumps(env)).step(RIGHT) == env.step(RIGHT)


@every_wrapper
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_vector_forms_match_the_single_ones(wrapper, arguments, mode):
    native = gym.make_vec("GridWorld-v0", 4, autoreset_mode=mode, **NOISY)
    native = VECTOR_FORMS[BackstepPunishment](VECTOR_FORMS[wrapper](native, **arguments))
    wrappers = [lambda env: wrapper(env, **arguments), BackstepPunishment]
    sync = gym.make_vec("GridWorld-v0", 4, "sync", {"autoreset_mode": mode}, wrappers, **NOISY)
    assert_same(*(env.reset(seed=0, options={"goal": (1, 2)}) for env in (native, sync)))
    for actions in np.random.default_rng(0).integers(4, size=(150, 4)):
        step = native.step(actions)
        assert_same(step, sync.step(actions))
        if mode is AutoresetMode.DISABLED and (ended := step[2] | step[3]).any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))


@every_wrapper
def test_the_sb3_form_matches_too(wrapper, arguments):
    options = {
        "seed": 0,
        "env_kwargs": NOISY,
        "wrapper_class": wrapper,
        "wrapper_kwargs": arguments,
    }
    native, dummy = (
        make("GridWorld-v0", 3, **options) for make in (make_vec_env, env_util.make_vec_env)
    )
    assert isinstance(native, NativeVecEnv)
    assert_same(native.reset(), dummy.reset())
    for actions in np.random.default_rng(0).integers(4, size=(100, 3)):
        steps = native.step(actions), dummy.step(actions)
        for info in (*steps[0][3], *steps[1][3]):
            info.get("episode", {}).pop("t", None)
        assert_same(*steps)


def test_other_libraries_envs():
    down, right, up = 1, 2, 3
    where = {"position": lambda state: divmod(state, 4), "goal": (3, 3)}
    assert rewards(BackstepPunishment(lake()), [down, up, up]) == [0, -0.01, -0.01]
    by_position = BackstepPunishment(lake(), 1, position=where["position"])
    assert rewards(by_position, [down, up, up]) == [0, -1, -1]
    assert rewards(RewardDistanceReduction(lake(), bonus=50, **where), [down, up, down, right]) == [
        50,
        0,
        50,
        0,
    ]
    shaped = RewardDistanceReduction(lake(), **where)
    assert rewards(shaped, [up]) == approx([-0.01 * 0.99 ** (18**0.5 - 1)])
    assert evaluate(QLearning(shaped, seed=0).learn(20_000), lake()).is_optimal
    assert solve(shaped).value == approx(solve(lake()).value - 0.99 ** (18**0.5 - 1))
    car = PotentialShaping(gym.make("MountainCar-v0"), lambda observation: 5.0, gamma=0.5)
    assert rewards(car, [0]) == [-3.5]
    with pytest.raises(ValueError, match="position"):
        RewardDistanceReduction(lake())
    with pytest.raises(ValueError, match="goal_reward"):
        RewardDistanceReduction(gym.make("MountainCar-v0"), position=lambda x: x[0], goal=0.5)


def test_a_different_gamma_is_refused():
    with pytest.raises(ValueError, match=r"Pass gamma=0\.9 to the wrapper"):
        QLearning(gym.Wrapper(RewardDistanceReduction(grid())), gamma=0.9)
    assert QLearning(RewardDistanceReduction(grid(), bonus=50), gamma=0.9).fused


@settings(max_examples=30)
@given(st.integers(0, 1000), st.sampled_from([0.9, 0.99]))
def test_potentials_keep_the_optimum_on_maps_with_slip_and_holes(seed, gamma):
    rng = np.random.default_rng(seed)
    cells = rng.choice(list("......#H"), size=(6, 6))
    cells[0, :2] = "."
    env = grid(list(map("".join, cells)), slip=0.2)
    for shaped in (
        RewardDistanceReduction(env, gamma),
        PotentialShaping(env, rng.normal(0, 99, 36), gamma),
    ):
        assert audit_shaping(shaped).preserves_optimum
        # Solved from the bare rewards, without the knowledge that they come from a potential.
        blind = solve(replace(Model.from_env(shaped), shaping=None), gamma)
        assert evaluate(blind, env).gap < 1e-6
        assert_allclose(blind.values, solve(shaped, gamma).values, atol=2e-6)


def test_a_shaped_policy_arrives_from_far_away():
    env = PotentialShaping(corridor(3000), np.random.default_rng(0).random(3001), 0.9)
    assert len(solve(env, 0.9).path()) == 3001


def test_the_classic_distance_bonus_is_farmed_above_a_gamma_of_0_781():
    env = RewardDistanceReduction(corridor(4), bonus=50)
    assert audit_shaping(env, 0.78).preserves_optimum
    assert not audit_shaping(env, 0.79).preserves_optimum
    assert not audit_shaping(env, 1).preserves_optimum
    audit = audit_shaping(env, 0.9)
    assert (audit.preserves_optimum, sorted(audit.loop), audit.return_lost) == (
        False,
        [2, 3],
        approx(72.9),
    )
    assert "loops" in str(audit)


def test_backstep_punishment_can_make_a_hole_attractive():
    env = BackstepPunishment(grid(["H.S" + "." * 150 + "G"], slip=0.2, hole_reward=0))
    audit = audit_shaping(env)
    assert (audit.preserves_optimum, audit.detour) == (False, [2, 1, 0])
    assert audit.return_lost == approx(solve(env.env).value)
    assert audit_shaping(BackstepPunishment(grid("four-rooms"))).preserves_optimum
    with pytest.raises(ValueError, match="unshaped env"):
        solve(env)


def test_auditing_a_users_own_reward_and_a_wrong_gamma():
    env = corridor(3)
    assert audit_shaping(env, reward=lambda s, a, t: -1.0).preserves_optimum
    audit = bellgym.audit_shaping(env, reward=lambda s, a, t: float(t == 1))
    assert (audit.preserves_optimum, audit.loop) == (False, [1])
    assert not audit_shaping(PotentialShaping(env, np.full(4, -500), 0.5), 0.99).preserves_optimum


def test_undiscounted_audits_see_loops_that_tie_or_earn_little():
    idle = audit_shaping(grid(), 1, reward=lambda s, a, t: 0)
    assert (idle.preserves_optimum, idle.return_lost) == (False, 100)
    assert audit_shaping(RewardDistanceReduction(grid(), bonus=1e-4), 1).loop
    assert audit_shaping(RewardDistanceReduction(grid(), gamma=1)).preserves_optimum


@pytest.mark.parametrize("moves", [4, 8])
def test_without_walls_the_distance_potential_is_the_optimal_value(moves):
    env = grid(shape=(4, 7), goal=(1, 2), moves=moves, step_reward=-1)
    assert_allclose(solve(RewardDistanceReduction(env)).values, 0, atol=1e-9)


def test_every_copy_of_a_vector_env_is_audited_and_planned():
    def shaped(bonus=None, **options):
        return lambda: RewardDistanceReduction(grid(**options), bonus=bonus)

    alike = gym.vector.SyncVectorEnv([shaped(), shaped()])
    assert audit_shaping(alike).preserves_optimum
    assert bellgym.plan(alike).length == 8
    with pytest.raises(ValueError, match="differ"):
        audit_shaping(gym.vector.SyncVectorEnv([shaped(), shaped(bonus=50)]))
    with pytest.raises(ValueError, match="differ"):
        bellgym.plan(gym.vector.SyncVectorEnv([shaped(), shaped(goal=(0, 1))]))
