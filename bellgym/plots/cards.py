"""The cards as which a notebook shows results: a few numbers beside a picture."""

import base64
import io
from collections.abc import Iterable, Mapping
from functools import singledispatch
from html import escape
from typing import Any

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.envs.arm.route import ArmPlan
from bellgym.envs.grid.layout import FREE, GOAL, START
from bellgym.envs.grid.plans import GridPlan
from bellgym.planning import (
    AverageEvaluation,
    AverageSolution,
    Evaluation,
    FiniteHorizon,
    HorizonEvaluation,
    Model,
    Plan,
    QErrors,
    Solution,
    VErrors,
)
from bellgym.plots.curves import plain_axes
from bellgym.plots.errors import q_figure
from bellgym.plots.figure import Figure
from bellgym.plots.paths import plan_on_ground
from bellgym.plots.policies import policy_figure
from bellgym.plots.prediction import v_figure
from bellgym.robots import Motion
from bellgym.wrappers.shaping.audit import Audit

_MOST_DRAWN, _MOST_LISTED = 100_000, 12  # states
_PIXELS_PER_INCH = 64


def html_card(
    title: str,
    facts: Mapping[str, Any],
    figure: Figure | None = None,
    notes: Iterable[str] = (),
    html: str = "",
) -> str:
    """All is taken as text, except the `html` at the end. A fact that is None is left out."""
    cell = 'style="text-align: left; padding-right: 1em"'
    rows = "".join(
        f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(_text(fact))}</td></tr>"
        for name, fact in facts.items()
        if fact is not None
    )
    remarks = "".join(f"<p>{escape(note)}</p>" for note in notes)
    image = ""
    if figure:
        figure.savefig(picture := io.BytesIO(), format="png", dpi=2 * _PIXELS_PER_INCH)
        source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
        width = round(_PIXELS_PER_INCH * figure.get_figwidth())
        image = (
            f'<img alt="{escape(title)}" width="{width}" style="max-width: 100%" src="{source}">'
        )
    # The two classes keep notebooks from typesetting what stands between dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display: flex; flex-wrap: wrap; '
        'gap: 1em 2em; align-items: flex-start"><div style="max-width: 36em">'
        f"<b>{escape(title)}</b><table>{rows}</table>{remarks}</div>{image}{html}</div>"
    )


def _text(fact: Any) -> str:
    if isinstance(fact, bool | np.bool_):
        return "yes" if fact else "no"
    if isinstance(fact, float):
        return f"{fact:.6g}".replace("inf", "∞")
    return f"{fact:,}" if isinstance(fact, int) else str(fact)


def _listed(items: Any, separator: str = ", ") -> str | None:
    if items is None or not len(items):
        return None
    rest = f"{separator}… ({len(items):,} in all)" if len(items) > _MOST_LISTED else ""
    return separator.join(map(str, items[:_MOST_LISTED])) + rest


def _size(model: Model) -> dict[str, int]:
    return {"states": model.n_states, "actions": model.n_actions}


def _policy_picture(result: Solution | Evaluation) -> Figure | None:
    return policy_figure(result.model, result) if result.model.n_states <= _MOST_DRAWN else None


@singledispatch
def card(result: Any) -> str:
    """The HTML of a result."""
    return html_card(repr(result), {})


@card.register
def _solution(best: Solution) -> str:
    facts: dict[str, Any] = {"value of the start": best.value, "γ": best.gamma}
    if isinstance(best, AverageSolution):
        facts = {"reward per step": best.value}
    facts |= {"error bound": f"{best.error_bound:.2g}", "method": best.method, **_size(best.model)}
    return html_card("The optimum", facts, _policy_picture(best), best.notes)


@card.register
def _finite_horizon(best: FiniteHorizon) -> str:
    facts = {"value of the start": best.value, "horizon": best.horizon, "γ": best.gamma}
    facts |= _size(best.model)
    return html_card("The optimum within a horizon", facts, notes=best.model.notes)


