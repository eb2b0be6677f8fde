import gymnasium as gym
import numpy as np

import bellgym  # noqa: F401  Registers the ids.


def positioning(**options):
    return gym.make("Positioning-v0", **options)


def success_and_steps(agent, episodes=200, **options):
    """The share of fresh episodes in which the greedy policy arrives, and their mean length."""
    envs = gym.make_vec("Positioning-v0", episodes, **options)
    observations, _ = envs.reset(seed=10**6)
    running, arrived, steps = np.ones(episodes, bool), 0, 0
    while running.any():
        actions = agent.predict(observations, deterministic=True)[0]
        observations, _, terminated, truncated, _ = envs.step(actions)
        arrived, steps = arrived + (running & terminated).sum(), steps + running.sum()
        running &= ~(terminated | truncated)
    return arrived / episodes, steps / episodes


def assert_fusing_changes_nothing(make_env, make_agent, steps=1500):
    """One agent runs fused in one go; its twin is stepped from Python, in two."""
    fused, stepped = make_agent(make_env()), make_agent(gym.Wrapper(make_env()))
    assert fused.fused
    assert not stepped.fused
    fused.learn(steps)
    stepped.learn(steps // 3).learn(steps - steps // 3)
    assert len(fused.episode_lengths) > 3
    np.testing.assert_array_equal(fused.episode_returns, stepped.episode_returns)
    for name, array in fused.memory.arrays.items():
        np.testing.assert_array_equal(array, stepped.memory.arrays[name], err_msg=name)


def with_array_replaced(path, name, value):
    """Fill one array of an agent file."""
    with np.load(path) as file:
        arrays = dict(file)
    arrays[name][...] = value
    np.savez(path, **arrays)
    return path
