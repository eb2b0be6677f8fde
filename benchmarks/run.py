"""Time bellgym beside its peers, and print Markdown tables. See README.md in this folder."""

import argparse
import os
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pkgutil import resolve_name

from timing import MissingPeer, Row, Table, print_rows, print_table

#: Each group's title and parts. A part is a function that gives rows, or else a whole `Table`.
GROUPS = {
    "envs": ("Envs", "envs_speed:one_env,vectors,sb3_and_cart_pole,door_key"),
    "learning": (
        "Learning",
        "learning_speed:beside_c,on_gymnasium,shaped,beside_jax",
        "plain_envs_speed:rows",
        "methods_speed:beside_mushroom,beside_rlberry",
    ),
    "exact": (
        "Exact answers",
        "planning_speed:beside_storm,undiscounted_maps,beside_quantecon,beside_dijkstra",
    ),
    "exploring": ("Exploring", "exploring_speed:rows"),
    "maps": ("Paths on maps", "city_maps:rows"),
    "arms": ("Arms on a lattice", "arm:rows"),
    "robots": ("Real robots", "robots:rows"),
    "vision": ("Vision", "vision_speed:stepping,fitting"),
    "sweeps": ("Sweeps", "sweep_speed:rows"),
    "start-up": ("Start-up", "interfaces:start_up"),
    "interfaces": ("Every interface", "interfaces:stepping,learning,around_the_loops"),
    "models": ("The solver on other kinds of model", "solvers_speed:classic_models"),
    "solvers": ("The solvers' methods", "solvers_speed:methods"),
    "largest": ("The largest map", "solvers_speed:largest_map"),
    "methods": ("Every learning method, small and large", "methods_speed:sizes"),
}
#: Groups that run only when they are named, since they mostly wait for the compiler.
ON_REQUEST = ("methods",)


def parts_of(group):
    for listed in GROUPS[group][1:]:
        module, names = listed.split(":")
        yield from (f"{module}:{name}" for name in names.split(","))


def run_group(group):
    """Print a group's tables. Returns a line for each missed target and each part left out."""
    notes = []

    def rows():
        for part in parts_of(group):
            try:
                if isinstance(result := resolve_name(part)(), Table):
                    print_table(result)
                    continue
                for row in result:
                    notes.extend([describe_miss(row)] if row.is_missed else [])
                    yield row
            except MissingPeer as error:
                notes.append(f"Left out {part}. {error}")
            except ModuleNotFoundError as error:
                how = 'Install it with `pip install ".[dev,peers]"`.'
                notes.append(f"Left out {part}, which needs {error.name}. {how}")
            except Exception as error:  # The other parts are still worth their time.
                traceback.print_exc()
                notes.append(f"Failed: {part}, with {error!r}")

    print_rows(rows())
    return notes


def describe_miss(row: Row) -> str:
    return f"Missed: {row.job}, at {row.ratio:.2f}× in place of {row.target:.3g}×."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}")
    groups = parser.parse_args().groups or [name for name in GROUPS if name not in ON_REQUEST]
    if unknown := [name for name in groups if name not in GROUPS]:
        parser.error(f"there is no group {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    notes, began = [], time.perf_counter()
    for group in groups:
        print(f"\n## {GROUPS[group][0]}", flush=True)
        before = time.perf_counter()
        # A process of its own keeps one group's libraries and memory from slowing the next.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            news = process.submit(run_group, group).result()
        lines = [f"- {note}" for note in news if not note.startswith("Missed")]
        print("", *lines, f"That took {time.perf_counter() - before:.0f} s.", sep="\n", flush=True)
        notes += news
    print(f"\n## In all\n\nThat took {(time.perf_counter() - began) / 60:.1f} minutes.\n")
    print("\n".join(f"- {note}" for note in notes) or "Every target was met.")
    return any(note.startswith("Failed") for note in notes)


if __name__ == "__main__":
    raise SystemExit(main())
