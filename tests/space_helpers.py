"""Plain Python envs with any kind of observation, and Q-learning in a dict to compare with."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Labelled(gym.Env):
    """A random problem whose states show the given observations. It logs every step."""

    def __init__(self, space, labels, masks=None):
        self.observation_space, self.action_space = space, spaces.Discrete(3)
        self.labels, self.masks, self.log = labels, masks, []
        rng, shape = np.random.default_rng(0), (len(labels), 3)
        self.moves, self.rewards = rng.integers(len(labels), size=shape), rng.normal(size=shape)

    def shown(self):
        info = {} if self.masks is None else {"action_mask": self.masks[self.state]}
        return self.labels[self.state], info

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(len(self.labels)))
        return self.shown()

    def step(self, action):
        assert self.masks is None or self.masks[self.state][action]
        before, self.state = self.state, int(self.moves[self.state, action])
        reward, ends = float(self.rewards[before, action]), bool(self.np_random.random() < 0.1)
        self.log.append((before, action, reward, self.state, ends))
        observation, info = self.shown()
        return observation, reward, ends, False, info


def plain(observation):
    if isinstance(observation, dict):
        return tuple((name, plain(part)) for name, part in sorted(observation.items()))
    if isinstance(observation, tuple):
        return tuple(map(plain, observation))
    return tuple(np.ravel(observation).tolist())


def q_from_log(env, gamma, rate, initial=0.0):
    """Q-learning on the logged steps, in a dict from `plain` observations to rows."""
    q = defaultdict(lambda: [initial] * 3)
    for state, action, reward, after, ends in env.log:
        legal = range(3) if env.masks is None else np.flatnonzero(env.masks[after])
        row, next_row = q[plain(env.labels[state])], q[plain(env.labels[after])]
        target = reward + (0 if ends else gamma * max(next_row[a] for a in legal))
        row[action] += rate * (target - row[action])
    return q


def huge(n_states=150, masks=None):
    space = spaces.Dict(
        view=spaces.Box(-1000, 1000, (2, 2), np.int16), word=spaces.Text(4), coin=spaces.Discrete(2)
    )
    space.seed(0)
    return Labelled(space, [space.sample() for _ in range(n_states)], masks)


def numbered(n_states=150, masks=None):
    return Labelled(spaces.Discrete(n_states), list(range(n_states)), masks)


class TutorialWorld(gym.Env):
    """Like the grid of Gymnasium's tutorial: a walker and a target, both placed at random."""

    def __init__(self, size=3):
        cell = spaces.Box(0, size - 1, (2,), int)
        self.observation_space = spaces.Dict({"agent": cell, "target": cell})
        self.action_space, self.size = spaces.Discrete(4), size

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.agent = self.target = self.np_random.integers(0, self.size, 2)
        while (self.target == self.agent).all():
            self.target = self.np_random.integers(0, self.size, 2)
        return {"agent": self.agent, "target": self.target}, {}

    def step(self, action):
        move = [(1, 0), (0, 1), (-1, 0), (0, -1)][action]
        self.agent = (self.agent + move).clip(0, self.size - 1)
        arrived = bool((self.agent == self.target).all())
        return {"agent": self.agent, "target": self.target}, float(arrived), arrived, False, {}
