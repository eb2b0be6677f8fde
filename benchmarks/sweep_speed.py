"""What a sweep costs beside the learning itself: python benchmarks/sweep_speed.py"""

import tempfile
import time

from bellgym.experiments import sweep

ENV = {"id": "GridWorld-v0", "layout": "four-rooms"}


def seconds(seeds, steps, workers):
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        study = {"seeds": seeds, "steps": steps, "env": ENV, "variants": [{}]}
        sweep(study, out, workers=workers, progress_bar=False, report=False)
        return time.perf_counter() - began


def per_run(seeds, steps, workers):
    """Start-up is the same for few seeds as for many, so the difference leaves it out."""
    return (seconds(seeds + 20, steps, workers) - seconds(20, steps, workers)) / seeds


if __name__ == "__main__":
    seconds(1, 20, 1)
    print(
        f"A run of 20 steps and 20 measurements: {1e3 * per_run(1000, 20, 1):.2f} ms; target 5 ms"
    )
    one, two = (per_run(2000, 200_000, workers) for workers in (1, 2))
    print(f"A run of 200,000 steps: {1e3 * one:.2f} ms on one core")
    print(f"Two cores: {one / two:.2f}× one; target 1.8×")
