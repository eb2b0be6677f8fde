"""An SB3 model is judged on observations as it saw them in training."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import grid
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    VecFrameStack,
    VecNormalize,
    VecTransposeImage,
)

from bellgym import Model, evaluate, evaluate_q, solve
from bellgym.sb3 import ExactGapCallback


def plain():
    return gym.wrappers.FlattenObservation(grid(shape=(3, 3), max_steps=20))


def normalized(**options):
    return VecNormalize(DummyVecEnv([plain]), **options)


def trained(algorithm, env, callback=None):
    settings = {"n_steps": 64} if algorithm is PPO else {"buffer_size": 200}
    return algorithm("MlpPolicy", env, seed=0, **settings).learn(192, callback)


def played(model, statistics):
    """The action in each state but the goal."""
    return model.predict(statistics.normalize_obs(np.eye(9)[:8]), deterministic=True)[0].tolist()


def judged(model, problem):
    return evaluate(model, problem).policy[:8].argmax(axis=1).tolist()


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_is_judged_through_its_own_statistics(algorithm, tmp_path):
    env = normalized()
    callbacks = [ExactGapCallback(problem) for problem in (None, plain(), env)]
    model = trained(algorithm, env, callbacks)
    truth = played(model, env)
    assert truth != model.predict(np.eye(9)[:8], deterministic=True)[0].tolist()
    for problem in (plain(), env, normalized(), Model.from_env(plain())):
        assert judged(model, problem) == truth
    assert judged(model.policy, env) == truth
    value = evaluate([*truth, 0], plain()).value
    assert [callback.history[-1]["value"] for callback in callbacks] == [value] * 3

    model.save(tmp_path / "model")
    loaded = algorithm.load(tmp_path / "model")
    assert judged(loaded, env) == truth
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        evaluate(loaded, plain())
    loaded.set_env(env)
    assert judged(loaded, plain()) == truth


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_loaded_model_that_saw_raw_observations_needs_no_statistics(algorithm, tmp_path):
    for env in (plain(), normalized(norm_obs=False)):
        model = trained(algorithm, env)
        model.save(tmp_path / "model")
        assert judged(algorithm.load(tmp_path / "model"), plain()) == judged(model, plain())


def test_a_dqns_values_are_compared_with_those_of_the_rewards_that_it_gets():
    env = normalized(clip_reward=0.5)
    model = trained(DQN, env)
    own = model.q_net(model.policy.obs_to_tensor(env.normalize_obs(np.eye(9)[:8]))[0]).detach()
    prize = env.normalize_reward(np.array([100.0]))[0]
    for errors in (evaluate_q(model), evaluate_q(model, plain())):
        np.testing.assert_allclose(errors.q[:8], own, atol=1e-6)
        np.testing.assert_allclose(errors.optimal_q[:8], solve(plain()).q[:8] * prize / 100, 1e-5)


def test_images_are_transposed_and_normalised_in_the_models_own_order():
    def images(shape=(2, 3)):
        return grid(shape=shape, observation="image")

    env = VecNormalize(VecTransposeImage(DummyVecEnv([images])))
    first = env.reset()
    model = PPO("MlpPolicy", env, seed=0)
    own = model.policy.get_distribution(model.policy.obs_to_tensor(first)[0]).distribution.probs
    chances = evaluate(model, images(), deterministic=False).policy[0]
    np.testing.assert_allclose(chances, own.detach()[0], atol=1e-6)
    with pytest.raises(ValueError, match="The policy maps"):
        evaluate(PPO("MlpPolicy", images()), images((3, 2)))


def test_a_stack_of_frames_is_refused():
    model = PPO("MlpPolicy", VecFrameStack(DummyVecEnv([plain]), 2))
    for problem, words in ((plain(), "The policy maps"), (model.get_env(), "VecFrameStack")):
        with pytest.raises(ValueError, match=words):
            evaluate(model, problem)
