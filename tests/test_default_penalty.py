"""The default penalty for a backstep follows the task's rewards."""

import gymnasium as gym
import pytest
from helpers import grid

from bellgym import audit_shaping
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction, vector


@pytest.mark.parametrize(
    ("env_id", "options", "penalty"),
    [
        ("GridWorld-v0", {}, 1),
        ("GridWorld-v0", {"step_reward": -1}, 1),
        ("GridWorld-v0", {"goal_reward": 1}, 0.01),
        ("GridWorld-v0", {"cell_rewards": {(4, 4): 2}}, 0.02),
        ("GridWorld-v0", {"layout": "cliff"}, 0.01),
        ("RobotArm-v0", {}, 1),
        ("Positioning-v0", {"goal_reward": 5}, 0.05),
        ("TabularMDP-v0", {}, 0.01),
        ("FrozenLake-v1", {}, 0.01),
        ("Taxi-v4", {}, 0.2),
        ("Blackjack-v1", {}, 0.01),
        ("CliffWalking-v1", {}, 0.01),
    ],
)
def test_it_is_a_hundredth_of_the_tasks_scale(env_id, options, penalty):
    assert BackstepPunishment(gym.make(env_id, **options)).penalty == pytest.approx(penalty)


@pytest.mark.parametrize("env_id", ["FrozenLake-v1", "CliffWalkingSlippery-v1", "Taxi-v4"])
def test_it_costs_little_of_the_optimum(env_id):
    audit = audit_shaping(BackstepPunishment(gym.make(env_id)))
    assert audit.return_lost <= 0.02 * abs(audit.optimal_value)


def test_it_sees_through_wrappers_that_keep_the_rewards():
    env = gym.Wrapper(gym.wrappers.FlattenObservation(RewardDistanceReduction(grid(goal_reward=3))))
    assert BackstepPunishment(env).penalty == 0.03
    envs = vector.BackstepPunishment(gym.make_vec("GridWorld-v0", 1, goal_reward=3))
    envs.reset()
    assert envs.step([0])[1] == [-0.03]


def test_a_wrapper_that_changes_the_rewards_is_explored():
    assert BackstepPunishment(gym.wrappers.ClipReward(grid(), 0, 2)).recipe.penalty == 0.02


def test_it_is_asked_for_where_the_scale_is_unknown():
    scaled = gym.wrappers.vector.TransformReward(gym.make_vec("GridWorld-v0", 2), abs)
    for wrap in (
        lambda **given: BackstepPunishment(gym.make("CartPole-v1"), position=abs, **given),
        lambda **given: BackstepPunishment(gym.wrappers.NormalizeReward(grid()), **given),
        lambda **given: vector.BackstepPunishment(scaled, **given),
    ):
        with pytest.raises(ValueError, match="penalty="):
            wrap()
        assert wrap(penalty=2).recipe.penalty == 2
