"""Figure 7.2: on a walk of 19 states, n-step TD is best with a middling n."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import TDPrediction

ALPHAS = [0.005, 0.01, 0.02, 0.035, 0.05, 0.075, *np.arange(2, 21) / 20]
TOP = 0.55


def mean_error(predictor, exact, runs):
    """The RMS error after each of the first 10 episodes, averaged over those and over the runs."""
    errors = np.empty((runs, 10, len(exact)))
    for one_run in errors:
        predictor.weights = 0
        for episode in range(10):
            one_run[episode] = predictor.learn_episodes(1).v[1:-1] - exact
    return np.sqrt(np.mean(errors**2, axis=2)).mean()


def run(runs=100, lengths=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512)):
    """For each n, the error by step size, until it leaves the picture. All see the same walks."""
    env = gym.make("RandomWalk-v0", size=19, left_reward=-1)
    exact, curves = bellgym.solve(env, gamma=1).values[1:-1], {}
    for n in lengths:
        curves[n] = curve = {0: np.sqrt(np.mean(exact**2))}
        for alpha in ALPHAS:
            predictor = TDPrediction(env, gamma=1, learning_rate=alpha, seed=0, n_steps=n)
            curve[alpha] = mean_error(predictor, exact, runs)
            if curve[alpha] > TOP:
                break
    return curves


def draw(numbers):
    figure = Figure((7.5, 4.6), layout="constrained")
    ax = figure.subplots()
    for n, curve in numbers.items():
        ax.plot(list(curve), list(curve.values()), label=f"n = {n}")
    ax.set(xlabel="α", ylabel="RMS error over the first 10 episodes", ylim=(0.25, TOP))
    ax.set_title("Figure 7.2: n-step TD on a walk of 19 states")
    figure.legend(loc="outside right center")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_7_2.png")
