"""Named maps, each with the settings that make it the problem in the literature."""

from typing import Any

_EACH_STEP_COSTS_ONE = {"step_reward": -1.0, "goal_reward": -1.0}


def _wall_across(wall: str) -> str:
    return f"........G\n.........\n.........\n{wall}\n.........\n...S....."


PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    # Sutton, Precup and Singh (1999)
    "four-rooms": (
        """
        #############
        #S....#.....#
        #.....#.....#
        #...........#
        #.....#.....#
        #.....#.....#
        ##.####.....#
        #.....###.###
        #.....#.....#
        #.....#.....#
        #...........#
        #.....#....G#
        #############
        """,
        {},
    ),
    # Sutton and Barto, 2nd edition: Examples 3.5, 4.1, 6.5, 6.6 and 8.1
    "sutton-5x5": (
        ".....\n" * 5,
        {
            "start": "random",
            "goal": [],
            "bump_reward": -1.0,
            "portals": [((0, 1), (4, 1), 10.0), ((0, 3), (2, 3), 5.0)],
        },
    ),
    "sutton-4x4": ("G...\n....\n....\n...G", {"start": "random", **_EACH_STEP_COSTS_ONE}),
    "windy": (
        "..........\n" * 3 + "S......G..\n" + "..........\n" * 3,
        {"wind": [0, 0, 0, 1, 1, 1, 2, 2, 1, 0], **_EACH_STEP_COSTS_ONE},
    ),
    "cliff": ("............\n" * 3 + "SCCCCCCCCCCG", _EACH_STEP_COSTS_ONE),
    "dyna-maze": (
        """
        .......#G
        ..#....#.
        S.#....#.
        ..#......
        .....#...
        .........
        """,
        {"goal_reward": 1.0},
    ),
    # Examples 8.2 and 8.3
    "blocking-maze": (
        _wall_across("########."),
        {"goal_reward": 1.0, "changes": [(1000, _wall_across(".########"))]},
    ),
    "shortcut-maze": (
        _wall_across(".########"),
        {"goal_reward": 1.0, "changes": [(3000, _wall_across(".#######."))]},
    ),
    # Russell and Norvig, 4th edition, section 17.1
    "russell-norvig": (
        "...G\n.#.H\nS...",
        {"slip": 0.2, "step_reward": -0.04, "goal_reward": 1.0, "hole_reward": -1.0},
    ),
}
