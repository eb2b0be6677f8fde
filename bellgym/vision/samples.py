"""Checks on the samples that the estimators are given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from bellgym.core.arrays import Array, Floats

#: Pixels stay as they are, which saves a copy of eight times their size.
_DTYPES = [np.float64, np.float32, np.uint8]


def _refuse_image_stack(X: ArrayLike) -> None:
    if len(shape := getattr(X, "shape", ())) > 2:
        raise ValueError(
            f"X must have one row for each sample, but has dim {len(shape)} and shape {shape}. "
            "Flatten images with X.reshape(len(X), -1)."
        )


def _is_plainly_valid(estimator: BaseEstimator, X: Any) -> bool:
    """For a single image, scikit-learn's checks cost many times what the estimate does."""
    return (
        type(X) is np.ndarray
        and X.dtype in _DTYPES
        and X.shape == (1, getattr(estimator, "n_features_in_", None))
        and not hasattr(estimator, "feature_names_in_")
        and bool(np.isfinite(X).all())
    )


def checked_inputs(estimator: BaseEstimator, X: ArrayLike, reset: bool = False) -> Array:
    """Finite inputs, with as many columns as in training unless `reset`."""
    if not reset and _is_plainly_valid(estimator, X):
        return np.asarray(X)
    _refuse_image_stack(X)
    inputs: Array = validate_data(estimator, X, reset=reset, dtype=_DTYPES)
    return inputs


def checked_samples(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    min_samples: int = 1,
    like: Array | None = None,
) -> tuple[Array, Floats]:
    """Finite inputs, and outputs shaped (samples, outputs).

    Args:
        like: One output of the samples so far, if training goes on rather than begins.
    """
    _refuse_image_stack(X)
    rules = {"dtype": _DTYPES, "order": "C", "ensure_min_samples": min_samples}
    inputs, y = validate_data(estimator, X, y, reset=like is None, multi_output=True, **rules)
    outputs = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
    outputs = np.ascontiguousarray(outputs).reshape(len(inputs), -1)
    if like is not None and outputs.shape[1] != like.size:
        raise ValueError(f"y has {outputs.shape[1]} outputs, but training began with {like.size}.")
    return inputs, outputs
