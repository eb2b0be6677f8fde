"""What `@kernel` and `@inlined` promise."""

import random
from typing import NamedTuple

import numba
import numpy as np
import pytest
from helpers import grid

from bellgym.agents import QLearning
from bellgym.agents.runtime.fusion import fuse
from bellgym.agents.runtime.loop import Position, interact
from bellgym.core import inlining
from bellgym.core.jit import hot_loop, inlined, kernel
from bellgym.core.random import uniform


@hot_loop
def run(part):
    return part.run()


def test_method_names_and_parameters_are_free():
    @kernel
    class Mine(NamedTuple):
        step: float  # the name of other kernels' method

        def sample(self, scale, shift=0.5):
            return scale * self.step + shift

        def _clearance(self):
            return self.sample(shift=1.0, scale=2)

        def run(self):
            return self.sample(10) + self._clearance()

    assert run(Mine(3.0)) == Mine(3.0).run() == 37.5
    assert QLearning(grid(slip=0.1), seed=0).learn(100).num_timesteps == 100


def test_our_own_functions_check_bounds_when_a_user_calls_them():
    @kernel
    class Mine(NamedTuple):
        rng: np.ndarray

        def run(self):
            return uniform(self.rng)

    assert 0 <= run(Mine(np.zeros(1, np.uint64))) < 1
    with pytest.raises(IndexError):
        run(Mine(np.zeros(0, np.uint64)))


@numba.njit
def unchecked():
    return 1.0


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        (lambda: np.random.rand(), "memory.random"),  # noqa: NPY002
        (lambda: random.random(), "memory.random"),
        ((lambda draw: lambda: draw())(random.random), "memory.random"),
        ((lambda draw: lambda: draw())(np.random.rand), "memory.random"),
        (lambda: unchecked(), "inlined"),
    ],
)
def test_what_would_escape_the_seed_or_the_checks_is_refused(body, remedy):
    helper = inlined(body)

    @kernel
    class Mine(NamedTuple):
        scale: float

        def run(self):
            return self.scale * helper()

    with pytest.raises(ValueError, match=remedy):
        run(Mine(1.0))


def reference_counts_in_the_fused_loop():
    inlining.dispatcher_of.cache_clear()
    agent, loop = QLearning(grid()), hot_loop(interact)
    loop._cache = numba.core.caching.NullCache()  # Cached code cannot be inspected.
    arguments = (
        fuse(agent.env).world,
        agent.learner,
        (False,),
        Position((0, 0), False, 0, 0, 0.0),
        0,
        0,
    )
    signature = tuple(map(numba.typeof, (*arguments, np.zeros(1), np.zeros(1, int))))
    loop.compile(signature)
    functions = loop.overloads[signature].library.get_llvm_str().split("\ndefine ")
    name = loop.overloads[signature].fndesc.mangled_name
    (body,) = (text for text in functions if f"@{name}(" in text.partition("\n")[0])
    return body.count("@NRT_incref") + body.count("@NRT_decref")


def test_the_fused_loop_counts_no_references(monkeypatch):
    """Counting them makes it six times slower. The second half shows that this test sees them."""
    assert reference_counts_in_the_fused_loop() == 0
    monkeypatch.setattr(inlining.DropReferenceCounts, "run_pass", lambda *_: False)
    try:
        assert reference_counts_in_the_fused_loop() > 0
    finally:
        inlining.dispatcher_of.cache_clear()
