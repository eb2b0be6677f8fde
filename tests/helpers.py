import subprocess
import sys

import gymnasium as gym
import numpy as np

import bellgym  # noqa: F401  Registers the ids.


def grid(layout="empty", **options):
    return gym.make("GridWorld-v0", layout=layout, **options)


def corridor(length, **options):
    return grid(["S" + "." * (length - 1) + "G"], **options)


def assert_same(one, other):
    """Equal in structure, value and dtype."""
    if isinstance(one, dict):
        assert one.keys() == other.keys()
        one, other = list(one.values()), [other[key] for key in one]
    if isinstance(one, list | tuple) or getattr(one, "dtype", None) == np.dtype(object):
        for a, b in zip(one, other, strict=True):
            assert_same(a, b)
    else:
        np.testing.assert_array_equal(one, other, strict=True)


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
