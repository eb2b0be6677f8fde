"""Q-learning on plain Python envs, beside a dict.

The env does almost nothing, so the figures are those of the learner.
"""

import random
from collections import defaultdict
from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from timing import Row, best_seconds

from bellgym.agents import EpsilonGreedy, QLearning

STEPS, N_STATES = 50_000, 500
CELL, VIEW = spaces.Box(0, 4, (2,), int), spaces.Box(0, 255, (7, 7, 3), np.uint8)
#: Each space, with the key that a user would write for it.
SPACES = {
    "Discrete": (spaces.Discrete(N_STATES), int),
    "Tuple": (spaces.Tuple([spaces.Discrete(9)] * 3), tuple),
    "MultiBinary": (spaces.MultiBinary(10), np.ndarray.tobytes),
    "Dict of two cells": (
        spaces.Dict(agent=CELL, target=CELL),
        lambda x: (x["agent"].tobytes(), x["target"].tobytes()),
    ),
    "a view, a direction and a text": (
        spaces.Dict(image=VIEW, direction=spaces.Discrete(4), mission=spaces.Text(9)),
        lambda x: (x["image"].tobytes(), x["direction"], x["mission"]),
    ),
}


class Ring(gym.Env):
    def __init__(self, space):
        self.observation_space, self.action_space = space, spaces.Discrete(4)
        space.seed(0)
        self.labels = [space.sample() for _ in range(N_STATES)]

    def reset(self, *, seed=None, options=None):
        self.state = self.age = 0
        return self.labels[0], {}

    def step(self, action):
        self.state, self.age = (5 * self.state + action + 1) % N_STATES, self.age + 1
        return self.labels[self.state], -1.0, self.age == 100, False, {}


def learn_in_a_dict(env, key):
    """The usual loop, with an array of values for each key."""
    q, state = defaultdict(lambda: np.zeros(4)), key(env.reset()[0])
    for _ in range(STEPS):
        explores = random.random() < 0.1
        action = env.action_space.sample() if explores else int(np.argmax(q[state]))
        observation, reward, terminated, _, _ = env.step(action)
        target = reward + (not terminated) * 0.99 * np.max(q[after := key(observation)])
        q[state][action] += 0.5 * (target - q[state][action])
        state = key(env.reset()[0]) if terminated else after


def rows():
    for name, (space, key) in SPACES.items():
        agent = QLearning(Ring(space), learning_rate=0.5, exploration=EpsilonGreedy(0.1), seed=0)
        jobs = partial(agent.learn, STEPS), partial(learn_in_a_dict, Ring(space), key)
        ours, theirs = best_seconds(*jobs, repeats=3)
        job = f"Q-learning from Python, {name}"
        yield Row(job, STEPS / ours, "a dict of arrays", STEPS / theirs, "steps/s", 2)
