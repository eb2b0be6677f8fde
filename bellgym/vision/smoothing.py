"""Choosing how much to smooth the singletons, by cross-validation."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.vision.singletons import SmoothedFit, plane

#: From nearly a plane to nearly unsmoothed.
_CANDIDATES = (100, 10, 1, 0.1, 0.01, 1e-3, 1e-4)
_N_FOLDS = 5
#: Further folds are left out once this many samples are held out, and this many rules have fired.
_ENOUGH_HELD_OUT, _ENOUGH_WORK = 1000, 400_000
#: The search ends once the squared error has risen to this multiple of the least.
_CLEARLY_WORSE = 1.1
#: By how many standard errors a candidate must beat the plane, unless it halves its error.
_CLEARLY_BETTER = 2.5


class _Fold:
    """Some samples that are held out, and a model of the others."""

    def __init__(self, design: Any, inputs: Floats, roughness: Any, held: Ints) -> None:
        self.inputs, self.held, self.kept = inputs, held, np.delete(np.arange(len(inputs)), held)
        self.fit, self.held_design = SmoothedFit(design[self.kept], roughness), design[held]

    def squared_errors(self, target: Floats) -> Iterator[Floats]:
        """On the held-out samples: first the plane's, then each candidate's."""
        heights = target - plane(self.inputs[self.kept], target[self.kept], self.inputs)
        yield heights[self.held] ** 2
        singletons = None
        for smoothing in _CANDIDATES:
            singletons = self.fit.solve(heights[self.kept], smoothing, 1e-3, guess=singletons)
            yield (self.held_design @ singletons - heights[self.held]) ** 2


def _best(folds: list[_Fold], target: Floats) -> float:
    target = target / (abs(target).max() or 1.0)
    trials = map(np.concatenate, zip(*(fold.squared_errors(target) for fold in folds), strict=True))
    best, least = math.inf, (on_plane := next(trials))
    for smoothing, errors in zip(_CANDIDATES, trials, strict=True):
        if errors.sum() < least.sum():
            best, least = smoothing, errors
        elif errors.sum() > _CLEARLY_WORSE * least.sum():
            break
    gains = on_plane - least
    standard_error = gains.std() / math.sqrt(len(gains))
    needed = min(_CLEARLY_BETTER * standard_error, on_plane.mean() / 2)
    return best if gains.mean() > needed else math.inf


def choose_smoothing(
    design: Any, inputs: Floats, outputs: Floats, roughness: Any, rng: np.random.RandomState
) -> Floats:
    """For each output, the smoothing that best predicts samples that were held out.

    It is ∞, which leaves the singletons on the plane, unless another is clearly better.
    """
    if len(inputs) < _N_FOLDS:
        return np.full(outputs.shape[1], math.inf)
    parts = np.array_split(rng.permutation(len(inputs)), _N_FOLDS)
    n_needed = math.ceil(max(_ENOUGH_HELD_OUT / len(parts[0]), _ENOUGH_WORK / design.nnz))
    folds = [_Fold(design, inputs, roughness, held) for held in parts[:n_needed]]
    return np.array([_best(folds, target) for target in outputs.T])
