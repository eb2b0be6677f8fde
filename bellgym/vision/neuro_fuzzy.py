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
from bellgym.core.bsplines import BSplineBasis, active_features, design_matrix
from bellgym.vision import terms
from bellgym.vision.passes import Pass, epochs, shuffled_passes
from bellgym.vision.samples import checked_inputs, checked_samples
from bellgym.vision.singletons import SmoothedFit, online_pass, plane, roughness_of
from bellgym.vision.smoothing import choose_smoothing


class BSplineRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A fuzzy rule table whose terms are B-splines, and whose conclusions are learned.

    Each input is covered by evenly spaced B-splines, its linguistic terms. Each combination j of
    terms is a rule with a constant output, its singleton w_j. The product φ_j(x) of its terms is
    how strongly the rule fires. These strengths sum to 1, so that

        y = Σ_j w_j·φ_j(x)

    needs no further defuzzification. An input outside the limits counts as the nearest one inside.
    The singletons start on the least-squares plane, so that a rule without data follows the trend.

    Without `limits`, `partial_fit` stretches the terms to hold each new batch.

    Args:
        n_terms: The terms on each input. "auto" is the most, from 2 to 12, that make at most 4,096
            rules. An input that never varies has no effect.
        degree: 0 gives crisp intervals, 1 triangles, 2 quadratic splines. It must be below
            `n_terms`. "auto" is 2, or 1 for more than six inputs, or less if terms are few.
        limits: (low, high), or such a pair for each input. None is the range of the samples.
        solver: How `fit` learns. "least_squares" minimises ‖Φw − y‖² + smoothing·Σ (d_j − d_k)²
            over neighbouring rules, d being a singleton's height above the plane. "online" repeats
            Δw = α·(y − wᵀφ)·φ / ‖φ‖², as `partial_fit` does once.
        smoothing: Above 0. It makes rules with little data follow their neighbours. "auto" chooses
            it for each output by cross-validation, and keeps the plane unless a curve is better.
        learning_rate: α, up to 1. During `fit` it falls smoothly towards zero.
        n_epochs: The online solver's passes. "auto" makes about 60,000 updates.
        random_state: Seeds the cross-validation, and the order of the online solver's samples.

    Attributes:
        singletons_: Shaped (terms, ..., terms, outputs), with an axis for each input.
        centres_: (inputs, terms) Where each term is centred.
        limits_: (inputs, 2) The range that the terms cover.
        basis_: The terms, on inputs that are scaled from their limits to [0, 1].
        smoothing_: (outputs,) What the least-squares solver used; ∞ stands for the plane.

    Example:
        >>> from bellgym.vision import BSplineRegressor
        >>> X = [[k / 10] for k in range(31)]
        >>> model = BSplineRegressor().fit(X, [x**2 for (x,) in X])
        >>> model.predict([[1.5]]).round(2)
        array([2.25])
    """

    def __init__(
        self,
        n_terms: int | str = "auto",
        degree: int | str = "auto",
        *,
        limits: ArrayLike | None = None,
        solver: str = "least_squares",
        smoothing: float | str = "auto",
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
        """Lay out the terms and learn the singletons.

        Args:
            X: (samples, inputs)
            y: (samples,) or (samples, outputs)

        Returns:
            The regressor itself.
        """
        inputs, outputs = checked_samples(self, X, y)
        online = checks.one_of("solver", self.solver, ["least_squares", "online"]) == "online"
        if self.smoothing != "auto":
            checks.number('smoothing, unless it is "auto",', self.smoothing, above=0)
        n_epochs, rng = epochs(self.n_epochs, len(inputs)), check_random_state(self.random_state)
        passes = shuffled_passes(n_epochs, len(inputs), self._rate(), rng)
        self._start(inputs, outputs, np.asarray(y).ndim)
        if online:
            return self._learn_online(inputs, outputs, passes)
        points, table = terms.scaled(inputs, self.limits_), self._table()
        design = design_matrix(self.basis_, points)
        roughness = roughness_of(self.singletons_.shape[:-1])
        if self.smoothing == "auto":  # Such a choice is rough, so the fit need not be exact.
            self.smoothing_ = choose_smoothing(design, points, outputs, roughness, rng)
            tolerance = 1e-4
        else:
            self.smoothing_, tolerance = np.full(table.shape[1], float(self.smoothing)), 1e-10
        fit, heights = SmoothedFit(design, roughness), outputs - design @ table
        for output in np.flatnonzero(np.isfinite(self.smoothing_)):
            table[:, output] += fit.solve(heights[:, output], self.smoothing_[output], tolerance)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn online, with one pass in the order given.

        Without `limits`, the terms are stretched whenever a sample lies beyond them.

        Args:
            X: (samples, inputs)
            y: (samples,) or (samples, outputs)

        Returns:
            The regressor itself.
        """
        trained = self._table()[0] if hasattr(self, "singletons_") else None
        inputs, outputs = checked_samples(self, X, y, like=trained)
        in_order = Pass(np.arange(len(inputs)), self._rate())
        if trained is not None:
            self._make_room_for(inputs)
        elif len(inputs) == 1 and self.limits is None:
            raise ValueError("1 sample spans no range to lay the terms on. Pass limits.")
        else:
            self._start(inputs, outputs, np.asarray(y).ndim)
        return self._learn_online(inputs, outputs, [in_order])

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs, shaped as `y` was."""
        check_is_fitted(self, "singletons_")
        points, table = terms.scaled(checked_inputs(self, X), self.limits_), self._table()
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
        """Each rule as a sentence, such as "IF x0 is about 0.5 AND x1 is about 2 THEN y = 1.25".

        Args:
            input_names: By default a data frame's columns, or x0, x1, ...
            output_names: By default y, or y0, y1, ...

        Returns:
            The sentences, in the order of `singletons_`.
        """
        check_is_fitted(self, "singletons_")
        table = self._table()
        default = [f"x{k}" for k in range(self.n_features_in_)]
        inputs = _names("input_names", input_names, getattr(self, "feature_names_in_", default))
        default = ["y"] if self._y_ndim == 1 else [f"y{k}" for k in range(table.shape[1])]
        outputs = _names("output_names", output_names, default)
        phrases = [
            [f"{name} is about {centre}" for centre in _rounded(centres)]
            for name, centres in zip(inputs, self.centres_, strict=True)
        ]
        return [
            f"IF {' AND '.join(premises)} THEN "
            + ", ".join(f"{name} = {w:.4g}" for name, w in zip(outputs, row, strict=True))
            for premises, row in zip(itertools.product(*phrases), table, strict=True)
        ]

    def _start(self, inputs: Array, outputs: Floats, y_ndim: int) -> None:
        n_inputs = inputs.shape[1]
        n_terms, degree = terms.count_and_degree(n_inputs, self.n_terms, self.degree)
        basis = terms.even_basis(n_terms, degree, n_inputs)
        terms.require_room(basis, len(inputs))
        self.limits_ = terms.limits_for(inputs, self.limits)
        self.basis_, self._y_ndim = basis, y_ndim
        axes = [terms.centres_of(basis)] * n_inputs
        grid = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
        self.singletons_ = plane(terms.scaled(inputs, self.limits_), outputs, grid)

    def _make_room_for(self, inputs: Array) -> None:
        asked = terms.count_and_degree(inputs.shape[1], self.n_terms, self.degree)
        if asked != (len(self.singletons_), self.basis_.degree):
            raise ValueError("n_terms or degree has changed since training began. Call fit again.")
        terms.require_room(self.basis_, len(inputs))
        limits = terms.limits_for(np.concatenate([inputs, self.limits_.T]), self.limits)
        if (limits != self.limits_).any():
            degree = self.basis_.degree
            self.singletons_ = terms.carried_over(self.singletons_, degree, self.limits_, limits)
            self.limits_ = limits

    @property
    def centres_(self) -> Floats:
        shares = terms.centres_of(self.basis_)
        return np.asarray(self.limits_[:, :1] + np.diff(self.limits_) * shares)

    def _table(self) -> Floats:
        """The singletons, as a view with a row for each rule."""
        return self.singletons_.reshape(self.basis_.n_features, -1)

    def _own_basis(self) -> BSplineBasis:
        """The basis with fresh scratch space, so that a model in read-only memory predicts."""
        return self.basis_._replace(scratch=np.empty_like(self.basis_.scratch))

    def _rate(self) -> float:
        return checks.number("learning_rate", self.learning_rate, high=1, above=0)

    def _learn_online(self, inputs: Array, outputs: Floats, passes: Iterable[Pass]) -> Self:
        points = terms.scaled(inputs, self.limits_)
        rules, levels = active_features(self._own_basis(), points, inputs.shape[1])
        for order, rate in passes:
            online_pass(self._table(), rules, levels, outputs, order, rate)
        return self


def _names(argument: str, given: Sequence[str] | None, default: Sequence[str]) -> Sequence[str]:
    if given is not None and (isinstance(given, str) or len(given) != len(default)):
        raise ValueError(f"{argument} must be a list of {len(default)} names; got {given!r}.")
    return default if given is None else given


def _rounded(centres: Floats) -> list[str]:
    """The numbers, each to a few hundredths of the distance between neighbours."""
    gap = np.ptp(centres) / len(centres)
    decimals = 1 - math.floor(math.log10(gap)) if gap else 15
    return [f"{round(x, decimals) + 0.0:.15g}" for x in centres.tolist()]
