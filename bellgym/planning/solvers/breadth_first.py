"""Deterministic models whose steps all pay the same: a state's value follows from its distance."""

from functools import partial

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.core.jit import compiled
from bellgym.core.world import CONTINUES
from bellgym.planning import graph
from bellgym.planning.model import Model
from bellgym.planning.solvers.engine.problem import EPSILON
from bellgym.planning.solvers.optimum import Choices, Optimum
from bellgym.planning.transitions import Transitions


@compiled
def _classify(
    table: Transitions, legal: Bools, step_reward: float, idling: float
) -> tuple[Bools, Ints, float]:
    """The ordinary steps, the states next to an exit worth taking, and what that exit pays.

    The last is NaN if the model is not of the simple kind.
    """
    ordinary = np.zeros(legal.shape, np.bool_)
    seeds, n_seeds, prize = np.empty(len(legal), np.int64), 0, -np.inf
    for state in range(len(legal)):
        exits, can_go_on = False, False
        for action in range(table.n_actions):
            if not legal[state, action]:
                continue
            k = table.entries(state, action)[0]
            reward = table.rewards[k]
            if table.endings[k] == CONTINUES:
                if reward == step_reward:
                    ordinary[state, action] = can_go_on = True
                elif reward > step_reward or table.successors[k] != state:
                    return ordinary, seeds, np.nan
            elif 0 < abs(idling) > 1e12 * abs(reward - idling):
                return ordinary, seeds, np.nan  # Rounding would decide whether it is worth taking.
            elif reward > idling:
                if prize > -np.inf and reward != prize:
                    return ordinary, seeds, np.nan
                exits, prize = True, reward
        if exits:
            seeds[n_seeds] = state
            n_seeds += 1
        elif not can_go_on and legal[state].any():
            return ordinary, seeds, np.nan
    return ordinary, seeds[:n_seeds], prize


@compiled
def _read_off(
    table: Transitions,
    legal: Bools,
    ordinary: Bools,
    distances: Ints,
    worth: Floats,
    prize: float,
) -> tuple[Floats, Ints, Bools]:
    """Values, a policy and all optimal actions. `worth[-1]` is the value of idling for ever."""
    values, policy = np.zeros(len(legal)), np.zeros(len(legal), np.int64)
    optimal = np.zeros(legal.shape, np.bool_)
    for state in range(len(legal)):
        distance = distances[state]
        for action in range(table.n_actions - 1, -1, -1):
            if not legal[state, action]:
                continue
            k = table.entries(state, action)[0]
            if table.endings[k] != CONTINUES:
                good = table.rewards[k] == (prize if distance >= 0 else worth[-1])
            else:
                nearer = (distances[table.successors[k]] == distance - 1) & (distance != 0)
                good = ordinary[state, action] & (nearer | (distance < 0))
            optimal[state, action] = good
            policy[state] = action if good else policy[state]
            values[state] = worth[distance]
    return values, policy, optimal


def solve_by_distance(model: Model, gamma: float) -> Optimum | None:
    """The exact optimum, however small γ^distance gets; None if the model does not qualify."""
    if not (model.is_deterministic and 0 < gamma < 1):
        return None
    step_reward = model.usual_reward
    idling = step_reward / (1 - gamma)
    ordinary, seeds, prize = _classify(model.table, model.action_mask, step_reward, idling)
    if not np.isfinite(prize):
        return None
    order, distances = graph.search_back(model.incoming, ordinary, seeds)
    exponents = np.arange(distances[order[-1]] + 1) * np.log(gamma)
    worth = np.append(prize * np.exp(exponents) - idling * np.expm1(exponents), idling)
    values, policy, optimal = _read_off(
        model.table, model.action_mask, ordinary, distances, worth, prize
    )
    # The last term allows for the rounding of γ, whose effect grows with the episode's length.
    largest = abs(prize) + abs(values).max()
    endless = values.min() == idling < 0 or values.max() == idling > 0
    duration = 1 / (1 - gamma) if endless else min(len(worth), 1 / (1 - gamma))
    bound = EPSILON * largest * (8 + duration)
    return Optimum(values, bound, "breadth_first", 1, partial(Choices, values, optimal, policy))
