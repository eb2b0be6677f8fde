"""Linear Sarsa and the cascade, beside their peers: python benchmarks/linear_speed.py"""

import gymnasium as gym
import numpy as np
from timing import Row, best_seconds, print_rows

from bellgym.agents import Cascade, LinearSarsa, QLearning, Tiles
from bellgym.wrappers import VariableDiscretization

STEPS, NUMPY_STEPS = 3_000_000, 20_000


def numpy_sarsa():
    env, rng, weights = gym.make("MountainCar-v0"), np.random.default_rng(0), np.zeros((648, 3))
    low, high = env.observation_space.low, env.observation_space.high
    scale, firsts, strides = 8 / (high - low), 81 * np.arange(8), np.array([9, 1])
    offsets = np.outer(np.arange(8), [1, 3]) % 8 / 8

    def decide(observation):
        tiles = firsts + ((observation - low) * scale + offsets).astype(int) @ strides
        q = weights[tiles].sum(axis=0)
        action = int(3 * rng.random()) if rng.random() < 0.1 else int(q.argmax())
        return tiles, action, q[action]

    tiles, action, _ = decide(env.reset(seed=0)[0])
    for _ in range(NUMPY_STEPS):
        observation, reward, terminated, truncated, _ = env.step(action)
        next_tiles, next_action, future = decide(observation)
        target = reward + (0 if terminated else 0.99 * future)
        weights[tiles, action] += 0.3 / 8 * (target - weights[tiles, action].sum())
        tiles, action = next_tiles, next_action
        if terminated or truncated:
            tiles, action, _ = decide(env.reset()[0])


def learning(agent_class, env, steps=STEPS, **settings):
    return lambda: agent_class(env, seed=0, **settings).learn(steps)


def rows():
    discrete = gym.make("Positioning-v0", actions="discrete")
    ours, stepped, loop = best_seconds(
        learning(LinearSarsa, discrete, features=Tiles(8)),
        learning(LinearSarsa, gym.make("MountainCar-v0"), NUMPY_STEPS, features=Tiles(8)),
        numpy_sarsa,
    )
    peer = "a NumPy loop on MountainCar", NUMPY_STEPS / loop, "steps/s"
    yield Row("linear Sarsa, 8 tilings, Positioning", STEPS / ours, *peer, 300)
    yield Row("the same on Gymnasium's MountainCar", NUMPY_STEPS / stepped, *peer, 1)

    cascade, on_grid, on_bins = best_seconds(
        learning(Cascade, gym.make("Positioning-v0", tolerance=1e-4)),
        learning(QLearning, gym.make("GridWorld-v0", layout="four-rooms"), 5 * STEPS),
        learning(QLearning, VariableDiscretization(discrete)),
    )
    job = "cascade, 2-D, tolerance 1e-4", STEPS / cascade
    yield Row(*job, "our Q-learning on a 13×13 grid", 5 * STEPS / on_grid, "steps/s", 0.2)
    yield Row(*job, "our Q-learning on binned Positioning", STEPS / on_bins, "steps/s", 0.2)


if __name__ == "__main__":
    print_rows(rows())
