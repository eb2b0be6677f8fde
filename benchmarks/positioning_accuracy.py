"""How accurately each method positions, against training steps and against CPU seconds.

    python benchmarks/positioning_accuracy.py [--out FOLDER] [METHOD ...]

Accuracy is the finest tolerance that the greedy policy meets in 95% of 200 fresh episodes, within
100 steps, in 2-D with 10% noise and actuators turned by 30°. Each method tries several settings.
At each budget it is credited with its best one, by the median over seeds, and the search is free.
Each method's measurements are kept in the folder, and the figure shows all that are there.
"""

import argparse
import itertools
import json
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
from gymnasium import wrappers
from matplotlib.figure import Figure

from bellgym.agents import Cascade, EpsilonGreedy, LinearQ, QLearning, Tiles
from bellgym.wrappers import RewardDistanceReduction, VariableDiscretization

BUDGETS = [n * 10**k for k in range(2, 7) for n in (1, 3)] + [10**7]
SAC_BUDGETS = [1000, 3000, 6000, 10_000, 15_000]
REWARDS = ("sparse", "rdr", "dense")
TASK = {"id": "Positioning-v0", "rotation_deg": 30, "max_steps": 100}
GAMMA = 0.9


def accuracy(policy):
    """The 95th percentile of the closest approach, for a function from errors to commands."""
    envs = gym.make_vec(num_envs=200, tolerance=1e-12, **TASK)
    errors, closest = envs.reset(seed=10**6)[0], np.inf
    for _ in range(TASK["max_steps"]):
        errors = envs.step(policy(errors))[0]
        closest = np.minimum(closest, np.linalg.norm(errors, axis=1))
    return float(np.quantile(closest, 0.95))


def discrete_env(tolerance, reward):
    kind = "dense" if reward == "dense" else "sparse"
    env = gym.make(tolerance=tolerance, actions="discrete", reward=kind, **TASK)
    return RewardDistanceReduction(env, GAMMA) if reward == "rdr" else env


def table_on(env, edges, seed):
    agent = QLearning(env, GAMMA, exploration=EpsilonGreedy(0.1), seed=seed)

    def policy(errors):
        rows, columns = (np.digitize(errors[:, axis], edges[axis]) for axis in range(2))
        states = rows * (len(edges[1]) + 1) + columns
        return env.unwrapped.task.commands[agent.predict(states)[0]]

    return agent, policy


def flat_table(seed, tolerance, reward):
    bins = 2 * int(1 / tolerance) + 1  # Each is about as wide as the tolerance.
    env = wrappers.DiscretizeObservation(discrete_env(tolerance, reward), bins)
    return table_on(env, env.bin_edges, seed)


def variable_table(seed, tolerance, reward):
    env = VariableDiscretization(discrete_env(tolerance, reward))
    return table_on(env, env.edges, seed)


def linear_q(seed, tolerance, reward):
    env = discrete_env(tolerance, reward)
    agent = LinearQ(env, GAMMA, features=Tiles(8, round(0.5 / tolerance)), seed=seed)
    return agent, lambda errors: env.unwrapped.task.commands[agent.predict(errors)[0]]


def cascade(seed, tolerance):
    agent = Cascade(gym.make(tolerance=tolerance, **TASK), seed=seed)
    return agent, lambda errors: agent.predict(errors)[0]


def sac(seed, reward, stretched):
    """`stretched` shows the network each error on a logarithmic scale."""
    import torch
    from stable_baselines3 import SAC

    def view(errors):
        return np.arcsinh(errors * 1e4) / 10 if stretched else errors

    torch.set_num_threads(1)
    if reward == "sparse":
        env = gym.make(tolerance=0.03, **TASK)
    else:  # With no tolerance to stop at, it is paid for every further digit.
        env = gym.make(tolerance=1e-12, reward="dense", **TASK | {"max_steps": 30})
        scale = {"dense": lambda r: 100 * r, "log": lambda r: -np.log(abs(r))}[reward]
        env = wrappers.TransformReward(env, scale)
    agent = SAC(
        "MlpPolicy",
        wrappers.TransformObservation(env, view, env.observation_space),
        learning_rate=2e-3,
        batch_size=128,
        gamma=GAMMA if reward == "sparse" else 0.5,
        tau=0.02,
        target_entropy=-8.0,  # The usual −2 would keep its steps too noisy to refine them.
        policy_kwargs={"net_arch": [64, 64]},
        seed=seed,
    )
    return agent, lambda errors: agent.predict(view(errors), deterministic=True)[0]


def grid(*axes):
    return list(itertools.product(*axes))


#: How to build each method, its settings, its budgets and its number of seeds.
METHODS = {
    "flat table": (flat_table, grid([0.05, 0.015, 0.005], REWARDS), BUDGETS, 3),
    "variable discretisation": (
        variable_table,
        grid([1e-2, 1e-3, 1e-4, 1e-6], REWARDS),
        BUDGETS,
        3,
    ),
    "linear Q": (linear_q, grid([0.05, 0.015, 0.005], REWARDS), BUDGETS, 3),
    "cascade": (cascade, grid([1e-2, 1e-4, 1e-6, 1e-9]), BUDGETS[:-2], 3),
    "SAC": (
        sac,
        [("sparse", False), ("dense", False), ("log", False), ("log", True)],
        SAC_BUDGETS,
        1,
    ),
}


def run(build, setting, budgets, seed):
    """The training seconds and the accuracy at each budget."""
    build(seed, *setting)[0].learn(1)  # Compiling is not training.
    (agent, policy), seconds = build(seed, *setting), 0.0
    going_on = {} if hasattr(agent, "fused") else {"reset_num_timesteps": False}
    for budget in budgets:
        began = time.process_time()
        agent.learn(budget - agent.num_timesteps, **going_on)
        seconds += time.process_time() - began
        yield seconds, accuracy(policy)


def measure(build, settings, budgets, n_seeds):
    """Rows of setting, steps, seconds and accuracy."""
    for setting in settings:
        runs = [list(run(build, setting, budgets, seed)) for seed in range(n_seeds)]
        for steps, medians in zip(budgets, np.median(runs, axis=0).tolist(), strict=True):
            yield setting, steps, *medians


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
    for name, rows in results.items():
        steps, seconds, accuracies = np.array([row[1:] for row in rows]).T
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


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("methods", nargs="*", help=f"By default all: {', '.join(METHODS)}.")
    parser.add_argument("--out", type=Path, default=Path("runs/positioning-accuracy"))
    arguments = parser.parse_args()
    if unknown := set(arguments.methods) - set(METHODS):
        parser.error(f"there is no method {unknown.pop()!r}")
    arguments.out.mkdir(parents=True, exist_ok=True)
    files = {name: arguments.out / f"{name}.json" for name in METHODS}
    for name in arguments.methods or METHODS:
        files[name].write_text(json.dumps(list(measure(*METHODS[name]))))
    results = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    report(results).savefig(arguments.out / "positioning-accuracy.png")


if __name__ == "__main__":
    main()
