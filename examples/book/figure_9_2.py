"""Figure 9.2: TD settles further from the true values than Monte Carlo, but learns faster."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import TDPrediction

STATES = np.arange(1, 1001)
ALPHAS = [0.01, 0.025, 0.05, 0.075, *np.arange(2, 21) / 20]
TOP = 0.55


def groups(count):
    """A row of features for each state. The two ends belong to no group."""
    return np.pad(np.eye(count).repeat(1000 // count, axis=0), [(1, 1), (0, 0)])


def fixed_point(exact, phi):
    """The values at which the expected TD update is zero."""
    moves, rewards = exact.model.to_arrays()
    weighted = phi.T * exact.occupancy
    return phi @ np.linalg.solve(weighted @ (phi - moves[:, 0] @ phi), weighted @ rewards[:, 0])


def mean_error(predictor, exact, runs):
    """The RMS error after each of the first 10 episodes, averaged over those and over the runs."""
    errors = np.empty((runs, 10, len(exact)))
    for one_run in errors:
        predictor.weights = 0
        for episode in range(10):
            one_run[episode] = predictor.learn_episodes(1).v[1:-1] - exact
    return np.sqrt(np.mean(errors**2, axis=2)).mean()


def run(runs=100, episodes=100_000, lengths=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512)):
    """TD(0)'s final values on 10 groups, and n-step TD's early error on 20."""
    env = gym.make("RandomWalk-v0", size=1000, jump=100, left_reward=-1)
    td = TDPrediction(env, gamma=1, learning_rate=2e-4, seed=0, features=groups(10))
    exact, curves = bellgym.evaluate(td.learn_episodes(episodes), env), {}
    true, limit = exact.values[STATES], fixed_point(exact, groups(10))[STATES]
    for n in lengths:
        curves[n] = curve = {0: np.sqrt(np.mean(true**2))}
        for alpha in ALPHAS:
            predictor = TDPrediction(env, "random", 1, alpha, 0, features=groups(20), n_steps=n)
            curve[alpha] = mean_error(predictor, true, runs)
            if curve[alpha] > TOP:
                break
    return {"learned": td.v[STATES], "true": true, "fixed point": limit, "curves": curves}


def draw(numbers):
    figure = Figure((11, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(STATES, numbers["true"], color="C3", label="true value")
    left.plot(STATES, numbers["learned"], color="C0", label="semi-gradient TD(0)")
    left.plot(STATES, numbers["fixed point"], "k--", lw=1, label="exact TD fixed point")
    left.set(xlabel="state", ylabel="value", ylim=(-1, 1), title="in the end, on 10 groups")
    left.legend()
    for n, curve in numbers["curves"].items():
        right.plot(list(curve), list(curve.values()), label=f"n = {n}")
    right.set(xlabel="α", ylabel="RMS error over the first 10 episodes", ylim=(0.25, TOP))
    right.set_title("at first, on 20 groups")
    right.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.suptitle("Figure 9.2: bootstrapping on a walk of 1,000 states")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_9_2.png")
