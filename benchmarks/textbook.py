"""Sutton and Barto's learning curves by episode: python benchmarks/textbook.py [FOLDER]"""

import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import DynaQ, EpsilonGreedy, QLearning, Sarsa
from bellgym.plots.curves import plain_axes

SEEDS = 300
BOOK = {"gamma": 1, "learning_rate": 0.5}
DYNA = {"gamma": 0.95, "learning_rate": 0.1}
#: For each layout: what is drawn, for how many episodes, its range, and the agents.
PANELS = {
    "cliff": ("returns", 500, (-100, 0), {"Sarsa": (Sarsa, BOOK), "Q-learning": (QLearning, BOOK)}),
    "windy": ("lengths", 500, (0, 100), {"Sarsa": (Sarsa, BOOK)}),
    "dyna-maze": (
        "lengths",
        50,
        (0, 800),
        {f"{n} planning steps": (DynaQ, DYNA | {"planning_steps": n}) for n in (0, 5, 50)},
    ),
}


def first_episodes(agent, measure, n):
    agent.learn(10**9, lambda agent: len(agent.episode_lengths) < n, callback_every=1000)
    return getattr(agent, f"episode_{measure}")[:n]


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/textbook")
    figure = Figure((12, 3.6), dpi=110, layout="constrained")
    for ax, (layout, (measure, n, limits, agents)) in zip(
        figure.subplots(1, 3), PANELS.items(), strict=True
    ):
        env = gym.make("GridWorld-v0", layout=layout, max_steps=None)
        for name, (kind, settings) in agents.items():
            runs = (
                kind(env, exploration=EpsilonGreedy(0.1), seed=s, **settings) for s in range(SEEDS)
            )
            curve = np.mean([first_episodes(agent, measure, n) for agent in runs], axis=0)
            ax.plot(range(1, n + 1), curve, label=name)
            under = f", first under 25 at episode {(curve < 25).argmax() + 1}" * (kind is DynaQ)
            print(f"{layout}, {name}: {curve[-n // 5 :].mean():.1f} in the last fifth{under}")
        plain_axes(ax)
        ax.set(title=layout, xlabel="episode", ylabel=f"mean episode {measure[:-1]}", ylim=limits)
        ax.legend(frameon=False)
    out.mkdir(parents=True, exist_ok=True)
    figure.savefig(out / "textbook.png")
