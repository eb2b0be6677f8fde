"""RobotArm beside Shapely and OMPL, on one core, without compilation.

Run `python benchmarks/arm.py`. It needs Linux and the `peers` extra.
"""

import math
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import shapely
from ompl import base, geometric, util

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


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def report(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    verdict = "met" if theirs / ours >= target else "MISSED"
    print(
        f"{work}: {ours * 1e3:.3g} ms; {peer} {theirs * 1e3:.4g} ms; "
        f"{theirs / ours:.2f}× against a target of {target:g}×: {verdict}"
    )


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


def poses_checked() -> None:
    poses = np.random.default_rng(0).uniform(-180, 180, (N_POSES, 2))
    ours = make(TWO_LINKS).get_wrapper_attr("configuration_space").collisions.is_free
    theirs = shapely_checker(TWO_LINKS)
    assert (ours(poses) == theirs(poses)).mean() > 0.995
    seconds = [best_seconds(partial(check, poses)) for check in (ours, theirs)]
    report(f"{N_POSES:,} poses, 2 links, 8 obstacles", seconds[0], "Shapely", seconds[1], 10)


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


def queries(name: str, env: gym.Env[Any, Any], pairs: list[tuple[Floats, Floats]]) -> None:
    """OMPL is random, so each side counts its mean over the pairs."""

    def mean_seconds(query: Callable[[Floats, Floats], object]) -> float:
        return best_seconds(lambda: [query(*pair) for pair in pairs], 5) / len(pairs)

    theirs = mean_seconds(ompl_planner(TWO_LINKS))
    first = mean_seconds(lambda start, goal: bellgym.plan(make(TWO_LINKS, start=start, goal=goal)))
    later = mean_seconds(lambda start, goal: bellgym.plan(env, start=start, goal=goal))
    report(f"{name}, building the lattice", first, "OMPL RRTConnect", theirs, 1)
    report(f"{name}, lattice already built", later, "OMPL RRTConnect", theirs, 2)


def three_joints() -> None:
    space = make(THREE_LINKS).get_wrapper_attr("configuration_space")
    poses = space.angles(np.arange(len(space.free)))
    ours = best_seconds(lambda: bellgym.plan(make(THREE_LINKS)))
    theirs = best_seconds(partial(shapely_checker(THREE_LINKS), poses))
    work = f"3 joints, {len(poses):,} states built, certified and planned"
    report(work, ours, "Shapely, points only,", theirs, 0.5)


def four_joints() -> None:
    seconds = best_seconds(lambda: bellgym.plan(make(FOUR_LINKS)), 1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    verdict = "met" if peak <= 4 else "MISSED"
    print(
        f"4 joints, {36**4:,} states built and planned on {len(os.sched_getaffinity(0))} cores: "
        f"{seconds:.1f} s; peak memory {peak:.2f} GB against a limit of 4 GB: {verdict}"
    )


def main() -> None:
    bellgym.plan(make(THREE_LINKS, resolution=24, start=[1, 1, 1], goal=[170, 1, 1]))  # compiles
    if sys.argv[1:] == ["four-joints"]:
        four_joints()
        return
    # In a process of its own, so that the peak memory is its own.
    subprocess.run([sys.executable, __file__, "four-joints"], check=True)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    poses_checked()
    env = make(TWO_LINKS)
    own_ends = np.array(TWO_LINKS["start_deg"]), np.array(TWO_LINKS["goal_deg"])
    queries("the scene's own query", env, [own_ends] * N_QUERIES)
    queries("random queries", env, random_ends(env))
    three_joints()


if __name__ == "__main__":
    main()
