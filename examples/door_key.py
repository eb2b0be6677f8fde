"""Train PPO on the exact model of MiniGrid's DoorKey, and try it on the real env.

Needs the sb3 extra and minigrid.
"""

import gymnasium as gym
import numpy as np
import torch
from minigrid.wrappers import ImgObsWrapper
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import FlattenExtractor

import bellgym
from bellgym.sb3 import ExactGapCallback, make_vec_env


class ScaledImage(FlattenExtractor):
    """MiniGrid's images hold small codes, and not colours."""

    def forward(self, images):
        return super().forward(images) / 4


real = ImgObsWrapper(gym.make("MiniGrid-DoorKey-5x5-v0"))
# MiniGrid pays less for a late arrival. With its step count held, the discount does that instead.
model = bellgym.Model.explore(real, ignore=["step_count"], is_success=lambda _, r, __: r > 0)
print(model)

torch.set_num_threads(1)
options = {"model": model, "observation": "original"}
envs = make_vec_env("TabularMDP-v0", 64, env_kwargs=options)
network = {"features_extractor_class": ScaledImage, "normalize_images": False}
settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "learning_rate": 2e-3, "gamma": 0.95}
agent = PPO("MlpPolicy", envs, **settings, ent_coef=0.01, policy_kwargs=network, seed=0)
callback = ExactGapCallback(model, every=20_000, deterministic=False)
agent.learn(100_000, callback)
for entry in callback.history:
    print("step {timesteps:>6}: exact gap {gap:.4f}".format(**entry))

successes = []
for seed in range(200):
    observation, _ = real.reset(seed=seed)
    terminated = truncated = False
    while not (terminated or truncated):
        action, _ = agent.predict(observation, deterministic=True)
        observation, reward, terminated, truncated, _ = real.step(action)
    successes.append(reward > 0)
exact = bellgym.evaluate(agent, model)
print(f"greedy policy: exact gap {exact.gap:.4f} of {exact.optimal_value:.4f}")
print(f"it should succeed {exact.success_probability:.1%} of the time")
print(f"on the real env it succeeded in {np.mean(successes):.1%} of 200 episodes")
