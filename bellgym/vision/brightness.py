"""Removing an image's brightness and contrast."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from bellgym.core.arrays import Floats
from bellgym.vision.samples import checked_inputs


class NormalizeBrightness(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each image, a row of X, mean 0 and standard deviation 1. A blank image becomes zeros.

    This undoes a change of gain, which no linear feature can.

    Example:
        >>> from bellgym.vision import NormalizeBrightness
        >>> NormalizeBrightness().transform([[10, 30], [100, 300]]).tolist()
        [[-1.0, 1.0], [-1.0, 1.0]]
    """

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Note the images' size. There is nothing to learn."""
        checked_inputs(self, X, reset=True)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """(x − mean(x)) / std(x) for each row x."""
        images: Floats = checked_inputs(self, X).astype(float)
        images -= images[:, :1].copy()  # so that a blank image is exactly zero
        images -= images.mean(axis=1, keepdims=True)
        spreads = np.sqrt(np.vecdot(images, images) / images.shape[1])
        images /= np.where(spreads > 0, spreads, 1.0)[:, None]
        return images

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
