"""Dynamic programming, one sweep at a time."""

from typing import Any

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.lab.grid.contestant import Beliefs, Contestant
from bellgym.lab.grid.equations import ARROWS, Explanation, Term, equation, plus, times
from bellgym.lab.grid.problem import Problem
from bellgym.lab.script import Call, Name, Script, making_env
from bellgym.planning import Iterate, sweeps
from bellgym.planning.solvers.solution import q_values


class Planner(Contestant):
    """A textbook method that is given the problem's model.

    Args:
        options: The arguments of GridWorld for the maze as it is now.
    """

    unit = "sweep"

    def __init__(self, problem: Problem, options: dict[str, Any], method: str, title: str) -> None:
        super().__init__(problem)
        self.method, self.title, self._options = method, title, options
        self._sweeps = sweeps(problem.model, problem.gamma, method)
        self._latest = Iterate(np.zeros(problem.model.n_states), np.inf)
        self._is_finished = False

    @property
    def is_finished(self) -> bool:
        return self._is_finished

    def advance(self, steps: int, explain: bool) -> None:
        before = self._latest
        for _ in range(steps):
            if (sweep := next(self._sweeps, None)) is None:
                self._is_finished = True
                break
            before, self._latest = self._latest, sweep
            self.steps += 1
        if before is not self._latest:
            self.explanation = self._explain(before, self._latest)

    def beliefs(self) -> Beliefs:
        latest, model = self._latest, self.problem.model
        if latest.policy is None:
            return Beliefs(latest.values, np.zeros((model.n_states, model.n_actions)))
        if self.method == "policy_iteration":
            return Beliefs(latest.values, np.eye(model.n_actions)[latest.policy])
        return Beliefs(latest.values, q_values(model, self.problem.gamma, latest.values))

    def details(self) -> dict[str, Any]:
        symbol = "π" if self.method == "policy_iteration" else "Q"
        return {"symbol": symbol, "is_finished": self.is_finished}

    def _explain(self, before: Iterate, after: Iterate) -> Explanation:
        """The backup that changed a value most."""
        problem, is_evaluating = self.problem, self.method == "policy_iteration"
        if problem.gamma == 1 and self.steps == 1:  # It may not have begun from V = 0.
            return Explanation("The first sweep is done.", [], "", None, [])
        finite = np.isfinite(after.values)
        changes = abs(np.subtract(after.values, before.values, where=finite, out=finite * 0.0))
        if not changes[state := int(changes.argmax())] or after.policy is None:
            return Explanation(f"Sweep {self.steps:,} changed no value.", [], "", None, [])

        action = int(after.policy[state])
        formula = "Σ p·(r + γ·V(s′))" if is_evaluating else "max Σ p·(r + γ·V(s′))"
        backup = self._backup(before.values, state, action)
        whose = "The policy's" if is_evaluating else "The best"
        note = f"{whose} action there is {ARROWS[action]}. "
        note += f"This sweep changed {np.count_nonzero(changes):,} of the values."
        turned = 0 if before.policy is None else np.count_nonzero(before.policy != after.policy)
        if is_evaluating and turned:
            note += f" Before it, the policy was improved in {turned:,} of the cells."
        event = f"The largest change of this sweep was in s = {problem.cell(state)}."
        line = equation("V(s) ←", formula, backup, float(after.values[state]))
        return Explanation(event, [line], note, state, [])

    def _backup(self, values: Floats, state: int, action: int) -> Term:
        table, terms = self.problem.model.table, []
        for k in range(*table.entries(state, action)):
            future = 0.0 if table.endings[k] else values[table.successors[k]]
            outcome = plus(table.rewards[k], times(self.problem.gamma, future))
            terms.append(times(table.probabilities[k], outcome))
        return plus(*terms)

    def script(self, name: str) -> Script:
        script, gamma = Script(), self.problem.gamma
        script.needs("bellgym.planning", "sweeps", "policy_improvement")
        policy = "sweep.policy"
        if self.method != "policy_iteration":
            policy = str(Call("policy_improvement", Name("sweep.values"), Name("env"), gamma))
        stop = [f"    if count == {self.steps}:", "        break"] if self.steps else []
        script.lines += [
            making_env("GridWorld-v0", self._options),
            f"for count, sweep in enumerate({Call('sweeps', Name('env'), gamma, self.method)}, 1):",
            '    print(f"Sweep {count} changed a value by up to {sweep.change:.4g}.")',
            *stop,
            f"{name}_gap = bellgym.evaluate({policy}, env, {gamma}).gap",
        ]
        return script
