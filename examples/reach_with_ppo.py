"""Train PPO to reach past an obstacle, and compare it with the planner on the same episodes."""

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO

from bellgym.sb3 import make_vec_env
from bellgym.wrappers import RewardDistanceReduction

GAMMA = 0.97
torch.set_num_threads(1)

envs = make_vec_env(
    "ArmReach-v0",
    n_envs=64,
    seed=0,
    env_kwargs={"goal_reward": 10},
    wrapper_class=RewardDistanceReduction,
    wrapper_kwargs={"gamma": GAMMA},
)
settings = {"n_steps": 64, "batch_size": 512, "n_epochs": 6, "gae_lambda": 0.9}
network = {"activation_fn": torch.nn.ReLU}
model = PPO("MlpPolicy", envs, 3e-3, gamma=GAMMA, policy_kwargs=network, seed=0, **settings)
model.learn(400_000)


def episodes(policy, n=200):
    """Whether each one arrived, and the length of its path."""
    env, results = gym.make("ArmReach-v0"), []
    for seed in range(1000, 1000 + n):
        observation, _ = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            action, _ = policy.predict(observation, deterministic=True)
            observation, _, terminated, truncated, info = env.step(action)
        results.append((terminated, info["path_length"]))
    return np.transpose(results)


learned, planned = episodes(model), episodes(gym.make("ArmReach-v0").unwrapped.expert())
both = (learned[0] * planned[0]) > 0
for name, (arrived, lengths) in {"PPO": learned, "The planner": planned}.items():
    print(f"{name} arrives in {arrived.mean():.0%}, by paths of {lengths[both].mean():.2f} rad.")
assert learned[0].mean() >= 0.9
