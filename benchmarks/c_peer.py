"""Learning beside loops in plain C, which show what the processor can do.

Set BELLGYM_C_LOOPS to the path of a C program with every choice fixed at compile time. It prints
two lines: "<steps per second> q-learning" and "<steps per second> sarsa". The settings that it must
use are those of our side, in `learning_speed.py` and `linear_speed.py`.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Row, best_seconds


def beside_c(job, learn, steps, method, target):
    """The row for a function that learns for so many steps; none if there is no C program."""
    if not (source := os.environ.get("BELLGYM_C_LOOPS")):
        print(f"BELLGYM_C_LOOPS is not set, so this row is left out: {job}", file=sys.stderr)
        return
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "loops")
        flags = "-O3", "-march=native", "-ffast-math"
        subprocess.run(["cc", *flags, source, "-o", program, "-lm"], check=True)

        def run_c():
            printed = subprocess.check_output([program], text=True)
            rates.append(float(re.search(rf"(\d+) {method}", printed)[1]))

        seconds, _ = best_seconds(learn, run_c)
    yield Row(job, steps / seconds, "plain C", max(rates), "steps/s", target)
