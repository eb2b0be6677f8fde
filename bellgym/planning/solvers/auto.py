"""The optimum of a model by the quickest method, remembered for the next call."""

from dataclasses import replace

from bellgym.planning.model import Model
from bellgym.planning.solvers.bellman import EPSILON
from bellgym.planning.solvers.discounted import solve_discounted
from bellgym.planning.solvers.optimum import Optimum
from bellgym.planning.solvers.undiscounted import Undiscounted


def find_optimum(model: Model, gamma: float, tolerance: float) -> Optimum:
    """Solve to `tolerance`, or as near to it as floating point allows."""
    if model.shaping and model.shaping.gamma == gamma:
        # Adding and removing the potential would drown small values in rounding error.
        original, potential, _ = model.shaping
        found = find_optimum(original, gamma, tolerance)
        bound = found.error_bound + 8 * EPSILON * float(abs(potential).max()) / max(1 - gamma, 1e-3)
        return replace(found, values=found.values - potential * ~model.terminal, error_bound=bound)
    if gamma == 1:
        return Undiscounted(model).solve()
    return solve_discounted(model, gamma, tolerance)


def best_optimum(model: Model, gamma: float) -> Optimum:
    """The optimum to full precision, which policies are judged against. Do not modify it."""
    if model.memo.get("gamma") != gamma:
        model.memo.update(optimum=find_optimum(model, gamma, 0.0), gamma=gamma)
    optimum: Optimum = model.memo["optimum"]
    return optimum
