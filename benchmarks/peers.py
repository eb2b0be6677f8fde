"""Every job beside its fastest peer, in one run: python benchmarks/peers.py

Install the peers with `pip install ".[dev,peers]"`, and see `learning_speed.py` and
`methods_speed.py` for those that need a venv of their own. `robots.py` runs apart.
"""

import os

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[name] = "1"

if __name__ == "__main__":
    from importlib import import_module

    from timing import print_rows

    modules = (
        "envs_speed",
        "learning_speed",
        "linear_speed",
        "plain_envs_speed",
        "methods_speed",
        "planning_speed",
        "exploring_speed",
        "arm",
        "vision_speed",
    )
    print_rows(row for module in modules for row in import_module(module).rows())
