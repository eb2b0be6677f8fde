"""`bellgym train`."""

import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bellgym.cli import common
from bellgym.cli.common import EnvName, Json, Layout, Out
from bellgym.cli.options import env_and_options
from bellgym.core import checks
from bellgym.core.errors import Diverged, UnknownLayer
from bellgym.core.files import new_files

if TYPE_CHECKING:
    from bellgym.cli.training_course import Course
    from bellgym.experiments.measuring import Judge
    from bellgym.experiments.task_returns import TrainingRecord


def train(
    context: typer.Context,
    env_name: EnvName = common.DEFAULT_ENV,
    layout: Layout = None,
    agent: Annotated[
        str | None,
        typer.Option(
            help="See `bellgym list`, or module:Class; by default one that suits the task."
        ),
    ] = None,
    wrapper: Annotated[
        list[str] | None,
        typer.Option(
            "--wrapper", "--wrappers", help="Such as rdr or rdr:bonus=50. May be repeated."
        ),
    ] = None,
    steps: Annotated[
        float | None, typer.Option(help="How long to learn; by default until the task is solved.")
    ] = None,
    seed: int = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Train an agent, judge it on the unshaped task, and write it with a picture.

    Any argument of the env or the agent is an option too: --slip 0.2, --gamma 0.9, --epsilon 0.1.
    Where both take a name, say whose it is: --env.gamma 0.5 --agent.gamma 0.9.
    """
    common.collect_less_garbage()
    from bellgym.agents import Agent
    from bellgym.cli.training_choice import chosen_run
    from bellgym.cli.training_course import Course
    from bellgym.cli.training_run import describe_run
    from bellgym.cli.training_summary import summary
    from bellgym.experiments.measuring import Judge
    from bellgym.experiments.task_returns import TrainingRecord

    with common.announcing_compilation():
        env_id, options = env_and_options(env_name, context.args, layout)
        if agent is None:
            run, choice = chosen_run(env_id, options, wrapper or [])
        else:
            run, choice = describe_run(env_id, options, wrapper or [], agent), None
        env = run.make_env()
        learner = run.make_agent(env, seed)
        gamma, record = float(learner.gamma), TrainingRecord(learner, env)
        judge = Judge(run.make_env(shaped=False), gamma, episodes=100)
        budget = None if steps is None else checks.integer("--steps", steps, 1)
        course = Course(
            record, judge, budget, choice.settings.get("known_after") if choice else None
        )
        judge.prepare()
        folder = common.output_folder(out, f"{env_id}-{run.agent}")
        audit = _audit(env, gamma) if judge.model else None
        data, stopped_by = _learn(course, learner)
        names = "agent.npz" if isinstance(learner, Agent) else "agent.zip", "training.png"
        with new_files(folder, names) as (saved, picture):
            learner.save(saved)
            with common.keeping("agent", saved):
                if isinstance(stopped_by, Exception):
                    raise stopped_by
                judge.adopt_statistics(env)
                verdict, evaluation = _judge(learner, judge)
                _picture(record, judge.env, evaluation, course.values).savefig(picture)

    data |= verdict | {"gamma": gamma, "seed": seed, "agent": saved, "picture": picture}
    data |= {"method": run.agent, "chosen_because": choice and choice.reason}
    lines = summary(data, record, evaluation)
    if audit:
        data["audit"] = {
            "preserves_optimum": audit.preserves_optimum,
            "return_lost": audit.return_lost,
        }
        lines["Shaping"] = str(audit)
    common.show(as_json, data, lines | {"Wrote": f"{saved}, {picture}"})
    if stopped_by:
        raise typer.Exit(130)


def _audit(env: Any, gamma: float) -> Any:
    from bellgym.wrappers import audit_shaping
    from bellgym.wrappers.shaping.single import shaping_layers

    with suppress(UnknownLayer):  # Another wrapper may change the rewards as well.
        return audit_shaping(env, gamma) if shaping_layers(env) else None
    return None


def _learn(course: "Course", agent: Any) -> tuple[dict[str, Any], BaseException | None]:
    """Returns what to show, and what stopped it early if there is something worth saving."""
    from bellgym.agents import Agent
    from bellgym.agents.parts.settings import to_data

    stopped_by: BaseException | None = None
    try:
        course.run()
    except KeyboardInterrupt as interrupt:
        print("Stopped early. Keeping what has been learned.", file=sys.stderr)
        stopped_by = interrupt
    except Exception as error:
        if isinstance(error, Diverged) or not agent.num_timesteps:
            raise
        stopped_by = error
    steps = agent.num_timesteps
    data = {"steps": steps, "steps_per_second": steps and steps / course.seconds}
    if isinstance(agent, Agent):
        data |= {"fused": agent.fused, "settings": to_data(dict(agent.settings))}
    return data | {"stopped_because": course.outcome}, stopped_by


def _judge(agent: Any, judge: "Judge") -> tuple[dict[str, Any], Any]:
    from bellgym.agents import Predictor
    from bellgym.cli.training_course import exact_verdict
    from bellgym.planning import evaluate_v

    if not judge.model:
        measured = judge(agent)
        sampled = {"success_rate": measured.success_rate, "mean_return": measured.value}
        return sampled | {"episodes": judge.episodes, "gap": None, "is_optimal": None}, None
    if isinstance(agent, Predictor):
        errors = evaluate_v(agent)
        return {"v_error": errors.unweighted_rmse, "states": len(errors.states)}, errors
    evaluation = exact_verdict(agent, judge)
    names = ("value", "optimal_value", "gap", "is_optimal", "success_probability")
    return {name: getattr(evaluation, name) for name in names}, evaluation


def _picture(record: "TrainingRecord", env: Any, evaluation: Any, values: dict[int, float]) -> Any:
    from bellgym.agents import Cascade
    from bellgym.planning import VErrors
    from bellgym.plots import cascade_figure, training_figure, v_figure

    if isinstance(evaluation, VErrors):
        return v_figure(env, evaluation)
    if isinstance(record.agent, Cascade):
        return cascade_figure(record.agent, env)
    return training_figure(record.agent, env, evaluation, record.episodes(), values)
