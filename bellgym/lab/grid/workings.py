"""The equations of each kind of update. `agent` has taken the step that was `seen`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from bellgym.agents.methods.control.off_policy_monte_carlo import OffPolicyMonteCarloRule
from bellgym.agents.methods.control.off_policy_sarsa import OffPolicySarsaRule
from bellgym.agents.methods.control.true_online_sarsa import TrueOnlineSarsaRule
from bellgym.agents.methods.policy_gradient.actor_critic import ActorCriticRule
from bellgym.agents.methods.policy_gradient.reinforce import ReinforceRule
from bellgym.agents.parts.weight_traces import TRACE
from bellgym.lab.grid.equations import (
    NEARLY_ZERO,
    Equation,
    Term,
    equation,
    minus,
    number,
    over,
    plus,
    times,
)
from bellgym.lab.grid.rehearsal import Rehearsal, Write
from bellgym.lab.grid.targets import TARGETS

_SIGMA = "σ is the recent size of δ."


class Working(NamedTuple):
    """The equations of an update, and the writes that they come to. The last is the main one."""

    equations: list[Equation]
    writes: list[Write]
    note: str = ""


def symbol_of(write: Write, seen: Rehearsal) -> str:
    """The value that was written to."""
    names = {"q": "Q₁" if "q2" in seen.before else "Q", "q2": "Q₂", "preferences": "θ"}
    return "V(s)" if write.table == "v" else f"{names[write.table]}(s, a)"


def _moved(write: Write, seen: Rehearsal, formula: str, change: Term) -> Equation:
    symbol = symbol_of(write, seen)
    return equation(f"{symbol} ←", f"{symbol} + {formula}", plus(write.before, change), write.after)


def _toward(write: Write, seen: Rehearsal, target: Any) -> list[Equation]:
    """The target, the error, and the move by a share of the error."""
    formula, numbers = f"target − {symbol_of(write, seen)}", minus(target, write.before)
    error = equation("δ =", formula, numbers, target - write.before)
    shown = 0.0 if error.result == NEARLY_ZERO else error.value
    return [
        equation("target =", *TARGETS[type(seen.rule)](seen), target),
        error,
        _moved(write, seen, "α·δ", times(write.step_size, shown)),
    ]


def _real_write(agent: Any, seen: Rehearsal, table: str, action: int) -> Write:
    """For a rule that credits long traces before it comes to the step's own pair."""
    pair = seen.step.state, action
    return Write(table, *pair, seen.before[table][pair], agent.memory.arrays[table][pair], 0.0)


def _toward_a_target(agent: Any, seen: Rehearsal) -> Working:
    write = seen.writes[0]
    return Working(_toward(write, seen, write.target), [write])


def _true_online(agent: Any, seen: Rehearsal) -> Working:
    step, write = seen.step, _real_write(agent, seen, "q", seen.step.action)
    future = 0.0 if step.terminated else seen.before["q"][step.next_state, seen.choices[0]]
    target, error, _ = _toward(write, seen, step.reward + seen.rule.gamma * future)
    moved = _moved(write, seen, "its dutch trace's share", write.after - write.before)
    return Working([target, error, moved], [write])


def _off_policy_monte_carlo(agent: Any, seen: Rehearsal) -> Working:
    """It begins with the episode's last step, whose weight is 1."""
    step = seen.step
    future = 0.0 if step.terminated else seen.before["q"][step.next_state].max()
    weights = seen.before["weight_sums"][step.state, step.action] + 1
    write = seen.writes[0]._replace(step_size=1 / weights)
    note = "α is this return's share of the pair's importance weights."
    return Working(_toward(write, seen, step.reward + seen.rule.gamma * future), [write], note)


def _off_policy_sarsa(agent: Any, seen: Rehearsal) -> Working:
    target, ratio = seen.weighed[0]
    if not ratio:
        return Working([], [], "A later action was not greedy, so ρ = 0 and the update is dropped.")
    write, note = seen.writes[0], "ρ is the importance ratio of the later actions."
    stated, error, _ = _toward(write, seen, target)
    if error.value and not math.isclose(used := (write.error or 0.0) / error.value, ratio):
        ratio, note = used, f"ρ is the importance ratio {number(ratio)}, cut to suit the default α."
    moved = _moved(write, seen, "α·ρ·δ", times(write.step_size, ratio, error.value))
    return Working([stated, error, moved], [write], note)


def _reinforce(agent: Any, seen: Rehearsal) -> Working:
    """The update for the episode's first step."""
    _, taken, total = seen.rule.episode.step(0)
    write = next(x for x in seen.writes if x.table == "preferences" and x.action == taken)
    equations, writes = [equation("δ =", *TARGETS[ReinforceRule](seen), total)], [write]
    if seen.rule.has_baseline:
        equations, writes = _toward_a_target(agent, seen).equations, [seen.writes[0], write]
    surprise, is_scaled = 1 - seen.chances[0][taken], seen.rule.rescaling.is_on
    change = times(write.step_size, surprise, (write.error or 0.0) / (surprise or 1))
    moved = _moved(write, seen, f"α·(1 − π(a | s))·{'(δ / σ)' if is_scaled else 'δ'}", change)
    return Working([*equations, moved], writes, _SIGMA * is_scaled)


def _actor_critic(agent: Any, seen: Rehearsal) -> Working:
    rule, step, v = agent.learner.rule, seen.step, seen.before["v"][:, 0]
    future = 0.0 if step.terminated else v[step.next_state]
    average = seen.before["average_reward"][0] if rule.is_continuing else 0.0
    error = step.reward - average + rule.gamma * future - v[step.state]
    name, paid = ("r − R̄", minus(step.reward, average)) if average else ("r", step.reward)
    numbers = minus(plus(paid, times(rule.gamma, future)), v[step.state])

    critic = _real_write(agent, seen, "v", 0)
    actor = _real_write(agent, seen, "preferences", step.action)
    of_critic, of_actor = ("z·δ", "z·δ") if rule.decay else ("α·δ", "α·γᵗ·(1 − π(a | s))·δ")
    to_critic = times(rule.critic_traces.entry(step.state, 0)[TRACE], error)
    to_actor = times(rule.actor_traces.entry(step.state, step.action)[TRACE], error)
    notes = ["Each trace z includes α."] * (rule.decay > 0)
    if rule.rescaling.is_on and rule.rescaling.sums[0]:
        size = math.sqrt(rule.rescaling.sums[0] / rule.rescaling.sums[1])
        of_actor, to_actor, notes = f"{of_actor} / σ", over(to_actor, size), [*notes, _SIGMA]
    equations = [
        equation("δ =", f"{name} + γ·V(s′) − V(s)", numbers, error),
        _moved(critic, seen, of_critic, to_critic),
        _moved(actor, seen, of_actor, to_actor),
    ]
    return Working(equations, [critic, actor], " ".join(notes))


_SPECIAL: dict[Any, Callable[[Any, Rehearsal], Working]] = {
    TrueOnlineSarsaRule: _true_online,
    OffPolicyMonteCarloRule: _off_policy_monte_carlo,
    OffPolicySarsaRule: _off_policy_sarsa,
    ReinforceRule: _reinforce,
    ActorCriticRule: _actor_critic,
}


def working_of(agent: Any, seen: Rehearsal) -> Working:
    """The first update that a step has led to."""
    if not (seen.writes or seen.weighed):
        return Working([], [], "This step gives it nothing to update yet.")
    return _SPECIAL.get(type(seen.rule), _toward_a_target)(agent, seen)
