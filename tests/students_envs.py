"""Envs as students write them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Walk(gym.Env):
    """Five places at −1 a step. Action 1 goes right if `moves` says so, and action 0 left."""

    def __init__(self, moves=lambda env: True, first=lambda env: 0, **attributes):
        self.observation_space, self.action_space = spaces.Discrete(5), spaces.Discrete(2)
        vars(self).update(attributes, moves=moves, first=first)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = int(self.first(self))
        return self.place, {}

    def step(self, action):
        self.place = self.place + bool(self.moves(self)) if action else max(self.place - 1, 0)
        return self.place, -1, self.place == 4, False, {}


class Counting(Walk):
    """It keeps statistics, and `rule` may change a step's reward and flags by the time."""

    def __init__(self, rule=lambda steps, reward, ends: (reward, ends, False), **arguments):
        super().__init__(**arguments)
        self.rule, self.episodes = rule, 0

    def reset(self, **arguments):
        self.steps, self.total, self.episodes = 0, 0.0, self.episodes + 1
        return super().reset(**arguments)

    def step(self, action):
        place, reward, ends, _, _ = super().step(action)
        self.steps, self.last_action = self.steps + 1, action
        self.total += reward
        return place, *self.rule(self.steps, reward, ends), {"steps": self.steps}


class Target(gym.Env):
    """The task of Gymnasium's tutorial: walk to a random cell, from any other."""

    MOVES = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])

    def __init__(self, size=5):
        cell = spaces.Box(0, size - 1, (2,), int)
        self.size, self.action_space = size, spaces.Discrete(4)
        self.observation_space = spaces.Dict({"agent": cell, "target": cell})

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._target = self._agent = self.np_random.integers(0, self.size, size=2, dtype=int)
        while np.array_equal(self._target, self._agent):
            self._target = self.np_random.integers(0, self.size, size=2, dtype=int)
        return {"agent": self._agent, "target": self._target}, {}

    def step(self, action):
        self._agent = np.clip(self._agent + self.MOVES[action], 0, self.size - 1)
        arrived = np.array_equal(self._agent, self._target)
        return {"agent": self._agent, "target": self._target}, int(arrived), arrived, False, {}


class Blackjack(gym.Env):
    """Gymnasium's game with `sab=False`, keeping sums. The dealer takes one card a step."""

    observation_space = spaces.MultiDiscrete([32, 2, 32, 2, 2])
    action_space = spaces.Discrete(2)

    def _with_card(self, hand):
        card = min(int(self.np_random.integers(1, 14)), 10)
        return hand[0] + card, hand[1] or card == 1

    def _shown(self):
        return np.array([*self.player, *self.dealer, self.sticks])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.player, self.sticks = self._with_card(self._with_card((0, False))), False
        self.dealer = self._with_card((0, False))
        return self._shown(), {}

    def step(self, action):
        def score(total, has_ace):
            return total + 10 * (has_ace and total <= 11)

        if action and not self.sticks:
            self.player = self._with_card(self.player)
            return self._shown(), -float(self.player[0] > 21), self.player[0] > 21, False, {}
        self.player, self.sticks = (score(*self.player), False), True
        self.dealer = self._with_card(self.dealer)
        dealers = score(*self.dealer)
        reward = np.sign(self.player[0] - dealers * (dealers <= 21)) * (dealers >= 17)
        return self._shown(), reward, dealers >= 17, False, {}
