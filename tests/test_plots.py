"""Pictures of maps put things where they belong."""

import gymnasium as gym
import numpy as np
import pytest
from helpers import corridor, grid

from bellgym import evaluate, evaluate_q, plan, plots, solve
from bellgym.agents import QLearning, Reinforce, RMax, Sarsa
from bellgym.envs.grid import drawing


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


def test_the_q_figure_draws_no_arrow_where_the_values_prefer_none():
    q = solve(env := corridor(3)).q
    q[1] = 0
    assert arrows(plots.q_figure(env, evaluate_q(q, env)).axes[1]) == [[0, 0, 0, 1], [0, 2, 0, 1]]


def key(ax):
    return [text.get_text() for text in ax.get_legend().texts] if ax.get_legend() else []


@pytest.mark.parametrize(
    "make",
    [QLearning, RMax, Reinforce, lambda env, seed: QLearning(env, seed=seed, initial_q=500.0)],
)
def test_cells_that_an_agent_was_never_in_have_no_colour_and_no_arrow(make):
    env = grid(["S.G#..", "####.."], step_reward=-1)
    agent = make(env, seed=0).learn(3000)
    for figure in (
        plots.policy_figure(env, agent),
        plots.training_figure(agent, env, evaluate(agent, env)),
    ):
        ax = figure.axes[0]
        assert arrows(ax) == [[0, 0, 0, 1], [0, 1, 0, 1]]
        assert np.argwhere(~ax.images[1].get_array().mask).tolist() == [[0, 0], [0, 1]]
        assert key(ax) == ["nothing learned yet"]


def test_an_untried_action_is_not_shown_as_learned_but_a_true_zero_is():
    env = grid(["S..G"], step_reward=-1, bump_reward=-1, goal_reward=0)
    agent = Sarsa(env)
    agent.q[:3] = [[-3, -3, -3, -2], [-1, 0, -1, -1], [-1, -1, -2, 0]]
    ax = plots.policy_figure(env, agent).axes[0]
    assert arrows(ax) == [[0, 0, 0, 1], [0, 2, 0, 1]]


def test_arrows_are_faint_where_a_policy_that_may_be_guessing_never_comes():
    ax = plots.policy_figure(grid(["S.G", "..."]), [3] * 6).axes[0]
    assert ax.collections[0].get_facecolor()[:, 3].tolist() == [1, 1, 0.3, 0.3, 0.3]


def test_the_wind_has_a_chevron_for_each_cell_of_push_that_points_its_way():
    wind = np.array([[(0, 0), (-2, 0), (0, 1), (1, 1)]])
    marks = drawing.wind_marks(np.array([[0, 0, 0, 1]]), wind)
    found = [[round(tip[1]), *np.sign((2 * tip - a - b).round(9))] for a, tip, b in marks]
    assert sorted(found) == [[1, -1, 0], [1, -1, 0], [2, 0, 1]]


def test_checks_are_drawn_against_the_optimum():
    agent = RMax(env := corridor(3), seed=0).learn(3000)
    judged = evaluate(agent, env)
    ax = plots.training_figure(agent, env, judged, checks={10: 0.0, 100: 50.0}).axes[1]
    assert ax.lines[0].get_xydata().tolist() == [[10, 0], [100, 50], [3000, judged.value]]
    assert ax.lines[1].get_ydata()[0] == solve(env).value


def test_wind_and_portals_are_drawn_and_rendered_but_not_observed():
    rows = ["S...", "....", "...G"]
    rules = {"wind": [0, 0, 1, 0], "portals": [((0, 1), (2, 1), 5.0)]}
    plain, env = (
        grid(rows, observation="image", render_mode="rgb_array", **x) for x in ({}, rules)
    )
    np.testing.assert_array_equal(plain.reset()[0], env.reset()[0])
    differs = (plain.render() != env.render()).reshape(3, 48, 4, 48, 3).any(axis=(1, 3, 4))
    assert differs.tolist() == [[False, True, True, False]] * 3
    ax = plots.policy_figure(env, solve(env)).axes[0]
    assert key(ax) == ["wind (one › per cell of push)", "portal"]
    assert "+5" in [text.get_text() for text in ax.texts]
    assert [0, 1] not in [arrow[:2] for arrow in arrows(ax)]


def test_a_path_in_a_pool_is_drawn_on_the_current_maze():
    env = gym.make("GridWorld-v0", layout="maze", layout_seed=range(3), goal="random")
    env.reset(seed=1)
    picture = plots.path_figure(env, plan(env)).axes[0].images[0].get_array()
    np.testing.assert_array_equal(picture[..., :3], drawing.TILE_COLORS[env.unwrapped.maze.tiles])