@card.register
def _evaluation(judged: Evaluation) -> str:
    is_average, success = isinstance(judged, AverageEvaluation), judged.success_probability
    horizon = judged.horizon if isinstance(judged, HorizonEvaluation) else None
    facts = {
        "optimal": judged.is_optimal,
        "reward per step" if is_average else "value": judged.value,
        "the optimum": judged.optimal_value,
        "gap": judged.gap,
        "γ": None if is_average else judged.gamma,
        "horizon": horizon,
        "chance of success": None if success is None else f"{success:.1%}",
        "mistakes in states": _listed(judged.mistakes),
    }
    picture = _policy_picture(judged) if horizon is None else None
    return html_card("A policy, judged exactly", facts, picture, judged.notes)


@card.register
def _q_errors(errors: QErrors) -> str:
    facts: dict[str, Any] = {"RMSE": errors.rmse, "bias": errors.bias, "γ": errors.gamma}
    facts |= {"mistakes in states": _listed(errors.mistakes)}
    picture = q_figure(errors.model, errors) if errors.model.n_states <= _MOST_DRAWN else None
    return html_card("Learned action values against the true ones", facts, picture)


@card.register
def _v_errors(errors: VErrors) -> str:
    facts = {"RMSE": errors.rmse, "bias": errors.bias, "γ": errors.gamma}
    facts |= {"explained variance": errors.explained_variance}
    return html_card("Learned values against the true ones", facts, v_figure(errors.model, errors))


@card.register
def _audit(audit: Audit) -> str:
    facts = {
        "keeps the optimal policy": audit.preserves_optimum,
        "return lost": audit.return_lost,
        "the true optimum": audit.optimal_value,
        "γ": audit.gamma,
        "mistakes in states": _listed(audit.mistakes),
        "loop": _listed(audit.loop, " → "),
        "detour": _listed(audit.detour, " → "),
    }
    return html_card("An audit of the shaping", facts)


@card.register
def _plan(plan: Plan) -> str:
    facts = {"length": plan.length, "moves": len(plan.actions)}
    return html_card("A shortest path", facts | {"states": _listed(plan.path.tolist(), " → ")})


@card.register
def _grid_plan(plan: GridPlan) -> str:
    start, goal = (tuple(cell) for cell in plan.path[[0, -1]].tolist())
    facts = {"from": start, "to": goal, "moves": len(plan.actions)}
    facts |= {"length in cells": plan.length, "length in metres": plan.length_m}
    tiles = np.where(np.isin(plan.ground.tiles, (START, GOAL)), np.uint8(FREE), plan.ground.tiles)
    tiles[goal] = GOAL
    picture = plan_on_ground(plan, plan.ground, tiles, plan.rules, "")
    return html_card("A shortest path", facts, picture)


def _motion_card(waypoints: Floats, length: float, unit: str) -> str:
    figure = Figure((6.5, 3.6), layout="constrained")
    ax, joints = figure.subplots(), [f"joint {k}" for k in range(waypoints.shape[1])]
    along = np.r_[0, np.linalg.norm(np.diff(waypoints, axis=0), axis=1).cumsum()]
    for joint, angles in zip(joints, waypoints.T, strict=True):
        ax.plot(along, angles, marker="." if len(along) < 30 else "", label=joint)
    plain_axes(ax)
    ax.set(xlabel="distance along the motion", ylabel=unit)
    figure.legend(loc="outside right center", frameon=False)
    facts = {"waypoints": len(waypoints), "length": length}
    return html_card("A motion that is free of collisions", facts, figure)


@card.register
def _arm_plan(plan: ArmPlan) -> str:
    return _motion_card(plan.angles_deg, plan.length, "degrees, or metres if it slides")


@card.register
def _motion(motion: Motion) -> str:
    return _motion_card(motion.waypoints, motion.length, "radians, or metres if it slides")
