"""One real step of an agent, written out with its numbers."""

import math

import numpy as np

from bellgym.agents import LSPI, DiscreteAgent, RMax
from bellgym.agents.bases.optimistic import OptimisticAgent
from bellgym.agents.protocols import Experience
from bellgym.lab.grid.equations import ARROWS, Explanation, equation, number, plus
from bellgym.lab.grid.problem import Problem
from bellgym.lab.grid.rehearsal import rehearse
from bellgym.lab.grid.workings import Working, symbol_of, working_of


def _event(step: Experience, problem: Problem) -> str:
    ending = " The episode ends." if step.terminated else " Time is up." * bool(step.truncated)
    return (
        f"In s = {problem.cell(step.state)} it took a = {ARROWS[step.action]}, "
        f"got r = {number(step.reward)} and came to s′ = {problem.cell(step.next_state)}.{ending}"
    )


def _counted(agent: OptimisticAgent, step: Experience, earlier: int) -> Working:
    tries = int(agent.counts.tries(step.state, step.action))
    note = "N counts the tries. It acts on a hopeful plan that it makes from its counts."
    if isinstance(agent, RMax):
        note += f" A pair with fewer than {agent.known_after} is taken to pay the most."
    if tries != earlier + 1:
        return Working([], [], "This pair's outcomes have changed, so it drops the older counts.")
    return Working([equation("N(s, a) ←", "N(s, a) + 1", plus(earlier, 1), tries)], [], note)


def step_and_explain(agent: DiscreteAgent, problem: Problem) -> Explanation:
    """Let the agent take one step, and say what it did."""
    seen = rehearse(agent, learns=not isinstance(agent, OptimisticAgent | LSPI))
    step = seen.step
    if isinstance(agent, OptimisticAgent):
        earlier = int(agent.counts.tries(step.state, step.action))
        working = _counted(agent.learn(1), step, earlier)
    elif isinstance(agent, LSPI):
        agent.learn(1)
        working = Working([], [], "It stores the step. Now and then it fits Q to all of its steps.")
    else:
        working = working_of(agent.learn(1), seen)

    tables, notes = agent.representation.weights, [working.note]
    changed = {name: table != seen.before[name] for name, table in tables.items()}
    for write in working.writes:
        changed[write.table][write.state, write.action] = False
        if not math.isclose(last := tables[write.table][write.state, write.action], write.after):
            notes.append(f"Later updates took {symbol_of(write, seen)} on to {number(last)}.")
    main = working.writes[-1] if working.writes else step
    if (main.state, main.action) != (step.state, step.action):
        pair = f"s = {problem.cell(main.state)}, a = {ARROWS[main.action]}"
        notes.insert(0, f"This update is for an earlier step: {pair}.")
    if count := sum(int(cells.sum()) for cells in changed.values()):
        more = " more" * bool(working.writes)
        notes.append(f"It changed {count:,}{more} value{'s' * (count > 1)}, in the dotted cells.")
    others = np.flatnonzero(np.hstack(list(changed.values())).any(axis=1)).tolist()
    note = " ".join(filter(None, notes))
    return Explanation(_event(step, problem), working.equations, note, main.state, others)
