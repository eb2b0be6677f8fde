"""What a sweep costs beside the learning itself: python benchmarks/sweep_speed.py [--seeds N]

The large study is 100 settings × 100 seeds × 100,000 steps on four-rooms, with its tables and its
report. It runs as a command of its own on two workers, and again with a tenth of the seeds, to
show that its memory does not grow with them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

from bellgym.experiments import sweep

ENV = {"id": "GridWorld-v0", "layout": "four-rooms"}
GRID = {
    "learning_rate": {"sweep": np.geomspace(0.01, 1, 10).round(3).tolist()},
    "epsilon": {"sweep": np.linspace(0.05, 0.5, 10).round(2).tolist()},
}
COMMAND = """
import json, sys
from bellgym.experiments import sweep
results = sweep(json.loads(sys.argv[1]), sys.argv[2], workers=2, progress_bar=False)
assert not results.count(failed=True)
"""


def seconds(seeds, steps, workers):
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        study = {"seeds": seeds, "steps": steps, "env": ENV, "variants": [{}]}
        sweep(study, out, workers=workers, progress_bar=False, report=False)
        return time.perf_counter() - began


def per_run(seeds, steps, workers):
    """Start-up is the same for few seeds as for many, so the difference leaves it out."""
    return (seconds(seeds + 20, steps, workers) - seconds(20, steps, workers)) / seeds


def large_study(seeds):
    """The seconds on the clock and of all processes, and the peak memory of the largest in MB."""
    study = {"seeds": seeds, "steps": 100_000, "env": ENV, "variants": [GRID]}
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", COMMAND, json.dumps(study), out]) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("The study failed.")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def rows():
    """For benchmarks/run.py."""
    from timing import Row

    seconds(1, 20, 1)
    yield Row("all of a run but the learning", 1e3 * per_run(500, 20, 1), "our limit", 5, "ms", 1)
    one, two = (1 / per_run(1000, 200_000, workers) for workers in (1, 2))
    yield Row("two cores, runs of 200,000 steps", two, "one core", one, "runs/s", 1.8)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="of the large study")
    most_seeds = parser.parse_args().seeds
    seconds(1, 20, 1)
    print(f"A run of 20 steps and 20 measurements: {1e3 * per_run(1000, 20, 1):.2f} ms")
    one, two = (per_run(2000, 200_000, workers) for workers in (1, 2))
    print(
        f"A run of 200,000 steps: {1e3 * one:.2f} ms on one core; two are {one / two:.2f}× as fast"
    )
    large_study(1)  # This compiles.
    for seeds in (max(1, most_seeds // 10), most_seeds):
        clock, processor, megabytes = large_study(seeds)
        print(
            f"100 settings × {seeds} seeds × 100,000 steps, with the report: {clock:.1f} s "
            f"({processor:.1f} s of processor time), at most {megabytes:.0f} MB in one process"
        )


if __name__ == "__main__":
    main()
