"""What `bellgym train` prints."""

from typing import Any

import numpy as np

from bellgym.agents import Agent, TabularAgent
from bellgym.experiments.task_returns import TrainingRecord
from bellgym.planning import VErrors
from bellgym.planning.solvers.solution import follow
from bellgym.wrappers.shaping.single import shaping_layers


def summary(data: dict[str, Any], record: TrainingRecord, evaluation: Any) -> dict[str, str]:
    """A label and a text for each line."""
    agent, way = record.agent, ""
    if isinstance(agent, Agent):
        slowed_by = type(agent.unfused_layer or agent).__name__
        way = ", fused" if agent.fused else f", stepping {slowed_by}"
    lines = {}
    if reason := data["chosen_because"]:
        lines["Agent"] = f"{data['method']}, because {reason}"
        lines |= {"Settings": repr(agent)} if isinstance(agent, Agent) else {}
    lines["Trained"] = f"{data['steps']:,} steps at {data['steps_per_second']:,.0f} steps/s{way}"
    if reason := data["stopped_because"]:
        lines["Stopped"] = f"because {reason}"
    returns, lengths = (column[len(column) * 9 // 10 :] for column in record.episodes())
    if len(returns):
        lines["Last episodes"] = (
            f"return {np.mean(returns):.4g} in {np.mean(lengths):,.1f} "
            "steps, exploration included and shaping left out"
        )
    if evaluation is None:
        lines["Mean return"] = f"{data['mean_return']:.6g} over {data['episodes']} fresh episodes"
        if data["success_rate"] >= 0:
            lines["Success"] = f"{data['success_rate']:.0%}"
        return lines
    if isinstance(evaluation, VErrors):
        where = f"over the {data['states']:,} states that the policy can reach"
        return lines | {"Error of v": f"{data['v_error']:.3g}, the root mean square {where}"}
    kind = "greedy" if evaluation.policy.max(axis=1).min() == 1 else "stochastic"
    lines["Learned value"] = f"{data['value']:.6g}, exactly, for the {kind} policy"
    lines["Optimal value"] = f"{data['optimal_value']:.6g}, at gamma={data['gamma']:g}"
    lines["Gap"] = f"{data['gap']:.3g} ({'optimal' if data['is_optimal'] else 'not optimal'})"
    if data["success_probability"] is not None:
        lines["Success"] = f"{data['success_probability']:.1%} within the episode limit"
    never_arrives = data["success_probability"] == 0 and not data["is_optimal"]
    if never_arrives and isinstance(agent, TabularAgent):
        lines["Hint"] = _why_it_never_arrives(agent, evaluation, lengths)
    elif never_arrives:
        lines["Hint"] = "Try more --steps."
    return lines


def _why_it_never_arrives(agent: Any, evaluation: Any, last_lengths: Any) -> str:
    model = evaluation.model
    path, ends = follow(model, evaluation.policy.argmax(axis=1), model.likeliest_start)
    loop = "" if ends else f"The greedy policy loops through state {path[-1]}. "
    if evaluation.gamma == 1 and model.usual_reward == 0:
        return loop + "At gamma=1, wandering costs nothing. Try --step-reward -1, or --gamma 0.99."
    timeouts = np.asarray(last_lengths) >= (model.max_steps or float("inf"))
    if len(last_lengths) and timeouts.mean() < 0.5 and not ends:
        return (
            loop
            + "Episodes end while exploring, so try a smaller --learning-rate, or more --steps."
        )
    has_help = shaping_layers(agent.env) or agent.settings.get("initial_q")
    return loop + "Try more --steps" + ("." if has_help else ", --wrapper rdr or --initial-q 100.")
