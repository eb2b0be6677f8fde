"""Asking Optuna which values to try next."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import RandomSampler, TPESampler

from bellgym.experiments.tuning.ranges import Choices, Interval, Point, Space

_RANDOM_TRIALS = 8  # before the search begins to follow its results
_DRAWS = 500  # If so many draws find nothing new, all has been tried.


def _distribution(one: Interval | Choices) -> BaseDistribution:
    if isinstance(one, Choices):
        return CategoricalDistribution(range(len(one.options)))
    if one.integer:
        return IntDistribution(int(one.low), int(one.high), one.log)
    return FloatDistribution(one.low, one.high, one.log)


def _finished(space: Space, point: Point, rank: int) -> optuna.trial.FrozenTrial:
    distributions = {}

    def noted(name: str, one: Interval | Choices) -> Any:
        distributions[name] = _distribution(one)
        return point[name]

    space.values(noted)
    return optuna.trial.create_trial(params=point, distributions=distributions, value=rank)


def _asked(space: Space, study: optuna.Study) -> Point:
    trial, point = study.ask(), {}

    def suggested(name: str, one: Interval | Choices) -> Any:
        value: float
        if isinstance(one, Choices):
            value = trial.suggest_categorical(name, range(len(one.options)))
        elif one.integer:
            value = trial.suggest_int(name, int(one.low), int(one.high), log=one.log)
        else:
            value = one.rounded(trial.suggest_float(name, one.low, one.high, log=one.log))
        point[name] = value
        return value

    space.values(suggested)
    return point


@contextmanager
def _quietly() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def propose(
    space: Space, ranked: Sequence[Point], tried: Sequence[Point], number: int
) -> Point | None:
    """A point that has not been tried, or None if none is left.

    It depends on the arguments alone, so a search that was stopped goes on as it would have.

    Args:
        ranked: The points with results, the best first. Optuna gets their ranks, which are all
            that its sampler uses, and which also order failed runs and infinite gaps.
        tried: These, and the points that are about to run.
        number: The new trial's, which seeds the sampler.
    """
    seed = int(np.random.SeedSequence(number).generate_state(1)[0])  # 0, 1 and 3 begin alike.
    with _quietly():
        sampler = TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        informed = optuna.create_study(sampler=sampler)
        informed.add_trials([_finished(space, point, rank) for rank, point in enumerate(ranked)])
        if (point := _asked(space, informed)) not in tried:
            return point
        blind = optuna.create_study(sampler=RandomSampler(seed))
        draws = (_asked(space, blind) for _ in range(_DRAWS))
        return next((point for point in draws if point not in tried), None)
