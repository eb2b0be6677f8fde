"""rlberry's steps and seconds with UCBVI on a saved task. It runs in its own venv."""

import json
import sys
import time

import numpy as np
from rlberry.envs import FiniteMDP
from rlberry.utils.logging import set_level
from rlberry_scool.agents import UCBVIAgent

SECONDS = 3


class Task(FiniteMDP):
    """Ends at the states that have no moves, and counts its steps."""

    def __init__(self, moves, rewards, start):
        self.ends, self.n_steps = moves.sum(axis=(1, 2)) == 0, 0
        stays = np.eye(len(moves))[:, None] * self.ends[:, None, None]
        super().__init__(rewards[:, :, 0], moves + stays, start)

    def step(self, action):
        state, reward, _, truncated, info = super().step(action)
        self.n_steps += 1
        return state, reward, bool(self.ends[state]), truncated, info


def learn(task, seconds):
    """It is slow, so it gets whole episodes until the time is up."""
    env, limit = Task(task["moves"], task["rewards"], task["start"]), int(task["limit"])
    agent = UCBVIAgent(env, gamma=0.99, horizon=min(limit, 300), copy_env=False)
    began = time.process_time()
    while not env.n_steps or time.process_time() < began + seconds:
        agent._run_episode()  # `fit` would plan a second time after each call.
    return env.n_steps, time.process_time() - began


if __name__ == "__main__":
    set_level("ERROR")
    task = dict(np.load(sys.argv[1]))
    learn(task, 0)  # compiles
    print(json.dumps({"UCBVI": learn(task, SECONDS)}))
