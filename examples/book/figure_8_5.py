"""Figure 8.5: Dyna-Q+ finds a shortcut that opens. Dyna-Q has no reason to look for it."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import DynaQ, DynaQPlus, EpsilonGreedy

STEPS, CHANGE = 6000, 3000
TIMES = np.arange(STEPS + 1)


def run(runs=200):
    """For each method, the mean number of goals by each step. A goal pays 1."""
    env = gym.make("GridWorld-v0", layout="shortcut-maze", changes=CHANGE, max_steps=None)
    before = len(bellgym.plan(env).actions)
    book = {"gamma": 0.95, "learning_rate": 1, "planning_steps": 50, "model": "latest"}
    methods = {"Dyna-Q+": (DynaQPlus, {"bonus": 1e-3}), "Dyna-Q": (DynaQ, {})}
    rewards = {}
    for name, (method, own) in methods.items():
        settings = {"exploration": EpsilonGreedy(0.1), **book, **own}
        agents = (method(env, seed=seed, **settings).learn(STEPS) for seed in range(runs))
        arrivals = (agent.episode_lengths.cumsum() for agent in agents)
        rewards[name] = np.mean([times.searchsorted(TIMES, "right") for times in arrivals], axis=0)
    after = len(bellgym.plan(env).actions)  # By now the maze has changed.
    exact = np.minimum(TIMES, CHANGE) / before + np.maximum(TIMES - CHANGE, 0) / after
    return {"rewards": rewards, "exact": exact}


def draw(numbers):
    figure = Figure((7, 4.2), layout="constrained")
    ax = figure.subplots()
    for name, rewards in numbers["rewards"].items():
        ax.plot(rewards, label=name)
    ax.plot(numbers["exact"], color="black", ls="--", lw=1, label="exact optimum")
    ax.axvline(CHANGE, color="gray", lw=1, label="the shortcut opens")
    ax.set(xlabel="time step", ylabel="cumulative reward", xlim=(0, STEPS), ylim=0)
    ax.set_title("Figure 8.5: the shortcut maze")
    ax.legend()
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_8_5.png")
