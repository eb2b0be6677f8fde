"""The kernels that explore. All break ties at random, and never take an action worth −∞."""

import math
import sys
from typing import NamedTuple

from bellgym.agents.parts.schedules import Ramp
from bellgym.agents.protocols import USUAL_ACTIONS, Experience, highest
from bellgym.core.arrays import Floats
from bellgym.core.inlining import keep_branch
from bellgym.core.jit import inlined, kernel
from bellgym.core.random import Random, happens, random_bits, uniform

ANY_LEGAL = -sys.float_info.max  # Every legal action is worth at least this.
_DRAW_BITS = 40
_FEW = 8


@inlined
def _count_from(q: Floats, threshold: float) -> int:
    count = 0
    for action in range(len(q)):
        count += q[action] >= threshold
    return count


@inlined
def _place(draw: int, n: int) -> int:
    """Which of n things a draw picks. Whole numbers keep this short, and the next step waits."""
    return draw * n >> _DRAW_BITS


@inlined
def _pick_from(q: Floats, threshold: float, draw: int) -> int:
    skip, choice = _place(draw, _count_from(q, threshold)), 0
    for action in range(len(q) - 1):
        skip -= q[action] >= threshold
        choice += skip >= 0
    return choice


@inlined
def draw_from(q: Floats, threshold: float, rng: Random) -> int:
    """One of the actions that are worth at least `threshold`, each equally likely."""
    return _pick_from(q, threshold, random_bits(_DRAW_BITS, rng))


@inlined
def _pick_legal(q: Floats, draw: int) -> int:
    """One of the legal actions, each equally likely. Mostly all are, and that is soon guessed."""
    if _count_from(q, ANY_LEGAL) == len(q):
        keep_branch()
        return _place(draw, len(q))
    return _pick_from(q, ANY_LEGAL, draw)


@inlined
def _pick_best(q: Floats, draw: int) -> int:
    """One of the best actions, each equally likely."""
    if len(q) == USUAL_ACTIONS:
        keep_branch()
        return _pick_best_of_few(q, USUAL_ACTIONS, draw)
    if len(q) <= _FEW:
        return _pick_best_of_few(q, len(q), draw)
    return _pick_from(q, highest(q), draw)


@inlined
def _pick_best_of_few(q: Floats, n_actions: int, draw: int) -> int:
    """Among a few actions the processor soon learns which are best, and guesses them."""
    best, n_ties, ties = q[0], 1, 0  # Each hexadecimal digit of `ties` is an action.
    for action in range(1, n_actions):
        if q[action] > best:
            keep_branch()
            best, n_ties, ties = q[action], 1, action
        elif q[action] == best:
            keep_branch()
            n_ties, ties = n_ties + 1, ties | action << 4 * n_ties
    return ties >> 4 * _place(draw, n_ties) & 15


@inlined
def draw_by_chance(probabilities: Floats, rng: Random) -> int:
    """An action, each with its probability."""
    remaining, choice = uniform(rng), 0
    for action in range(len(probabilities)):
        if probabilities[action] > 0 and remaining >= 0:
            choice = action
        remaining -= probabilities[action]
    return choice


@kernel
class EpsilonGreedyPolicy(NamedTuple):
    epsilon: Ramp
    rng: Random
    scratch: Floats

    def choose(self, q: Floats, state: int, time: int) -> int:
        explores = happens(self.epsilon.at(time), self.rng)
        draw = random_bits(_DRAW_BITS, self.rng)
        return _pick_legal(q, draw) if explores else _pick_best(q, draw)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        epsilon, best = self.epsilon.at(time), highest(q)
        if_legal = epsilon / _count_from(q, ANY_LEGAL)
        if_best = (1 - epsilon) / _count_from(q, best)
        for action in range(len(q)):
            is_legal, is_best = q[action] >= ANY_LEGAL, q[action] == best
            self.scratch[action] = if_legal * is_legal + if_best * is_best
        return self.scratch

    def note(self, step: Experience) -> None:
        pass


@kernel
class BoltzmannPolicy(NamedTuple):
    temperature: Ramp
    rng: Random
    scratch: Floats

    def choose(self, q: Floats, state: int, time: int) -> int:
        return draw_by_chance(self.probabilities(q, state, time), self.rng)

    def probabilities(self, q: Floats, state: int, time: int) -> Floats:
        temperature, best, total = max(self.temperature.at(time), 1e-300), highest(q), 0.0
        for action in range(len(q)):
            # No exponent is positive, so nothing overflows.
            self.scratch[action] = math.exp((q[action] - best) / temperature)
            total += self.scratch[action]
        for action in range(len(q)):
            self.scratch[action] /= total
        return self.scratch

    def note(self, step: Experience) -> None:
        pass
