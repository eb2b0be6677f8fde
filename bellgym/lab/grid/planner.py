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

_UPDATES = {
    "value_iteration": ("V(s) ←", "max Σ p·(r + γ·V(s′))"),
    "q_iteration": ("Q(s, a) ←", "Σ p·(r + γ·max Q(s′, ·))"),
    "policy_iteration": ("V(s) ←", "Σ p·(r + γ·V(s′))"),
}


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
        if latest.q is not None:
            return Beliefs(latest.values, latest.q)
        return Beliefs(latest.values, q_values(model, self.problem.gamma, latest.values))

    def details(self) -> dict[str, Any]:
        symbol = "π" if self.method == "policy_iteration" else "Q"
        return {"symbol": symbol, "is_finished": self.is_finished}

    def _explain(self, before: Iterate, after: Iterate) -> Explanation:
        """The backup that changed a value most."""
        problem, is_evaluating = self.problem, self.method == "policy_iteration"
        if problem.gamma == 1 and self.steps == 1:  # It may not have begun from V = 0.
            return Explanation("The first sweep is done.", [], "", None, [])
        old, new = before.values[:, None], after.values[:, None]
        if after.q is not None:
            old, new = np.zeros_like(after.q) if before.q is None else before.q, after.q
        finite = np.isfinite(new)
        changes = abs(np.subtract(new, old, where=finite, out=finite * 0.0))
        state, action = divmod(int(changes.argmax()), new.shape[1])
        if not changes.any() or after.policy is None:
            return Explanation(f"Sweep {self.steps:,} changed no value.", [], "", None, [])

        value, place = float(new[state, action]), f"s = {problem.cell(state)}"
        note = f"This sweep changed {np.count_nonzero(changes):,} of the values."
        if after.q is None:
            action, whose = int(after.policy[state]), "policy's" if is_evaluating else "best"
            note = f"The {whose} action there is {ARROWS[action]}. {note}"
        else:
            place += f", a = {ARROWS[action]}"
        turned = 0 if before.policy is None else np.count_nonzero(before.policy != after.policy)
        if is_evaluating and turned:
            note += f" Before it, the policy was improved in {turned:,} of the cells."
        line = equation(*_UPDATES[self.method], self._backup(before.values, state, action), value)
        event = f"The largest change of this sweep was in {place}."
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
        script.needs("bellgym.planning", "sweeps")
        policy = "sweep.policy"
        if self.method == "value_iteration":
            script.needs("bellgym.planning", "policy_improvement")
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
