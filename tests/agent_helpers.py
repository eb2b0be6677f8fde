import gymnasium as gym
import numpy as np
from helpers import grid

from bellgym import Model


class Script(gym.Env):
    """Goes through the states 0, 1, 2, ... with given rewards, whatever the actions."""

    def __init__(self, rewards, ending=None, n_actions=2):
        self.observation_space = gym.spaces.Discrete(len(rewards) + 1)
        self.action_space = gym.spaces.Discrete(n_actions)
        self.rewards, self.ending, self.taken = rewards, ending, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return 0, {}

    def step(self, action):
        self.taken.append(action)
        self.state += 1
        ending = self.ending if self.state == len(self.rewards) else None
        reward = self.rewards[self.state - 1]
        return self.state, reward, ending == "terminated", ending == "truncated", {}


class AsVector(gym.ObservationWrapper):
    """Shows each state as its row of a matrix."""

    def __init__(self, env, rows=None):
        super().__init__(env)
        self.rows = np.eye(env.observation_space.n) if rows is None else np.array(rows, float)
        self.observation_space = gym.spaces.Box(-9, 9, self.rows.shape[1:], float)

    def observation(self, state):
        return self.rows[state]


def noisy(**options):
    return grid(["S..H", ".#..", "...G"], slip=0.2, start="random", max_steps=25, **options)


def learned(agent):
    return agent.memory.arrays, agent.episode_returns, agent.episode_lengths, agent.num_timesteps


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def random_walk():
    """Sutton and Barto's example 6.2. Action 0 goes left, and 1 right."""
    moves, rewards = np.zeros((7, 2, 7)), np.zeros((7, 2))
    for state in range(7):
        moves[state, 0, max(state - 1, 0)] = moves[state, 1, min(state + 1, 6)] = 1
    rewards[5, 1] = 1
    model = Model.from_arrays(moves, rewards, terminal=[0, 6], start=3)
    return gym.make("TabularMDP-v0", model=model)
