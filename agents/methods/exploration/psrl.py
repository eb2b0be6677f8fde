"""Posterior sampling for reinforcement learning (Strens, 2000; Osband and others, 2013)."""

import math
from typing import NamedTuple

from bellgym.agents.bases.look_ahead import LookAheadAgent
from bellgym.agents.parts.look_ahead import Outlook, RewardMoments, Sketch
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random, below, normal, uniform
from bellgym.core.world import Env

_MOST_PIECES = 8
_CRUMB = 0.01


@inlined
def gamma_variate(shape: float, rng: Random) -> float:
    """A draw from Gamma(shape, 1), for a shape of at least 1 (Marsaglia and Tsang, 2000)."""
    d = shape - 1 / 3
    while True:
        x, u = normal(rng), 1 - uniform(rng)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and (u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))):
            return d * v


@kernel
class PosteriorSample(NamedTuple):
    gamma: float
    moments: RewardMoments
    rng: Random

    def imagine(self, sketch: Sketch, first: int, state: int, action: int) -> float:
        n, mean, squares = self.moments.of(state, action)
        for k in range(first, sketch.sizes[1]):  # Gamma draws, once normalised, are Dirichlet.
            sketch.chances[k] = gamma_variate(sketch.chances[k], self.rng)
        # The prior's share is a stick that is broken at random, with each piece going to any
        # state. That spares a draw for every state. The last crumb is left whole.
        stick = gamma_variate(1.0, self.rng)
        for left in range(_MOST_PIECES - 1, -1, -1):
            piece = stick * uniform(self.rng) if left and stick > _CRUMB * n else stick
            sketch.add(sketch.states[below(sketch.sizes[0], self.rng)], piece)
            stick -= piece
            if not stick:
                break
        spread = self.moments.scale() ** 2 + (squares + n / (n + 1) * mean * mean) / 2
        variance = spread / gamma_variate(1 + n / 2, self.rng)
        return n / (n + 1) * mean + math.sqrt(variance / (n + 1)) * normal(self.rng)

    def worth(self, sketch: Sketch, pair: int, steps_left: float, log_time: float) -> float:
        return float(sketch.rewards[pair] + self.gamma * sketch.onward(pair)[0])


class PSRL(LookAheadAgent):
    """Before each episode, draws a model from its posterior and acts optimally in that.

    A pair's next state has a Dirichlet prior with the weight of one try, spread evenly over the
    states seen so far and the episode's end. Its reward is normal with an unknown variance: the
    prior is normal-gamma, about 0, on the scale of the largest reward so far, or at least 1.

    Unlike the paper's version, it uses the values of the plan's first step throughout an episode,
    so its table needs no index for time. It plans after every episode and within long ones, unless
    that would take more than 32 backups for each real step and no pair's tries have doubled. A plan
    costs the horizon times the seen pairs.

    Args:
        env: Any env with `Discrete` actions and states that can be numbered, or its id.
        gamma: The discount.
        horizon: How many steps a plan looks ahead. By default as many as the longest episode so
            far, but at most 3 / (1 − γ) and 1,000.
        seed: Seeds the agent and, at its first reset, the env.

    Example:
        >>> from bellgym.agents import PSRL
        >>> agent = PSRL("RiverSwim-v0", seed=0).learn_episodes(500)
        >>> agent.q.argmax(axis=1).tolist()
        [1, 1, 1, 1, 1, 1]
    """

    imagined_outcomes = _MOST_PIECES

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        horizon: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, gamma, horizon, seed)

    def outlook(self, moments: RewardMoments) -> Outlook:
        return PosteriorSample(self.planning_gamma, moments, self.memory.random("posterior_rng"))
