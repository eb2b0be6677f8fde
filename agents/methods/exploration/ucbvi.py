"""Upper-confidence-bound value iteration (Azar, Osband and Munos, 2017)."""

import math
from typing import NamedTuple

from bellgym.agents.bases.look_ahead import LookAheadAgent
from bellgym.agents.parts.look_ahead import Outlook, RewardMoments, Sketch
from bellgym.core import checks
from bellgym.core.jit import kernel
from bellgym.core.world import Env


@kernel
class UpperBounds(NamedTuple):
    gamma: float
    width: float
    moments: RewardMoments

    def imagine(self, sketch: Sketch, first: int, state: int, action: int) -> float:
        return self.moments.of(state, action)[1]

    def worth(self, sketch: Sketch, pair: int, steps_left: float, log_time: float) -> float:
        n, reward, squares = self.moments.of(sketch.pairs[pair, 0], sketch.pairs[pair, 1])
        most = self.moments.scale() * steps_left
        if not n:
            return most
        onward, spread = sketch.onward(pair)
        variance = squares / n + self.gamma**2 * spread
        bonus = self.width * (math.sqrt(variance * log_time / n) + most / n)
        return min(reward + bonus + self.gamma * onward, most)


class UCBVI(LookAheadAgent):
    """Before each episode, plans with Q(s, a) = min(r̂ + b + γ·Σ P̂(s′ | s, a)·V(s′), V_max).

    The bonus is Bernstein's: b = width·(√(σ²·ln t / n) + V_max / n), after n tries of the pair
    and t steps in all. σ² is the variance of r + γ·V(s′). V_max is the return if each remaining
    step paid the size of the largest reward so far, or at least 1.

    It plans as often as `PSRL` does, and likewise uses the values of the plan's first step
    throughout.

    Args:
        env: Any env with `Discrete` actions and states that can be numbered, or its id.
        gamma: The discount.
        horizon: How many steps a plan looks ahead. By default as many as the longest episode so
            far, but at most 3 / (1 − γ) and 1,000.
        seed: Seeds the agent and, at its first reset, the env.
        width: Scales the bonus. The paper's proof needs far larger constants than practice does.

    Example:
        >>> from bellgym.agents import UCBVI
        >>> agent = UCBVI("RiverSwim-v0", seed=0).learn_episodes(500)
        >>> agent.q.argmax(axis=1).tolist()
        [1, 1, 1, 1, 1, 1]
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        horizon: int | None = None,
        seed: int | None = None,
        *,
        width: float = 1.0,
    ) -> None:
        super().__init__(env, gamma, horizon, seed)
        self.width = checks.number("width", width, 0)

    def outlook(self, moments: RewardMoments) -> Outlook:
        return UpperBounds(self.planning_gamma, self.width, moments)
