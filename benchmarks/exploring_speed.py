"""`Model.explore` beside the env's own steps."""

import gymnasium as gym
import numpy as np
from minigrid.wrappers import ImgObsWrapper
from timing import Row, best_seconds, walk

from bellgym import Model
from bellgym.planning.exploring.exploration import Exploration


def explore(env, seeds):
    return Model.explore(env, seeds, ignore=["step_count"])


def needed_steps(env, seeds):
    """One for each action in each state that the search finds, before equivalent ones merge."""
    searches, check = [], Exploration._check
    Exploration._check = lambda self, model, search: searches.append(search)
    explore(env, seeds)
    Exploration._check = check
    return len(searches[0].outcomes)


def rows():
    rng = np.random.default_rng(0)
    for name, seeds in [
        ("DoorKey-6x6", [0]),
        ("DoorKey-5x5", None),
        ("LavaCrossingS9N1", range(3)),
    ]:
        env = ImgObsWrapper(gym.make(f"MiniGrid-{name}-v0"))
        actions = rng.integers(7, size=needed_steps(env, seeds)).tolist()
        ours, theirs = best_seconds(
            lambda env=env, seeds=seeds: explore(env, seeds),
            lambda env=env, actions=actions: walk(env, actions),
            repeats=2,
        )
        yield Row(f"explore MiniGrid {name}", ours, f"{len(actions):,} steps", theirs, "s", 1 / 3)
