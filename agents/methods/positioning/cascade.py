"""A cascade of coarse learners, each of which divides only the goal cell of the one before."""

import math
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from bellgym.agents.agent import Agent
from bellgym.agents.methods.control.q_learning import QLearningRule
from bellgym.agents.methods.control.sarsa import SarsaRule
from bellgym.agents.methods.positioning.actuators import new_actuators
from bellgym.agents.methods.positioning.stages import CascadeLearner, NestedGrids
from bellgym.agents.parts.exploration import EpsilonGreedy, Exploration, exploring_policy
from bellgym.agents.parts.replay import Replay, replay_of
from bellgym.agents.parts.step_sizes import Kesten, LearningRate, step_sizes
from bellgym.agents.protocols import Rule
from bellgym.agents.runtime.learner import RuleLearner, draw_actions, probabilities_of
from bellgym.agents.values.table import Table
from bellgym.core import boxes, checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.errors import Diverged
from bellgym.core.frozen import snapshot
from bellgym.core.jit import hot_loop
from bellgym.core.world import Env

_RULES: dict[str, Callable[[float], Rule]] = {"q-learning": QLearningRule, "sarsa": SarsaRule}
_CLASSIC_STAGES = 4
_MOST_STAGES = 64


@hot_loop
def _locate_each(grids: NestedGrids, errors: Floats, states: Ints) -> None:
    for i in range(len(errors)):
        states[i] = grids.place_of(errors[i]).state


class Cascade(Agent):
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
        learning_rate: α, as for a tabular agent.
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

    Example:
        >>> from bellgym.agents import Cascade
        >>> Cascade("Positioning-v0", stages=4, seed=0).learn(1000).q.shape
        (4, 9, 8)
    """

    learner: CascadeLearner
    fixed_settings: ClassVar[tuple[str, ...]] = (
        "seed",
        "stages",
        "tolerance",
        "cells",
        "step",
        "limits",
    )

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
        rule: Literal["q-learning", "sarsa"] = "q-learning",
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
        self.limits, self.tolerance = [-reach, reach], tolerance
        self.stages = self._count_stages(stages, tolerance, reach)
        self.rule = checks.one_of("rule", rule, _RULES)
        self.step = checks.number("step", step, 1e-3, self.cells)
        self.learning_rate = Kesten(2.0) if learning_rate is None else learning_rate
        self.exploration = EpsilonGreedy(0.05) if exploration is None else exploration
        self.replay = replay_of(replay)

    def _count_stages(self, stages: int | None, tolerance: float | None, reach: float) -> int:
        if tolerance is None and stages is not None:
            return checks.integer("stages", stages, 1, _MOST_STAGES)
        tolerance = boxes.tolerance_of(self.env) if tolerance is None else tolerance
        if tolerance is None:
            return _CLASSIC_STAGES
        corner = reach * math.sqrt(self.dims)
        ratio = corner / checks.number("tolerance", tolerance, corner * 1e-30)
        needed = max(1, math.ceil(math.log(ratio, self.cells)))
        if stages not in (None, needed):
            raise ValueError("Pass stages or tolerance, not both: each decides the other.")
        return needed

    def build_learner(self) -> CascadeLearner:
        memory = self.memory
        radii = self.limits[1] / float(self.cells) ** np.arange(self.stages + 1)
        cell_widths = 2 * radii[1:]
        grids = NestedGrids((self.cells,) * self.dims, radii, 1 / cell_widths)
        actuators = new_actuators(memory, self.env.action_space, self.step * cell_widths)
        shape = self.stages * self.cells**self.dims, len(actuators.directions)
        self._q = memory.array("q", shape, valid=np.isfinite)
        table = Table(self._q, step_sizes(self.learning_rate, memory, shape, "q"))
        policy = exploring_policy(self.exploration, memory, *shape)
        rule = _RULES[self.rule](self.gamma)
        rule = self.replay.around(rule, rule, memory, *shape) if self.replay else rule
        current = memory.scratch("acting", 2, np.int64), memory.scratch("error", self.dims + 1)
        return CascadeLearner(RuleLearner(table, policy, rule), grids, actuators, *current)

    @property
    def n_stages(self) -> int:
        """How many learners there are."""
        return self.stages

    @property
    def radii(self) -> Floats:
        """Half the width of each stage's region, and last of the final goal cell."""
        return snapshot(self.learner.grids.radii)

    @property
    def q(self) -> Floats:
        """(stages, cells, actions) The action values. Cells are numbered row-major."""
        return self._q.reshape(self.stages, -1, len(self.learner.actuators.directions))

    @property
    def commands(self) -> Array:
        """(stages, actions, motors) What each action sends to the env."""
        return snapshot(self.learner.actuators.commands)

    def locate(self, observation: Any) -> tuple[Ints, Ints]:
        """The acting stage and its cell, for one observation or for each in a batch."""
        errors = boxes.flat_points(self._box, observation, batch=True)
        states = np.empty(errors.shape[:-1], np.int64)
        _locate_each(self.learner.grids, np.atleast_2d(errors), states.reshape(-1))
        return np.divmod(states, self.cells**self.dims)

    def sense(self, observation: Any) -> Floats:
        return boxes.flat_points(self._box, observation)

    def actions(self, observation: Any, deterministic: bool) -> Array:
        stages, cells = self.locate(observation)
        states = np.ravel(stages * self.cells**self.dims + cells)
        q, policy = self._q[states], self.learner.stages.policy
        if deterministic:
            chosen = q.argmax(axis=1)
        else:
            chosen = draw_actions(
                probabilities_of(policy, q, states, self.num_timesteps), self._predict_rng
            )
        commands = self.learner.actuators.commands[stages, chosen.reshape(np.shape(stages))]
        return np.array(commands, self.env.action_space.dtype)

    def check_health(self) -> None:
        if not (np.isfinite(self.learner.actuators.commands).all() and np.isfinite(self._q).all()):
            raise Diverged("The cascade's commands or values are not finite.")
