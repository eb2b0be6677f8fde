"""Before any run starts: building each setting once, and choosing the γ that judges it."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from gymnasium import ObservationWrapper
from gymnasium.wrappers import MaxAndSkipObservation, StickyAction, TimeLimit

from bellgym.agents import Predictor
from bellgym.experiments.arguments import parameters, read_arguments
from bellgym.experiments.content import as_json
from bellgym.experiments.env_makers import EnvMaker
from bellgym.experiments.measuring import Found, Judge
from bellgym.experiments.names import agent_class
from bellgym.experiments.provenance import Provenance
from bellgym.experiments.regret import never_ends
from bellgym.experiments.run import Run, env_parameters
from bellgym.experiments.setting import Setting, with_seed
from bellgym.experiments.study import Study
from bellgym.planning import solve

#: These options change how an agent sees a task or acts in it, but not what is asked of it.
_INTERFACE_OPTIONS = {"observation", "actions", "render_mode"}
_CHANGING_THE_TASK = MaxAndSkipObservation, StickyAction, TimeLimit


@dataclass(frozen=True)
class Prepared:
    """A setting that is known to build.

    Attributes:
        task: The env and its options. Only settings on one task are compared.
        gamma: The discount that its agent learns with.
        eval_gamma: The discount that judges it.
        found: What exploring its env has given, so that no run has to do that again.
    """

    setting: Setting
    task: str
    gamma: float
    eval_gamma: float
    provenance: Provenance
    found: Found | None = None

    def resolved(self) -> dict[str, Any]:
        """Its task and the discount that judges it, as a folder stores them."""
        return {"task": self.task, "eval_gamma": self.eval_gamma}


def _short(value: Any) -> str:
    value = dict(sorted(value.items(), key=str)) if isinstance(value, dict) else value
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return text if len(text) <= 40 else f"{text[:30]}… {digest}"


def task_name(env_id: str, options: dict[str, Any]) -> str:
    """An env and those of its options that decide what is asked of an agent."""
    shown = (f"{key}={_short(options[key])}" for key in sorted(options.keys() - _INTERFACE_OPTIONS))
    return ", ".join([env_id.rpartition(":")[2], *shown])


def _wrappers_of_the_task(setting: Setting, run: Run, judge: Judge) -> list[int]:
    """The places of the wrappers that change what is asked, and not just how it is learned."""
    acting = setting.acting_wrappers()
    known = [place for place, cls in acting.items() if issubclass(cls, _CHANGING_THE_TASK)]
    others = [k for k in acting if k not in known and not issubclass(acting[k], ObservationWrapper)]
    do_others = judge.moves_differ
    with suppress(ValueError):  # The rest may not build or be explored without them.
        if others and judge.model and not do_others:
            rest = replace(run, wrappers=[x for k, x in enumerate(run.wrappers) if k not in others])
            models = judge.model, judge_of(setting, rest, judge.gamma).model or judge.model
            ours, theirs = (solve(model).value for model in models)
            is_alike = math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-5)
            do_others = models[0].max_steps != models[1].max_steps or not is_alike
    return sorted(known + others * do_others)


def _as_call(wrapper: Any) -> str:
    given = dict(wrapper) if isinstance(wrapper, dict) else {"name": wrapper}
    return f"{given.pop('name')}({', '.join(f'{key}={x}' for key, x in given.items())})"


def _task(setting: Setting, judge: Judge, wrappers: list[int]) -> str:
    run = setting.run
    expected = env_parameters(run.env_id)
    seeded = {key: x for key, x in run.env_options.items() if x == "seed"}
    options = read_arguments(with_seed(run, 0).env_options, expected) | seeded
    if wrappers:
        acting = (as_json(run.wrappers[place]) for place in wrappers)
        options["wrappers"] = " ".join(map(_as_call, acting))
    unusual = {
        key: value
        for key, value in options.items()
        if key not in expected or _short(value) != _short(expected[key].default)
    }
    task = task_name(str(run.env_id), unusual)
    if setting.explore:
        task += f", explored with {_short(setting.explore)}"
    if issubclass(agent_class(run.agent), Predictor):  # Each policy and γ has values of its own.
        policy = _short(run.settings.get("policy", "random"))
        task += f", predicting policy={policy} at gamma={_short(judge.gamma)}"
    return task


def _build(run: Run) -> tuple[Run, float]:
    """The run of seed 0, and its agent's discount."""
    run = with_seed(run, 0)
    return run, float(run.make_agent(run.make_env(), seed=0).gamma)


