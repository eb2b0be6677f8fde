"""Joining a scene's start and goal to the lattice."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from bellgym.core.arrays import Floats, Ints
from bellgym.core.errors import NoPath
from bellgym.envs.arm.scene import Scene, ToolGoal
from bellgym.envs.arm.space import ConfigurationSpace

ON_LATTICE_DEG = 1e-9
_MOST_JOINTS_FOR_WIDE_SEARCH = 5


class Anchor(NamedTuple):
    """A lattice point that a certified motion joins to a pose."""

    state: int
    turn: Floats  # from the pose to the lattice point, in degrees
    distance: float


class Ends(NamedTuple):
    """Where episodes and plans begin and end on the lattice.

    Attributes:
        start: None if the start is random, or cannot be joined.
        goals: The states that count as the goal.
        goal: Set if the goal is a pose that can be joined.
        obstruction: Why no path exists, if none does.
    """

    start: Anchor | None
    goals: Ints
    goal: Anchor | None
    obstruction: str | None

    def require_path(self) -> None:
        if self.obstruction:
            raise NoPath(self.obstruction)


class InCollision(ValueError):
    """A start or goal touches something. `scene` can be drawn, to show it."""

    def __init__(self, message: str, scene: Scene | None = None) -> None:
        super().__init__(message)
        self.scene = scene


def _degrees(pose: Floats) -> str:
    return f"[{', '.join(f'{angle:g}' for angle in pose)}]"


def require_free(scene: Scene) -> None:
    """Refuse a start or goal in collision."""
    for key, pose in (("start_deg", scene.start), ("goal_deg", scene.goal)):
        if isinstance(pose, np.ndarray) and (contact := scene.layout.collisions.contact(pose)):
            raise InCollision(
                f"{key} = {_degrees(pose)} is in collision: {contact}. "
                "Links and obstacles count from 0.",
                scene,
            )


def _anchors(space: ConfigurationSpace, pose: Floats) -> dict[int, Anchor]:
    """In each region that a pose can be joined to, the nearest lattice point that serves."""
    (shape, _, wraps, _), spacing = space.axes, space.steps
    places = (pose - [ticks[0] for ticks in space.ticks]) / spacing
    if (abs(places - places.round()) * spacing).max() <= ON_LATTICE_DEG:
        state = int(np.ravel_multi_index(tuple(places.round().astype(int)), shape, "wrap"))
        exact = Anchor(state, np.zeros(len(shape)), 0.0)
        return {int(space.regions[state]): exact} if space.free[state] else {}
    reach = 2 if len(shape) <= _MOST_JOINTS_FOR_WIDE_SEARCH else 1
    around = [
        [i for i in range(below + 1 - reach, below + 1 + reach) if wrap or 0 <= i < size]
        for below, size, wrap in zip(map(math.floor, places), shape, wraps, strict=True)
    ]
    indices = np.array(list(product(*around)))
    states, turns = (
        np.ravel_multi_index(tuple(indices.T), shape, "wrap"),
        (indices - places) * spacing,
    )
    joined = space.free[states] & space.collisions.can_move(pose, pose + turns)
    distances = np.sqrt(((turns * space.arm.weights) ** 2).sum(axis=1))
    anchors: dict[int, Anchor] = {}
    for k in distances.argsort(kind="stable").tolist():
        if joined[k] and (region := int(space.regions[states[k]])) not in anchors:
            anchors[region] = Anchor(int(states[k]), turns[k], float(distances[k]))
    return anchors


def _obstruction(scene: Scene, space: ConfigurationSpace, has_start: bool, has_goal: bool) -> str:
    goal, shown = scene.goal, scene.resolution
    finer = [2 * n for n in shown]
    advice = f"Try a finer resolution, such as {finer if len(set(finer)) > 1 else finer[0]}"
    if not has_start:
        return f"No path: no free motion joins the start to a lattice point near it. {advice}."
    if has_goal:
        return (
            "No path leads from the start to the goal on this lattice. "
            f"{advice}, in case a passage is narrower than a step. Or the obstacles may leave none."
        )
    if not isinstance(goal, ToolGoal):
        return f"No path: no free motion joins the goal to a lattice point near it. {advice}."
    base = scene.arm.hub[: scene.arm.dims]
    if math.dist(goal.position, base) > scene.arm.reach + goal.tolerance:
        return f"No path: goal_position is beyond the arm's reach of {scene.arm.reach:g}."
    if inside := space.collisions.obstacle_around(goal.position):
        return f"No path: goal_position lies inside {inside}."
    return (
        f"No path: no free lattice pose puts the tool within {goal.tolerance:g} of goal_position; "
        f"the nearest is {space.tool_distances(goal.position).min():.3g} away. {advice}, a "
        'larger goal_tolerance, or the env\'s method="sampling".'
    )


def join_ends(scene: Scene, space: ConfigurationSpace) -> Ends:
    """The lattice points nearest to the start and the goal, among those that a path connects."""
    at_goal: dict[int, Anchor] = {}
    if isinstance(scene.goal, ToolGoal):
        goals = space.states_near(*scene.goal)
        costs = dict.fromkeys(np.unique(space.regions[goals]).tolist(), 0.0)
    else:
        at_goal = _anchors(space, scene.goal)
        goals = np.array([anchor.state for anchor in at_goal.values()], np.int64)
        costs = {region: anchor.distance for region, anchor in at_goal.items()}
    has_goal, at_start = bool(costs), {}
    if scene.start is not None:
        at_start = _anchors(space, scene.start)
        costs = {r: cost + at_start[r].distance for r, cost in costs.items() if r in at_start}
    if not costs:
        has_start = scene.start is None or bool(at_start)
        return Ends(None, goals, None, _obstruction(scene, space, has_start, has_goal))
    region = min(costs, key=costs.__getitem__)
    goal = at_goal.get(region)
    return Ends(at_start.get(region), np.array([goal.state]) if goal else goals, goal, None)
