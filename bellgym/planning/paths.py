"""Shortest paths."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.errors import NoPath
from bellgym.core.jit import compiled
from bellgym.core.world import CONTINUES, SUCCEEDS, layers
from bellgym.planning.model import Model
from bellgym.planning.sources.envs import common_answer, keeps_moves, model_of, unknown


@dataclass(frozen=True, eq=False)
class Plan:
    """A shortest path.

    Attributes:
        path: From start to goal: (n + 1, dims) lattice coordinates, or state numbers for a model.
        actions: (n,) The actions that follow it.
        length: In cells, degrees or steps.
    """

    path: Array
    actions: Ints
    length: float


@compiled
def _dijkstra(
    neighbors: Ints, endings: Ints, kinds: Ints, lengths: Floats, start: int
) -> tuple[int, float, Ints]:
    """The nearest goal, its distance, and the state before each state.

    Moves come in a few lengths. A first-in first-out queue for each length stays sorted by itself,
    so no heap is needed.
    """
    n = len(neighbors)
    distances, previous = np.empty(n), np.empty(n, np.uint32)
    distances[:] = np.inf
    queued, keys = np.empty((len(lengths), n + 1), np.uint32), np.empty((len(lengths), n + 1))
    heads, tails = np.zeros(len(lengths), np.int64), np.zeros(len(lengths), np.int64)
    queued[0, 0], keys[0, 0], tails[0], distances[start] = start, 0.0, 1, 0.0
    while True:
        nearest, distance = -1, np.inf
        for kind in range(len(lengths)):
            if heads[kind] < tails[kind] and keys[kind, heads[kind]] < distance:
                nearest, distance = kind, keys[kind, heads[kind]]
        if nearest < 0:
            return -1, np.inf, previous
        state = queued[nearest, heads[nearest]]
        heads[nearest] += 1
        if endings[state] == SUCCEEDS:
            return state, distance, previous
        if distance > distances[state] or endings[state] != CONTINUES:
            continue
        for move, kind in enumerate(kinds):
            neighbor, through = neighbors[state, move], distance + lengths[kind]
            if through < distances[neighbor]:
                distances[neighbor], previous[neighbor] = through, state
                queued[kind, tails[kind]], keys[kind, tails[kind]] = neighbor, through
                tails[kind] += 1


def shortest_path(neighbors: Ints, endings: Ints, move_lengths: Floats, start: int) -> Plan | None:
    """The states on a shortest way to a goal, if there is one.

    Args:
        neighbors: (S, moves) Where each move leads.
        endings: (S,) How entering each state ends the episode. The path passes no such state.
        move_lengths: (moves,) Positive lengths.
    """
    lengths, kinds = np.unique(move_lengths, return_inverse=True)
    goal, length, previous = _dijkstra(neighbors, endings, kinds, lengths, int(start))
    if goal < 0:
        return None
    backwards = [goal]
    while backwards[-1] != start:
        backwards.append(previous.item(backwards[-1]))
    states = np.array(backwards[::-1])
    fits = neighbors[states[:-1]] == states[1:, None]
    return Plan(states, np.where(fits, move_lengths, np.inf).argmin(axis=1), float(length))


def _plan_in_model(model: Model, start: int | None = None) -> Plan:
    if not model.is_deterministic:
        raise ValueError("plan() needs actions with sure outcomes. Use solve(...).path().")
    if start is None and len(model.start_states) > 1:
        raise ValueError("This task has several start states. Pass start=<state>.")
    n = model.n_states
    start = checks.integer("start", model.start_states[0] if start is None else start, 0, n - 1)
    # States n + s stand for ending in s, since an episode may also pass through s.
    table = model.table
    neighbors = np.repeat(np.arange(2 * n, dtype=np.uint32)[:, None], model.n_actions, axis=1)
    targets = table.successors + n * (table.endings != CONTINUES)
    neighbors[:n][model.action_mask] = targets[model.action_mask[~model.terminal].ravel()]
    endings = np.zeros(2 * n, np.int8)
    np.maximum.at(
        endings, targets, table.endings if model.knows_goals else (targets >= n) * SUCCEEDS
    )
    found = shortest_path(neighbors, endings, np.ones(model.n_actions), start)
    if not found:
        raise NoPath(f"No path leads from state {start} to a goal.")
    return Plan(found.path % n, found.actions, found.length)


def _plan(problem: Any, metric: str, options: dict[str, Any]) -> Plan:
    if isinstance(problem, Model) or not hasattr(problem.unwrapped, "shortest_path"):
        checks.known_keys("plan()", options, ["start"])
        return _plan_in_model(model_of(problem), **options)
    for layer in layers(problem):
        if not keeps_moves(layer):
            raise unknown(layer)
    found: Plan = problem.unwrapped.shortest_path(metric, **options)
    return found


def plan(problem: Any, metric: str = "euclidean", **options: Any) -> Plan:
    """The shortest path from start to goal. It ignores rewards and slip, and avoids holes.

    Args:
        problem: A GridWorld or RobotArm env, or any deterministic env or `Model`.
        metric: "euclidean" measures cells or degrees; "steps" counts moves, as `solve` does.
            A problem without coordinates always counts moves.
        **options: `start` and `goal`, in place of the env's own.

    Raises:
        NoPath: If there is none.
    """
    checks.one_of("metric", metric, ["euclidean", "steps"])
    find = partial(_plan, metric=metric, options=options)
    return common_answer(problem, find, lambda found: (found.path, found.actions, found.length))
