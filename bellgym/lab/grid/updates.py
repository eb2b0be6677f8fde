"""One real step of an agent, written out with its numbers."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bellgym.agents import RMax
from bellgym.agents.bases.discrete import DiscreteAgent
from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.agents.methods.control.lspi import LSPI
from bellgym.agents.methods.control.off_policy_monte_carlo import OffPolicyMonteCarloRule
from bellgym.agents.methods.control.true_online_sarsa import TrueOnlineSarsaRule
from bellgym.agents.methods.policy_gradient.actor_critic import ActorCriticRule
from bellgym.agents.methods.policy_gradient.reinforce import ReinforceRule
from bellgym.agents.parts.weight_traces import TRACE
from bellgym.agents.protocols import Experience
from bellgym.lab.grid.equations import ARROWS, Equation, Explanation, number, term
from bellgym.lab.grid.problem import Problem
from bellgym.lab.grid.rehearsal import Rehearsal, Write, rehearse
from bellgym.lab.grid.targets import TARGETS, Before, Target, q_learning, sarsa


class Working(NamedTuple):
    """The equations of an update, and the writes that they come to. The last is the main one."""

    equations: list[Equation]
    writes: list[Write]
    note: str = ""


def _symbol(write: Write, before: Before) -> str:
    names = {"q": "Q₁" if "q2" in before else "Q", "q2": "Q₂", "preferences": "θ"}
    return "V(s)" if write.table == "v" else f"{names[write.table]}(s, a)"


def _moved(write: Write, before: Before, formula: str, numbers: str) -> Equation:
    symbol, old = _symbol(write, before), number(write.before)
    return Equation(f"{symbol} ←", f"{symbol} + {formula}", f"{old} + {numbers}", write.after)


def _toward(write: Write, target: Target, before: Before) -> list[Equation]:
    """The target, the error, and the move by a share of the error."""
    assert write.target is not None
    error, numbers = write.target - write.before, f"{number(write.target)} − {term(write.before)}"
    return [
        Equation("target =", target.formula, target.numbers, write.target),
        Equation("δ =", f"target − {_symbol(write, before)}", numbers, error),
        _moved(write, before, "α·δ", f"{number(write.step_size)} × {term(error)}"),
    ]


def _toward_a_target(agent: Any, seen: Rehearsal, before: Before) -> Working:
    write = seen.writes[0]
    return Working(_toward(write, TARGETS[type(seen.rule)](seen, before), before), [write])


def _real_write(agent: Any, before: Before, table: str, state: int, action: int) -> Write:
    after = agent.memory.arrays[table][state, action]
    return Write(table, state, action, before[table][state, action], after, math.nan)


def _true_online(agent: Any, seen: Rehearsal, before: Before) -> Working:
    step = seen.step
    future = 0.0 if step.terminated else before["q"][step.next_state, seen.choices[0]]
    write = _real_write(agent, before, "q", step.state, step.action)
    write = write._replace(target=step.reward + seen.rule.gamma * future)
    moved = _moved(write, before, "its dutch trace's share", term(write.after - write.before))
    return Working([*_toward(write, sarsa(seen, before), before)[:2], moved], [write])


def _off_policy(agent: Any, seen: Rehearsal, before: Before) -> Working:
    """It begins with the episode's last step, whose weight is 1."""
    step, write = seen.step, seen.writes[0]
    future = 0.0 if step.terminated else before["q"][step.next_state].max()
    weights = before["weight_sums"][step.state, step.action] + 1
    write = write._replace(target=step.reward + seen.rule.gamma * future, step_size=1 / weights)
    note = "α is this return's share of the pair's importance weights."
    return Working(_toward(write, q_learning(seen, before), before), [write], note)


def _reinforce(agent: Any, seen: Rehearsal, before: Before) -> Working:
    """The update for the episode's first step."""
    _, taken, total = seen.rule.episode.step(0)
    write = next(x for x in seen.writes if x.table == "preferences" and x.action == taken)
    equations, writes = [Equation("δ =", "the return G that followed s", "", total)], [write]
    if seen.rule.has_baseline:
        equations = _toward_a_target(agent, seen, before).equations
        writes.insert(0, seen.writes[0])
    chance, scaled = seen.chances[0][taken], "δ / σ" if seen.rule.rescaling.is_on else "δ"
    push = (write.error or 0.0) / (1 - chance or 1)
    numbers = f"{number(write.step_size)} × {number(1 - chance)} × {term(push)}"
    moved = _moved(write, before, f"α·(1 − π(a | s))·{scaled}", numbers)
    return Working([*equations, moved], writes, "σ is the recent size of δ." * ("σ" in scaled))


