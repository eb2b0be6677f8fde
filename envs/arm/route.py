"""From a path on the lattice to a motion between the very angles that were asked for."""

from dataclasses import dataclass, field

import numpy as np

from bellgym.core.arrays import Bools, Floats, Ints
from bellgym.envs.arm.ends import Ends
from bellgym.envs.arm.scene import Scene
from bellgym.envs.arm.space import ConfigurationSpace
from bellgym.envs.shared.polylines import CanMove, evenly_spaced, lengths, shortened, subdivided
from bellgym.planning.paths import Plan

_SHORTENING_POINTS = 100


@dataclass(frozen=True, eq=False)
class ArmPlan(Plan):
    """A certified motion. `path` and `actions` are its way on the lattice, before any shortening.

    Attributes:
        angles_deg: (n, joints) Waypoints from the start to the goal, safe to interpolate linearly.
            A joint that turns freely counts on past ±180°, so it may end whole turns away from
            the goal's angle. The column of a sliding joint is in metres.
        scene: With the start and the goal that this plan is for.
        method: "lattice", or "sampling", which leaves `path` and `actions` empty.
    """

    angles_deg: Floats
    scene: Scene = field(repr=False)
    method: str = "lattice"


def poses_along(plan: ArmPlan, count: int) -> Floats:
    """(count, joints) Poses at equal distances, from the plan's start to its end."""
    weights = plan.scene.arm.weights
    return evenly_spaced(plan.angles_deg * weights, count) / weights


def _joined(waypoints: Floats, pose: Floats, can_move: CanMove) -> Floats:
    """A motion that begins at `pose`, not at its lattice point, which it skips if it can."""
    skips = len(waypoints) > 1 and bool(can_move(pose, waypoints[1]))
    return np.concatenate([pose[None], waypoints[int(skips) :]])


def in_turn_of(poses: Floats, rough: Floats) -> Floats:
    """`poses`, moved by whole turns to where `rough` is, without taking on its rounding."""
    return np.asarray(poses + 360 * np.round((rough - poses) / 360))


def in_short_turns(waypoints: Floats, wraps: Bools) -> Floats:
    """The same path without half turns, at which a controller might go the other way round."""
    has_half_turn = (abs(waypoints[1:] - waypoints[:-1]) * wraps >= 179).any()
    return subdivided(waypoints, 170) if has_half_turn else waypoints


def _pulled_taut(waypoints: Floats, can_move: CanMove, weights: Floats) -> Floats:
    spacing = lengths(weighted := waypoints * weights).sum() / _SHORTENING_POINTS
    return shortened(weighted, lambda a, b: can_move(a / weights, b / weights), spacing) / weights


def arm_plan(
    found: Plan, scene: Scene, space: ConfigurationSpace, ends: Ends, metric: str, shorten: bool
) -> ArmPlan:
    """The motion along a shortest path of states."""
    assert scene.start is not None
    assert ends.start is not None
    axes, collisions = space.axes, space.collisions
    coordinates = axes.coordinates(found.path)
    turns = np.concatenate([ends.start.turn[None], axes.moves[found.actions] * space.steps])
    waypoints = in_turn_of(space.angles_at(coordinates), scene.start + turns.cumsum(axis=0))
    if ends.goal and ends.goal.distance:
        goal = in_turn_of(np.asarray(scene.goal), waypoints[-1] - ends.goal.turn)
        waypoints = _joined(waypoints[::-1], goal, collisions.can_move)[::-1]
    if ends.start.distance:
        waypoints = _joined(waypoints, scene.start, collisions.can_move)
    if shorten:
        waypoints = _pulled_taut(waypoints, collisions.can_move, scene.arm.weights)
    angles = np.array(in_short_turns(waypoints, axes.wraps), order="C")
    if ends.goal:
        angles[-1] = in_turn_of(np.asarray(scene.goal), angles[-1])
    angles[0] = scene.start
    length = (
        found.length if metric == "steps" else float(lengths(waypoints * scene.arm.weights).sum())
    )
    return ArmPlan(coordinates, found.actions, length, angles, scene)


def angles_along(states: Ints, space: ConfigurationSpace) -> Floats:
    """The poses of a list of states. If they are a path, free joints count on past ±180°."""
    angles, (shape, _, wraps, _) = space.angles(states), space.axes
    steps = np.diff(space.axes.coordinates(states), axis=0)
    laps = np.round(steps / shape) * wraps
    # States in counting order are neighbours too, but more than a turn of them is a mere list.
    is_listing = len(states) > shape[-1] and (states[1:] == states[:-1] + 1).all()
    if (abs(steps - laps * shape) <= 1).all() and not is_listing:
        angles[1:] -= 360 * laps.cumsum(axis=0)
    return angles


def lattice_motion(states: Ints, scene: Scene, space: ConfigurationSpace) -> ArmPlan:
    """The motion through states that follow each other, wherever it ends. It counts moves."""
    actions = (space.neighbors[states[:-1]] == states[1:, None]).argmax(axis=1)
    angles = angles_along(states, space)
    return ArmPlan(space.axes.coordinates(states), actions, len(actions), angles, scene)
