"""Figure 12.11: four kinds of Sarsa(λ) on the mountain car. Two are written here, as examples."""

from typing import NamedTuple

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure

from bellgym.agents import Diverged, Greedy, LinearAgent, LinearSarsa, Tiles
from bellgym.agents.protocols import Update
from bellgym.core.jit import kernel

LAMBDA, TILINGS, EPISODES = 0.9, 8, 20
FAINT, MOST_TRACES = 1e-3, 1000  # Fainter traces are dropped, which leaves at most 8 × 66.


@kernel
class ReplacingRule(NamedTuple):
    alpha: float
    clears: bool
    traces: np.ndarray  # rows of tiling, feature, action and trace
    count: np.ndarray

    def update(self, values, policy, step):
        q = values.row(step.next_state)
        next_action = policy.choose(q, step.next_state, step.time)
        error = values.move_toward(step, step.reward + (0.0 if step.terminated else q[next_action]))
        kept = 0
        for i in range(self.count[0] if step.age else 0):
            tiling, feature, action, trace = self.traces[i]
            is_active = values.feature(step.state, int(tiling))[0] == feature
            if trace > FAINT and not (is_active and (self.clears or action == step.action)):
                values.add(int(feature), int(action), self.alpha * error * LAMBDA * trace)
                self.traces[kept] = tiling, feature, action, LAMBDA * trace
                kept += 1
        for tiling in range(TILINGS):
            feature = values.feature(step.state, tiling)[0]
            self.traces[kept + tiling] = float(tiling), float(feature), float(step.action), 1.0
        self.count[0] = kept + TILINGS
        return Update(error, next_action)


class ReplacingSarsa(LinearAgent):
    """An active feature's trace is set to 1. With `clears`, its other actions' are set to 0."""

    def __init__(self, env, clears=False, **kwargs):
        super().__init__(env, **kwargs)
        self.clears = clears

    def update_rule(self):
        traces = self.memory.scratch("traces", (MOST_TRACES, 4))
        count = self.memory.scratch("count", 1, int)
        return ReplacingRule(self.learning_rate, self.clears, traces, count)


VARIANTS = {
    "true online": (LinearSarsa, {"trace_decay": LAMBDA, "true_online": True}),
    "replacing traces": (ReplacingSarsa, {}),
    "replacing, and clearing the other actions'": (ReplacingSarsa, {"clears": True}),
    "accumulating traces": (LinearSarsa, {"trace_decay": LAMBDA}),
}


def mean_return(method, settings, alpha, runs):
    """Over the first episodes of all runs; NaN if one of them diverges."""
    car = gym.make("MountainCar-v0", max_episode_steps=5000)
    shared = {"gamma": 1, "exploration": Greedy(), "features": Tiles(TILINGS, tiles=8)}
    agents = (
        method(car, learning_rate=alpha / TILINGS, seed=seed, **shared, **settings)
        for seed in range(runs)
    )
    try:
        return np.mean([agent.learn_episodes(EPISODES).episode_returns for agent in agents])
    except Diverged:
        return np.nan


def run(
    runs=100, alphas=(0.2, 0.3, 0.4, 0.6, 0.8, 1.0, 1.2, 1.4, 1.6, 1.8, 2.0), variants=VARIANTS
):
    """For each variant, the mean return at each step size."""
    return {
        name: {alpha: mean_return(*VARIANTS[name], alpha, runs) for alpha in alphas}
        for name in variants
    }


def draw(numbers):
    figure = Figure((7, 4.8), layout="constrained")
    ax = figure.subplots()
    for name, returns in numbers.items():
        ax.plot(list(returns), list(returns.values()), ".-", label=name)
    ax.set(xlabel=f"α × {TILINGS}", ylabel=f"mean return of the first {EPISODES} episodes")
    ax.set(ylim=(-550, -150), title=f"Figure 12.11: Sarsa(λ) on the mountain car, λ = {LAMBDA}")
    ax.legend(loc="lower right", title="A curve ends where runs diverge.")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_12_11.png")
