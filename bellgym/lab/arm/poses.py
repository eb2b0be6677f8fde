"""The poses of a two-link arm that follow a pointer."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from bellgym.core.arrays import Floats
from bellgym.envs.arm.arm import Arm


def on_map(poses: Floats) -> Floats:
    """The same poses, with angles from −180° to 180°. Both of those stay as they are."""
    return np.where(abs(poses) <= 180, poses, (poses + 180) % 360 - 180)


def allowed(arm: Arm, poses: Floats) -> Floats:
    """The nearest poses within the limits, to a tenth of a degree."""
    return np.asarray(on_map(poses).round(1).clip(*arm.limits_deg.T) + 0.0)  # Never −0.


def reaching(links: Sequence[float], place: Sequence[float]) -> Floats:
    """(2, 2) The poses that bring the tool nearest to a place, with the elbow bent either way."""
    (first, second), target = links, complex(*place)
    cosine = (abs(target) ** 2 - first**2 - second**2) / (2 * first * second)
    bend = math.acos(min(max(cosine, -1), 1))
    lead = cmath.phase(first + cmath.rect(second, bend))  # of the tool over the first link
    heading = cmath.phase(target)
    return np.degrees([(heading - lead, bend), (heading + lead, -bend)])


def dragged(arm: Arm, links: Sequence[float], pose: Floats, link: int, place: Floats) -> Floats:
    """The pose after the far end of a link was pulled toward a place."""
    if link == 0:
        return allowed(arm, np.array([math.degrees(math.atan2(place[1], place[0])), pose[1]]))
    choices = allowed(arm, reaching(links, place.tolist()))
    # The elbow keeps its side, unless the limits make that miss by more.
    misses = np.linalg.norm(arm.tool_position(choices) - place, axis=1) / arm.reach
    turns = abs(on_map(choices - pose)).sum(axis=1) / 360
    return np.asarray(choices[(misses + 0.2 * turns).argmin()])
