"""Linear features, drawn as the images that they are."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from bellgym.plots.figure import Figure


def feature_images(vectors: Mapping[str, ArrayLike], image_shape: Sequence[int]) -> Figure:
    """A row of images for each method: red where a pixel adds to a feature, blue where it takes.

    Args:
        vectors: Each method's name and its vectors, such as `{"PCA": pca.components_}`.
        image_shape: (height, width), or (height, width, channels), whose channels are summed.

    Returns:
        The figure.

    Example:
        >>> from bellgym.plots import feature_images
        >>> len(feature_images({"edges": [[1, -1, 1, -1], [1, 1, -1, -1]]}, (2, 2)).axes)
        2
    """
    rows = {name: np.atleast_2d(np.asarray(stack, float)) for name, stack in vectors.items()}
    n_pixels = math.prod(image_shape)
    if len(image_shape) not in (2, 3) or {x.shape[1:] for x in rows.values()} != {(n_pixels,)}:
        raise ValueError(
            f"vectors must each have the {n_pixels:,} entries of an image of shape {image_shape}; "
            f"got the shapes {[stack.shape for stack in rows.values()]}."
        )
    n_columns = max(map(len, rows.values()))
    figure = Figure((1.5 * n_columns + 0.4, 1.5 * len(rows) + 0.3), dpi=110, layout="compressed")
    grid = figure.add_gridspec(len(rows), n_columns)
    for row, (name, stack) in enumerate(rows.items()):
        for column, image in enumerate(stack.reshape(len(stack), *image_shape[:2], -1).sum(axis=3)):
            ax, limit = figure.add_subplot(grid[row, column]), np.abs(image).max() or 1.0
            ax.imshow(image, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
            ax.set(xticks=[], yticks=[], ylabel="" if column else name)
            ax.set_title("" if row else f"feature {column + 1}", fontsize="medium")
    return figure
