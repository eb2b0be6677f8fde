"""The racetrack's maps."""

from typing import Any

import numpy as np
from scipy import ndimage

from bellgym.core.arrays import Ints
from bellgym.core.errors import NoPath
from bellgym.envs.grid.layout import CLIFF, GOAL, HOLE, START, WALL
from bellgym.envs.grid.loading import load_tiles

TRACKS = {
    "corner": """
        ####...........G
        ##.............G
        #..............G
        ...............G
        ...............G
        .........#######
        ........########
        ........########
        ........########
        ........########
        ........########
        #.......########
        #.......########
        #.......########
        #.......########
        #.......########
        #.......########
        ##......########
        ##......########
        ##......########
        ##......########
        ##SSSSSS########
    """,
    "bend": """
        ###############..........G
        ############.............G
        ###########..............G
        ##########...............G
        ##########...............G
        ##########............####
        ##########.........#######
        #########.........########
        ########.........#########
        ######...........#########
        #####...........##########
        ####...........###########
        ###...........############
        ##...........#############
        #...........##############
        ...........###############
        ...........###############
        ..........################
        SSSSSSSSSS################
    """,
    "hairpin": """
        ####..........####
        ##..............##
        #................#
        ..................
        .......####.......
        ......######......
        ......######......
        ......######......
        .....########.....
        .....########.....
        .....########.....
        .....########.....
        .....########.....
        SSSSS########GGGGG
    """,
}


def load_track(track: Any, legend: object) -> tuple[Ints, bool]:
    """The tiles of a track, and whether it is one of ours that needs the car to reverse."""
    name = track if isinstance(track, str) else ""
    tiles = load_tiles("track", track, legend, TRACKS)
    if not ((tiles == START).any() and (tiles == GOAL).any()):
        raise ValueError("track needs a starting line, marked S, and a finish line, marked G.")
    if np.isin(tiles, [HOLE, CLIFF]).any():
        raise ValueError("track can have no holes or cliffs. Mark them as walls, with #.")
    return tiles, name == "hairpin"


def require_finish(tiles: Ints, reverse: bool) -> None:
    """Refuse a track on which no way leads from the starting line to the finish line."""
    up_and_right = np.array([[0, 1, 0], [0, 1, 1], [0, 0, 0]])

    def finishes(moves: Ints | None) -> bool:
        reached = ndimage.binary_propagation(tiles == START, moves, tiles != WALL)
        return bool(reached[tiles == GOAL].any())

    if not finishes(None):
        raise NoPath("No path: walls cut the track's finish line off from its starting line.")
    if not (reverse or finishes(up_and_right)):
        raise NoPath("No path: the car only goes up and right on this track. Pass reverse=True.")
