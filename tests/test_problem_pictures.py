"""The pictures of the textbook's problems show the policy that they were given."""

from io import BytesIO

import gymnasium as gym
import numpy as np
import pytest
from test_problems import IDS

from bellgym import evaluate, plots, solve
from bellgym.agents import QLearning


def axes_of(env_id, **how):
    env = gym.make(env_id)
    return plots.policy_figure(env, solve(env, **how)).axes


@pytest.mark.parametrize("env_id", IDS)
def test_an_agent_that_has_learned_little_can_be_drawn(env_id):
    agent = QLearning(env_id, gamma=0.9, seed=0).learn(2000)
    figure = plots.training_figure(agent, agent.env, evaluate(agent, agent.env))
    figure.savefig(BytesIO(), format="raw", dpi=20)
    assert any("QLearning's policy" in ax.get_title() for ax in figure.axes)


def test_the_gamblers_stakes_are_the_books():
    stakes = [bar.get_height() for bar in axes_of("Gambler-v0", gamma=1)[1].patches]
    assert stakes[48:51] == [1, 50, 1]


def test_the_car_rental_shows_the_cars_moved():
    moved = axes_of("CarRental-v0", gamma=0.9)[0].images[0].get_array()
    assert (moved[20, 0], moved[0, 20], moved[10, 10]) == (5, -4, 0)


def test_the_queue_shows_its_bias_and_rejects_the_cheapest():
    above, below = axes_of("AccessControl-v0", criterion="average")
    accepts = above.images[0].get_array()
    assert accepts[3, 1:].all()
    assert not accepts[0, :5].any()
    assert (np.diff(below.lines[3].get_ydata()) > 0).all()


def test_every_path_on_the_racetrack_ends_at_the_finish():
    paths = axes_of("Racetrack-v0", gamma=1)[0].lines
    assert [path.get_xdata()[-1] for path in paths] == [15] * 6
