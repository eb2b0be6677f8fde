import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import DiscretizeAction, DiscretizeObservation
from hypothesis import given, settings
from hypothesis import strategies as st
from positioning_helpers import assert_fusing_changes_nothing, positioning, success_and_steps

from bellgym.agents import EpsilonGreedy, LinearQ, QLearning
from bellgym.wrappers import RewardDistanceReduction, VariableDiscretization


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: DiscretizeObservation(env, (9, 12)),
        lambda env: DiscretizeObservation(env, 10, multidiscrete=True),
        lambda env: RewardDistanceReduction(VariableDiscretization(env, bins=[7, 8])),
    ],
)
def test_fused_discretisers_match_their_python_forms(wrap):
    assert_fusing_changes_nothing(
        lambda: wrap(DiscretizeAction(positioning(), (3, 4))), lambda env: QLearning(env, seed=1)
    )


def test_a_patched_discretiser_is_not_skipped():
    env = DiscretizeObservation(positioning(actions="discrete"), 5)
    env.observation = lambda observation: 0
    assert QLearning(env).unfused_layer is env
    env = DiscretizeAction(positioning(), 3)
    env.action = lambda action: np.zeros(2, np.float32)
    assert LinearQ(env).unfused_layer is env


def test_a_hand_worked_grid():
    # Widths of 8, 4, 2, 1, 2, 4 and 8 span 29.
    env = VariableDiscretization(positioning(dims=1), 7, finest=1, goal=2, limits=(-12.5, 10))
    np.testing.assert_allclose(env.edges[0] - 2, [-6.5, -2.5, -0.5, 0.5, 2.5, 6.5])
    assert [env.observation([x]) for x in (-99, 0, 2, 2.6, 99)] == [0, 2, 3, 4, 6]


@settings(max_examples=60)
@given(
    st.sampled_from([0.4, 0.05, 1e-6]),
    st.none() | st.integers(3, 60),
    st.lists(st.floats(-1, 1), min_size=2, max_size=2),
)
def test_bins_get_finer_toward_the_goal_and_match_digitize(tolerance, bins, point):
    env = VariableDiscretization(positioning(tolerance=tolerance), bins)
    edges = env.edges[0]
    widths = np.diff([-1, *edges, 1])
    assert bins in (None, len(widths))
    assert (np.diff(widths[len(widths) // 2 :]) > 0).all()
    assert widths.min() / 2 * math.sqrt(2) <= tolerance * (1 + 1e-9)
    np.testing.assert_allclose(edges, -edges[::-1])
    cell = np.ravel_multi_index(np.digitize(point, edges), (len(widths),) * 2)
    assert env.observation(point) == cell


def test_a_table_on_variable_bins_positions_finely():
    options = {"tolerance": 1e-3, "actions": "discrete", "reward": "dense"}
    env = VariableDiscretization(positioning(**options))
    agent = QLearning(env, 0.9, exploration=EpsilonGreedy(0.1), seed=0).learn(1_000_000)

    class OnErrors:
        def predict(self, errors, deterministic):
            return agent.predict(np.array([env.observation(error) for error in errors]))

    assert success_and_steps(OnErrors(), 100, **options)[0] >= 0.9


def test_unbounded_spaces_need_limits():
    with pytest.raises(ValueError, match=r"entries \[1 3\].*limits="):
        VariableDiscretization(gym.make("CartPole-v1"))
    env = VariableDiscretization(gym.make("CartPole-v1"), 5, limits=(-3, [3, 3, 1, 3]))
    assert gym.make(env.spec).reset(seed=0)[0] == env.reset(seed=0)[0] < 5**4


@pytest.mark.parametrize(
    "options",
    [
        {"bins": 2},
        {"bins": [5, 5, 5]},
        {"finest": 0},
        {"finest": 0.5, "bins": 9},
        {"goal": 3},
        {"limits": 1},
        {"limits": (1, -1)},
        {"limits": (-np.inf, 1)},
    ],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        VariableDiscretization(positioning(), **options)


@pytest.mark.parametrize("observation", [[0.0], [np.nan, 0], "far"])
def test_bad_observations_are_refused(observation):
    with pytest.raises(ValueError, match="observation"):
        VariableDiscretization(positioning()).observation(observation)
