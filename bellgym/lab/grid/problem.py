"""A map with its rules and a discount, solved exactly."""

from functools import cached_property
from typing import Any

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.envs.grid.drawing import portal_marks, wind_marks
from bellgym.envs.grid.env import GridWorldEnv
from bellgym.envs.grid.rules import MOVES
from bellgym.lab.grid.maps import rows_of
from bellgym.planning import evaluate
from bellgym.planning.solvers.auto import best_optimum
from bellgym.planning.solvers.solution import follow, q_values


def action_bits(actions: Bools) -> Ints:
    """For each state, a number whose bits are its chosen actions."""
    return np.asarray(actions @ (1 << np.arange(actions.shape[1])))


def for_display(values: Floats) -> Floats:
    """Rounded to six digits of the largest, which keeps the messages short."""
    largest = float(abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
    rounded = values.round(6 - int(np.log10(largest)))
    return np.where(rounded == 0, values, rounded)  # Far from the goal, tiny values still matter.


class Problem:
    """What the contestants are to solve, and are judged on.

    Args:
        options: The arguments of GridWorld.
        gamma: The discount.
        like: For a maze that changes, an env that has counted the steps so far.
    """

    def __init__(
        self, options: dict[str, Any], gamma: float, like: GridWorldEnv | None = None
    ) -> None:
        self.options, self.gamma = options, gamma
        self.env = GridWorldEnv(**options)
        if like:
            self.env.catch_up_with(like)
        self.maze, self.model = self.env.maze, self.env.exact_model()
        self.optimum = best_optimum(self.model, gamma)  # `evaluate` and audits will reuse it.
        self.optimal_q = q_values(self.model, gamma, self.optimum.values)
        self.rows = rows_of(self.env)

    def has_changed(self, env: GridWorldEnv) -> bool:
        """Whether a learner's copy of this maze has changed by itself."""
        return not np.array_equal(env.maze.tiles, self.maze.tiles)

    def cell(self, state: int) -> str:
        """A state as (row, column)."""
        return "({}, {})".format(*divmod(state, len(self.rows[0])))

    def preferred(self, best: Bools) -> Bools:
        """These best actions, but none where all are equal or where the episode is over."""
        return np.asarray(best & ~(best.all(axis=1) | self.model.terminal)[:, None])

    def route(self, policy: Ints) -> list[int]:
        """The likeliest states under a policy, if there is one start."""
        starts = self.model.start_states
        return follow(self.model, policy, int(starts[0]))[0] if len(starts) == 1 else []

    def gap(self, policy: Any) -> float:
        """The return that a policy gives up, which is exactly 0 only if it is optimal."""
        result = evaluate(policy, self.model, self.gamma)
        return 0.0 if result.is_optimal else max(result.gap, np.finfo(float).tiny)

    @cached_property
    def picture(self) -> dict[str, Any]:
        """The map and its optimum, for the page."""
        optimum, starts = self.optimum, self.model.start_states
        rules, tiles = self.maze.rules, self.maze.tiles
        values = optimum.values[~self.model.terminal]
        levels = np.quantile(np.r_[values[np.isfinite(values)], 0], np.linspace(0, 1, 9))
        return {
            "rows": self.rows,
            "moves": MOVES[: rules.n_moves],
            "wind": wind_marks(tiles, rules.wind),
            "portals": portal_marks(tiles, rules.portals),
            "levels": np.unique(levels),
            "optimal": {
                "value": self.model.start[starts] @ optimum.values[starts],
                "values": for_display(optimum.values),
                "arrows": action_bits(self.preferred(optimum.optimal_actions)),
                "route": self.route(optimum.policy),
            },
        }
