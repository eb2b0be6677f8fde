"""How the online rules go through a fixed set of samples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Ints


class Pass(NamedTuple):
    """The samples to visit, in order, and the learning rate meanwhile."""

    order: Ints
    rate: float


def epochs(n_epochs: object, n_samples: int) -> int:
    """The number of passes that an `n_epochs` argument asks for."""
    if isinstance(n_epochs, str):
        checks.one_of("n_epochs", n_epochs, ["auto"])
        return min(max(round(60_000 / n_samples), 5), 500)
    return checks.integer("n_epochs", n_epochs, 1)


def shuffled_passes(
    n_epochs: int, n_samples: int, rate: float, rng: np.random.RandomState
) -> Iterator[Pass]:
    """Each pass in a new order. The rate falls as a squared cosine, so the weights settle."""
    for epoch in range(n_epochs):
        yield Pass(rng.permutation(n_samples), rate * np.cos(np.pi / 2 * epoch / n_epochs) ** 2)
