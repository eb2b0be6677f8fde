"""Q-learning finds the path along the cliff. Sarsa, which knows it explores, keeps away."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import EpsilonGreedy, QLearning, Sarsa
from bellgym.plots import draw_policy

env = gym.make("GridWorld-v0", layout="cliff")
figure = Figure((12, 4.6), layout="constrained")
axes = figure.subplot_mosaic([["QLearning", "curves"], ["Sarsa", "curves"]], width_ratios=[3, 2])
settings = {"gamma": 1, "learning_rate": 0.1, "exploration": EpsilonGreedy(0.1)}

for kind in (QLearning, Sarsa):
    name = kind.__name__
    agents = [kind(env, seed=seed, **settings).learn_episodes(1000) for seed in range(100)]
    axes["curves"].plot(np.mean([agent.episode_returns for agent in agents], axis=0), label=name)
    agent = agents[0]
    greedy = bellgym.evaluate(agent, env).value
    exploring = bellgym.evaluate(agent, env, deterministic=False).value
    draw_policy(axes[name], env, agent.q.max(axis=1), agent.q.argmax(axis=1))
    axes[name].set_title(f"{name}: worth {greedy:.0f} when greedy, {exploring:.0f} while exploring")

axes["curves"].set(xlabel="episode", ylabel="return, mean of 100 seeds", ylim=(-100, 0))
axes["curves"].legend()
figure.savefig("cliff.png")
