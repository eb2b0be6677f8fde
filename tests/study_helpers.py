import csv

from bellgym.experiments import sweep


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


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
