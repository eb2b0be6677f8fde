"""Stepping envs, beside the fastest peers. Each part imports its own peer."""

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv
from timing import Row, best_seconds, step_all, walk

import bellgym.sb3
from bellgym.envs.grid.layout import WALL

ROOMS = {"layout": "four-rooms"}


def compare(job, ours, peer, theirs, n_envs, target, n_actions=4):
    rng = np.random.default_rng(0)
    mine, others = (
        list(rng.integers(n_actions, size=(total // n_envs + 20, n_envs)))
        for total in (10**6, 10**5)
    )
    ours.reset()
    theirs.reset()
    if peer.startswith("envpool"):
        others = [actions.astype(np.int32) for actions in others]
    seconds = best_seconds(lambda: step_all(ours, mine), lambda: step_all(theirs, others))
    rates = [n_envs * len(batches) / s for batches, s in zip((mine, others), seconds, strict=True)]
    return Row(job, rates[0], peer, rates[1], "steps/s", target)


def one_env():
    import gym_simplegrid  # noqa: F401  Registers its env.

    ours = gym.make("GridWorld-v0", **ROOMS)
    walls = ["".join(map(str, row)) for row in (ours.unwrapped.task.tiles == WALL).astype(int)]
    theirs = gym.make("SimpleGrid-v0", obstacle_map=walls, max_episode_steps=1040)
    actions = np.random.default_rng(0).integers(4, size=100_000).tolist()
    ends = {"start_loc": 14, "goal_loc": 154}
    seconds = best_seconds(lambda: walk(ours, actions), lambda: walk(theirs, actions, options=ends))
    mine, other = (len(actions) / s for s in seconds)
    yield Row("one env through `gym.make`", mine, "gym-simplegrid", other, "steps/s", 2)


def vectors():
    import envpool

    for n, target in ((16, 20), (256, 50), (4096, 80)):
        pool = envpool.make_gymnasium("FrozenLake-v1", num_envs=n, num_threads=1)
        native = gym.make_vec("GridWorld-v0", n, **ROOMS)
        yield compare(f"vector env of {n}", native, "envpool FrozenLake", pool, n, target)


def sb3_and_cart_pole():
    native = bellgym.sb3.make_vec_env("GridWorld-v0", 256, env_kwargs=ROOMS)
    dummy = DummyVecEnv([lambda: gym.make("FrozenLake-v1")] * 256)
    yield compare("SB3 VecEnv of 256", native, "DummyVecEnv FrozenLake", dummy, 256, 50)

    native, numpys = bellgym.make_vec("CartPole-v1", 256), gym.make_vec("CartPole-v1", 256)
    peer = "Gymnasium's NumPy vector env"
    yield compare("CartPole, vector of 256", native, peer, numpys, 256, 3, n_actions=2)


def door_key():
    import envpool
    from minigrid.wrappers import ImgObsWrapper

    name = "MiniGrid-DoorKey-6x6-v0"
    model = bellgym.Model.explore(ImgObsWrapper(gym.make(name)), ignore=["step_count"])
    native = gym.make_vec("TabularMDP-v0", 256, model=model, observation="original")
    pool = envpool.make_gymnasium(name, num_envs=256, num_threads=1)
    job = "MiniGrid-DoorKey-6x6 with its images, vector of 256"
    yield compare(job, native, "envpool", pool, 256, 20, n_actions=7)
