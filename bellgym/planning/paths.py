"""Shortest paths."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, runtime_checkable

import gymnasium as gym
import numpy as np

from bellgym.core import checks
from bellgym.core.arrays import Array, Floats, Ints
from bellgym.core.display import Displayed
from bellgym.core.errors import NoPath
from bellgym.core.jit import compiled
from bellgym.core.support import KeepsMoves, support, unknown
from bellgym.core.world import CONTINUES, FAILS, SUCCEEDS, is_known, layers
from bellgym.planning.model import Model, model_of
from bellgym.planning.sources.entries import state_mask
from bellgym.planning.sources.vector_envs import common_answer


@dataclass(frozen=True, eq=False)
class Plan(Displayed):
    """A shortest path.

    Attributes:
        path: From start to goal: (n + 1, dims) lattice coordinates, or state numbers for a model.
        actions: (n,) The actions that follow it.
        length: In cells, degrees or steps.
    """

    path: Array
    actions: Ints
    length: float


@runtime_checkable
class PlansPaths(Protocol):
    """An env with coordinates, which finds paths without a model."""

    def shortest_path(self, metric: str, **options: Any) -> Plan: ...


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


def _endings_toward(model: Model, goal: Any) -> Ints:
    """How each transition ends the path."""
    table, ends = model.table, model.table.endings != CONTINUES
    if goal is not None:
        goals = state_mask("goal", goal, model.n_states)
        return np.where(goals[table.successors], SUCCEEDS, ends * FAILS)
    if model.knows_goals:
        return table.endings
    exits = np.unique(table.successors[ends])
    if len(exits) > 1 and np.ptp(table.rewards[ends]):
        raise ValueError(
            f"Episodes end in the states {exits} with different rewards, and nothing says which "
            "of those are goals. Pass goal=<state>, or a list of states."
        )
    return np.where(ends, SUCCEEDS, CONTINUES)


def _plan_in_model(model: Model, start: int | None = None, goal: Any = None) -> Plan:
    if not model.is_deterministic:
        raise ValueError("plan() needs actions with sure outcomes. Use solve(...).path().")
    if start is None and len(model.start_states) > 1:
        raise ValueError("This task has several start states. Pass start=<state>.")
    n = model.n_states
    start = checks.integer("start", model.start_states[0] if start is None else start, 0, n - 1)
    # States n + s stand for ending in s, since an episode may also pass through s.
    table, on_entry = model.table, _endings_toward(model, goal)
    neighbors = np.repeat(np.arange(2 * n, dtype=np.uint32)[:, None], model.n_actions, axis=1)
    targets = table.successors + n * (on_entry != CONTINUES)
    neighbors[:n][model.action_mask] = targets[model.action_mask[~model.terminal].ravel()]
    endings = np.zeros(2 * n, np.int8)
    np.maximum.at(endings, targets, on_entry)
    found = shortest_path(neighbors, endings, np.ones(model.n_actions), start)
    if not found:
        raise NoPath(f"No path leads from state {start} to a goal.")
    return Plan(found.path % n, found.actions, found.length)


def _keeps_moves(wrapper: Any) -> bool:
    if isinstance(support(wrapper), KeepsMoves):
        return True
    inner, outer = model_of(wrapper.env), model_of(wrapper)
    moves = ((m.table.offsets, m.table.successors, m.table.endings) for m in (inner, outer))
    return all(map(np.array_equal, *moves)) and np.array_equal(inner.start, outer.start)


def _plan(problem: Any, metric: str, options: dict[str, Any]) -> Plan:
    if isinstance(problem, gym.Env):
        bare, *wrappers = layers(problem)
        if isinstance(bare, PlansPaths) and all(map(_keeps_moves, wrappers)):
            if not is_known(bare):
                raise unknown(bare)
            return bare.shortest_path(metric, **options)
    checks.known_keys("plan()", options, ["start", "goal"])
    return _plan_in_model(model_of(problem), **options)


def plan(problem: Any, metric: str = "euclidean", **options: Any) -> Plan:
    """The shortest path from start to goal. It ignores rewards and slip, and avoids holes.

    Args:
        problem: A GridWorld or RobotArm env, or any deterministic env or `Model`.
        metric: "euclidean" measures cells or degrees; "steps" counts moves, as `solve` does.
            A problem without coordinates always counts moves.
        **options: `start` and `goal`, in place of the env's own. On a ROS map, `start_xy` and
            `goal_xy` give them in metres. `shorten=True` pulls the path taut, on a map or for
            an arm.

    Raises:
        NoPath: If there is none.

    Example:
        >>> import bellgym, gymnasium as gym
        >>> bellgym.plan(gym.make("GridWorld-v0", layout=["S.", "#G"])).path.tolist()
        [[0, 0], [0, 1], [1, 1]]
    """
    checks.one_of("metric", metric, ["euclidean", "steps"])
    find = partial(_plan, metric=metric, options=options)
    return common_answer(problem, find, lambda found: (found.path, found.actions, found.length))
