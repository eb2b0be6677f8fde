"""Redraw the figures of Sutton and Barto's book from our own runs.

python examples/book/redraw.py                       # all of them
python examples/book/redraw.py 6.5 example_6_2 --out pictures
"""

import argparse
import importlib
import re
import time
from pathlib import Path

import matplotlib as mpl

STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "savefig.dpi": 130,
}


def scripts():
    """The name of each script in this folder, in the order of the book."""
    names = [path.stem for path in Path(__file__).parent.glob("*_*_*.py")]
    return sorted(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def script_name(typed):
    return f"figure_{typed.replace('.', '_')}" if typed[:1].isdigit() else Path(typed).stem


def redraw(name, folder):
    """Run one script, save its figure, and return the CPU seconds that this took."""
    began = time.process_time()
    script = importlib.import_module(name)
    with mpl.rc_context(STYLE):
        script.draw(script.run()).savefig(folder / f"{name}.png")
    return time.process_time() - began


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", type=script_name, help="such as 6.5; by default all")
    parser.add_argument("--out", type=Path, default=Path("runs/book"), help="default: runs/book")
    options = parser.parse_args(arguments)
    if unknown := sorted(set(options.names) - set(scripts())):
        parser.error(f"There is no {unknown[0]}. The scripts are {', '.join(scripts())}.")
    options.out.mkdir(parents=True, exist_ok=True)
    total = 0.0
    for name in options.names or scripts():
        total += (seconds := redraw(name, options.out))
        print(f"{name:<14}{seconds:6.1f} s", flush=True)
    print(f"{'in all':<14}{total:6.1f} s of CPU time, written to {options.out}")


if __name__ == "__main__":
    main()
