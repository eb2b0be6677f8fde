"""`bellgym train`."""

import sys
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bellgym.cli import common
from bellgym.cli.common import EnvName, Json, Layout, Out
from bellgym.cli.training_summary import summary

if TYPE_CHECKING:
    from bellgym.experiments.run import Run


def train(
    context: typer.Context,
    env_name: EnvName = common.DEFAULT_ENV,
    layout: Layout = None,
    agent: Annotated[str, typer.Option(help="See `bellgym list`, or module:Class.")] = "q-learning",
    wrapper: Annotated[
        list[str] | None,
        typer.Option(
            "--wrapper", "--wrappers", help="Such as rdr or rdr:bonus=50. May be repeated."
        ),
    ] = None,
    steps: Annotated[
        float | None, typer.Option(help="The budget; by default one that suits the task.")
    ] = None,
    seed: int = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Train an agent, judge it on the unshaped task, and write it with a picture.

    Any argument of the env or the agent is an option too: --slip 0.2, --gamma 0.9, --epsilon 0.1.
    """
    from bellgym.core import checks
    from bellgym.experiments.measuring import Judge

    with common.announcing_compilation():
        env_id, options = common.env_and_options(env_name, context.args, layout)
        run = _describe(env_id, options, wrapper or [], agent)
        env = run.make_env()
        learner, judge = run.make_agent(env, seed), Judge(run.make_env(shaped=False), episodes=100)
        budget = _budget(learner) if steps is None else checks.integer("--steps", steps, 1)
        judge.prepare(run.gamma)
        folder = common.output_folder(out, f"{env_id}-{agent}")
        audit = _audit(env, run.gamma) if judge.model else None
        data, interrupted = _learn(learner, budget)
        files = {"agent": folder / ("agent.npz" if "fused" in data else "agent.zip")}
        learner.save(files["agent"])
        verdict, evaluation = _judge(learner, judge)
        files["picture"] = folder / "training.png"
        _picture(learner, judge.env, evaluation).savefig(files["picture"])

    data |= verdict | {"gamma": run.gamma, "seed": seed} | files
    lines = summary(data, learner, evaluation)
    if audit:
        data["audit"] = {
            "preserves_optimum": audit.preserves_optimum,
            "return_lost": audit.return_lost,
        }
        lines["Shaping"] = str(audit)
    common.show(as_json, data, lines | {"Wrote": ", ".join(map(str, files.values()))})
    if interrupted:
        raise typer.Exit(130)


def _describe(env_id: str, options: dict[str, Any], wrappers: list[str], agent: str) -> "Run":
    """Sort the options into the env's and the agent's."""
    from bellgym.core import checks
    from bellgym.core.signatures import keywords
    from bellgym.experiments.names import agent_class
    from bellgym.experiments.run import Run, env_keywords

    for_env = env_keywords(env_id)
    for_agent = [*(keywords(agent_class(agent)) or options), "epsilon", "temperature"]
    if "seeds" in options:
        raise ValueError("train makes one run, with --seed. For many seeds, use `bellgym sweep`.")
    if for_env is not None:
        checks.known_keys(f"{env_id} with {agent}", options, [*for_env, *for_agent, "steps"])
    settings = {k: x for k, x in options.items() if k in for_agent and k not in (for_env or [])}
    env_options = {k: x for k, x in options.items() if k not in settings}
    return Run(env_id, env_options, list(map(_wrapper, wrappers)), agent, settings)


def _wrapper(text: str) -> dict[str, Any]:
    """`rdr`, `rdr:bonus=50,gamma=0.9` or `module:Class:scale=2`, as a name and arguments."""
    name, _, arguments = text.rpartition(":")
    if not name or (arguments.lstrip("_")[:1].isupper() and "=" not in arguments):
        return {"name": text}
    words = [f"--{argument}" for argument in arguments.split(",") if argument]
    return {"name": name} | common.parse_options(words)


def _budget(agent: Any) -> int:
    """A table gets twice the span over which its default exploration fades."""
    if not hasattr(agent, "fused"):
        return 50_000
    if not hasattr(agent, "exploration_span"):
        return 200_000
    return min(2 * int(agent.exploration_span), 2 * 10**9 if agent.fused else 10**6)


def _audit(env: Any, gamma: float) -> Any:
    from bellgym.wrappers import audit_shaping
    from bellgym.wrappers.shaping.single import shaping_layers

    return audit_shaping(env, gamma) if shaping_layers(env) else None


def _learn(agent: Any, budget: int) -> tuple[dict[str, Any], bool]:
    from bellgym.core.progress import progress

    data, interrupted = {}, False
    if hasattr(agent, "fused"):
        data["fused"] = agent.fused
        agent.prepare()  # so that compiling does not count as learning
    began = time.perf_counter()
    try:
        if "fused" in data:
            agent.learn(budget, progress_bar=True)
        else:
            with progress("Learning", budget) as advance:
                agent.learn(budget, callback=lambda *_: advance(1) or True)
    except KeyboardInterrupt:
        print("Stopped early. Keeping what has been learned.", file=sys.stderr)
        interrupted = True
    rate = agent.num_timesteps / (time.perf_counter() - began)
    return data | {"steps": agent.num_timesteps, "steps_per_second": rate}, interrupted


def _judge(agent: Any, judge: Any) -> tuple[dict[str, Any], Any]:
    from bellgym.planning import evaluate

    if not judge.model:
        measured = judge(agent)
        sampled = {"success_rate": measured.success_rate, "mean_return": measured.value}
        return sampled | {"episodes": judge.episodes, "gap": None, "is_optimal": None}, None
    evaluation = evaluate(agent, judge.model)
    names = ("value", "optimal_value", "gap", "is_optimal", "success_probability")
    return {name: getattr(evaluation, name) for name in names}, evaluation


def _picture(agent: Any, env: Any, evaluation: Any) -> Any:
    from bellgym.agents import Cascade
    from bellgym.plots import cascade_figure, training_figure

    if isinstance(agent, Cascade):
        return cascade_figure(agent, env)
    return training_figure(agent, env, evaluation)
