"""Answers about a vector env, which hold only if all its copies run one task."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from bellgym.core.support import is_vector, single_envs

Answer = TypeVar("Answer")


def common_answer(
    problem: Any, answer: Callable[[Any], Answer], parts: Callable[[Answer], Iterable[Any]]
) -> Answer:
    """The answer for a single problem, or for a vector env whose copies agree on its `parts`."""
    first, *others = single_envs(problem) if is_vector(problem) else [problem]
    found = answer(first)
    for other in map(answer, others):
        if not all(map(np.array_equal, parts(found), parts(other))):
            raise ValueError("The envs in this vector env differ. Pass one of them.")
    return found
