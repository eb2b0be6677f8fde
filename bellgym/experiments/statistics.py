"""Summaries over seeds, with percentile bootstrap intervals that are the same on every call."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats, Ints

_DRAWS, _NUMBERS_AT_ONCE = 1000, 2**20
_MANY_SEEDS = 1000  # Beyond this, the bootstrap of a mean is a normal distribution.


class Estimate(NamedTuple):
    """A statistic and its 95% interval."""

    value: Any
    low: Any
    high: Any


def interquartile_mean(samples: Floats) -> Any:
    """The mean of the middle half, along the first axis."""
    cut = len(samples) // 4
    return np.sort(samples, axis=0)[cut : len(samples) - cut].mean(axis=0)


def finite_mean(samples: Array) -> Any:
    """The mean of the finite samples along the first axis; NaN where there are none."""
    finite = np.isfinite(samples)
    counts = finite.sum(axis=0)
    return np.where(finite, samples, 0).sum(axis=0) / np.where(counts, counts, np.nan)


def median(samples: Floats) -> Any:
    """Always one of the samples, so it is ∞ only if half of them are."""
    return np.quantile(samples, 0.5, axis=0, method="higher")


def _resamples(n: int, size: int) -> Iterator[Ints]:
    """Batches of (n, draws) indices, for samples that hold `size` numbers in all."""
    rng, n_draws = np.random.default_rng(0), _DRAWS if n < 5000 else _DRAWS // 5
    batch = max(1, _NUMBERS_AT_ONCE // size)
    for done in range(0, n_draws, batch):
        yield rng.integers(n, size=(min(batch, n_draws - done), n)).T


def _interval(draws: Array) -> tuple[Any, Any]:
    """The middle 95% of the draws that are numbers."""
    ordered, last = np.sort(draws, axis=0), (~np.isnan(draws)).sum(axis=0, keepdims=True) - 1
    cut = last // 40
    low, high = (np.take_along_axis(ordered, rank, axis=0)[0] for rank in (cut, last - cut))
    return low, high


def bootstrap(samples: Array, statistic: Callable[[Any], Any]) -> Estimate:
    """Resample the seeds, which lie along the first axis."""
    draws = [statistic(samples[seeds]) for seeds in _resamples(len(samples), samples.size)]
    return Estimate(statistic(samples), *_interval(np.concatenate(draws)))


@lru_cache(maxsize=2)
def _times_drawn(n: int) -> Floats:
    """(draws, n) How often each resample holds each seed."""
    resamples = np.concatenate(list(_resamples(n, n)), axis=1).T
    return np.array([np.bincount(seeds, minlength=n) for seeds in resamples], float)


def mean_estimate(samples: Array) -> Estimate:
    """`bootstrap(samples, finite_mean)` of a vector or a matrix, but far quicker."""
    mean, finite = finite_mean(samples), np.isfinite(samples)
    if len(samples) > _MANY_SEEDS:
        error = np.sqrt(finite_mean((samples - mean) ** 2) / np.maximum(finite.sum(axis=0), 1))
        return Estimate(mean, mean - 1.96 * error, mean + 1.96 * error)
    columns = np.array([np.where(finite, samples, 0).T, finite.T], float, order="C")
    # With `@`, BLAS would start threads, which take ten times as long on a busy machine.
    totals, counts = np.einsum("dn,k...n->kd...", _times_drawn(len(samples)), columns)
    means = totals / np.where(counts, counts, np.nan)
    # Rounding must not leave the mean of equal samples outside its interval.
    low, high = _interval(means)
    return Estimate(mean, np.minimum(low, mean), np.maximum(high, mean))


@lru_cache(maxsize=2)
def _median_ranks(n: int) -> Estimate:
    return bootstrap(np.arange(n), median)


def median_estimate(samples: Floats) -> Estimate:
    """The bootstrap of the median. It picks the same ranks from any samples of one size."""
    return Estimate(*np.sort(samples, axis=0)[list(_median_ranks(len(samples)))])


def chance_of_beating(scores: Floats, others: Floats) -> float:
    """P(a run's score exceeds that of another's run), with ties counted half."""
    ranked = np.sort(others)
    wins = np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")
    return float(wins.mean() / (2 * len(others)))
