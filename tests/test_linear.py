import gymnasium as gym
import numpy as np
import pytest
from positioning_helpers import (
    assert_fusing_changes_nothing,
    positioning,
    success_and_steps,
    with_array_replaced,
)

from bellgym.agents import (
    Agent,
    Boltzmann,
    BSplines,
    Diverged,
    EpsilonGreedy,
    Fourier,
    Greedy,
    Identity,
    IntervalEstimation,
    LinearQ,
    LinearSarsa,
    QLearning,
    RadialBasis,
    Replay,
    Sarsa,
    Tiles,
)


def discrete(**options):
    return positioning(actions="discrete", **options)


class Recorder(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.steps = []

    def reset(self, **options):
        self.latest, info = self.env.reset(**options)
        return self.latest, info

    def step(self, action):
        step = self.env.step(action)
        self.steps.append((self.latest, action, *step[:3]))
        self.latest = step[0]
        return step


@pytest.mark.parametrize("rate", [0.05, None])
def test_the_weights_follow_the_update_equation(rate):
    env = Recorder(discrete(tolerance=0.2, reward="dense", max_steps=15))
    agent = LinearQ(env, 0.9, rate, features=Identity(), seed=0).learn(400)
    weights = np.zeros((4, 3))
    for before, action, after, reward, terminated in env.steps:
        x, following = np.r_[before, 1.0].astype(float), np.r_[after, 1.0]
        target = reward + (0 if terminated else 0.9 * (weights @ following).max())
        weights[action] += (rate or 0.02 / (x @ x)) * (target - weights[action] @ x) * x
    assert any(step[4] for step in env.steps)
    np.testing.assert_allclose(agent.weights, weights)
    np.testing.assert_allclose(agent.q_values([0.5, -1]), weights @ [0.5, -1, 1])


@pytest.mark.parametrize(("linear", "tabular"), [(LinearQ, QLearning), (LinearSarsa, Sarsa)])
@pytest.mark.parametrize("max_steps", [1, 30])
def test_on_bins_it_is_the_table_also_when_replay_wraps_round(linear, tabular, max_steps):
    shared = {"learning_rate": 0.3, "exploration": EpsilonGreedy(0.3), "replay": Replay(64, 40)}
    options = {"reward": "dense", "max_steps": max_steps}
    binned = gym.wrappers.DiscretizeObservation(discrete(**options), 8)
    table = tabular(binned, seed=0, **shared).learn(3000)
    agent = linear(discrete(**options), features=BSplines(0, 8), seed=0, **shared).learn(3000)
    np.testing.assert_array_equal(agent.weights.T, table.q)


def test_traces_reach_back_along_the_episode():
    env = Recorder(discrete(tolerance=0.2, max_steps=20))
    agent = LinearSarsa(env, 0.9, 0.1, features=Identity(), trace_decay=0.8, seed=2)
    agent.learn(5000, lambda agent: not agent.episode_returns.any(), callback_every=1)
    episode = env.steps[-agent.episode_lengths[-1] :]
    assert len(episode) > 2
    weights = np.zeros((4, 3))
    for age, (before, action, *_) in enumerate(reversed(episode)):
        weights[action] += 0.1 * 100 * 0.72**age * np.r_[before, 1.0].astype(float)
    np.testing.assert_allclose(agent.weights, weights)


@pytest.mark.parametrize(
    ("agent_class", "settings"),
    [
        (LinearSarsa, {}),
        (LinearQ, {"trace_decay": 0.8, "replay": Replay(100), "exploration": Boltzmann(5.0)}),
    ],
)
def test_fusing_changes_nothing(agent_class, settings):
    assert_fusing_changes_nothing(discrete, lambda env: agent_class(env, seed=3, **settings))


@pytest.mark.parametrize("features", [Tiles(), BSplines(), RadialBasis(), Fourier()])
def test_the_default_step_size_suits_each_kind(features):
    agent = LinearQ(discrete(), features=features, seed=0).learn(200_000)
    assert success_and_steps(agent, actions="discrete")[0] >= 0.9


@pytest.mark.parametrize(("step", "published"), [(0.1, 140), (0.5, 120)])
def test_tile_coded_sarsa_reaches_the_published_mountain_car_level(step, published):
    """Sutton and Barto, figure 10.2: the steps of episodes 401 to 500."""
    env = gym.make("MountainCar-v0", max_episode_steps=-1)
    agent = LinearSarsa(env, 1, step / 8, Greedy(), features=Tiles(8, 8), seed=0)
    agent.learn(300_000, lambda agent: len(agent.episode_lengths) < 500, callback_every=2000)
    assert agent.episode_lengths[400:500].mean() == pytest.approx(published, abs=15)


def test_unbounded_observations_work_by_default_but_chosen_features_need_limits():
    assert LinearQ("CartPole-v1", seed=0).learn(30_000).episode_lengths[-20:].mean() > 150
    with pytest.raises(ValueError, match="limits="):
        LinearQ("CartPole-v1", features=Tiles())


def test_images_are_seen_as_images():
    env = gym.make("GridWorld-v0", shape=(2, 2), observation="image")
    agent = LinearQ(env, features=Identity(), seed=0).learn(100)
    image, _ = env.reset()
    assert agent.weights.any()
    np.testing.assert_allclose(agent.q_values(image), agent.weights @ np.r_[image.ravel(), 1])


@pytest.mark.parametrize("make_env", [discrete, lambda: gym.make("MountainCar-v0")])
def test_divergence_stops_the_run_with_finite_weights(make_env):
    agent = LinearQ(make_env(), learning_rate=5.0, features=Identity(), seed=0)
    with pytest.raises(Diverged, match="learning_rate"):
        agent.learn(10**9)
    assert np.isfinite(agent.weights).all()


def test_saves_and_loads_with_its_replay(tmp_path):
    features = Tiles(4, [5, 6], limits=(np.array([-1, -1]), 1))
    agent = LinearSarsa(discrete(), features=features, replay=Replay(100), seed=0).learn(3000)
    agent.save(path := tmp_path / "agent.npz")
    twins = [Agent.load(path, discrete()) for _ in range(2)]
    points = np.random.default_rng(0).uniform(-1, 1, (50, 2))
    np.testing.assert_array_equal(twins[0].q_values(points), agent.q_values(points))
    assert twins[0].predict(points[7])[0] == agent.predict(points)[0][7]
    np.testing.assert_array_equal(*(twin.learn(500).weights for twin in twins))
    with pytest.raises(ValueError, match="Cannot load"):
        Agent.load(with_array_replaced(path, "weights", np.nan), discrete())


@pytest.mark.parametrize(
    ("build", "word"),
    [
        (lambda: LinearQ(positioning()), "Discrete actions"),
        (lambda: LinearQ(positioning(actions="discrete", observation="goal")), "Box observations"),
        (lambda: LinearQ(discrete(), features="tiles"), "features"),
        (lambda: LinearQ(discrete(), learning_rate=0), "learning_rate"),
        (lambda: LinearQ(discrete(), exploration=IntervalEstimation()), "tabular"),
        (lambda: LinearQ(discrete()).predict([0, 0, 0]), "shape"),
        (lambda: LinearQ(discrete()).predict([0, np.inf]), "finite"),
    ],
)
def test_bad_input_is_named(build, word):
    with pytest.raises(ValueError, match=word):
        build()
