"""What a learner and a planner have in common: values, arrows, and a gap that changes."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.lab.grid.equations import Explanation
from bellgym.lab.grid.problem import Problem, action_bits, for_display
from bellgym.lab.script import Script

_CURVE_SPACING = 1.04


class Beliefs(NamedTuple):
    """What a contestant holds now.

    Attributes:
        values: (S,) Its estimate of each state's value.
        scores: (S, A) What it chooses its actions by.
    """

    values: Floats
    scores: Floats


class Contestant(ABC):
    """One side of a race.

    Attributes:
        title: Its method's name.
        unit: What it counts.
        steps: How many of those it has taken.
        initial_score: What every action is worth to it before it has learned anything.
        curve: Its gap after some of those counts.
        explanation: Its last update, if that was a single step.
    """

    title: str
    unit: str
    initial_score = 0.0

    def __init__(self, problem: Problem) -> None:
        self.problem, self.steps = problem, 0
        self.curve: list[tuple[int, float]] = []
        self.explanation: Explanation | None = None

    @property
    def is_finished(self) -> bool:
        """Whether further steps would change nothing."""
        return False

    @abstractmethod
    def advance(self, steps: int, explain: bool) -> None:
        """Take so many steps. If told to `explain`, that is one step."""

    @abstractmethod
    def beliefs(self) -> Beliefs:
        """What it holds now."""

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """What the page shows of this kind of contestant alone."""

    @abstractmethod
    def script(self, name: str) -> Script:
        """The Python that reproduces it, and leaves its gap in `<name>_gap`."""

    @property
    def next_point(self) -> int:
        """After how many steps the curve gets its next point. They lie evenly on a log scale."""
        return int(self.curve[-1][0] * _CURVE_SPACING) + 1 if self.curve else 1

    def note_gap(self) -> None:
        """Add a point to the curve, if one is due."""
        if self.steps >= self.next_point:
            self.curve.append((self.steps, self.problem.gap(self.beliefs().scores.argmax(axis=1))))

    def introduction(self) -> dict[str, Any]:
        """What the page shows of it that changes only with the set-up."""
        return {"title": self.title, "unit": self.unit}

    def picture(self, inspected: int) -> dict[str, Any]:
        """Its values and arrows. A state has no arrow while all of its actions look the same.

        It is blank while its best action is one that has never been tried.
        """
        (values, scores), problem = self.beliefs(), self.problem
        best = problem.preferred(scores == scores.max(axis=1, keepdims=True))
        policy = scores.argmax(axis=1)
        route, gap = problem.route(policy), problem.gap(policy)
        is_first_guess = ~best.any(axis=1) | ~np.isclose(values, problem.optimum.values)
        is_blank = is_first_guess & (scores.max(axis=1) == self.initial_score)
        undecided = [i for i, state in enumerate(route) if not best[state].any()]
        return {
            "steps": self.steps,
            "gap": gap,
            "curve": [*self.curve, (self.steps, gap)] if self.steps else [],
            "values": for_display(values),
            "blank": np.flatnonzero(is_blank),
            "arrows": action_bits(best),
            "mistakes": np.flatnonzero((best & ~problem.optimum.optimal_actions).any(axis=1)),
            "route": route[: undecided[0] + 1] if undecided else route,
            "scores": scores[inspected],
            "explanation": self.explanation,
        } | self.details()
