"""What each method's target is made of, with the numbers that it was made from."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents.methods.control.differential_sarsa import DifferentialSarsaRule
from bellgym.agents.methods.control.double_q import DoubleQRule
from bellgym.agents.methods.control.expected_sarsa import ExpectedSarsaRule
from bellgym.agents.methods.control.monte_carlo import MonteCarloRule
from bellgym.agents.methods.control.n_step_sarsa import NStepSarsaRule
from bellgym.agents.methods.control.off_policy_monte_carlo import OffPolicyMonteCarloRule
from bellgym.agents.methods.control.off_policy_sarsa import OffPolicySarsaRule
from bellgym.agents.methods.control.q_learning import QLearningRule
from bellgym.agents.methods.control.sarsa import SarsaRule
from bellgym.agents.methods.control.tree_backup import TreeBackupRule
from bellgym.agents.methods.control.true_online_sarsa import TrueOnlineSarsaRule
from bellgym.agents.methods.planning.prioritized_sweeping import PrioritizedSweepingRule
from bellgym.agents.methods.policy_gradient.reinforce import ReinforceRule
from bellgym.lab.grid.equations import ARROWS, Term, minus, plus, times
from bellgym.lab.grid.rehearsal import Rehearsal

_MOST_REWARDS = 4  # Any more are shown as their sum.


class Target(NamedTuple):
    """A formula, and its numbers unless they are too many to show."""

    formula: str
    numbers: Term | None = None


def _one_step(future: Callable[[Rehearsal], tuple[str, Term]]) -> Callable[[Rehearsal], Target]:
    """r + γ times a method's idea of the future, which a terminal step does not have."""

    def target(seen: Rehearsal) -> Target:
        if seen.step.terminated:
            return Target("r", seen.step.reward)
        formula, numbers = future(seen)
        return Target(f"r + γ·{formula}", plus(seen.step.reward, times(seen.rule.gamma, numbers)))

    return target


def _best_pair(seen: Rehearsal) -> tuple[str, Term]:
    return "max Q(s′, ·)", seen.before["q"][seen.step.next_state].max()


def _next_pair(seen: Rehearsal) -> tuple[str, Term]:
    action = seen.choices[0]
    return f"Q(s′, {ARROWS[action]})", seen.before["q"][seen.step.next_state, action]


def _expectation(seen: Rehearsal) -> tuple[str, Term]:
    pairs = zip(seen.chances[0], seen.before["q"][seen.step.next_state], strict=True)
    terms = [times(chance, q) for chance, q in pairs if chance and q]
    return "Σ π(a′ | s′)·Q(s′, a′)", plus(*terms or [0.0])


def _second_opinion(seen: Rehearsal) -> tuple[str, Term]:
    write, step = seen.writes[0], seen.step
    first, second = seen.before["q"][step.next_state], seen.before["q2"][step.next_state]
    chooser, judge = (first, second) if write.table == "q" else (second, first)
    judged = judge[chooser == chooser.max()]  # The rule has drawn one of these ties.
    drawn = judged[np.argmin(abs(step.reward + seen.rule.gamma * judged - write.target))]
    return "Q₂(s′, argmax Q₁)" if write.table == "q" else "Q₁(s′, argmax Q₂)", drawn


def _n_steps(seen: Rehearsal) -> Target:
    latest, step, gamma = seen.rule.latest, seen.step, seen.rule.gamma
    rewards = [latest.step(t)[2] for t in range(latest.first_due(step), step.age + 1)]
    terms = [times(gamma**k, reward) if k else reward for k, reward in enumerate(rewards)]
    if len(rewards) > _MOST_REWARDS:
        terms = [sum(gamma**k * reward for k, reward in enumerate(rewards))]
    if step.terminated:
        return Target("Σ γᵏ·rₖ", plus(*terms))
    formula, future = _next_pair(seen)
    return Target(f"Σ γᵏ·rₖ + γⁿ·{formula}", plus(*terms, times(gamma ** len(rewards), future)))


def _differential(seen: Rehearsal) -> Target:
    if seen.step.terminated or len(seen.writes) > 1:  # The last episode's final step has waited.
        return Target("r − R̄ + Q(this episode's first pair)")
    formula, future = _next_pair(seen)
    excess = minus(seen.step.reward, seen.before["average_reward"][0])
    return Target(f"r − R̄ + {formula}", plus(excess, future))


TARGETS: dict[Any, Callable[[Rehearsal], Target]] = {
    QLearningRule: _one_step(_best_pair),
    OffPolicyMonteCarloRule: _one_step(_best_pair),
    SarsaRule: _one_step(_next_pair),
    TrueOnlineSarsaRule: _one_step(_next_pair),
    ExpectedSarsaRule: _one_step(_expectation),
    DoubleQRule: _one_step(_second_opinion),
    NStepSarsaRule: _n_steps,
    OffPolicySarsaRule: _n_steps,
    DifferentialSarsaRule: _differential,
    TreeBackupRule: lambda _: Target("the tree backup of the steps since s"),
    MonteCarloRule: lambda _: Target("the return that followed s"),
    ReinforceRule: lambda _: Target("the return that followed s"),
    PrioritizedSweepingRule: lambda _: Target("Σ p̂·(r + γ·max Q(s′, ·)), by its own model"),
}
