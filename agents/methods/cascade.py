"""A cascade of coarse learners, each of which divides only the goal cell of the one before."""

import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from bellgym.agents.methods.cascade_stages import Actuators, CascadeLearner, NestedGrids
from bellgym.agents.methods.q_learning import QLearningRule
from bellgym.agents.methods.sarsa import SarsaRule
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration
from bellgym.agents.parts.replay import Replay
from bellgym.agents.parts.step_sizes import Kesten, LearningRate, step_sizes
from bellgym.agents.protocols import Rule
from bellgym.agents.td import TDAgent
from bellgym.agents.values.tabular import Table
from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.errors import Diverged
from bellgym.core.jit import hot_loop
from bellgym.core.world import Env

_RULES: dict[str, Callable[[float], Rule]] = {"q-learning": QLearningRule, "sarsa": SarsaRule}
_CLASSIC_STAGES = 4
_MOST_STAGES = 64
_MOST_MOTORS = 6


@hot_loop
def _locate_each(grids: NestedGrids, errors: Floats, states: Ints) -> None:
    for i in range(len(errors)):
        states[i] = grids.place_of(errors[i]).state


@hot_loop
def _resize(actuators: Actuators, gain: float) -> None:
    actuators.resize(gain)


class Cascade(TDAgent):
    """Drives an error to zero with a stack of small tables, each `cells` times finer than the last.

    The innermost stage whose region holds the error acts. Its episode succeeds on entering its
    middle cell, which is the next region, and fails on leaving its own. Each step costs it 1, less
    the share of the step that shortened the error; failing costs 1 more. It ignores the env's
    rewards. An action turns each motor back, not at all or forward, by an amount in proportion to
    the stage's cells. Which way that moves the error, and how far, is learned.

    Args:
        env: Any env whose `Box` observation is an error that should be 0, and whose `Box` action
            is a displacement, or its id. The error may be a noisy estimate.
        gamma: The stages' discount.
        learning_rate: β, as for a tabular agent.
        exploration: By default `EpsilonGreedy(0.05)`.
        replay: `Replay()`, to go over the stages' paths again.
        seed: Seeds the agent and, at its first reset, the env.
        stages: How many learners. By default, enough for the last goal cell to fit inside the
            tolerance; or 4 if none is known.
        tolerance: The accuracy to reach. By default the env's attribute of that name.
        rule: "q-learning" or "sarsa".
        cells: How many cells each stage has along each axis: an odd number.
        step: The length of a stage's step, in cells, as far as the actions' bounds allow.
        limits: (low, high) of the error, in place of the space's bounds. Needed if those are
            infinite. The first region is the cube around 0 that holds them.

    Attributes:
        n_stages: How many learners there are.
        cells: How many cells each has along each axis.
    """

    def __init__(
        self,
        env: Env | str,
        gamma: float = 0.99,
        learning_rate: LearningRate | None = None,
        exploration: Exploration | None = None,
        replay: Replay | bool | None = None,
        seed: int | None = None,
        *,
        stages: int | None = None,
        tolerance: float | None = None,
        rule: str = "q-learning",
        cells: int = 3,
        step: float = 0.7,
        limits: Any = None,
    ) -> None:
        super().__init__(env, gamma, seed)
        self._box = boxes.require_box(self.env.observation_space, "Cascade")
        self.dims = checks.integer("The number of entries in the error", self._box.low.size, 1, 8)
        low, high = boxes.finite_limits(self._box, limits, "Cascade")
        if (low > 0).any() or (high < 0).any():
            raise ValueError(f"Cascade needs an error that can be 0; got one from {low} to {high}.")
        reach = float(max(-low.min(), high.max()))
        self.cells = checks.integer("cells", cells, 3, 99)
        if self.cells % 2 == 0:
            raise ValueError(f"cells must be odd, so that one cell holds the goal; got {cells}.")
        self.n_stages = self._count_stages(stages, tolerance, reach)
        learning_rate = Kesten(2.0) if learning_rate is None else learning_rate
        self.settings |= {
            "learning_rate": learning_rate,
            "stages": self.n_stages,
            "rule": checks.one_of("rule", rule, _RULES),
            "cells": self.cells,
            "step": checks.number("step", step, 1e-3, self.cells),
            "limits": [-reach, reach],
        }

        radii = reach / float(self.cells) ** np.arange(self.n_stages + 1)
        cell_widths = 2 * radii[1:]
        self._grids = NestedGrids((self.cells,) * self.dims, radii, 1 / cell_widths)
        self._actuators = self._new_actuators(self.settings["step"] * cell_widths)
        shape = self.n_stages * self.cells**self.dims, self.n_actions
        self._q = self.memory.array("q", shape)
        table = Table(self._q, step_sizes(learning_rate, self.memory, shape, "q"))
        exploration = EpsilonGreedy(0.05) if exploration is None else exploration
        self.assemble(table, shape[0], exploration, replay, 0.0)
        del self.settings["trace_decay"]  # Episodes of a step or two have no use for traces.
        current = np.zeros(2, np.int64), np.zeros(self.dims + 1)
        self.learner = CascadeLearner(self.learner, self._grids, self._actuators, *current)  # type: ignore[assignment]

    def _count_stages(self, stages: int | None, tolerance: float | None, reach: float) -> int:
        if stages is not None:
            if tolerance is not None:
                raise ValueError("Pass stages or tolerance, not both: each decides the other.")
            return checks.integer("stages", stages, 1, _MOST_STAGES)
        tolerance = boxes.tolerance_of(self.env) if tolerance is None else tolerance
        if tolerance is None:
            return _CLASSIC_STAGES
        corner = reach * math.sqrt(self.dims)
        ratio = corner / checks.number("tolerance", tolerance, corner * 1e-30)
        return max(1, math.ceil(math.log(ratio, self.cells)))

    def choices(self) -> spaces.Space[Any]:
        motors = boxes.require_box(self.env.action_space, "Cascade", "actions").low.size
        checks.integer("The number of entries in an action", motors, 1, _MOST_MOTORS)
        return spaces.Discrete(3**motors - 1)

    def _new_actuators(self, wanted_steps: Floats) -> Actuators:
        space = boxes.require_box(self.env.action_space, "Cascade", "actions")
        low, high = boxes.bounds(space)
        # Just inside the bounds, so that rounding a command to float32 cannot cross them.
        full_scale = np.minimum(-low, high) * (1 - 2**-23)
        is_real_vector = space.dtype.kind == "f" and len(space.shape) == 1
        if not (is_real_vector and (np.isfinite(full_scale) & (full_scale > 0)).all()):
            raise ValueError(
                "Cascade needs actions that are vectors of floats, with finite limits on both "
                f"sides of 0; got {space}."
            )
        turns = np.array([x for x in itertools.product([0, -1, 1], repeat=len(low)) if any(x)])
        shape = self.n_stages, self.n_actions
        actuators = Actuators(
            turns / np.linalg.norm(turns, axis=1, keepdims=True),
            full_scale,
            wanted_steps,
            self.memory.array("calibration", 3, below=np.inf),
            self.memory.array("efforts", shape, below=np.inf),
            self.memory.array("strides", self.n_stages, below=np.inf),
            self.memory.array("commands", (*shape, len(low)), np.float32),
        )
        _resize(actuators, wanted_steps[0])  # A first guess, until something has moved.
        return actuators

    def update_rule(self) -> Rule:
        return _RULES[self.settings["rule"]](self.gamma)

    @property
    def radii(self) -> Floats:
        """Half the width of each stage's region, and last of the final goal cell."""
        return self._grids.radii.copy()

    @property
    def q(self) -> Floats:
        """(stages, cells, actions) The action values. Cells are numbered row-major."""
        return self._q.reshape(self.n_stages, -1, self.n_actions)

    @property
    def commands(self) -> Array:
        """(stages, actions, motors) What each action sends to the env."""
        return self._actuators.commands.copy()

    def locate(self, observation: Any) -> tuple[Ints, Ints]:
        """The acting stage and its cell, for one observation or for each in a batch."""
        errors = boxes.flat_points(self._box, observation, batch=True)
        states = np.empty(errors.shape[:-1], np.int64)
        _locate_each(self._grids, np.atleast_2d(errors), states.reshape(-1))
        return np.divmod(states, self.cells**self.dims)

    def sense(self, observation: Any) -> Floats:
        return boxes.flat_points(self._box, observation)

    def actions(self, observation: Any, deterministic: bool) -> Array:
        stages, cells = self.locate(observation)
        states = np.ravel(stages * self.cells**self.dims + cells)
        chosen = self.pick(self._q[states], states, deterministic)
        commands = self._actuators.commands[stages, chosen.reshape(np.shape(stages))]
        return np.array(commands, self.env.action_space.dtype)

    def check_health(self) -> None:
        if not (np.isfinite(self._actuators.commands).all() and np.isfinite(self._q).all()):
            raise Diverged("The cascade's commands or values are not finite.")
