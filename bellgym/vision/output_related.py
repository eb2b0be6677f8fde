"""Output-Related Features: linear features that are trained on the target."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.blas import sger
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.jit import compiled
from bellgym.vision.passes import Pass, epochs, shuffled_passes
from bellgym.vision.samples import checked_inputs, checked_samples

#: Deflated inputs that are this much smaller than the inputs are only float32's rounding errors.
_NEGLIGIBLE = 1e-5
#: In `partial_fit`, the rate has halved after this many samples for each input.
_HALVING_SAMPLES = 100


@compiled
def _hebbian_pass(a: Array, inputs: Array, targets: Floats, order: Ints, rates: Floats) -> None:
    """Δa = α·(Y − aᵀx)·x, for one sample after another."""
    for sample in order:
        x = inputs[sample]
        step = np.float32(rates[sample] * (targets[sample] - np.dot(a, x)))
        for j in range(len(a)):
            a[j] += step * x[j]


@compiled
def _survey(samples: Array) -> tuple[Floats, Floats, Floats]:
    """Each column's least, mean and greatest value, in one reading of the samples."""
    low, high = samples[0].astype(np.float64), samples[0].astype(np.float64)
    excess = np.zeros(len(low))
    for row in samples:
        for j in range(len(row)):
            low[j], high[j] = min(low[j], row[j]), max(high[j], row[j])
            # This way a constant's mean is exact, or its rounding error would be learned from.
            excess[j] += np.float64(row[j]) - np.float64(samples[0, j])
    return low, samples[0] + excess / len(samples), high


@compiled
def _centre(samples: Array, mean: Floats, unit: float, centred: Array) -> None:
    for i in range(len(samples)):
        for j in range(len(mean)):
            centred[i, j] = (samples[i, j] - mean[j]) * (1 / unit)


def _centred(samples: Array, mean: Floats, share: float) -> tuple[Array, float]:
    """Move the running `mean` by the samples' `share` in it, and subtract it from them.

    Returns the result as float32, and the unit that it is in, which keeps it within ±1.
    """
    low, own_mean, high = _survey(samples)
    mean += share * (own_mean - mean)
    unit = float(np.maximum(high - mean, mean - low).max()) or 1.0
    centred = np.empty(samples.shape, np.float32)
    _centre(samples, mean, unit, centred)
    return centred, unit


class OutputRelatedFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Linear features P_i = a_iᵀx, each trained to predict an output Y by the Hebbian rule

        Δa_i = α·(Y − P_i)·(x − Σ_{k<i} (u_kᵀx)·u_k),    u_k = a_k / ‖a_k‖,

    with x and Y centred. Feature i trains on output i modulo the number of outputs. The first
    vector tends to the least-squares one. Each later one starts from zero and sees only what the
    earlier ones leave of the input, so the vectors are orthogonal.

    The classic rule subtracts Σ P_k·a_k instead, which is a projection only for unit vectors. With
    fewer samples than inputs, the first vector tends to the shortest least-squares one.

    Args:
        n_components: The total number of features. None gives one for each output.
        learning_rate: α at the start, times the mean of the deflated input's squared length. A
            step never goes further than makes its sample's error zero, so any rate is stable.
        n_epochs: The passes that `fit` makes for each feature, during which α falls smoothly
            towards zero. "auto" makes about 60,000 updates in 5 to 500 passes, and a quarter of
            that for a feature whose output an earlier feature has trained on.
        random_state: Seeds the order in which `fit` visits the samples.

    Attributes:
        components_: The vectors a_i, shaped (components, inputs). A vector is zero if nothing was
            left of the input, or its output is constant.
        mean_: The mean input.
        output_mean_: The mean output, by which a feature differs from an estimate of its output.
        spreads_: The root mean square length of each feature's deflated input.
        n_samples_seen_: How many samples these means are over.

    Example:
        >>> from bellgym.vision import OutputRelatedFeatures
        >>> X = [[0, 0], [1, 0], [0, 5], [1, 5]]
        >>> features = OutputRelatedFeatures().fit(X, [0, 2, 0, 2])
        >>> abs(features.components_).round(2)  # The second input varies more, but tells nothing.
        array([[2., 0.]])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        learning_rate: float = 2.0,
        n_epochs: int | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.n_epochs = n_epochs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from zero, on inputs (samples, inputs) and outputs (samples,) or (samples, k)."""
        inputs, outputs = checked_samples(self, X, y, min_samples=2)
        n_epochs = epochs(self.n_epochs, len(inputs))
        n_later = max(n_epochs // 4, 1) if self.n_epochs == "auto" else n_epochs
        rate, rng = self._rate(), check_random_state(self.random_state)

        def passes(feature: int) -> Iterable[Pass]:
            n = n_epochs if feature < outputs.shape[1] else n_later
            return shuffled_passes(n, len(inputs), rate, rng)

        self._start(inputs, outputs)
        return self._train(inputs, outputs, passes)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train on, with one pass in the order given. α falls as 1 / (1 + seen / (100·inputs))."""
        trained = getattr(self, "output_mean_", None)
        inputs, outputs = checked_samples(self, X, y, like=trained)
        rate = self._rate()
        if trained is None:
            self._start(inputs, outputs)
        elif self.n_components not in (None, len(self.components_)):
            raise ValueError("n_components has changed since training began. Call fit again.")
        rate /= 1 + self.n_samples_seen_ / (_HALVING_SAMPLES * inputs.shape[1])
        return self._train(inputs, outputs, lambda _: [Pass(np.arange(len(inputs)), rate)])

    def transform(self, X: ArrayLike) -> Floats:
        """The features, shaped (samples, components)."""
        check_is_fitted(self, "components_")
        features: Floats = (checked_inputs(self, X) - self.mean_) @ self.components_.T
        return features

    def _start(self, inputs: Array, outputs: Floats) -> None:
        n_inputs, n_outputs = inputs.shape[1], outputs.shape[1]
        n = min(n_outputs, n_inputs) if self.n_components is None else self.n_components
        if (n := checks.integer("n_components", n, 1)) > n_inputs:
            raise ValueError(
                f"n_components={n} is more than the n_features={n_inputs} of the input, which has "
                "no room for so many orthogonal vectors."
            )
        self.components_ = np.zeros((n, n_inputs))
        self.spreads_ = np.zeros(n)
        self.mean_, self.output_mean_ = np.zeros(n_inputs), np.zeros(n_outputs)
        self.n_samples_seen_ = 0

    def _rate(self) -> float:
        return checks.number("learning_rate", self.learning_rate, above=0)

    def _train(
        self, inputs: Array, outputs: Floats, passes: Callable[[int], Iterable[Pass]]
    ) -> Self:
        """Train each feature in turn, on an input that is deflated as it goes."""
        self.n_samples_seen_ += len(inputs)
        share = len(inputs) / self.n_samples_seen_
        x, x_unit = _centred(inputs, self.mean_, share)
        y, y_unit = _centred(outputs, self.output_mean_, share)
        directions = np.zeros_like(self.components_)
        for i, vector in enumerate(self.components_):
            if i:  # x ← x − (uᵀx)·u, in place
                u = directions[i - 1].astype(np.float32)
                sger(-1.0, u, x @ u, a=x.T, overwrite_a=True)
            energies = np.vecdot(x, x).astype(float)
            energy = (1 - share) * (self.spreads_[i] / x_unit) ** 2 + share * energies.mean()
            self.spreads_[i] = np.sqrt(energy) * x_unit
            a = (vector * (x_unit / y_unit)).astype(np.float32)
            if self.spreads_[i] > _NEGLIGIBLE * self.spreads_[0]:
                targets = y[:, i % y.shape[1]].astype(float)
                for order, rate in passes(i):
                    rates = 1 / np.maximum(energy / rate, energies)
                    _hebbian_pass(a, x, targets, order, rates)
            # The rule adds nothing along earlier vectors, but between batches those have turned.
            orthogonal = a - directions.T @ (directions @ a)
            directions[i] = orthogonal / (np.linalg.norm(orthogonal) or 1.0)
            vector[:] = orthogonal * (y_unit / x_unit)
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags
