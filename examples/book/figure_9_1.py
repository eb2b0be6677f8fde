"""Figure 9.1: gradient Monte Carlo gives each group of states its mean value over the visits."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import MonteCarloPrediction

STATES = np.arange(1, 1001)


def group_of(state):
    """Ten groups of 100 states. The two ends belong to none."""
    return np.arange(10) == (state - 1) // 100


def run(episodes=100_000):
    """The learned and the true values, the best that the groups allow, and the share of visits."""
    env = gym.make("RandomWalk-v0", size=1000, jump=100, left_reward=-1)
    predictor = MonteCarloPrediction(env, gamma=1, learning_rate=2e-5, seed=0, features=group_of)
    exact = bellgym.evaluate(predictor, env)
    values, visits = exact.values[STATES], exact.occupancy[STATES]
    means = np.average(values.reshape(10, 100), axis=1, weights=visits.reshape(10, 100))
    learned = predictor.learn_episodes(episodes).v[STATES]
    shares = visits / visits.sum()
    return {"learned": learned, "true": values, "best": means.repeat(100), "shares": shares}


def draw(numbers):
    figure = Figure((7.5, 4.4), layout="constrained")
    ax = figure.subplots()
    ax.plot(STATES, numbers["true"], color="C3", label="true value")
    ax.plot(STATES, numbers["learned"], color="C0", label="gradient Monte Carlo")
    ax.plot(STATES, numbers["best"], color="black", ls="--", lw=1, label="exact least error")
    ax.set(xlabel="state", ylabel="value", ylim=(-1, 1))
    ax.set_title("Figure 9.1: state aggregation on a walk of 1,000 states")
    ax.legend(loc="upper left")
    visits = ax.twinx()
    visits.fill_between(STATES, numbers["shares"], color="gray", alpha=0.3)
    visits.set(ylabel="share of visits, μ (grey)", ylim=(0, None))
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_9_1.png")
