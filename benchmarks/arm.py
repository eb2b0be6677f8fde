"""RobotArm beside Shapely and OMPL, on one core, without compilation.

Run `python benchmarks/arm.py`. It needs Linux and the `peers` extra.
"""

import math
import os
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import shapely
from ompl import base, geometric, util
from timing import Row, best_seconds, print_rows

import bellgym
from bellgym.core.arrays import Array, Bools, Floats
from bellgym.envs.arm.presets import SCENES

N_POSES = 200_000
N_QUERIES = 60
Scene = dict[str, Any]
TWO_LINKS, THREE_LINKS = SCENES["clutter"], SCENES["three-link"]
FOUR_LINKS = TWO_LINKS | {
    "resolution": 36,
    "start_deg": [0, 0, 0, 0],
    "goal_deg": [180, 0, 0, 0],
    "arm": {"links": [0.6, 0.5, 0.4, 0.3], "radius": 0.02},
}


def make(scene: Scene, **options: Any) -> gym.Env[Any, Any]:
    return gym.make("RobotArm-v0", scene=scene, **options)


def grown_obstacles(scene: Scene) -> Any:
    """Shapely at its quickest: one prepared shape, grown by the links' radius beforehand.

    That rounds circles to polygons, and leaves out self-collision. Both favour the peers.
    """
    radius = scene["arm"]["radius"]
    grown = shapely.union_all(
        [
            shapely.Point(one["center"]).buffer(one["radius"] + radius, 8)
            if one["type"] == "circle"
            else shapely.Polygon(one["vertices"]).buffer(radius, 8)
            for one in scene["obstacles"]
        ]
    )
    shapely.prepare(grown)
    return grown


def arm_lines(scene: Scene, poses: Floats) -> Array:
    headings = np.radians(poses).cumsum(axis=1)
    ends = (scene["arm"]["links"] * np.exp(1j * headings)).cumsum(axis=1)
    points = np.pad(ends, ((0, 0), (1, 0)))
    return np.asarray(shapely.linestrings(points.real, points.imag))


def shapely_checker(scene: Scene) -> Callable[[Floats], Bools]:
    grown = grown_obstacles(scene)
    return lambda poses: ~shapely.intersects(grown, arm_lines(scene, poses))


def poses_checked() -> Row:
    poses = np.random.default_rng(0).uniform(-180, 180, (N_POSES, 2))
    ours = make(TWO_LINKS).get_wrapper_attr("configuration_space").collisions.is_free
    theirs = shapely_checker(TWO_LINKS)
    assert (ours(poses) == theirs(poses)).mean() > 0.995
    seconds = best_seconds(partial(ours, poses), partial(theirs, poses))
    our_rate, their_rate = N_POSES / np.array(seconds)
    return Row("poses checked, 2 links, 8 obstacles", our_rate, "Shapely", their_rate, "/s", 10)


def ompl_planner(scene: Scene) -> Callable[[Floats, Floats], Any]:
    """RRTConnect on the torus with OMPL's default settings. Its set-up is not timed."""
    first, second = scene["arm"]["links"]
    grown = grown_obstacles(scene)

    def is_valid(state: Any) -> bool:
        shoulder = state[0].value
        elbow = shoulder + state[1].value
        x, y = first * math.cos(shoulder), first * math.sin(shoulder)
        tool = x + second * math.cos(elbow), y + second * math.sin(elbow)
        return not shapely.intersects(grown, shapely.linestrings([(0, 0), (x, y), tool]))

    util.setLogLevel(util.LOG_NONE)
    torus = base.CompoundStateSpace()
    for _ in range(2):
        torus.addSubspace(base.SO2StateSpace(), 1.0)
    setup = geometric.SimpleSetup(torus)
    setup.setStateValidityChecker(is_valid)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    ends = [torus.allocState(), torus.allocState()]

    def query(start: Floats, goal: Floats) -> Any:
        for state, pose in zip(ends, (start, goal), strict=True):
            state[0].value, state[1].value = np.radians((pose + 180) % 360 - 180)
        setup.clear()
        setup.setStartAndGoalStates(*ends)
        setup.solve(5.0)
        assert setup.haveExactSolutionPath()
        return setup.getSolutionPath()

    return query


def random_ends(env: gym.Env[Any, Any]) -> list[tuple[Floats, Floats]]:
    """Starts and goals off the lattice. Many are easy for a planner that only looks nearby."""
    rng = np.random.default_rng(0)
    pairs: list[tuple[Floats, Floats]] = []
    while len(pairs) < N_QUERIES:
        start, goal = rng.uniform(-180, 180, (2, 2))
        with suppress(ValueError):  # in collision, or without a path
            bellgym.plan(env, start=start, goal=goal)
            pairs.append((start, goal))
    return pairs


def queries(name: str, env: gym.Env[Any, Any], pairs: list[tuple[Floats, Floats]]) -> list[Row]:
    """OMPL is random, so each side counts its mean over the pairs."""
    rrt_connect = ompl_planner(TWO_LINKS)
    seconds = best_seconds(
        lambda: [bellgym.plan(make(TWO_LINKS, start=start, goal=goal)) for start, goal in pairs],
        lambda: [bellgym.plan(env, start=start, goal=goal) for start, goal in pairs],
        lambda: [rrt_connect(start, goal) for start, goal in pairs],
    )
    first, later, theirs = 1e3 * np.array(seconds) / len(pairs)
    return [
        Row(f"{name}, building the lattice", first, "OMPL RRTConnect", theirs, "ms", 1),
        Row(f"{name}, lattice already built", later, "OMPL RRTConnect", theirs, "ms", 2),
    ]


def three_joints() -> Row:
    space = make(THREE_LINKS).get_wrapper_attr("configuration_space")
    poses = space.angles(np.arange(len(space.free)))
    ours, theirs = best_seconds(
        lambda: bellgym.plan(make(THREE_LINKS)),
        partial(shapely_checker(THREE_LINKS), poses),
        repeats=3,
    )
    job = f"3 joints, {len(poses):,} states: built, certified and planned"
    return Row(job, ours, "Shapely, lattice points only", theirs, "s", 0.5)


def four_joints() -> str:
    """It runs first, so that the peak memory is its own."""
    bellgym.plan(make(TWO_LINKS))  # compiles
    began = time.perf_counter()
    bellgym.plan(make(FOUR_LINKS))
    seconds = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return (
        f"4 joints, {36**4:,} states: built and planned in {seconds:.1f} s on "
        f"{len(os.sched_getaffinity(0))} cores, with a peak of {peak:.2f} GB; "
        f"the target is 4 GB{', missed' if peak > 4 else ''}.\n"
    )


def rows() -> Iterator[Row]:
    env = make(TWO_LINKS)
    own_ends = np.array(TWO_LINKS["start_deg"]), np.array(TWO_LINKS["goal_deg"])
    yield poses_checked()
    yield from queries("the scene's own query", env, [own_ends] * N_QUERIES)
    yield from queries("random queries", env, random_ends(env))
    yield three_joints()


if __name__ == "__main__":
    print(four_joints())
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print_rows(rows())
