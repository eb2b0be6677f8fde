"""Where an env with `P` starts. Its `reset` decides, whatever its attributes declare."""

import random
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from gymnasium.envs.toy_text.utils import categorical_sample

from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import UnknownLayer
from bellgym.core.trials import too_surprising, twin_of, unnoticed
from bellgym.planning.sources.playing import first_observation
from bellgym.planning.sources.validity import is_distribution

TOY_TEXT = (CliffWalkingEnv, FrozenLakeEnv, TaxiEnv)
_RESETS = 1000
#: The words from which the Mersenne Twister makes its lowest and its highest output.
_EXTREME_WORDS = (0, 0x12DD9BB3)


def is_gymnasiums(env: Any, method: str) -> bool:
    """Whether a toy_text env still has the method that Gymnasium wrote for it."""
    home = getattr(getattr(env, method), "__globals__", {}).get("__name__")
    return any(home == cls.__module__ for cls in TOY_TEXT)


def _refusal(env: Any, reason: str) -> UnknownLayer:
    return UnknownLayer(
        f"bellgym cannot tell where {type(env).__name__} starts: {reason}. Pass "
        "bellgym.Model.from_env(env, start=...), with a state or a probability for each state."
    )


def _declared(env: Any, n_states: int) -> Floats | None:
    """Gymnasium calls the start distribution `initial_state_distrib`, and old Gym `isd`."""
    for name in ("initial_state_distrib", "isd"):
        if (given := getattr(env, name, None)) is not None:
            weights = np.eye(1, n_states, given)[0] if np.ndim(given) == 0 else given
            if not is_distribution(weights := np.asarray(weights, float), n_states):
                raise _refusal(env, f"its {name} is not {n_states} probabilities that sum to 1")
            return weights
    return None


def _reset_with_extreme_draws(twin: Any, word: int) -> Any:
    """The start when the first draws are extreme. It brings out a start that is very rare."""
    bits = np.random.MT19937(0)
    key = bits.state["state"]["key"]
    key[:16] = word
    bits.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": 0}}
    twin.np_random = np.random.Generator(bits)
    random.setstate((3, (*key.tolist(), 0), None))
    with suppress(ValueError):  # The user may have put another kind of generator there.
        np.random.set_state(("MT19937", key, 0, 0, 0.0))  # noqa: NPY002
    return first_observation(twin)


def _try_resets(env: Any, n_states: int) -> tuple[Ints, Ints]:
    """The starts of many ordinary resets, and of those with extreme draws."""
    if "reset" in vars(env):  # A copy's patch would still act on the user's own env.
        raise _refusal(env, "its reset() has been replaced")
    if (twin := twin_of(env, shared=[vars(env).get("P")])) is None:
        raise _refusal(env, "it cannot be copied to try its reset()")
    with unnoticed():
        seen = [first_observation(twin) for _ in range(_RESETS)]
        seen += [_reset_with_extreme_draws(twin, word) for word in _EXTREME_WORDS]
    starts = np.array(seen)
    if starts.ndim != 1 or not np.isin(starts, np.arange(n_states)).all():
        raise _refusal(env, f"its reset() does not always give a state from 0 to {n_states - 1}")
    return starts[:_RESETS].astype(np.int64), starts[_RESETS:].astype(np.int64)


def _follows(env: Any, starts: Ints, declared: Floats) -> bool:
    if isinstance(env, TOY_TEXT):  # A subclass inherits the attribute, and may not have meant it.
        rng = np.random.default_rng(0)
        return all(start == categorical_sample(declared, rng) for start in starts)
    counts = np.bincount(starts, minlength=len(declared))
    return not too_surprising(counts, len(starts), declared).any()


def find_start(env: Any, n_states: int) -> Floats | int | None:
    """The one state that `reset` always gives, or else the declared probabilities that it follows.

    None stands for an env without any `reset`. That is only a table, as arrays are.

    Raises:
        UnknownLayer: If `reset` varies, and no declared probabilities describe it.
    """
    if is_gymnasiums(env, "reset") or type(env).reset is gym.Env.reset:
        return _declared(env, n_states)
    starts, extremes = _try_resets(env, n_states)
    if (starts == starts[0]).all() and (extremes == starts[0]).all():
        return int(starts[0])
    if (declared := _declared(env, n_states)) is None:
        raise _refusal(env, "its reset() varies, and it has no initial_state_distrib")
    if np.count_nonzero(declared) == 1 or not _follows(env, starts, declared):
        raise _refusal(env, "its reset() does not follow its initial_state_distrib")
    return declared
