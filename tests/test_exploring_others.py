"""Explored models of envs that others wrote, against their tables, closed forms and episodes."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx  # noqa: PT013
from students_envs import Blackjack, Target

from bellgym import Model, evaluate, solve


def played(env, policy, seeds):
    """The return and the length of each episode."""
    episodes = []
    for seed in seeds:
        (seen, _), rewards, is_over = env.reset(seed=seed), [], False
        while not is_over:
            seen, reward, terminated, truncated, _ = env.step(policy(seen))
            rewards.append(reward)
            is_over = terminated or truncated
        episodes.append((sum(rewards), len(rewards)))
    return np.transpose(episodes)


@pytest.mark.parametrize("name", ["FrozenLake8x8-v1", "CliffWalkingSlippery-v1", "Taxi-v4"])
def test_toy_text_as_its_table_has_it(name):
    explored, listed = Model.explore(gym.make(name)), Model.from_env(gym.make(name))
    reached = ~explored.terminal
    assert_allclose(explored.start, listed.start, atol=1e-15)
    assert_allclose(solve(explored).values[reached], solve(listed).values[reached], atol=2e-6)
    assert explored.max_steps == listed.max_steps
    success = [evaluate(solve(listed), model).success_probability for model in (explored, listed)]
    assert success[0] == approx(success[1])


def test_fickle_taxi_against_its_rule_written_out():
    env = gym.make("Taxi-v4", fickle_passenger=True)
    taxi = env.unwrapped

    def outcomes(state, action):
        ((_, after, reward, ends),) = taxi.P[state[0]][action]
        *was_at, passenger, destination = taxi.decode(state[0])
        *now_at, _, _ = taxi.decode(after)
        if not (state[1] and passenger == 4 and was_at != now_at):
            return [(1, (after, state[1]), reward, ends)]
        others = [taxi.encode(*now_at, 4, other) for other in range(4) if other != destination]
        return [(1 / 3, (other, False), reward, ends) for other in others]

    firsts = np.flatnonzero(taxi.initial_state_distrib).tolist()
    start = {(s, is_fickle): p / 300 for s in firsts for is_fickle, p in [(1, 0.3), (0, 0.7)]}
    solution = solve(env, 1)
    assert solution.value == approx(solve(Model.from_function(outcomes, start, 6), 1).value)
    assert "look alike" in repr(solution)


def test_blackjack():
    assert solve(Model.explore(Blackjack()), 1).value == approx(-0.0465560, abs=1e-7)


def test_the_tutorials_grid_world():
    cells = np.argwhere(np.ones((5, 5)))
    distances = abs(cells[:, None] - cells).sum(axis=2)
    solution = solve(Target(), 0.9)
    assert solution.value == approx((0.9 ** (distances[distances > 0] - 1)).mean())
    assert_allclose(solution.model.start[solution.model.start_states], [1 / 600] * 600)


def test_simplegrid():
    pytest.importorskip("gym_simplegrid")
    env = gym.make("SimpleGrid-4x4-v0")
    solution = solve(Model.explore(env, seeds=[3]), 1)
    returns, _ = played(env, lambda seen: int(solution.predict(seen)[0]), [3])
    assert solution.value == approx(returns[0])
    assert "look alike" in repr(Model.from_env(env))  # Its goal is random, and is not shown.


def minigrid(name, **options):
    pytest.importorskip("minigrid")
    from minigrid.wrappers import FullyObsWrapper

    return FullyObsWrapper(gym.make(f"MiniGrid-{name}-v0", **options))


def test_minigrids_reward_shrinks_with_its_step_count():
    model = Model.explore(minigrid("Empty-5x5", max_steps=20).env)
    assert solve(model, 1).value == approx(1 - 0.9 * 5 / 20)


@pytest.mark.parametrize(
    ("name", "seeds", "limit"), [("DoorKey-5x5", None, 250), ("LavaCrossingS9N1", range(3), 324)]
)
def test_minigrid_is_solved_in_the_steps_that_the_model_says(name, seeds, limit):
    model = Model.explore(env := minigrid(name), seeds, ignore=["step_count"])
    solution = solve(model, 0.9)
    for seed in seeds or range(10):
        (reward,), (length,) = played(env, lambda seen: solution.predict(seen)[0], [seed])
        first, _ = env.reset(seed=seed)
        state = (model.present(np.arange(model.n_states))["image"] == first["image"]).all((1, 2, 3))
        assert solution.values[state] == approx(0.9 ** (length - 1) * (1 - 0.9 / limit))
        assert reward > 0
    assert model.max_steps == limit