def _with_first_items(data: Any) -> Iterator[Any]:
    """Copies of some arguments, in each of which one list has given way to its first item."""
    if isinstance(data, dict):
        for key, item in data.items():
            firsts = item[:1] if isinstance(item, list) else _with_first_items(item)
            yield from (data | {key: first} for first in firsts)


def _meant_a_sweep(run: Run) -> bool:
    """Whether a run that does not build would, with a single value in place of a list."""
    tries = [replace(run, env_options=one) for one in _with_first_items(run.env_options)]
    tries += [replace(run, settings=one) for one in _with_first_items(run.settings)]
    for i, wrapper in enumerate(run.wrappers):
        before, after = run.wrappers[:i], run.wrappers[i + 1 :]
        tries += [replace(run, wrappers=[*before, x, *after]) for x in _with_first_items(wrapper)]
    for changed in tries:
        with suppress(ValueError):
            _build(changed)
            return True
    return False


@contextmanager
def _built(setting: Setting) -> Iterator[tuple[Run, float]]:
    """As `_build`. Any `ValueError` names the setting."""
    try:
        with setting.unpacked() as run:
            try:
                built = _build(run)
            except ValueError as error:
                hint = " To try each of several values, write { sweep = [...] }."
                raise ValueError(f"{error}{hint * _meant_a_sweep(run)}") from error
            yield built
    except ValueError as error:
        raise ValueError(f"Variant {setting.label!r}: {error}") from error


def judge_of(setting: Setting, run: Run, gamma: float, found: Found | None = None) -> Judge:
    """The judge of a setting, on a new env of `run`, which is its run for one seed."""
    return Judge(run.make_env(shaped=False), gamma, setting.test_episodes, found, setting.explore)


def _require_feasible(setting: Setting, run: Run, judge: Judge) -> None:
    if isinstance(run.env_id, EnvMaker) and run.make_env().unwrapped is judge.env.unwrapped:
        raise ValueError(f"{run.env_id} must make a new env at each call, but gave the same twice.")
    if setting.unit != "episodes":
        return
    if judge.model and never_ends(judge.model):
        raise ValueError(
            "No episode of this env ever ends. Give it a time limit with max_episode_steps, or "
            "give the budget in steps."
        )
    if "exploration_fraction" in parameters(agent_class(run.agent)):
        raise ValueError("Its exploration falls over a share of all steps, so give it steps.")


def prepare(study: Study) -> list[Prepared]:
    """Build everything once, so that a bad value fails before any work.

    Unless the study gives `eval_gamma`, the largest γ among a task's settings judges them all. A
    smaller one is a way to learn faster, and would hide what a short-sighted policy gives up.
    """
    built: list[tuple[Setting, str, float, Found | None]] = []
    explored: dict[str, Found | None] = {}
    changing: dict[str, list[int]] = {}
    for setting in study.settings:
        with _built(setting) as (run, gamma):
            env = repr([setting.run.env_id, setting.run.env_options, run.wrappers, setting.explore])
            judge = judge_of(setting, run, gamma, explored.get(env))
            _require_feasible(setting, run, judge)
            if setting.explore:
                explored[env] = judge.found
            found = None if setting.depends_on_seed else judge.found
            if env not in changing:
                changing[env] = _wrappers_of_the_task(setting, run, judge)
            built.append((setting, _task(setting, judge, changing[env]), gamma, found))
    eval_gammas = {}
    for setting, task, gamma, found in sorted(built, key=lambda one: -one[2]):
        if task not in eval_gammas:
            eval_gammas[task] = gamma if study.eval_gamma is None else study.eval_gamma
            with _built(setting) as (run, _):
                judge_of(setting, run, eval_gammas[task], found).prepare()
    return [
        Prepared(setting, task, gamma, eval_gammas[task], setting.provenance(), found)
        for setting, task, gamma, found in built
    ]
