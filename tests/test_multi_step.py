"""n-step Sarsa and the traces, against updates worked by hand and the book's boxes."""

import gymnasium as gym
import numpy as np
import pytest
from agent_helpers import AsVector, Script, noisy
from helpers import grid
from numpy.testing import assert_allclose

from bellgym import evaluate, evaluate_q
from bellgym.agents import Diverged, EpsilonGreedy, Identity, LinearSarsa, Sarsa


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        # The targets are 1 + 2/2 + 8/4, then 2 + 4/2 (+ 8/4), then 4 (+ 8/2).
        (None, [6, 7, 8]),
        ("terminated", [6, 6, 6]),
        ("truncated", [6, 7, 8]),
    ],
)
@pytest.mark.parametrize("off_policy", [False, True])
def test_two_step_sarsa_by_hand(ending, expected, off_policy):
    env = Script([1.0, 2.0, 4.0], ending, n_actions=1)
    agent = Sarsa(env, 0.5, 0.5, n_steps=2, off_policy=off_policy)
    agent.q = 8
    assert agent.learn(1).q.ravel().tolist() == [8, 8, 8, 8]
    assert agent.learn(2).q[:3, 0].tolist() == expected


@pytest.mark.parametrize("on_vectors", [False, True])
def test_eight_steps_reach_eight_states_back(on_vectors):
    env = Script([-1.0] * 20, "terminated", n_actions=1)
    if on_vectors:
        agent = LinearSarsa(AsVector(env), 1, 1, features=lambda x: x, n_steps=8)
    else:
        agent = Sarsa(env, 1, 1, n_steps=8)
    assert agent.learn(20).weights[0, :20].tolist() == [-min(8, 20 - s) for s in range(20)]


def test_true_online_sarsa_by_hand():
    """Two visits to one feature. The λ-returns are 1 + ½·2 and 2: w = ½·2, then 1 + ½·(2 − 1)."""
    env = Script([1.0, 2.0], "terminated", n_actions=1)
    agent = LinearSarsa(env, 1, 0.5, features=np.ones((3, 1)), trace_decay=0.5, true_online=True)
    assert agent.learn(1).weights.item() == 0.5
    assert agent.learn(1).weights.item() == 1.5


class Recorder(gym.Wrapper):
    def reset(self, **options):
        self.steps = getattr(self, "steps", [])
        self.state, info = self.env.reset(**options)
        return self.state, info

    def step(self, action):
        step = self.env.step(action)
        self.steps.append((self.state, action, step[1], step[2]))
        self.state = step[0]
        return step


def recorded():
    return Recorder(grid(["S..H", ".#..", "...G"], slip=0.2, step_reward=-1, max_steps=None))


def episodes(env):
    ends = [i + 1 for i, step in enumerate(env.steps) if step[3]]
    return [env.steps[a:b] for a, b in zip([0, *ends], ends, strict=False)]


def online_lambda_return(env, features, gamma, rate, decay):
    """Section 12.4: at each step, redo all of the episode's updates with truncated λ-returns."""
    w = np.zeros((4, features.shape[1]))
    for episode in episodes(env):
        first, bootstraps = w, []
        for horizon in range(1, len(episode) + 1):
            state, action = episode[horizon][:2] if horizon < len(episode) else (0, 0)
            bootstraps.append(w[action] @ features[state] * (horizon < len(episode)))
            returns = [bootstraps[-1]]
            for t in reversed(range(horizon)):
                later = (1 - decay) * bootstraps[t] + decay * returns[0]
                returns.insert(0, episode[t][2] + gamma * later)
            w = first.copy()
            for (state, action, *_), target in zip(episode[:horizon], returns, strict=False):
                w[action] += rate * (target - w[action] @ features[state]) * features[state]
    return w


@pytest.mark.parametrize("features", [None, np.random.default_rng(0).random((12, 30)).round(1)])
def test_true_online_sarsa_is_the_online_lambda_return_algorithm(features):
    env, shared = recorded(), {"trace_decay": 0.8, "true_online": True, "seed": 0}
    if features is None:
        agent, features = Sarsa(env, 0.9, 0.05, EpsilonGreedy(0.8), **shared), np.eye(12)
    else:
        agent = LinearSarsa(env, 0.9, 0.05, EpsilonGreedy(0.8), features=features, **shared)
    agent.learn_episodes(6)
    assert_allclose(agent.weights, online_lambda_return(env, features, 0.9, 0.05, 0.8), atol=1e-10)


