"""Where is a DQN wrong? Compare it with the true action values. Needs the sb3 extra."""

import gymnasium as gym
from stable_baselines3 import DQN

import bellgym
from bellgym.plots import q_figure
from bellgym.sb3 import ExactGapCallback

env = gym.make("GridWorld-v0", goal_reward=1, slip=0.2, max_steps=100)
model = DQN("MlpPolicy", env, gamma=0.9, learning_rate=1e-3, target_update_interval=250, seed=0)
callback = ExactGapCallback(every=500)
model.learn(6000, callback)
for entry in callback.history:
    print("step {timesteps:>4}: gap {gap:.3f}, bias {q_bias:+.3f}".format(**entry))

errors = bellgym.evaluate_q(model)
print("it takes a worse action in the states", errors.mistakes)
q_figure(env, errors).savefig("dqn.png")
