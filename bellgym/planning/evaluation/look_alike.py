"""Judging a policy that cannot tell the states apart against the best of its kind."""

from dataclasses import replace

from bellgym.planning.evaluation.discounted import Evaluation
from bellgym.planning.solvers.look_alike import all_look_alike, best_mixture


def among_its_kind(judged: Evaluation) -> Evaluation:
    """The evaluation with the optimum that the observations allow, if all states look alike.

    An array that acts differently in each state sees more than the env shows, and is left as it is.
    """
    model = judged.model
    if not all_look_alike(model):
        return judged
    rows = judged.policy[~model.terminal]
    if (rows != rows[0]).any():
        return judged
    best = best_mixture(model, judged.gamma)
    if (gap := best.value - judged.value) > best.error_bound:
        return replace(judged, optimal_value=best.value, gap=gap)
    same = {"value": best.value, "optimal_value": best.value, "mistakes": judged.mistakes[:0]}
    return replace(judged, gap=0.0, is_optimal=True, **same)  # type: ignore[arg-type]