def test_traces_on_features_accumulate_as_in_the_book():
    env, features = recorded(), np.random.default_rng(0).random((12, 3))
    agent = LinearSarsa(env, 0.9, 0.05, EpsilonGreedy(1), seed=0, features=features, trace_decay=1)
    agent.learn_episodes(5)
    w = np.zeros((4, 3))
    for episode in episodes(env):
        z = np.zeros_like(w)
        for (state, action, reward, ended), after in zip(
            episode, episode[1:] + episode, strict=False
        ):
            future = 0 if ended else w[after[1]] @ features[after[0]]
            z[action] += features[state]
            w += 0.05 * (reward + 0.9 * future - w[action] @ features[state]) * z
            z *= 0.9
    assert_allclose(agent.weights, w, atol=1e-3)


@pytest.mark.parametrize(("length", "decay"), [(150, 0.8), (10_500, 1.0)])
def test_traces_carry_a_reward_back_however_far(length, decay):
    env = Script([0.0] * (length - 1) + [1.0], "terminated", n_actions=1)
    agent = Sarsa(env, 1, 1, trace_decay=decay).learn(length)
    assert_allclose(agent.q[:length, 0], decay ** np.arange(length)[::-1], rtol=1e-9)


def test_faint_traces_find_their_observations():
    env = AsVector(Script([0.0] * 149 + [1.0], "terminated", n_actions=1), np.arange(151)[:, None])
    agent = LinearSarsa(env, 1, 1, features=Identity(), trace_decay=0.8).learn(150)
    weights = 0.8 ** np.arange(150)[::-1]
    assert_allclose(agent.weights[0], [weights @ np.arange(150), weights.sum()], rtol=1e-12)


@pytest.mark.parametrize("variant", [{"n_steps": 3}, {"trace_decay": 0.7, "true_online": True}])
@pytest.mark.parametrize("kind", [Sarsa, LinearSarsa])
def test_they_learn_the_exact_values_of_their_policy(kind, variant):
    env = noisy()
    agent = kind(env, 0.9, exploration=EpsilonGreedy(1), seed=0, **variant).learn(1_000_000)
    exact = evaluate(np.full((12, 4), 0.25), env, 0.9).values
    assert agent.fused
    assert abs(agent.q.mean(axis=1) - exact).max() < 1  # where endings pay ±100


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"n_steps": 3, "replay": True}, "consecutive"),
        ({"true_online": True, "replay": True}, "consecutive"),
        ({"n_steps": 3, "trace_decay": 0.5}, "one of them"),
        ({"n_steps": 0}, "n_steps"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, reason):
    with pytest.raises(ValueError, match=reason):
        Sarsa(grid(), **settings)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_off_policy_sarsa_is_the_books_algorithm(n):
    """Section 7.3. With ε = 1, b gives each action the chance ¼."""
    env, rate = recorded(), 0.01
    q = np.random.default_rng(0).random((12, 4))
    agent = Sarsa(env, 0.9, rate, EpsilonGreedy(1), seed=0, n_steps=n, off_policy=True)
    agent.q, first = q, q.copy()
    agent.learn_episodes(100)
    for episode in episodes(env):
        for tau, (state, action, *_) in enumerate(episode):
            later = episode[tau + 1 : tau + n + 1]
            ratio = np.prod([4 * (q[s].argmax() == a) for s, a, *_ in later])
            target = sum(0.9**k * step[2] for k, step in enumerate(episode[tau : tau + n]))
            if len(later) == n:
                target += 0.9**n * q[later[-1][:2]]
            q[state, action] += rate * ratio * (target - q[state, action])
    assert np.count_nonzero(q != first) > 15
    assert_allclose(agent.q, q, atol=1e-10)


def test_off_policy_sarsa_learns_the_optimal_values():
    """On the cliff, ratios of up to 64 would make an untempered default step size diverge."""
    cliff = gym.make("GridWorld-v0", layout="cliff")
    agent = Sarsa(cliff, seed=0, n_steps=3).learn(13)
    agent.off_policy = True  # in the middle of an episode, whose chances were not noted
    assert evaluate_q(agent.learn(2_000_000)).rmse < 0.5
    assert evaluate(agent, cliff).is_optimal


def test_off_policy_sarsa_says_when_its_ratios_make_a_given_step_size_diverge():
    cliff = gym.make("GridWorld-v0", layout="cliff")
    with pytest.raises(Diverged, match="ratio"):
        Sarsa(cliff, 0.99, 1, seed=0, n_steps=3, off_policy=True).learn(10**6)


@pytest.mark.parametrize("other", [{"trace_decay": 0.5}, {"true_online": True}, {"replay": True}])
def test_off_policy_sarsa_refuses_traces_and_replay(other):
    with pytest.raises(ValueError, match=r"traces|replay"):
        Sarsa("GridWorld-v0", off_policy=True, **other)
