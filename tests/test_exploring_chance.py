"""Every way to draw a random number gives its exact probability, or a refusal."""
# ruff: noqa: NPY002

import bisect
import math
import os
import random
from random import random as plain_random

import numpy as np
import pytest
from gymnasium.envs.toy_text.utils import categorical_sample
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.random import rand
from pytest import approx  # noqa: PT013
from students_envs import Walk

from bellgym import Model

SHARED = np.random.default_rng(1)


def chance_of_moving(moves, **attributes):
    return Model.explore(Walk(moves, **attributes)).to_arrays()[0][0, 1, 1]


def shuffled(shuffle):
    shuffle(cards := [0, 1, 2])
    return cards


def until(draw, is_fine):
    while not is_fine(value := draw()):
        pass
    return value


def three_tries(env):
    return any(env.np_random.random() < 0.1 for _ in range(3))


def twenty_tries(env):
    return any(env.np_random.random() < 0.01 for _ in range(20))


def heads_in_a_row(most):
    count = 0
    while random.random() < 0.5:
        count = min(count + 1, most)
    return count


DRAWS = [
    (lambda env: env.np_random.random() < 0.3, 0.3),
    (lambda env: np.float64(0.3) >= env.np_random.random(), 0.3),
    (lambda env: 1 - env.np_random.random() > 0.3, 0.7),
    (lambda env: float(env.np_random.random()) < 0.3, 0.3),
    (lambda env: env.np_random.random() < 1e-9, 1e-9),
    (lambda env: 0.2 <= env.np_random.uniform(-1, 3) < 1, 0.2),
    (lambda env: abs(random.uniform(-1, 1)) < 0.25, 0.25),
    (lambda env: int(env.np_random.random() * 7) == 3, 1 / 7),
    (lambda env: round(4 * random.random()) == 0, 1 / 8),
    (lambda env: np.floor(np.random.rand() * 3) == 1, 1 / 3),
    (lambda env: (env.np_random.random(3) < [0.1, 0.2, 0.5]).all(), 0.01),
    (lambda env: np.searchsorted([0.1, 0.35, 1], np.random.random()) == 1, 0.25),
    (lambda env: bisect.bisect([0.1, 0.35, 1], plain_random()) == 1, 0.25),
    (lambda env: categorical_sample([0.1, 0, 0.6, 0.3], env.np_random) == 2, 0.6),
    (lambda env: env.np_random.integers(1, 6, endpoint=True) > 4, 1 / 3),
    (lambda env: env.np_random.integers([2, 3]).sum() == 3, 1 / 6),
    (lambda env: np.random.randint(2, 7) == 2, 0.2),
    (lambda env: random.randint(1, 6) + random.randrange(0, 12, 2) == 3, 2 / 36),
    (lambda env: env.np_random.choice(["a", "b"], p=[0.15, 0.85]) == "a", 0.15),
    (lambda env: 0 in np.random.choice(3, 2, False, [0.5, 0.3, 0.2]), 0.5 + 0.15 / 0.7 + 0.125),
    (lambda env: random.choice("aab") == "a", 2 / 3),
    (lambda env: random.choices("ab", [1, 4], k=2) == ["a", "b"], 0.16),
    (lambda env: 0 in random.sample(range(5), 2), 0.4),
    (lambda env: shuffled(random.shuffle) == [2, 0, 1], 1 / 6),
    (lambda env: shuffled(env.np_random.shuffle)[0] == 1, 1 / 3),
    (lambda env: np.random.permutation(4)[3] == 0, 0.25),
    (lambda env: env.np_random.binomial(3, 0.2) == 1, 0.384),
    (lambda env: env.np_random.poisson(2) > 0, 1 - math.exp(-2)),
    (lambda env: env.np_random.geometric(0.4) == 2, 0.24),
    (lambda env: env.np_random.multinomial(1, [0.2, 0.3, 0.5]).argmax() == 1, 0.3),
    (lambda env: env.observation_space.sample() == 1, 0.2),
    (lambda env: rand() < 0.3, 0.3),
    (lambda env: SHARED.random() < 0.3, 0.3),
    (lambda env: np.random.default_rng().random() < 0.3, 0.3),
    (lambda env: random.Random().getrandbits(2) == 0, 0.25),
    (lambda env: until(lambda: random.randrange(10), lambda x: x > 6) == 7, 1 / 3),
    (lambda env: until(env.np_random.random, lambda x: x < 0.4) < 0.1, 0.25),
    (lambda env: 0 in until(lambda: np.random.randint(3, size=2), np.ptp), 2 / 3),
    (three_tries, 1 - 0.9**3),
]


@pytest.mark.parametrize(("moves", "chance"), DRAWS)
def test_the_probability_is_exact(moves, chance):
    assert chance_of_moving(moves) == approx(chance, rel=1e-12)


@pytest.mark.parametrize(
    ("first", "chance"),
    [
        (twenty_tries, 1 - 0.99**20),
        (lambda env: heads_in_a_row(6) == 6, 1 / 64),
        (lambda env: heads_in_a_row(99) == 12, 2**-13),
    ],
)
def test_a_loop_that_counts_its_rounds_is_not_taken_for_a_rejection_loop(first, chance):
    assert Model.explore(Walk(first=first)).start[1] == approx(chance, rel=1e-12)


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_generator_of_the_envs_own(make):
    parts = {"dice": [make(0)], "draw": make(1).random}
    found = chance_of_moving(lambda env: env.dice[0].random() < 0.3 < env.draw(), **parts)
    assert found == approx(0.21)


@settings(max_examples=8, deadline=None)
@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=4))
def test_cumulative_thresholds(weights):
    chances = np.divide(weights, sum(weights))

    def first(env):
        left = env.np_random.random()
        for place, chance in enumerate(chances):
            if (left := left - chance) < 0:
                return place
        return 0

    assert Model.explore(Walk(first=first)).start[: len(chances)] == approx(chances, abs=1e-14)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"moves": lambda env: env.np_random.normal() > 0}, "continuous noise"),
        ({"moves": lambda env: math.sin(random.random()) > 0.2}, "continuous noise"),
        ({"moves": lambda env: random.random() < random.random()}, "continuous noise"),
        ({"moves": lambda env: env.np_random.exponential() > 1}, "exponential"),
        ({"moves": lambda env: os.urandom(1)[0] < 25}, "another generator"),
        ({"moves": lambda env, draw=SHARED.random: draw() < 0.9999}, "another generator"),
        ({"first": lambda env: env.np_random.integers(2**40) % 3}, "seeds="),
        ({"first": lambda env: (env.np_random.random(40) < 0.5).sum() % 3}, "seeds="),
        ({"first": lambda env: np.random.seed(0) or np.random.randint(3)}, "seeds="),
    ],
)
def test_what_cannot_be_enumerated_is_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        Model.explore(Walk(**arguments))


def test_seeds_give_the_starts_and_are_reported():
    env = Walk(lambda env: env.np_random.random() < 0.5, lambda env: env.np_random.normal() > 0)
    model = Model.explore(env, seeds=range(20))
    assert model.start[1] == approx(np.mean([env.reset(seed=seed)[0] for seed in range(20)]))
    assert model.to_arrays()[0][0, 1, 1] == 0.5
    assert "sampled" in repr(model)
