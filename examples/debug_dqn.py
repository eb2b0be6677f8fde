"""Where is a DQN wrong? Compare it with the true action values. Needs the sb3 extra."""

import gymnasium as gym
import numpy as np
from stable_baselines3 import DQN

import bellgym
from bellgym.plots import training_figure
from bellgym.sb3 import ExactGapCallback

env = gym.make("GridWorld-v0", goal_reward=1, slip=0.2, max_steps=100)
model = DQN("MlpPolicy", env, gamma=0.9, learning_rate=1e-3, target_update_interval=250, seed=0)
callback = ExactGapCallback(every=500)
model.learn(6000, callback)
print("gap over time:", [round(entry["gap"], 3) for entry in callback.history])

truth = bellgym.solve(env, gamma=0.9)
states = np.flatnonzero(~truth.model.terminal)
learned = model.q_net(model.policy.obs_to_tensor(states)[0]).detach().cpu().numpy()
print("largest error in each cell:")
print(np.append(abs(learned - truth.q[states]).max(axis=1), 0).reshape(5, 5).round(2))
result = bellgym.evaluate(model, env)
print("it takes a worse action in the states", result.mistakes)
training_figure(model, env, result).savefig("dqn.png")
