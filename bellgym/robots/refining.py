"""The gaps between the shapes themselves, lane by lane, where their spheres cannot decide."""

import numpy as np

from bellgym.core.jit import hot_loop
from bellgym.core.lanes import WIDTH, Singles
from bellgym.robots.convex import Solids, gap_between
from bellgym.robots.linkage import Linkage, point_in_lane

#: A gap that is known to be open need not be known more closely than this share of it.
_ROUGHLY = 0.9


@hot_loop
def refine(
    solids: Solids,
    linkage: Linkage,
    ours: tuple[int, int, int],
    theirs: tuple[int, int, int],
    notes: Singles,
    lanes: int,
    contact: float,
    is_hasty: bool,
) -> None:
    """Replace the gaps in some lanes of notes[3] by those between two runs of shapes.

    Each run is a body, a first shape and a stop. The rows of `notes` are a direction from theirs
    to ours, the gaps, and the gaps that would be enough.
    """
    direction, is_first = (0.0, 0.0, 0.0), True
    for lane in range(WIDTH):
        if lanes >> lane & 1:
            frames = linkage.frame_in_lane(ours[0], lane), linkage.frame_in_lane(theirs[0], lane)
            if is_first:  # After that, the pose before gives a better guess.
                direction, is_first = point_in_lane(notes, 0, lane), False
            gap: float = np.float64(notes[4, lane])
            for a in range(ours[1], ours[2]):
                for b in range(theirs[1], theirs[2]):
                    stops = contact, gap, _ROUGHLY
                    found, direction = gap_between(solids, (a, b), frames, direction, stops)
                    gap = min(gap, found)
            notes[3, lane] = max(notes[3, lane], gap)
            if is_hasty and notes[3, lane] < contact:
                return
