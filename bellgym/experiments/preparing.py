"""Before any run starts: building each setting once, and choosing the γ that judges it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from bellgym.agents import Predictor
from bellgym.experiments.arguments import read_arguments
from bellgym.experiments.measuring import Found, Judge
from bellgym.experiments.names import agent_class
from bellgym.experiments.provenance import Provenance
from bellgym.experiments.run import Run, env_parameters
from bellgym.experiments.setting import Setting, with_seed
from bellgym.experiments.study import Study

#: These options change how an agent sees a task or acts in it, but not what is asked of it.
_INTERFACE_OPTIONS = ("observation", "actions", "render_mode")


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
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return text if len(text) <= 40 else f"{text[:30]}… {digest}"


def _task(run: Run, judge: Judge) -> str:
    expected = env_parameters(run.env_id)
    seeded = {key: x for key, x in run.env_options.items() if x == "seed"}
    options = read_arguments(with_seed(run, 0).env_options, expected) | seeded
    if judge.moves_differ:
        options["wrappers"] = run.wrappers
    shown = [
        f"{key}={_short(value)}"
        for key, value in sorted(options.items())
        if key not in _INTERFACE_OPTIONS
        and (key not in expected or _short(value) != _short(expected[key].default))
    ]
    if issubclass(agent_class(run.agent), Predictor):  # Each policy and γ has values of its own.
        policy = _short(run.settings.get("policy", "random"))
        shown.append(f"predicting policy={policy} at gamma={_short(judge.gamma)}")
    return ", ".join([run.env_id.rpartition(":")[2], *shown])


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


def _judge(setting: Setting, run: Run, gamma: float, found: Found | None = None) -> Judge:
    return Judge(run.make_env(shaped=False), gamma, setting.episodes, found)


def prepare(study: Study) -> list[Prepared]:
    """Build everything once, so that a bad value fails before any work.

    Unless the study gives `eval_gamma`, the largest γ among a task's settings judges them all. A
    smaller one is a way to learn faster, and would hide what a short-sighted policy gives up.
    """
    built: list[tuple[Setting, str, float, Found | None]] = []
    for setting in study.settings:
        with _built(setting) as (run, gamma):
            judge = _judge(setting, run, gamma)
            is_fixed = "seed" not in setting.run.env_options.values()
            built.append(
                (setting, _task(setting.run, judge), gamma, judge.found if is_fixed else None)
            )
    eval_gammas = {}
    for setting, task, gamma, found in sorted(built, key=lambda one: -one[2]):
        if task not in eval_gammas:
            eval_gammas[task] = gamma if study.eval_gamma is None else study.eval_gamma
            with _built(setting) as (run, _):
                _judge(setting, run, eval_gammas[task], found).prepare()
    return [
        Prepared(setting, task, gamma, eval_gammas[task], setting.provenance(), found)
        for setting, task, gamma, found in built
    ]
