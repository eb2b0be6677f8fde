"""Reading the bounds and the elements of `Box` spaces."""

from reprlib import repr as brief
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.core import checks
from bellgym.core.arrays import Floats, all_finite
from bellgym.core.world import Env

_AS_GOOD_AS_INFINITE = 1e30  # Some envs write "unbounded" as the largest float32.


def require_box(space: spaces.Space[Any], user: str, role: str = "observations") -> spaces.Box:
    """`space`, if it is a `Box` with something in it."""
    if not isinstance(space, spaces.Box) or not space.low.size:
        raise ValueError(f"{user} needs Box {role}; got {space}.")
    return space


def bounds(space: spaces.Box) -> Floats:
    """(2, entries) The lows and the highs, infinite where there is no real bound."""
    given = np.array([space.low.ravel(), space.high.ravel()], float)
    return np.where(abs(given) < _AS_GOOD_AS_INFINITE, given, np.copysign(np.inf, given))


def per_axis(name: str, value: Any, dims: int) -> Floats:
    """One finite number for each axis, from one number or from `dims` of them."""
    entries = np.array(value, object).ravel()
    if len(entries) not in (1, dims):
        raise ValueError(f"{name} must be one number or {dims} of them; got {brief(value)}.")
    return np.resize([checks.number(name, entry) for entry in entries], dims)


def finite_limits(space: spaces.Box, limits: Any, user: str) -> tuple[Floats, Floats]:
    """The lows and the highs to cover: `limits` if given, or else the space's own."""
    low, high = bounds(space)
    if limits is None:
        if not np.isfinite(high - low).all():
            raise ValueError(
                f"{user} needs limits, since entries {np.flatnonzero(np.isinf(high - low))} of the "
                "observation are unbounded. Pass limits=(low, high), with a number or a list each."
            )
        return low, np.where(high > low, high, low + 1)  # An entry may be a constant.
    if np.array(limits, object).shape[:1] != (2,):
        raise ValueError(f"limits must be a pair (low, high); got {brief(limits)}.")
    low, high = (per_axis("limits", side, len(low)) for side in limits)
    if not (low < high).all():
        raise ValueError(f"In limits, each low must be below its high; got {brief(limits)}.")
    return low, high


def flat_points(space: spaces.Box, observations: Any, batch: bool = False) -> Floats:
    """One observation as a fresh, finite float64 vector; or, if allowed, a batch as a matrix."""
    try:
        points = np.array(observations, float, order="C")
        if all_finite(points):
            if points.shape == space.shape:
                return points.ravel()
            if batch and points.shape[1:] == space.shape:
                return points.reshape(len(points), space.low.size)
    except (TypeError, ValueError):
        pass
    raise ValueError(
        f"An observation must be finite numbers of shape {space.shape}; got {observations!r}."
    )


def tolerance_of(env: Env) -> float | None:
    """The distance that an env counts as arrival, if it has an attribute `tolerance`."""
    if not env.has_wrapper_attr("tolerance"):
        return None
    return checks.number("The env's tolerance", env.get_wrapper_attr("tolerance"), above=0)
