"""The B-spline neuro-fuzzy model."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats
from bellgym.core.bsplines import BSplineBasis, active_features, bspline_basis, design_matrix
from bellgym.vision.passes import Pass, epochs, shuffled_passes
from bellgym.vision.samples import checked_inputs, checked_samples
from bellgym.vision.singletons import least_squares, online_pass, plane

#: With these limits, fitting needs less than about 2 GB.
MOST_RULES, MOST_ACTIVATIONS = 10**6, 3 * 10**7
_AUTO_RULES, _AUTO_TERMS = 4096, 12


class BSplineRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A fuzzy rule table whose terms are B-splines, and whose conclusions are learned.

    Each input is covered by evenly spaced B-splines, its linguistic terms. Each combination j of
    terms is a rule with a constant output, its singleton w_j. The product φ_j(x) of its terms is
    how strongly the rule fires. These strengths sum to 1, so that

        y = Σ_j w_j·φ_j(x)

    needs no further defuzzification. An input outside the limits counts as the nearest one inside.
    The singletons start on the least-squares plane, so that a rule without data follows the trend.

    Args:
        n_terms: The terms on each input. "auto" is the most, from 2 to 12, that make at most 4,096
            rules. An input that never varies has no effect.
        degree: 0 gives crisp intervals, 1 triangles, 2 quadratic splines. It must be below
            `n_terms`. "auto" is 2, or 1 for more than six inputs, or less if terms are few.
        limits: (low, high), or such a pair for each input. None is the range of the first samples.
        solver: How `fit` learns. "least_squares" minimises ‖Φw − y‖² + smoothing·Σ (d_j − d_k)²
            over neighbouring rules, d being a singleton's height above the plane. "online" repeats
            Δw = η·(y − wᵀφ)·φ / ‖φ‖², as `partial_fit` does once.
        smoothing: Above 0. It makes rules with little data follow their neighbours.
        learning_rate: η, up to 1. During `fit` it falls smoothly towards zero.
        n_epochs: The online solver's passes. "auto" makes about 60,000 updates.
        random_state: Seeds the order in which the online solver visits the samples.

    Attributes:
        singletons_: Shaped (terms, ..., terms, outputs), with an axis for each input.
        centres_: (inputs, terms) Where each term is centred.
        limits_: (inputs, 2) The range that the terms cover.
        basis_: The terms, on inputs that are scaled from their limits to [0, 1].
    """

    def __init__(
        self,
        n_terms: int | str = "auto",
        degree: int | str = "auto",
        *,
        limits: ArrayLike | None = None,
        solver: str = "least_squares",
        smoothing: float = 0.01,
        learning_rate: float = 0.5,
        n_epochs: int | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_terms = n_terms
        self.degree = degree
        self.limits = limits
        self.solver = solver
        self.smoothing = smoothing
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Lay out the terms and learn the singletons, for one output or several."""
        inputs, outputs = checked_samples(self, X, y)
        online = checks.one_of("solver", self.solver, ["least_squares", "online"]) == "online"
        smoothing = checks.number("smoothing", self.smoothing, above=0)
        n_epochs, rng = epochs(self.n_epochs, len(inputs)), check_random_state(self.random_state)
        passes = shuffled_passes(n_epochs, len(inputs), self._rate(), rng)
        self._start(inputs, outputs, np.asarray(y).ndim)
        if online:
            return self._learn_online(inputs, outputs, passes)
        design, table = design_matrix(self.basis_, self._scaled(inputs)), self._table()
        shape = self.singletons_.shape[:-1]
        table += least_squares(design, outputs - design @ table, shape, smoothing)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn online, with one pass in the order given.

        The first call lays out the terms, so give `limits` unless its samples span the range.
        """
        trained = self._table()[0] if hasattr(self, "singletons_") else None
        inputs, outputs = checked_samples(self, X, y, like=trained)
        in_order = Pass(np.arange(len(inputs)), self._rate())
        if trained is None:
            if len(inputs) == 1 and self.limits is None:
                raise ValueError("1 sample spans no range to lay the terms on. Pass limits.")
            self._start(inputs, outputs, np.asarray(y).ndim)
        return self._learn_online(inputs, outputs, [in_order])

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs, shaped as `y` was."""
        check_is_fitted(self, "singletons_")
        points, table = self._scaled(checked_inputs(self, X)), self._table()
        outputs = np.empty((len(points), table.shape[1]))
        rows_at_once = max(1, 2**20 // (self.basis_.n_active * table.shape[1]))
        for first in range(0, len(points), rows_at_once):
            rows = slice(first, first + rows_at_once)
            rules, levels = active_features(self._own_basis(), points[rows], points.shape[1])
            outputs[rows] = (levels[:, None] @ table[rules])[:, 0]
        return outputs[:, 0] if self._y_ndim == 1 else outputs

    def rules(
        self, input_names: Sequence[str] | None = None, output_names: Sequence[str] | None = None
    ) -> list[str]:
        """Each rule as a sentence, such as "IF x0 is about 0.5 AND x1 is about 2 THEN y = 1.25"."""
        check_is_fitted(self, "singletons_")
        table = self._table()
        default = [f"x{k}" for k in range(self.n_features_in_)]
        inputs = _names("input_names", input_names, getattr(self, "feature_names_in_", default))
        default = ["y"] if self._y_ndim == 1 else [f"y{k}" for k in range(table.shape[1])]
        outputs = _names("output_names", output_names, default)
        terms = [
            [f"{name} is about {centre}" for centre in _rounded(centres)]
            for name, centres in zip(inputs, self.centres_, strict=True)
        ]
        return [
            f"IF {' AND '.join(premises)} THEN "
            + ", ".join(f"{name} = {w:.4g}" for name, w in zip(outputs, row, strict=True))
            for premises, row in zip(itertools.product(*terms), table, strict=True)
        ]

    def _start(self, inputs: Array, outputs: Floats, y_ndim: int) -> None:
        n_inputs = inputs.shape[1]
        n_terms, degree = self._terms_and_degree(n_inputs)
        basis = bspline_basis([np.linspace(0, 1, n_terms + 1 - degree)] * n_inputs, degree)
        _check_activations(basis, len(inputs))
        self.limits_, self.basis_, self._y_ndim = self._limits(inputs), basis, y_ndim
        # Singletons that lie on a plane at these points (Greville's) reproduce that plane.
        knots, width = (basis.knots[0, 1:-1], degree) if degree else (basis.knots[0], 2)
        centres = np.lib.stride_tricks.sliding_window_view(knots, width).mean(axis=1)
        self.centres_ = self.limits_[:, :1] + np.diff(self.limits_) * centres
        grid = np.stack(np.meshgrid(*[centres] * n_inputs, indexing="ij", copy=False), axis=-1)
        self.singletons_ = plane(self._scaled(inputs), outputs, grid)

    def _terms_and_degree(self, n_inputs: int) -> tuple[int, int]:
        degree = None if self.degree == "auto" else checks.integer("degree", self.degree, 0, 10)
        fewest = 1 + (degree or 0)
        if self.n_terms == "auto":
            fitting = [n for n in range(_AUTO_TERMS + 1) if n**n_inputs <= _AUTO_RULES]
            n_terms = max(2, fewest, *fitting)
        else:
            n_terms = checks.integer(f"n_terms (degree={self.degree})", self.n_terms, fewest)
        if max(n_terms, 2) ** n_inputs > MOST_RULES:
            raise ValueError(
                f"{n_terms} terms on each of {n_inputs:,} inputs make {n_terms}^{n_inputs} rules, "
                f"too many for memory: the limit is {MOST_RULES:,}. Use fewer terms, or reduce "
                "the inputs first, with OutputRelatedFeatures or PCA."
            )
        affordable = 2 if n_inputs <= 6 else 1  # A sample fires (degree + 1)^inputs rules.
        return n_terms, min(affordable, n_terms - 1) if degree is None else degree

    def _limits(self, inputs: Array) -> Floats:
        if self.limits is None:
            return np.stack([inputs.min(axis=0), inputs.max(axis=0)], axis=1).astype(float)
        limits, shape = np.array(self.limits, float), (inputs.shape[1], 2)
        if limits.shape not in ((2,), shape) or not (
            np.isfinite(limits).all() and (np.diff(limits) > 0).all()
        ):
            raise ValueError(
                f"limits must be one finite (low, high), or {shape[0]} of them, with low < high; "
                f"got {self.limits!r}."
            )
        return np.broadcast_to(limits, shape).copy()

    def _scaled(self, inputs: Array) -> Floats:
        low, high = self.limits_.T
        scaled: Floats = (inputs.clip(low, high) - low) / np.where(high > low, high - low, 1.0)
        return scaled

    def _table(self) -> Floats:
        """The singletons, as a view with a row for each rule."""
        return self.singletons_.reshape(self.basis_.n_features, -1)

    def _own_basis(self) -> BSplineBasis:
        """The basis with fresh scratch space, so that a model in read-only memory predicts."""
        return self.basis_._replace(scratch=np.empty_like(self.basis_.scratch))

    def _rate(self) -> float:
        return checks.number("learning_rate", self.learning_rate, high=1, above=0)

    def _learn_online(self, inputs: Array, outputs: Floats, passes: Iterable[Pass]) -> Self:
        _check_activations(self.basis_, len(inputs))
        rules, levels = active_features(self._own_basis(), self._scaled(inputs), inputs.shape[1])
        for order, rate in passes:
            online_pass(self._table(), rules, levels, outputs, order, rate)
        return self


def _check_activations(basis: BSplineBasis, n_samples: int) -> None:
    if n_samples * basis.n_active > MOST_ACTIVATIONS:
        raise ValueError(
            f"{n_samples:,} samples that each fire {basis.n_active:,} rules are too many for "
            "memory. Use a lower degree, fewer inputs, or partial_fit on smaller batches."
        )


def _names(argument: str, given: Sequence[str] | None, default: Sequence[str]) -> Sequence[str]:
    if given is not None and (isinstance(given, str) or len(given) != len(default)):
        raise ValueError(f"{argument} must be a list of {len(default)} names; got {given!r}.")
    return default if given is None else given


def _rounded(centres: Floats) -> list[str]:
    """The numbers, each to a few hundredths of the distance between neighbours."""
    gap = np.ptp(centres) / len(centres)
    decimals = 1 - math.floor(math.log10(gap)) if gap else 15
    return [f"{round(x, decimals) + 0.0:.15g}" for x in centres.tolist()]
