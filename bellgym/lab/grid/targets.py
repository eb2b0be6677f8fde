"""What each method's target is made of, with the numbers that it was made from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.methods.control.differential_sarsa import DifferentialSarsaRule
from bellgym.agents.methods.control.double_q import DoubleQRule
from bellgym.agents.methods.control.expected_sarsa import ExpectedSarsaRule
from bellgym.agents.methods.control.monte_carlo import MonteCarloRule
from bellgym.agents.methods.control.n_step_sarsa import NStepSarsaRule
from bellgym.agents.methods.control.q_learning import QLearningRule
from bellgym.agents.methods.control.sarsa import SarsaRule
from bellgym.agents.methods.control.tree_backup import TreeBackupRule
from bellgym.agents.methods.planning.prioritized_sweeping import PrioritizedSweepingRule
from bellgym.agents.methods.policy_gradient.reinforce import ReinforceRule
from bellgym.core.arrays import Array
from bellgym.lab.grid.equations import ARROWS, number, term
from bellgym.lab.grid.rehearsal import Rehearsal

#: The agent's memory before the step, by name.
Before = dict[str, Array]
_MOST_TERMS = 4


class Target(NamedTuple):
    """A formula, and its numbers unless they are too many to show."""

    formula: str
    numbers: str = ""


def _one_step(seen: Rehearsal, future: Callable[[], Target]) -> Target:
    if seen.step.terminated:
        return Target("r", number(seen.step.reward))
    formula, numbers = future()
    gamma = number(seen.rule.gamma)
    return Target(f"r + γ·{formula}", f"{number(seen.step.reward)} + {gamma} × {numbers}")


def q_learning(seen: Rehearsal, before: Before) -> Target:
    """r + γ·max Q(s′, ·)."""
    row = before["q"][seen.step.next_state]
    return _one_step(seen, lambda: Target("max Q(s′, ·)", term(row.max())))


def _next_pair(seen: Rehearsal, before: Before) -> Target:
    action = seen.choices[0]
    return Target(f"Q(s′, {ARROWS[action]})", term(before["q"][seen.step.next_state, action]))


def sarsa(seen: Rehearsal, before: Before) -> Target:
    """r + γ·Q(s′, a′)."""
    return _one_step(seen, lambda: _next_pair(seen, before))


def _expected_sarsa(seen: Rehearsal, before: Before) -> Target:
    def expectation() -> Target:
        pairs = zip(seen.chances[0], before["q"][seen.step.next_state], strict=True)
        terms = [f"{number(chance)} × {term(q)}" for chance, q in pairs if chance and q]
        return Target("Σ π(a′ | s′)·Q(s′, a′)", f"({' + '.join(terms)})" if terms else "0")

    return _one_step(seen, expectation)


def _double_q(seen: Rehearsal, before: Before) -> Target:
    write, step = seen.writes[0], seen.step
    chooser, judge = ("₁", "₂") if write.table == "q" else ("₂", "₁")
    own, other = (before["q" if i == "₁" else "q2"][step.next_state] for i in (chooser, judge))
    judged = other[own == own.max()]  # The rule has drawn one among these ties.
    drawn = judged[np.argmin(abs(step.reward + seen.rule.gamma * judged - write.target))]
    return _one_step(seen, lambda: Target(f"Q{judge}(s′, argmax Q{chooser})", term(drawn)))


def _n_step_sarsa(seen: Rehearsal, before: Before) -> Target:
    latest, step, gamma = seen.rule.latest, seen.step, number(seen.rule.gamma)
    rewards = [latest.step(t)[2] for t in range(latest.first_due(step), step.age + 1)]
    n = len(rewards)
    terms = [f"{gamma}^{k} × {term(r)}" if k else number(r) for k, r in enumerate(rewards)]
    if n > _MOST_TERMS:
        terms = [number(sum(seen.rule.gamma**k * r for k, r in enumerate(rewards)))]
    if step.terminated:
        return Target("Σ γᵏ·rₖ", " + ".join(terms))
    formula, future = _next_pair(seen, before)
    return Target(f"Σ γᵏ·rₖ + γⁿ·{formula}", " + ".join([*terms, f"{gamma}^{n} × {future}"]))


def _differential_sarsa(seen: Rehearsal, before: Before) -> Target:
    step, average = seen.step, term(before["average_reward"][0])
    if step.terminated or len(seen.writes) > 1:  # The last episode's final step has waited.
        return Target("r − R̄ + Q(the next episode's first pair)")
    formula, future = _next_pair(seen, before)
    return Target(f"r − R̄ + {formula}", f"{number(step.reward)} − {average} + {future}")


def _stated(formula: str) -> Callable[[Rehearsal, Before], Target]:
    return lambda seen, before: Target(formula)


TARGETS: dict[Any, Callable[[Rehearsal, Before], Target]] = {
    QLearningRule: q_learning,
    SarsaRule: sarsa,
    ExpectedSarsaRule: _expected_sarsa,
    DoubleQRule: _double_q,
    NStepSarsaRule: _n_step_sarsa,
    DifferentialSarsaRule: _differential_sarsa,
    TreeBackupRule: _stated("the tree backup of the steps since s"),
    MonteCarloRule: _stated("the return G that followed s"),
    ReinforceRule: _stated("the return G that followed s"),
    PrioritizedSweepingRule: _stated("Σ p̂·(r + γ·max Q(s′, ·)), from its model"),
}
