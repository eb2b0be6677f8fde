"""rlberry's steps per second on a saved task: python rlberry_peer.py UCBVI task.npz"""

import sys

import numpy as np
from rlberry.envs import FiniteMDP
from rlberry.utils.logging import set_level
from rlberry_scool.agents import UCBVIAgent
from timing import best_seconds

STEPS = 2000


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


def learn(task):
    env, limit = Task(task["moves"], task["rewards"], task["start"]), int(task["limit"])
    agent = UCBVIAgent(env, gamma=0.99, horizon=min(limit, 300), copy_env=False)
    while env.n_steps < STEPS:
        agent.fit(5)
    return env.n_steps


if __name__ == "__main__":
    set_level("ERROR")
    task, steps = dict(np.load(sys.argv[2])), []
    seconds = best_seconds(lambda: steps.append(learn(task)), repeats=2)[0]
    print(np.mean(steps) / seconds)
