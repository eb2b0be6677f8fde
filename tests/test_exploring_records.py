"""Students' envs keep records, such as the path so far. Those are no part of the task."""

import random
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from bellgym import Model, solve


class Plain(gym.Env):
    """Three cells in a row. The last one ends the episode, and each step costs 1."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        if random.random() < 0.5:
            self.place = max(0, self.place + 2 * action - 1)
        return self.place, -1 + self.extra(), self.place == 2, False, {}

    def extra(self):
        return 0


class Recording(Plain):
    def __init__(self):
        self.visits, self.counts, self.seen = np.zeros(3), Counter(), set()
        self.by_name, self.paths, self.path = {}, [], []

    def reset(self, seed=None, options=None):
        self.path = [0]
        self.seen.clear()
        return super().reset()

    def extra(self):
        self.path += [self.place]
        self.seen.add(self.place)
        self.visits[self.place] += 1
        self.counts[self.place] += 1
        self.by_name[f"cell {self.place}"] = self.by_name.get(f"cell {self.place}", 0) + 1
        if self.place == 2:
            self.paths.append(self.path)
        return 0


def test_records_are_left_out_and_left_as_they_were():
    env = Recording()
    env.reset()
    env.step(0)
    model = Model.from_env(env)
    assert (model.n_states, solve(model, 1).value) == (3, pytest.approx(-4))
    assert (env.path, env.visits.tolist(), env.counts, env.paths) == ([0, 0], [1, 0, 0], {0: 1}, [])
    while not env.step(1)[2]:
        pass
    assert Model.from_env(env) is model


def in_a_set(env):
    is_new = env.place not in env.kept
    env.kept.add(env.place)
    return is_new


def in_an_array(env):
    is_new, env.kept[env.place] = 1 - env.kept[env.place], 1
    return is_new


def by_identity(env):
    is_new, env.kept[env.place] = env.kept[env.place] is None, "seen"
    return is_new


def by_another_name(env):
    is_new, env.kept[env.place] = not env.alias[env.place], 1
    return is_new


@pytest.mark.parametrize(
    ("is_new", "blank"),
    [
        (in_a_set, set()),
        (in_an_array, np.zeros(3)),
        (by_identity, [None] * 3),
        (by_another_name, [0] * 3),
    ],
)
def test_a_record_that_is_read_is_part_of_the_state(is_new, blank):
    class Curious(Plain):
        def reset(self, seed=None, options=None):
            self.kept = blank.copy()
            self.alias = self.kept if is_new is by_another_name else None
            return super().reset()

        def extra(self):
            return 10 * is_new(self)

    # It goes left once, to be paid for the first cell too, and then right for 4 steps on average.
    assert solve(Curious(), 1).value == pytest.approx(30 - 1 - 4)


def test_a_path_that_is_read_is_refused_before_the_limit_is_reached():
    class Reading(Recording):
        action_space = spaces.Discrete(6)

        def step(self, action):
            self.path.append(action)
            return 0, len(self.path) * 0, False, False, {}

    with pytest.raises(ValueError, match=r"would have more than.*ignore=\['path'\]"):
        solve(Reading())
