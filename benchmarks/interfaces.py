"""Every env, agent and wrapper through every interface."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from io import BytesIO
from pathlib import Path

import gymnasium as gym
from timing import Row, Table, best_seconds, short, step_all, walk

import bellgym
from bellgym import agents, plots
from bellgym.sb3 import make_vec_env
from bellgym.wrappers import BackstepPunishment, RewardDistanceReduction
from bellgym.wrappers.vector import VECTOR_FORMS

TASKS = {
    "grid 7×7": ("GridWorld-v0", {"shape": (7, 7)}),
    "grid 1500×1500, slip": (
        "GridWorld-v0",
        {"layout": "random", "shape": (1500, 1500), "slip": 0.1, "moves": 8, "start": "random"},
    ),
    "grid, image": ("GridWorld-v0", {"layout": "dyna-maze", "observation": "image"}),
    "Taxi as a model": ("TabularMDP-v0", {"model": "Taxi-v4"}),
    "arm": ("RobotArm-v0", {"scene": "clutter"}),
    "arm, features": ("RobotArm-v0", {"scene": "ur5", "observation": "features"}),
    "reaching, UR5": ("ArmReach-v0", {"scene": "ur5"}),
    "positioning, 3-D": ("Positioning-v0", {"dims": 3, "tolerance": 0.01}),
    "camera": ("VisualPositioning-v0", {}),
}
WRAPPERS = {"": None, " + BP": BackstepPunishment, " + RDR": RewardDistanceReduction}
TABULAR = {
    "Q-learning": agents.QLearning,
    "Sarsa": agents.Sarsa,
    "Expected Sarsa": agents.ExpectedSarsa,
    "Double Q": agents.DoubleQ,
    "Dyna-Q": agents.DynaQ,
    "Sarsa(0.8)": lambda env: agents.Sarsa(env, trace_decay=0.8),
    "Q-learning, replay": lambda env: agents.QLearning(env, replay=True),
}
N = 256


def rate(job, steps):
    return short(steps / best_seconds(job, repeats=4)[0])


def stepping():
    return Table(["steps/s", "one env", f"vector env of {N}", f"SB3 VecEnv of {N}"], step_rates())


def step_rates():
    for task, (env_id, options) in TASKS.items():
        for suffix, wrapper in WRAPPERS.items():
            if wrapper is RewardDistanceReduction and env_id == "TabularMDP-v0":
                continue  # A bare model has no distances.
            single, vector = gym.make(env_id, **options), gym.make_vec(env_id, N, **options)
            if wrapper:
                single, vector = wrapper(single), VECTOR_FORMS[wrapper](vector)
            sb3 = make_vec_env(env_id, N, 0, options, wrapper)
            for env in (single, vector, sb3):
                env.reset()
            actions = [single.action_space.sample() for _ in range(5000)]
            batches = [vector.action_space.sample() for _ in range(100)]
            rates = [rate(partial(walk, single, actions), len(actions))]
            rates += [rate(partial(step_all, x, batches), N * len(batches)) for x in (vector, sb3)]
            yield task + suffix, *rates


def learning_rates(kind, env):
    ways = ((env, 500_000), (BackstepPunishment(RewardDistanceReduction(env)), 500_000))
    for stack, steps in (*ways, (gym.Wrapper(env), 10_000)):
        agent = kind(stack)
        yield rate(partial(agent.learn, steps), steps)


def learning():
    return Table(["learning steps/s", "fused", "fused, BP + RDR", "from Python"], agent_rates())


def agent_rates():
    for task in ("grid 7×7", "grid 1500×1500, slip", "arm"):
        env = gym.make(TASKS[task][0], **TASKS[task][1])
        for name, kind in TABULAR.items():
            yield f"{name}, {task}", *learning_rates(kind, env)
    for kind, actions in (
        (agents.LinearQ, "discrete"),
        (agents.LinearSarsa, "discrete"),
        (agents.Cascade, "continuous"),
    ):
        env = gym.make("Positioning-v0", dims=3, tolerance=0.01, actions=actions)
        yield f"{kind.__name__}, positioning, 3-D", *learning_rates(kind, env)


def around_the_loops():
    sides = (10, 100, 316, 1000)
    with tempfile.TemporaryDirectory() as folder:
        columns = [milliseconds_on_a_map(side, folder) for side in sides]
    lines = ((name, *(column[name] for column in columns)) for name in columns[0])
    return Table(["ms, 20% walls and slip", *(f"{side}×{side}" for side in sides)], lines)


def milliseconds_on_a_map(side, folder):
    options = {"layout": "random", "shape": (side, side), "slip": 0.1, "render_mode": "rgb_array"}
    env = gym.make("GridWorld-v0", **options)
    env.reset()
    path = Path(folder, "map.txt")
    path.write_text(env.unwrapped.task.describe(env.unwrapped.task.starts[0]).replace("A", "S"))
    solution, start = bellgym.solve(env), divmod(env.reset()[0], side)
    jobs = {
        "`gym.make`": lambda: gym.make("GridWorld-v0", **options),
        "the same from a text file": lambda: gym.make("GridWorld-v0", layout=path),
        "`reset`": env.reset,
        "`reset` with a start": partial(env.reset, options={"start": start}),
        "`render`": env.render,
        "`gym.make` and `solve`": lambda: bellgym.solve(gym.make("GridWorld-v0", **options)),
        "`evaluate`": lambda: bellgym.evaluate(solution, env),
        "`plan`": lambda: bellgym.plan(env),
        "a policy picture": lambda: plots.policy_figure(env, solution).savefig(BytesIO()),
    }
    return {name: f"{1e3 * best_seconds(job, repeats=1)[0]:,.2f}" for name, job in jobs.items()}


def start_up():
    """In wall time, with an empty cache of compiled code at first."""
    with tempfile.TemporaryDirectory() as folder:

        def seconds(*words):
            began, settings = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": folder}
            subprocess.run([sys.executable, *words], env=settings, check=True, capture_output=True)
            return time.perf_counter() - began

        ours, theirs = (
            min(seconds("-c", f"import {name}") for _ in range(3))
            for name in ("bellgym", "gymnasium")
        )
        yield Row("`import bellgym`", ours, "`import gymnasium`", theirs, "s", 0.5)
        train = partial(
            seconds, "-m", "bellgym", "train", "--layout", "four-rooms", "--out", folder
        )
        yield Row("`bellgym train` on four-rooms, first run", train(), "our limit", 10, "s", 1)
        yield Row("the same again", min(train(), train()), "our limit", 2, "s", 1)
