"""Masks from `info` and from `action_masks()`, on tables and on features."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from space_helpers import Labelled, huge, numbered, plain, q_from_log

from bellgym import Model, evaluate, evaluate_q, solve
from bellgym.agents import (
    DoubleQ,
    EpsilonGreedy,
    LinearQ,
    MonteCarlo,
    QLearning,
    TDPrediction,
    Tiles,
)

MASKS = np.array([[0, 1, 1], [1, 0, 0], [1, 1, 1], [0, 0, 1], [1, 1, 0]] * 30, np.int8)


class Asked(gym.Wrapper):
    def action_masks(self):
        return MASKS[self.unwrapped.state].tolist()


@pytest.mark.parametrize("make", [numbered, huge])
def test_a_table_obeys_masks_in_info(make, tmp_path):
    QLearning(env := make(masks=MASKS), 0.9, 0.5, seed=0).learn(1500).save(tmp_path / "a.npz")
    agent = QLearning.load(tmp_path / "a.npz", env).learn(1500)
    q = q_from_log(env, 0.9, 0.5)
    for state in {step[0] for step in env.log}:
        expected = np.where(MASKS[state], q[plain(env.labels[state])], -np.inf)
        assert agent.q_values(env.labels[state]) == pytest.approx(expected)
    agent.env = make()
    assert np.isfinite(agent.learn(3000).q).all()


def test_taxi_is_masked_whether_fused_or_stepped():
    fused, stepped = (
        QLearning(env, seed=0).learn(3000)
        for env in (gym.make("Taxi-v4"), gym.Wrapper(gym.make("Taxi-v4")))
    )
    assert (fused.fused, stepped.fused) == (True, False)
    assert np.array_equal(fused.q, stepped.q)
    assert np.array_equal(np.isfinite(fused.q), [*map(fused.env.unwrapped.action_mask, range(500))])
    assert evaluate(fused.learn(3_000_000), fused.env).is_optimal
    fused.q = solve(fused.env).q
    assert evaluate_q(fused).rmse < 1e-9


def test_masks_can_be_turned_off():
    env = gym.make("Taxi-v4")
    agent = QLearning(env, seed=0)
    env.action_masks = None
    assert np.isfinite(agent.learn(10).q).all()
    assert agent.fused


def test_a_mask_from_under_an_action_wrapper_is_about_other_actions():
    env = gym.wrappers.TransformAction(gym.make("Taxi-v4"), lambda a: 3 - a, spaces.Discrete(4))
    assert np.isfinite(QLearning(env, seed=0).learn(100).q).all()


@pytest.mark.parametrize("mask", [[1, 1], [0, 1, 2], [0, -np.inf, 0], [[1, 1, 1]]])
def test_a_bad_mask_is_refused(mask):
    with pytest.raises(ValueError, match=r"flags of shape \(3,\).*action_masks = None"):
        QLearning(numbered(1, [mask])).learn(1)


@pytest.mark.parametrize("wrap", [gym.Wrapper, Asked])
def test_an_agent_on_a_box_obeys_masks_as_a_table_does(wrap, tmp_path):
    points = np.arange(20, dtype=np.float32)[:, None] + 0.5
    box = wrap(Labelled(spaces.Box(0, 20, (1,)), points, MASKS))
    options = {"learning_rate": 0.5, "exploration": EpsilonGreedy(1), "replay": True, "seed": 0}
    found = []
    for agent in (
        QLearning(numbered(20, MASKS), **options),
        LinearQ(box, features=Tiles(tilings=1, tiles=20), **options),
    ):
        agent.learn(300).save(tmp_path / "a.npz")
        found.append(type(agent).load(tmp_path / "a.npz", agent.env).learn(300))
    table, linear = found
    assert np.where(MASKS[:20], linear.q_values(points), -np.inf) == pytest.approx(table.q)
    assert np.array_equal(linear.predict(points, action_masks=MASKS[:20])[0], table.q.argmax(1))
    assert linear.predict(points[0], deterministic=False, action_masks=[0, 0, 1])[0] == 2


def test_a_random_predictor_is_judged_on_the_actions_that_it_takes():
    predictor = TDPrediction(env := gym.make("Taxi-v4"), gamma=0.5, seed=0)
    legal = np.array([*map(env.unwrapped.action_mask, range(500))])
    exact = evaluate(legal / legal.sum(axis=1, keepdims=True), env, 0.5)
    assert evaluate(predictor, env).values == pytest.approx(exact.values)


@pytest.mark.parametrize("wrap", [gym.Wrapper, Asked])
def test_a_random_predictor_takes_any_legal_action(wrap):
    predictor = TDPrediction(wrap(env := huge(masks=MASKS)), seed=0).learn(3000)
    taken = {(state % 5, action) for state, action, *_ in env.log}
    assert taken == set(zip(*MASKS[:5].nonzero(), strict=True))
    actions, _ = predictor.predict(env.labels, action_masks=MASKS)
    assert MASKS[np.arange(150), actions].all()


def test_the_trial_for_default_features_takes_only_legal_actions():
    env = Labelled(spaces.Box(-np.inf, np.inf, (1,)), np.arange(20.0)[:, None], MASKS)
    (low,), (high,) = LinearQ(env).features.limits
    assert low < 0 < 19 < high


class Shop(gym.Env):
    """The actions pay 1, 2 and 10. The last is in stock half of the time, and then sold out."""

    observation_space, action_space = spaces.Discrete(1), spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {"action_mask": [1, 1, self.np_random.integers(2)]}

    def step(self, action):
        return 0, [1, 2, 10][action], True, False, {"action_mask": [1, 1, 0]}


@pytest.mark.parametrize("method", [QLearning, DoubleQ, MonteCarlo, LinearQ])
def test_an_action_keeps_its_value_while_it_is_illegal(method, tmp_path):
    agent = method(Shop(), exploration=EpsilonGreedy(0.2), seed=0).learn(3000)
    while np.isfinite(agent.q[0, 2]):
        agent.learn(1)
    agent.save(tmp_path / "a.npz")
    agent = method.load(tmp_path / "a.npz", Shop())
    assert agent.predict([0, 0], action_masks=[[1, 1, 1], [1, 1, 0]])[0].tolist() == [2, 1]
    agent.exploration = EpsilonGreedy(0)
    assert agent.learn(1000).episode_returns[-1000:].mean() == pytest.approx(6, abs=0.5)


def test_a_method_under_an_action_wrapper_is_refused_until_the_wrapper_has_its_own():
    env = gym.wrappers.TransformAction(Asked(numbered(20, MASKS)), lambda a: 2 - a, None)
    for use in QLearning, Model.explore:
        with pytest.raises(ValueError, match="about the actions inside TransformAction"):
            use(env)
    env.action_masks = lambda: env.env.action_masks()[::-1]
    assert QLearning(env, seed=0).learn(300).num_timesteps == len(env.unwrapped.log)


def test_a_predictor_follows_an_agent_as_it_was_and_within_the_masks():
    points = np.arange(20, dtype=np.float32)[:, None] + 0.5
    own, env = (Labelled(spaces.Box(0, 20, (1,)), points, MASKS) for _ in range(2))
    predictor = TDPrediction(env, agent := LinearQ(own, seed=0), seed=0)
    agent.learn(2000)
    predictor.learn(300)
    assert all(action == MASKS[state].argmax() for state, action, *_ in env.log)
    assert np.array_equal(
        predictor.predict(points, action_masks=MASKS[:20])[0], MASKS[:20].argmax(1)
    )
