"""Methods that seek out what they do not know: R-max, PSRL, UCBVI and interval estimation."""

from collections import defaultdict

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import Script, learned, noisy
from helpers import assert_same, grid
from numpy.testing import assert_allclose
from scipy import stats
from space_helpers import huge, plain

from bellgym import evaluate, solve
from bellgym.agents import (
    PSRL,
    UCBVI,
    Agent,
    EpsilonGreedy,
    IntervalEstimation,
    QLearning,
    RMax,
)
from bellgym.agents.methods.exploration.psrl import gamma_variate

BEST_SWIM = 3.397264
planners = pytest.mark.parametrize("kind", [RMax, PSRL, UCBVI])


def regrets(kind, seeds=30, **settings):
    env = gym.make("RiverSwim-v0")
    agents = (kind(env, seed=seed, **settings).learn_episodes(2000) for seed in range(seeds))
    return np.array([2000 * BEST_SWIM - agent.episode_returns.sum() for agent in agents])


@pytest.mark.parametrize("gamma", [0.99, 1])
@planners
def test_regret_on_river_swim(kind, gamma):
    """Luck alone moves one run's regret by about 120. Always going left costs 6,595."""
    found = regrets(kind, gamma=gamma)
    assert found.mean() < (300 if kind is RMax else 200)
    assert found.max() < 700


def test_interval_estimation_has_a_tenth_of_the_regret_of_epsilon_greedy():
    dithering = regrets(QLearning, exploration=EpsilonGreedy(0.1)).mean()
    assert regrets(QLearning, 100, exploration=IntervalEstimation()).max() < dithering / 10


@pytest.mark.parametrize("seed", range(5))
def test_r_max_solves_deep_sea(seed):
    env = gym.make("DeepSea-v0", size=50, problem_seed=seed)
    agent = RMax(env, seed=seed).learn_episodes(10_000)
    assert evaluate(agent, env).is_optimal
    assert_allclose(agent.episode_returns[-2000:], 0.99)


@pytest.mark.parametrize("kind", [PSRL, UCBVI])
def test_the_others_solve_a_smaller_sea(kind):
    env = gym.make("DeepSea-v0", size=20)
    assert evaluate(kind(env, seed=0).learn_episodes(3000), env).is_optimal


@planners
def test_the_defaults_learn_a_slippery_maze(kind):
    env = grid("maze", shape=(5, 5), slip=0.2)
    agent = kind(env, seed=0).learn(50_000)
    assert agent.fused
    assert evaluate(agent, env).is_optimal


def test_interval_estimation_does_not_shun_the_goal():
    env = grid("maze", shape=(5, 5), slip=0.2)
    agent = QLearning(env, exploration=IntervalEstimation(), seed=0).learn(500_000)
    assert evaluate(agent, env).is_optimal
    assert agent.episode_lengths[-100:].mean() < 100


@pytest.mark.parametrize("kind", [PSRL, UCBVI])
def test_q_is_the_optimum_of_the_counts(kind):
    env = gym.make("DeepSea-v0", size=4)
    agent, exact = kind(env, 0.9, seed=0).learn(5000), solve(env, 0.9)
    live = ~exact.model.terminal
    assert_allclose(agent.q[live], exact.q[live], atol=1e-9)
    with pytest.raises(AttributeError, match="counted"):
        agent.q = 0
    with pytest.raises(ValueError, match="read-only"):
        agent.q[0] = 0


@pytest.mark.parametrize("kind", [PSRL, UCBVI])
def test_only_legal_actions_are_planned_with(kind):
    env = gym.make("Gambler-v0", goal=8)
    agent = kind(env, 1, seed=0).learn(50_000)
    assert np.array_equal(np.isfinite(agent.q[1:8]), solve(env, 1).model.action_mask[1:8])
    assert evaluate(agent, env).gap < 0.01


