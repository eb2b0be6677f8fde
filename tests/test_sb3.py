from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from helpers import grid
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecNormalize

from bellgym import evaluate, evaluate_q, solve
from bellgym.agents import QLearning
from bellgym.sb3 import ExactGapCallback, NativeVecEnv, make_vec_env
from bellgym.wrappers import RewardDistanceReduction


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (PPO, {"n_steps": 512}),
        (DQN, {"learning_rate": 1e-3, "target_update_interval": 250, "exploration_fraction": 0.3}),
    ],
)
def test_sb3_learns_the_default_grid(algorithm, settings, tmp_path):
    model = algorithm("MlpPolicy", grid(), seed=0, **settings)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    callback = ExactGapCallback(every=500, stop_when_optimal=True)
    model.learn(60_000, callback)
    assert evaluate(model, model.get_env()).is_optimal
    assert callback.history[0]["gap"] > callback.history[-1]["gap"] == 0
    assert "exact/gap" in (tmp_path / "progress.csv").read_text()


@pytest.mark.parametrize("algorithm", [PPO, DQN, MaskablePPO])
@pytest.mark.parametrize("observation", ["index", "coordinates", "image"])
def test_the_exact_policy_is_the_one_that_sb3_plays(algorithm, observation):
    options = {"shape": (2, 3), "observation": observation}
    settings = {"buffer_size": 10} if algorithm is DQN else {"n_steps": 32}
    policy = "CnnPolicy" if observation == "image" else "MlpPolicy"
    model = algorithm(policy, make_vec_env("GridWorld-v0", 2, 0, options), seed=0, **settings)
    model.exploration_rate = 0.5
    first = grid(**options).reset()[0]
    assert (
        evaluate(model, model.get_env()).policy[0, model.predict(first, deterministic=True)[0]] == 1
    )
    drawn = [model.predict(first)[0] for _ in range(400)]
    chances = evaluate(model, model.get_env(), deterministic=False).policy[0]
    np.testing.assert_allclose(np.bincount(drawn) / 400, chances, atol=0.08)


def test_evaluate_policy_takes_our_policies():
    for observation in ("index", "coordinates"):
        env = grid(observation=observation)
        for policy in (QLearning(env, seed=0).learn(20_000), solve(env)):
            vec_env = make_vec_env("GridWorld-v0", 3, env_kwargs={"observation": observation})
            assert evaluate_policy(policy, vec_env, 6, return_episode_rewards=True) == (
                [100] * 6,
                [8] * 6,
            )


def test_subprocess_workers_find_the_env():
    env = env_util.make_vec_env("bellgym:GridWorld-v0", 2, vec_env_cls=SubprocVecEnv)
    env.reset()
    assert env.step([1, 3])[0].tolist() == [5, 1]
    env.close()


def test_vec_env_attributes_options_and_pictures():
    env = make_vec_env("GridWorld-v0", 2)
    env.set_options([{"start": (1, 1)}, {}])
    assert env.reset().tolist() == [6, 0]
    assert env.reset().tolist() == [0, 0]
    assert env.render().shape == (480, 240, 3)
    assert env.get_attr("render_mode") == ["rgb_array"] * 2
    assert not env.has_attr("nonsense")


def test_other_wrappers_are_never_dropped():
    env = make_vec_env("GridWorld-v0", 2, wrapper_class=gym.wrappers.FlattenObservation)
    assert isinstance(env, DummyVecEnv)
    assert env.reset().shape == (2, 25)
    with pytest.raises(ValueError, match="VecNormalize"):
        solve(VecNormalize(env))


def test_a_model_of_another_task_is_refused():
    model = DQN("MlpPolicy", grid(), buffer_size=10)
    for other in (grid(shape=(4, 4)), grid(moves=8)):
        with pytest.raises(ValueError, match="The policy maps"):
            evaluate(model, other)
    greedy = evaluate(lambda state: model.predict(state, deterministic=True), grid())
    np.testing.assert_equal(greedy.policy, evaluate(model, grid()).policy)


def test_a_task_registered_by_the_user_is_native_and_keeps_its_settings(monkeypatch):
    spec = replace(gym.spec("GridWorld-v0"), id="Hall-v0", kwargs={"shape": (1, 9)})
    monkeypatch.setitem(gym.registry, spec.id, replace(spec, max_episode_steps=3))
    env = make_vec_env("Hall-v0", 2)
    assert isinstance(env, NativeVecEnv)
    assert env.observation_space.n == 9
    env.reset()
    assert [env.step([3, 3])[2][0] for _ in range(3)] == [False, False, True]


def test_a_plain_module_is_judged_without_its_dropout():
    env = gym.wrappers.FlattenObservation(grid())
    network = torch.nn.Sequential(torch.nn.Linear(25, 4, bias=False), torch.nn.Dropout(0.5))
    network[0].weight.data = torch.tensor(solve(env).q.T + 2, dtype=torch.float32)
    assert evaluate(network, env).is_optimal
    assert evaluate_q(network, env).bias == pytest.approx(2, abs=1e-4)
    assert network[1].training
    network.eval()
    batch_of_one = lambda seen: network(torch.Tensor(seen)[None])  # noqa: E731
    assert evaluate(lambda seen: batch_of_one(seen).argmax(dim=1), env).is_optimal
    assert evaluate_q(batch_of_one, env).bias == pytest.approx(2, abs=1e-4)
    with pytest.raises(ValueError, match="wrappers that it trained on"):
        evaluate(network, grid())


@pytest.mark.parametrize("observation", ["index", "coordinates", "image"])
def test_a_dqns_values_are_those_that_it_acts_on(observation):
    env = grid(shape=(2, 3), observation=observation)
    model = DQN("CnnPolicy" if observation == "image" else "MlpPolicy", env, buffer_size=10)
    own = model.q_net(model.policy.obs_to_tensor(env.reset(options={"start": (1, 1)})[0])[0])
    np.testing.assert_allclose(evaluate_q(model).q[4], own.detach()[0], atol=1e-6)
    next(model.q_net.parameters()).data[0] = np.nan
    with pytest.raises(ValueError, match="diverged"):
        evaluate(model, env)


def test_the_callback_judges_without_the_shaping_and_notices_another_gamma():
    model = DQN("MlpPolicy", RewardDistanceReduction(grid(), bonus=50), gamma=0.9, buffer_size=10)
    model.learn(8, callback := ExactGapCallback())
    assert callback.history[-1]["gap"] == evaluate(model, grid()).gap
    assert callback.history[-1]["q_bias"] == evaluate_q(model).bias
    model = DQN("MlpPolicy", RewardDistanceReduction(grid()), gamma=0.9, buffer_size=10)
    with pytest.warns(UserWarning, match=r"Pass gamma=0\.9 to the wrapper"):
        model.learn(8, ExactGapCallback())


def test_one_callback_serves_several_models_and_mixed_training_envs():
    callback = ExactGapCallback(grid())
    DQN("MlpPolicy", grid(), buffer_size=10).learn(8, callback)
    mixed = DummyVecEnv([grid, lambda: grid(slip=0.2)])
    for model in (DQN("MlpPolicy", mixed, buffer_size=10), PPO("MlpPolicy", grid(), n_steps=64)):
        model.learn(8, callback)
        assert "q_bias" not in callback.history[-1]
        assert callback.history[-1]["gap"] == evaluate(model, grid()).gap


def test_a_modules_illegal_actions_are_left_out():
    env = gym.make("RobotArm-v0", observation="index")
    q = torch.tensor(np.nan_to_num(solve(env).q, neginf=1000))
    assert evaluate(torch.nn.Embedding.from_pretrained(q), env).is_optimal
