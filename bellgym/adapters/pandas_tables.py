"""Policies and values in pandas, whose rows have labels that an array would lose."""

import numpy as np
import pandas as pd

from bellgym.core.arrays import Array
from bellgym.planning.evaluation.asking import as_table


@as_table.register(pd.Series)
@as_table.register(pd.DataFrame)
def _in_order(given: pd.Series) -> Array:
    rows, *columns = given.axes
    numbered = [rows, *(axis for axis in columns if axis.dtype.kind in "iu")]
    if not all(axis.equals(pd.RangeIndex(len(axis))) for axis in numbered):
        raise ValueError(
            f"The labels of this {type(given).__name__} are not 0, 1, 2 and so on, and it is read "
            "by position. Sort them with sort_index(), or pass to_numpy() if the order is right."
        )
    return np.asarray(given)
