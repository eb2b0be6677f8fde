"""The last resort: the model of an env that is explored, with all its wrappers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from typing import Any

import gymnasium as gym
import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Floats
from bellgym.core.errors import UnknownLayer
from bellgym.core.support import WrapsModel, implements, is_vector, support
from bellgym.core.world import Env
from bellgym.planning.exploring import memory
from bellgym.planning.exploring.exploration import Exploration
from bellgym.planning.exploring.interruptions import Refusal
from bellgym.planning.exploring.runner import Runner
from bellgym.planning.exploring.sandbox import borrowed, without_timekeepers
from bellgym.planning.model import Model, what_defines
from bellgym.planning.problems import ToExplore
from bellgym.planning.sources.goals import success_in
from bellgym.planning.sources.vector_envs import common_answer


@contextmanager
def _running(env: Env) -> Iterator[Runner]:
    try:
        with borrowed(env) as sandbox:
            yield Runner(sandbox)
    except (Refusal, RecursionError) as refusal:
        names = dict.fromkeys(
            type(x).__name__ for x in (without_timekeepers(env)[0], env.unwrapped)
        )
        raise UnknownLayer(
            f"bellgym cannot find the exact model of {' around '.join(names)}: {refusal}."
        ) from refusal.__cause__


def _checked(problem: ToExplore, env: Env) -> ToExplore:
    seeds, ignore = problem.seeds, problem.ignore
    if isinstance(seeds, Integral):
        raise ValueError(f"seeds must list the seeds, as [{seeds}] or range({seeds}) does.")
    if seeds is not None:
        seeds = [checks.integer("Each seed", seed, 0, 2**32 - 1) for seed in seeds]
        checks.integer("The number of seeds", len(seeds), 1)
    ignore = [ignore] if isinstance(ignore, str) else list(ignore)
    max_states = checks.integer("max_states", problem.max_states, 1)
    return ToExplore(env, seeds, ignore, max_states, problem.is_success or success_in(env))


def _explored(problem: ToExplore, env: Env) -> Model:
    with _running(env) as runner:
        return Exploration(runner, _checked(problem, env), is_automatic=False).model()


def remembered(env: Env) -> Model:
    """As `Model.explore` with its defaults, but only once for each task."""
    with _running(env) as runner:
        if (answer := memory.recall(runner)) is None:
            try:
                answer = Exploration(runner, _checked(ToExplore(env), env), True).model()
            except Refusal as refusal:
                memory.remember(runner, Refusal(*refusal.args))
                raise
            memory.remember(runner, answer)
        if isinstance(answer, Refusal):
            raise Refusal(*answer.args)
        return answer


def first_observations(env: Env, n_states: int) -> Floats:
    """The exact probability that `reset` shows each number."""
    with _running(env) as runner:
        base = tuple(runner.sandbox.base)
        ways = runner.sandbox.chance.ways(lambda: int(runner.reset(base).observation))
        if runner.sandbox.has_escaped() or not all(0 <= state < n_states for state in ways):
            raise Refusal(f"its reset() does not give a state from 0 to {n_states - 1} by chance")
    return np.bincount(list(ways), list(ways.values()), n_states).astype(float)


def by_exploring(problem: Any) -> Model | None:
    """See `Model.explore`. An env gets here if no other source has its model."""
    if isinstance(problem, ToExplore):
        if not isinstance(problem.env, gym.Env) and not is_vector(problem.env):
            raise ValueError(f"Model.explore takes an env, as gym.make gives; got {problem.env!r}.")
        return common_answer(problem.env, partial(_explored, problem), what_defines)
    if not isinstance(problem, gym.Env):
        return None
    if implements(support(without_timekeepers(problem)[0]), WrapsModel):
        return None  # That layer has had its say.
    return remembered(problem)
