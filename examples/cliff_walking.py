"""Q-learning finds the path along the cliff. Sarsa, which knows it explores, keeps away."""

import gymnasium as gym

import bellgym
from bellgym.agents import EpsilonGreedy, QLearning, Sarsa
from bellgym.plots import training_figure

env = gym.make("GridWorld-v0", layout="cliff")
for kind in (QLearning, Sarsa):
    agent = kind(env, gamma=1, learning_rate=0.1, exploration=EpsilonGreedy(0.1), seed=0)
    agent.learn(100_000)
    greedy = bellgym.evaluate(agent, env)
    exploring = bellgym.evaluate(agent, env, deterministic=False)
    print(f"{kind.__name__}: {greedy.value:.1f} when greedy, {exploring.value:.1f} while exploring")
    training_figure(agent, env, greedy).savefig(f"{kind.__name__}.png")