def test_ucbvi_by_hand():
    """After n episodes of two steps, which pay ½ and then 0 or 1 in turn."""
    env, n = Script([0.5, 0.0], "terminated", n_actions=1), 100
    agent = UCBVI(env, 0.5, width=0.5)
    for env.rewards[1] in [0.0, 1.0] * (n // 2):
        agent.learn(2)
    noise = np.sqrt(0.25 * np.log(2 * n + 1) / n)
    last_step = 0.5 + 0.5 * (noise + 1 / n)
    expected = [0.5 + 0.5 * 1.5 / n + 0.5 * last_step, 0.5 + 0.5 * (noise + 1.5 / n)]
    assert_allclose(agent.planned_q[:2, 0], expected)
    assert_allclose(agent.q[:2, 0], [0.75, 0.5])


def test_psrl_draws_from_the_posterior_worked_by_hand():
    """Three rewards of 2 make the mean Student's t, and the chance of going on Beta(½, 3½)."""
    agent = PSRL(Script([2.0], "terminated", n_actions=1), seed=0).learn(3)
    rule, rewards, going_on = agent.learner.rule, [], []
    for _ in range(3000):
        rule.draw_sketch()
        n_outcomes = rule.sketch.sizes[1]
        rewards.append(rule.sketch.rewards[0])
        going_on.append(
            rule.sketch.chances[:n_outcomes] @ (rule.sketch.successors[:n_outcomes] == 0)
        )
    shape, rate = 1 + 3 / 2, 2**2 + 3 / 4 * 2**2 / 2
    assert (
        stats.kstest(rewards, stats.t(2 * shape, 1.5, np.sqrt(rate / shape / 4)).cdf).pvalue > 0.01
    )
    exact = stats.beta(0.5, 3.5)
    assert_allclose([np.mean(going_on), np.std(going_on)], [exact.mean(), exact.std()], atol=0.01)


@pytest.mark.parametrize("shape", [1, 2.5, 400])
def test_gamma_variates(shape):
    rng = np.array([1], np.uint64)
    draws = [gamma_variate(shape, rng) for _ in range(3000)]
    assert stats.kstest(draws, stats.gamma(shape).cdf).pvalue > 0.01


def test_interval_estimation_by_hand():
    """The first pair learns nine tenths of the second's bonus, in units of the reward of 4."""
    agent = QLearning(
        Script([4.0, 0.0], "truncated", n_actions=1), exploration=IntervalEstimation(0.5)
    )
    onward = agent.learn(4).memory.arrays["exploration_onward"]
    unseen = 0.9 * 0.5 * 4 / (1 - 0.9)
    assert_allclose(onward[:2, 0], unseen)
    bonus = 0.5 * 4 * np.sqrt(np.log(2)) + unseen  # of the second state, after one try
    agent.learn(1)
    assert onward[0, 0] == pytest.approx(unseen + 11 / 13 * (0.9 * bonus - unseen))


@pytest.mark.parametrize("kind", [PSRL, UCBVI])
def test_fused_stepped_and_reloaded_runs_agree(kind, tmp_path):
    fused, stepped = kind(noisy(), seed=0).learn(900), kind(gym.Wrapper(noisy()), seed=0).learn(400)
    stepped.gamma = 0.99
    assert_same(learned(fused), learned(stepped.learn(500)))
    fused.save(tmp_path / "agent")
    loaded = Agent.load(tmp_path / "agent", noisy())
    assert_same((learned(loaded), loaded.q), (learned(fused), fused.q))


@planners
def test_a_table_that_grows_ends_at_the_optimum_of_what_it_saw(kind):
    agent = kind(env := huge(70), 0.5, seed=0).learn(3000)
    rows = dict(zip(map(plain, agent.observations), agent.q, strict=True))
    outcomes = defaultdict(list)
    for state, action, reward, after, ends in env.log:
        outcomes[state, action].append(
            reward + 0.5 * (not ends) * rows[plain(env.labels[after])].max()
        )
    for (state, action), targets in outcomes.items():
        assert rows[plain(env.labels[state])][action] == pytest.approx(np.mean(targets), abs=1e-5)


@planners
def test_what_makes_no_sense_is_refused_with_the_reason(kind):
    with pytest.raises(ValueError, match="that is how it explores"):
        kind(noisy(), exploration=EpsilonGreedy())
    with pytest.raises(ValueError, match=r"discretise|exactly one"):
        kind("CartPole-v1")
