"""Sutton and Barto's learning curves by episode: python benchmarks/textbook.py [FOLDER]"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bellgym.experiments import sweep
from bellgym.plots.curves import plain_axes

EPISODES = 500
#: For each layout: what is drawn, for how many episodes, and its range.
PANELS = {
    "cliff": ("return", 500, (-100, 0)),
    "windy": ("length", 500, (0, 100)),
    "dyna-maze": ("length", 50, (0, 800)),
}


def first_episodes(agent):
    record = np.full((2, EPISODES), np.nan)
    for row, values in zip(record, (agent.episode_returns, agent.episode_lengths), strict=True):
        row[: len(values)] = values[:EPISODES]
    return record


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/textbook")
    results = sweep(Path(__file__).parent / "studies/textbook.toml", out, measure=first_episodes)
    figure = Figure((12, 3.6), dpi=110, layout="constrained")
    axes = dict(zip(PANELS, figure.subplots(1, len(PANELS)), strict=True))
    for label in results.labels:
        layout, name = label.split(": ")
        measure, n, limits = PANELS[layout]
        returns, lengths = results.custom(label).mean(axis=0).reshape(2, EPISODES)
        curve, ax = (returns if measure == "return" else lengths)[:n], axes[layout]
        under = f", first under 25 at episode {(curve < 25).argmax() + 1}" * ("Dyna" in name)
        print(f"{label}: {curve[-n // 5 :].mean():.1f} in the last fifth{under}")
        ax.plot(range(1, n + 1), curve, label=name)
        plain_axes(ax)
        ax.set(title=layout, xlabel="episode", ylabel=f"mean episode {measure}", ylim=limits)
        ax.legend(frameon=False)
    figure.savefig(out / "textbook.png")
