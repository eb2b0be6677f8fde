"""Figure 12.6: TD(λ) matches the offline λ-return algorithm at small step sizes, but not beyond."""

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import TDPrediction

ALPHAS = [0.005, 0.01, 0.02, 0.035, 0.05, 0.075, *np.arange(2, 21) / 20]
METHODS = {"TD(λ)": {}, "offline λ-return": {"offline": True}}
TOP = 0.55


def mean_error(predictor, exact, runs):
    """The RMS error after each of the first 10 episodes, averaged over those and over the runs."""
    errors = np.empty((runs, 10, len(exact)))
    for one_run in errors:
        predictor.weights = 0
        for episode in range(10):
            one_run[episode] = predictor.learn_episodes(1).v[1:-1] - exact
    return np.sqrt(np.mean(errors**2, axis=2)).mean()


def run(runs=100, decays=(0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1)):
    """For each method and λ, the error by step size, until it leaves the picture."""
    env = gym.make("RandomWalk-v0", size=19, left_reward=-1)
    exact = bellgym.solve(env, gamma=1).values[1:-1]

    def curve(**settings):
        errors = {0: np.sqrt(np.mean(exact**2))}
        for alpha in ALPHAS:
            predictor = TDPrediction(env, gamma=1, learning_rate=alpha, seed=0, **settings)
            errors[alpha] = mean_error(predictor, exact, runs)
            if errors[alpha] > TOP:
                break
        return errors

    return {
        name: {decay: curve(trace_decay=decay, **settings) for decay in decays}
        for name, settings in METHODS.items()
    }


def draw(numbers):
    figure = Figure((10.5, 4.4), layout="constrained")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, (name, curves) in zip(axes, numbers.items(), strict=True):
        for decay, curve in curves.items():
            ax.plot(list(curve), list(curve.values()), label=f"λ = {decay}")
        ax.set(xlabel="α", ylim=(0.25, TOP), title=name)
    axes[0].set_ylabel("RMS error over the first 10 episodes")
    axes[1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.suptitle("Figure 12.6: traces on a walk of 19 states")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_12_6.png")
