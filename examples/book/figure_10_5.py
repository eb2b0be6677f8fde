"""Figure 10.5: differential Sarsa learns which customers to turn away from a row of servers."""

import gymnasium as gym
import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

import bellgym
from bellgym.agents import DifferentialSarsa, EpsilonGreedy

PRIORITIES, FREE = (1, 2, 4, 8), np.arange(11)


def run(steps=2_000_000):
    """The learned and the exact policy and values, by free servers and priority, and the gains."""
    env = gym.make("AccessControl-v0", max_steps=None)
    agent = DifferentialSarsa(
        env, learning_rate=0.01, exploration=EpsilonGreedy(0.1), average_rate=0.01, seed=0
    ).learn(steps)
    best = bellgym.solve(env, criterion="average")
    own = bellgym.evaluate(agent, env, criterion="average", deterministic=False)
    values, exact = agent.q.max(axis=1), own.q.max(axis=1)
    exact += own.occupancy @ (values - exact)  # Only differences between the values have a meaning.
    shape = env.unwrapped.state_shape
    return {
        "accepts": agent.q.argmax(axis=1).reshape(shape),
        "exact accepts": best.q.argmax(axis=1).reshape(shape),
        "values": values.reshape(shape),
        "exact values": exact.reshape(shape),
        "time shares": own.occupancy.reshape(shape).sum(axis=1),
        "gains": {
            "while exploring": own.value,
            "greedy": bellgym.evaluate(agent, env, criterion="average").value,
            "best": best.value,
        },
    }


def draw(numbers):
    figure = Figure((7, 7), layout="constrained")
    top, bottom = figure.subplots(2, height_ratios=(2, 3), sharex=True)
    colors, dashed = ListedColormap(["#fbd9b5", "#cfe3f5"]), {"color": "black", "ls": "--", "lw": 1}
    top.pcolormesh(FREE, range(4), numbers["accepts"].T, cmap=colors)
    edge = 3.5 - numbers["exact accepts"].sum(axis=1)
    top.stairs(edge, np.arange(-0.5, 11), baseline=None, label="exact boundary", **dashed)
    top.text(1.5, 0.5, "reject", ha="center", va="center")
    top.text(6, 2.2, "accept", ha="center", va="center")
    top.set_yticks(range(4), PRIORITIES)
    gains = ", ".join(f"{gain:.3f} {name}" for name, gain in numbers["gains"].items())
    top.set_ylabel("priority")
    top.set_title(f"reward per step: {gains}", fontsize="medium")
    top.legend(loc="upper center")
    bottom.plot(numbers["values"], label=[f"priority {priority}" for priority in PRIORITIES])
    bottom.plot(numbers["exact values"], **dashed)[0].set_label("exact, while exploring")
    rare = FREE[numbers["time shares"] < 0.001].min() - 0.5
    bottom.axvspan(rare, 10.5, color="0.93", label="under 0.1% of the time")
    bottom.set(xlabel="free servers", ylabel="differential value of the best action", xticks=FREE)
    bottom.legend(loc="upper left")
    figure.suptitle("Figure 10.5: access control")
    return figure


if __name__ == "__main__":
    draw(run()).savefig("figure_10_5.png")
