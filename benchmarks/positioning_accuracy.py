"""How accurately each method positions, against training steps and against CPU seconds.

    python benchmarks/positioning_accuracy.py [FOLDER]

Accuracy is the finest tolerance that the greedy policy meets in 95% of 200 fresh episodes, within
100 steps, in 2-D with 10% noise and actuators turned by 30°. Each method tries several settings.
At each budget it is credited with its best one, by the median over seeds, and the search is free.
"""

import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from sac_tasks import TASK

from bellgym.core.world import layers
from bellgym.experiments import sweep


def commands(agent, errors):
    """The agent's commands for a batch of errors, as seen through the wrappers of its env."""
    env = agent.env if hasattr(agent, "fused") else agent.env.envs[0]
    for layer in layers(env):
        if edges := vars(layer).get("edges") or vars(layer).get("bin_edges"):
            rows, columns = (np.digitize(errors[:, axis], edges[axis]) for axis in range(2))
            errors = rows * (len(edges[1]) + 1) + columns
        elif isinstance(layer, gym.ObservationWrapper):
            errors = layer.observation(errors)
    actions = agent.predict(errors, deterministic=True)[0]
    return env.unwrapped.task.commands[actions] if actions.ndim == 1 else actions


def accuracy(agent):
    """The 95th percentile of the closest approach, and the CPU clock before and after."""
    began = time.process_time()
    envs = gym.make_vec(num_envs=200, tolerance=1e-12, **TASK)
    errors, closest = envs.reset(seed=10**6)[0], np.inf
    for _ in range(TASK["max_steps"]):
        errors = envs.step(commands(agent, errors))[0]
        closest = np.minimum(closest, np.linalg.norm(errors, axis=1))
    return np.quantile(closest, 0.95), began, time.process_time()


def rows(results, label):
    """Steps, seconds and accuracy. The first span may compile, so it gets the next one's pace."""
    steps = results.curves(label).steps[1:]
    accuracies, before, after = np.moveaxis(results.custom(label), 2, 0)
    # The spans also hold the sweep's own one-episode measurement, of about a millisecond.
    spans = np.median(before[:, 1:] - after[:, :-1], axis=0)
    seconds = np.cumsum([spans[0] * steps[0] / (steps[1] - steps[0]), *spans])
    return zip(steps, seconds, np.median(accuracies, axis=0), strict=True)


def frontier(costs, accuracies):
    """The best accuracy that each cost, or a lower one, has bought."""
    levels = np.unique(costs)
    return levels, [accuracies[costs <= level].min() for level in levels]


def report(results):
    """Print the table, and return the figure."""
    figure = Figure((10.5, 4.6), dpi=120, layout="constrained")
    by_steps, by_seconds = figure.subplots(1, 2, sharey=True)
    columns = [10**3, 10**4, 10**5, 10**6, 10**7]
    print("| method |", *(f"{n:,} steps |" for n in columns), "seconds at the last budget |")
    print("|---" * (len(columns) + 2) + "|")
    for name, measured in results.items():
        steps, seconds, accuracies = np.array(measured).T
        by_steps.loglog(*frontier(steps, accuracies), ".-", label=name)
        by_seconds.loglog(*frontier(seconds, accuracies), drawstyle="steps-post")
        cells = [f"{accuracies[steps <= n].min():.1e}" if n in steps else "" for n in columns]
        last = f"{np.median(seconds[steps == steps.max()]):.2g} s for {steps.max():,.0f}"
        print(f"| {name} |", *(f"{cell} |" for cell in cells), f"{last} |")
    by_steps.set(xlabel="training steps", ylabel="tolerance met in 95% of episodes")
    by_seconds.set(xlabel="CPU seconds of training")
    for ax in (by_steps, by_seconds):
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=len(results), frameon=False)
    return figure


if __name__ == "__main__":
    out, by_method = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/positioning-accuracy"), {}
    for name in ("positioning", "positioning-sac"):
        study = Path(__file__).parent / f"studies/{name}.toml"
        results = sweep(study, out / name, measure=accuracy, report=False)
        for label in results.labels:
            by_method.setdefault(label.split(":")[0].split(" (")[0], []).extend(
                rows(results, label)
            )
    report(by_method).savefig(out / "positioning-accuracy.png")
