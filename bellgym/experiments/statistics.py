"""Summaries over seeds, with percentile bootstrap intervals that are the same on every call."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Array, Floats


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


def bootstrap(samples: Array, statistic: Callable[[Any], Any]) -> Estimate:
    """Resample the seeds, which lie along the first axis."""
    rng, n = np.random.default_rng(0), len(samples)
    draws = [statistic(samples[rng.integers(n, size=n)]) for _ in range(1000 if n < 5000 else 200)]
    low = np.quantile(draws, 0.025, axis=0, method="lower")
    return Estimate(statistic(samples), low, np.quantile(draws, 0.975, axis=0, method="higher"))


def chance_of_beating(scores: Floats, others: Floats) -> float:
    """P(a run's score exceeds that of another's run), with ties counted half."""
    ranked = np.sort(others)
    wins = np.searchsorted(ranked, scores, "left") + np.searchsorted(ranked, scores, "right")
    return float(wins.mean() / (2 * len(others)))
