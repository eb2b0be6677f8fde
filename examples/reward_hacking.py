"""A bonus for getting nearer can be farmed. The audit says so before any training."""

import gymnasium as gym

import bellgym
from bellgym.agents import QLearning
from bellgym.wrappers import RewardDistanceReduction

env = gym.make("GridWorld-v0", layout="four-rooms")
for bonus in (50, None):
    shaped = RewardDistanceReduction(env, gamma=0.9, bonus=bonus)
    print(bellgym.audit_shaping(shaped, gamma=0.9))
    agent = QLearning(shaped, gamma=0.9, seed=0).learn(500_000)
    print("  A trained agent arrives:", bellgym.evaluate(agent, env).success_probability == 1)
