"""The sampling planner on MotionBenchMaker's problems: speed, length and truth.

    python benchmarks/robots.py            times and lengths, with spheres and with meshes
    python benchmarks/robots.py --judge    also recheck every path, which takes minutes

BELLGYM_DATA names the folder that holds `arms`. For a processor with 8 lanes, set
NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+avx2,+fma.
"""

import sys
import time
from contextlib import suppress

import numpy as np
import pinocchio as pin
from arm_judges import Judge, along
from arm_problems import FOLDER, MESH_ARMS, example_robots, mesh_problems, problems, sphere_robot
from ompl import base, geometric, util
from timing import Row, print_rows, public_data

from bellgym import NoPath
from bellgym.robots import Planner, Robot

#: VAMP 0.6.4 has no wheel, so these are stated: the mean seconds per call, and the mean length.
VAMP = {"panda": (354e-6, 5.17), "ur5": (398e-6, 6.69)}
TITLES = {"panda": "Panda", "ur5": "UR5"}
#: OMPL is slow, so it gets every so many of the problems, and this many seconds for each.
OMPL_STRIDE, OMPL_SECONDS = 14, 0.5


def solve_all(robot, listed):
    """The seconds of each problem with free ends, and the obstacles and motion of each solved.

    The seconds are those of the best of three passes over all problems.
    """
    planned = [(Planner(robot, obstacles), obstacles, ends) for obstacles, *ends in listed]
    planned = [one for one in planned if one[0].is_free(one[2]).all()]
    passes = []
    for _ in range(3):
        seconds, solved = [], []
        for seed, (planner, obstacles, ends) in enumerate(planned):
            before = time.thread_time()
            with suppress(NoPath):
                solved.append((obstacles, planner.plan(*ends, seed=seed, time_limit=10)))
            seconds.append(time.thread_time() - before)
        passes.append(seconds)
    return min(passes, key=sum), *zip(*solved, strict=True)


def ompl_seconds(judge, obstacles, start, goal):
    """RRTConnect at its defaults, with Pinocchio's checks. It does not shorten its path."""
    scene, n = judge.scene(obstacles), len(start)
    q, arguments = judge.configuration(start), (judge.model, judge.data, scene, scene.createData())

    def is_valid(state):
        q[:n] = [state[j] for j in range(n)]
        return not pin.computeCollisions(*arguments, q, True)

    util.setLogLevel(util.LOG_NONE)
    space, bounds = base.RealVectorStateSpace(n), base.RealVectorBounds(n)
    for j, (low, high) in enumerate(judge.robot.limits):
        bounds.setLow(j, low - 1e-6)
        bounds.setHigh(j, high + 1e-6)
    space.setBounds(bounds)
    setup, ends = geometric.SimpleSetup(space), [space.allocState(), space.allocState()]
    setup.setStateValidityChecker(is_valid)
    setup.setPlanner(geometric.RRTConnect(setup.getSpaceInformation()))
    for j in range(n):
        ends[0][j], ends[1][j] = start[j], goal[j]
    setup.setStartAndGoalStates(*ends)
    before = time.thread_time()
    setup.solve(OMPL_SECONDS)
    return time.thread_time() - before


def with_spheres(name, judges):
    robot = sphere_robot(name)
    seconds, scenes, motions = solve_all(robot, problems(name))
    job, (their_seconds, their_length) = f"{TITLES[name]} as spheres", VAMP[name]
    solved = f"{len(motions)} of {len(seconds)} solved"
    yield Row(
        f"{job}, {solved}, mean", np.mean(seconds) * 1e6, "VAMP", their_seconds * 1e6, "µs", 2
    )
    length = np.mean([motion.length for motion in motions])
    yield Row(f"{job}, mean length", length, "VAMP", their_length, "rad", 1)
    if judges:
        judge = Judge(FOLDER / f"{name}_spherized.urdf", robot)
        paths = (along(motion.waypoints, 1 / 1600) for motion in motions)
        gaps = np.array(list(map(judge.sphere_gap, scenes, paths)))
        print(f"{job}: {(gaps <= 0).sum()} collide; the least gap is {gaps.min() * 1e3:.3f} mm")


def with_meshes(name, judges):
    urdf, srdf, locked = MESH_ARMS[name]
    robot = Robot.from_urdf(example_robots() / urdf, example_robots() / srdf, locked=locked)
    seconds, scenes, motions = solve_all(robot, mesh_problems(name))
    judge, job = Judge(example_robots() / urdf, robot), f"{TITLES[name]} with its meshes"
    sample = list(zip(scenes, motions, strict=True))[::OMPL_STRIDE]
    ompl = np.median([ompl_seconds(judge, x, *motion.waypoints[[0, -1]]) for x, motion in sample])
    solved = f"{len(motions)} of {len(seconds)} solved"
    yield Row(f"{job}, {solved}, median", np.median(seconds) * 1e3, "OMPL", ompl * 1e3, "ms", 20)
    if judges:
        tests = map(judge.collision_test, scenes)
        paths = (along(motion.waypoints, 1 / 100) for motion in motions)
        print(
            f"{job}: {sum(any(map(*x)) for x in zip(tests, paths, strict=True))} collide, by coal"
        )


def rows(judges=False):
    public_data()  # Says how to supply the problems, if they are missing.
    for measure in (with_spheres, with_meshes):
        for name in VAMP:
            yield from measure(name, judges)


if __name__ == "__main__":
    print_rows(rows("--judge" in sys.argv))
