import csv
import time
from contextlib import suppress

import pytest

from bellgym.experiments import load_results, sweep


def small(**variant):
    return {
        "seeds": 2,
        "steps": 200,
        "measurements": 2,
        "env": {"id": "GridWorld-v0"},
        "variants": [variant],
    }


def run(study, out, workers=1, **options):
    return sweep(
        study, out, workers=workers, **({"progress_bar": False, "report": False} | options)
    )


def tables(out):
    return (out / "runs.csv").read_bytes(), (out / "curves.csv").read_bytes()


def wait_for_runs(out, process, more_than=0):
    while process.poll() is None:
        with suppress(ValueError, OSError, TypeError):
            if load_results(out).count() > more_than:
                return
        time.sleep(0.02)
    pytest.fail("The sweep ended before it could be disturbed.")


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
