"""Names for the array types used throughout, and a quick check on arrays."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]


def all_finite(array: Array) -> bool:
    """On the few numbers of one step, NumPy's own test would cost more than the step."""
    if array.ndim == 1 and len(array) <= 16:
        return all(map(math.isfinite, array.tolist()))
    return bool(np.isfinite(array).all())
