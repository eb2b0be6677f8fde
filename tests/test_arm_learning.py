"""Agents, wrappers and Stable-Baselines3 on the arm."""

import gymnasium as gym
import numpy as np
import pytest
from arm_oracles import make
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env

import bellgym
from bellgym.agents import DoubleQ, DynaQ, ExpectedSarsa, QLearning, Sarsa
from bellgym.sb3 import make_vec_env
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction


class Witness(gym.Wrapper):
    """A layer that agents cannot fuse with. It fails on any illegal action."""

    def step(self, action):
        assert self.unwrapped.action_masks()[action]
        return super().step(action)


@pytest.mark.parametrize("agent", [QLearning, Sarsa, ExpectedSarsa, DoubleQ, DynaQ])
def test_agents_take_only_legal_actions_fused_or_not(agent):
    fused, stepped = (agent(env, seed=3).learn(3000) for env in (make(), Witness(make())))
    assert fused.q.max() > 0
    np.testing.assert_array_equal(fused.q, stepped.q)


@pytest.mark.parametrize("shaping", [RewardDistanceReduction, BackstepPunishment])
def test_q_learning_with_shaping_becomes_optimal(shaping):
    agent = QLearning(shaping(make()), seed=0).learn(200_000)
    assert bellgym.evaluate(agent, make()).is_optimal


@pytest.mark.parametrize(("limits", "steps"), [("free", 2), ([-180, 180], 358)])
def test_shaping_measures_distance_round_the_circle_only_on_a_free_joint(limits, steps):
    arm = {"links": [1], "limits_deg": [limits]}
    scene = {"arm": arm, "start_deg": [179], "goal_deg": [-179], "resolution": 360}
    down, up = 0, 1
    nearer, further = (up, down) if limits == "free" else (down, up)
    classic = RewardDistanceReduction(make(scene), bonus=50)
    for action, reward in ((nearer, 50), (further, 0)):
        classic.reset()
        assert classic.step(action)[1] == reward
    task = make(scene).task
    geometry = task.goal_geometry()
    for gauge in (geometry.distance, geometry.moves_to_goal):
        assert gauge.read(task.starts[0]) == pytest.approx(steps)
    assert bellgym.audit_shaping(RewardDistanceReduction(make(scene))).preserves_optimum


def test_more_actions_than_fit_in_a_byte():
    arm = {"links": [1] * 6, "limits_deg": [[-10, 10]] * 6}
    env = make({"arm": arm, "start_deg": [-10] * 6, "goal_deg": [10] * 6, "resolution": 36})
    assert env.action_space.n == 728
    assert bellgym.plan(env).actions.tolist() == [727, 727]
    assert bellgym.solve(env, 0.5).value == pytest.approx(50)
    assert bellgym.evaluate(QLearning(env, seed=0).learn(3_000_000), env).is_optimal


@pytest.mark.parametrize("observation", ["coordinates", "index", "features"])
def test_stable_baselines_accepts_the_env(observation):
    check_env(make(observation=observation))


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_ppo_solves_the_default_scene(algorithm):
    env = make_vec_env("RobotArm-v0", 16, seed=0)
    model = algorithm("MlpPolicy", env, n_steps=128, seed=0, device="cpu").learn(36_000)
    result = bellgym.evaluate(model, env)
    assert result.success_probability == 1
    assert result.value >= 0.95 * result.optimal_value


def test_maskable_ppo_takes_only_legal_actions():
    model = MaskablePPO("MlpPolicy", Witness(make()), n_steps=256, n_epochs=1, seed=0, device="cpu")
    model.learn(256)
    assert not model.rollout_buffer.action_masks.all()
