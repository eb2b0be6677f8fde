"""The optimum of a model by the quickest method, remembered for the next call."""

from dataclasses import replace
from functools import partial

from bellgym.core.arrays import Floats
from bellgym.planning.model import Model
from bellgym.planning.solvers.breadth_first import solve_by_distance
from bellgym.planning.solvers.engine.problem import EPSILON
from bellgym.planning.solvers.general import solve_by_components
from bellgym.planning.solvers.mixing import solve_if_mixing
from bellgym.planning.solvers.optimum import Choices, Optimum


def find_optimum(model: Model, gamma: float, tolerance: float | None) -> Optimum:
    """Solve to `tolerance`, or as near to it as floating point allows."""
    if model.shaping and model.shaping.gamma == gamma:
        # Adding and removing the potential would drown small values in rounding error.
        original, potential, _ = model.shaping
        found, shift = find_optimum(original, gamma, tolerance), potential * ~model.terminal
        bound = found.error_bound + 8 * EPSILON * float(abs(potential).max()) / max(1 - gamma, 1e-3)
        choose = partial(_shifted, found, shift)
        return replace(found, values=found.values - shift, error_bound=bound, choose=choose)
    return (
        solve_by_distance(model, gamma)
        or solve_if_mixing(model, gamma, tolerance)
        or solve_by_components(model, gamma, tolerance)
    )


def _shifted(found: Optimum, shift: Floats) -> Choices:
    return found.choices._replace(values=found.choices.values - shift)


def best_optimum(model: Model, gamma: float) -> Optimum:
    """The optimum to the last digit, which policies are judged against. Do not modify it."""
    if model.memo.get("gamma") != gamma:
        found = find_optimum(model, gamma, None)
        sharp = partial(Choices._make, found.choices)  # This also lets go of the solver's arrays.
        best = replace(found, values=found.choices.values, choose=sharp, obvious_policy=None)
        model.memo.update(optimum=best, gamma=gamma)
    optimum: Optimum = model.memo["optimum"]
    return optimum