def _actor_critic(agent: Any, seen: Rehearsal, before: Before) -> Working:
    rule, step, v = agent.learner.rule, seen.step, before["v"][:, 0]
    future, average = 0.0 if step.terminated else v[step.next_state], before["average_reward"][0]
    error = step.reward - average + rule.gamma * future - v[step.state]
    formula, paid = "r", number(step.reward)
    if rule.is_continuing:
        formula, paid = "r − R̄", f"{paid} − {term(average)}"
    numbers = f"{paid} + {number(rule.gamma)} × {term(future)} − {term(v[step.state])}"
    equations = [Equation("δ =", f"{formula} + γ·V(s′) − V(s)", numbers, error)]

    critic = _real_write(agent, before, "v", step.state, 0)
    actor = _real_write(agent, before, "preferences", step.state, step.action)
    traces = ("z", "z") if rule.decay else ("α", "α·γᵗ·(1 − π(a | s))")
    trace = rule.critic_traces.entry(step.state, 0)[TRACE]
    equations.append(_moved(critic, before, f"{traces[0]}·δ", f"{term(trace)} × {term(error)}"))
    trace = rule.actor_traces.entry(step.state, step.action)[TRACE]
    formula, numbers, note = f"{traces[1]}·δ", f"{term(trace)} × {term(error)}", ""
    if rule.rescaling.is_on and rule.rescaling.sums[0]:
        size = math.sqrt(rule.rescaling.sums[0] / rule.rescaling.sums[1])
        formula, numbers = f"{formula} / σ", f"{numbers} / {number(size)}"
        note = "σ is the recent size of δ."
    return Working([*equations, _moved(actor, before, formula, numbers)], [critic, actor], note)


def _counting(agent: Any, seen: Rehearsal, before: Before) -> Working:
    if isinstance(agent, LSPI):
        return Working([], [], "It stores the step, and from time to time fits Q to all of them.")
    tries = int(agent.counts.tries(seen.step.state, seen.step.action))
    note = "It counts the outcome, and plans with its counts."
    if isinstance(agent, RMax):
        note = f"Until a pair has {agent.known_after} tries, it is taken to pay the most."
    return Working([Equation("N(s, a) =", "the tries of this pair", "", tries)], [], note)


_WORKINGS: dict[Any, Callable[[Any, Rehearsal, Before], Working]] = {
    TrueOnlineSarsaRule: _true_online,
    OffPolicyMonteCarloRule: _off_policy,
    ReinforceRule: _reinforce,
    ActorCriticRule: _actor_critic,
}


def _event(step: Experience, problem: Problem) -> str:
    ending = " The episode ends." if step.terminated else " Time is up." * bool(step.truncated)
    return (
        f"In s = {problem.cell(step.state)} it took a = {ARROWS[step.action]}, "
        f"got r = {number(step.reward)} and came to s′ = {problem.cell(step.next_state)}.{ending}"
    )


def step_and_explain(agent: DiscreteAgent, problem: Problem) -> Explanation:
    """Let the agent take one step, and say what it did."""
    only_counts = isinstance(agent, OptimisticAgent | LSPI)
    seen = rehearse(agent, learns=not only_counts)
    before = {name: array.copy() for name, array in agent.memory.arrays.items()}
    agent.learn(1)
    if only_counts:
        working = _counting(agent, seen, before)
    elif seen.writes:
        working = _WORKINGS.get(type(seen.rule), _toward_a_target)(agent, seen, before)
    else:
        working = Working([], [], "This step gives it nothing to update yet.")

    step, tables, notes = seen.step, agent.representation.weights, [working.note]
    changed = {name: table != before[name] for name, table in tables.items()}
    states = [step.state, step.next_state]
    for write in working.writes:
        changed[write.table][write.state, write.action] = False
        if not math.isclose(last := tables[write.table][write.state, write.action], write.after):
            notes.append(f"Later updates took {_symbol(write, before)} on to {number(last)}.")
    if working.writes and (main := working.writes[-1])[1:3] != (step.state, step.action):
        pair = f"s = {problem.cell(main.state)} and a = {ARROWS[main.action]}"
        notes.insert(0, f"The update shown is for an earlier step, with {pair}.")
        states = [main.state]
    if count := sum(int(cells.sum()) for cells in changed.values()):
        more = " more" * bool(working.writes)
        notes.append(f"It changed {count:,}{more} value{'s' * (count > 1)}, marked with dots.")
    others = np.flatnonzero(np.hstack(list(changed.values())).any(axis=1)).tolist()
    note = " ".join(filter(None, notes))
    return Explanation(_event(step, problem), working.equations, note, states, others)
