"""Pictures of maps put things where they belong."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import corridor, grid

from bellgym import evaluate, evaluate_q, plots, solve
from bellgym.agents import QLearning


def arrows(ax):
    """The cell and the (down, right) of each arrow."""
    (quiver,) = ax.collections
    cells = np.column_stack([quiver.Y, quiver.X]).round()
    return sorted(np.column_stack([cells, np.sign(quiver.V), np.sign(quiver.U)]).tolist())


@pytest.mark.parametrize("make", [grid, lambda rows: gym.make_vec("GridWorld-v0", 2, layout=rows)])
def test_a_solution_shows_every_optimal_action(make):
    env = make(["S.", ".G"])
    ax = plots.policy_figure(env, solve(env)).axes[0]
    assert arrows(ax) == [[0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1]]
    assert sorted(text.get_text() for text in ax.texts) == ["100", "100", "99", "G"]


@pytest.mark.parametrize(("policy", "marker"), [([3, 3, 3], "o"), ([3, 2, 3], "X")])
def test_a_policy_that_never_arrives_ends_in_a_cross(policy, marker):
    assert plots.policy_figure(corridor(2), policy).axes[0].lines[-1].get_marker() == marker


def test_the_title_says_when_exploration_is_judged():
    agent = QLearning(env := grid(), seed=0).learn(20_000)
    titles = [
        plots.training_figure(agent, env, evaluate(agent, env, deterministic=greedy))
        .axes[0]
        .get_title()
        for greedy in (True, False)
    ]
    assert ["while exploring" in title for title in titles] == [False, True]


def test_an_arms_axes_are_in_degrees():
    env = gym.make("RobotArm-v0")
    ax = plots.policy_figure(env, solve(env)).axes[0]
    x, y = (
        {label.get_text(): place for label, place in zip(labels, places, strict=True)}
        for labels, places in [
            (ax.get_xticklabels(), ax.get_xticks()),
            (ax.get_yticklabels(), ax.get_yticks()),
        ]
    )
    (goal,) = [text.get_position() for text in ax.texts if text.get_text() == "G"]
    assert np.round(goal).tolist() == [x["90"], y["−30"]]


def test_the_q_figure_frames_the_wrong_states():
    q = solve(env := corridor(3)).q
    q[1, 2] = 200
    frame = plots.q_figure(env, evaluate_q(q, env)).axes[1].lines[-1]
    assert (np.nanmin(frame.get_xdata()), np.nanmax(frame.get_xdata())) == (0.55, 1.45)
