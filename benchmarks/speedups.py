"""What replay and shaping save in real steps: python benchmarks/speedups.py [FOLDER]"""

import sys
import tomllib
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bellgym.experiments import sweep
from bellgym.experiments.statistics import bootstrap, median
from bellgym.plots.curves import plain_axes

STUDY = tomllib.loads((Path(__file__).parent / "studies/speedups.toml").read_text())
MAPS = {
    "20% walls": STUDY["env"],
    "open": {"id": "GridWorld-v0", "shape": [20, 20]},
    "rooms": {"id": "GridWorld-v0", "layout": "four-rooms"},
    "maze": {"id": "GridWorld-v0", "layout": "maze", "shape": [19, 19], "layout_seed": "seed"},
}
TARGETS = {"replay": 10, "RDR": 5, "BP": 2}


def medians(results):
    """For each variant, the median steps until it first arrives and first is optimal."""
    found = {}
    for label in results.labels:
        curves = results.curves(label)
        events = curves.success_rate > 0, curves.solved
        found[label] = [bootstrap(curves.first_steps(event), median) for event in events]
    return found


def draw(ax, found):
    never = 4 * STUDY["steps"]
    for k, name in enumerate(("greedy policy first arrives", "greedy policy first is optimal")):
        value, low, high = np.minimum([pair[k] for pair in found.values()], never).T
        rows = np.arange(len(found)) + 0.3 * k - 0.15
        ax.errorbar(value, rows, xerr=[value - low, high - value], fmt="os"[k], ms=4, label=name)
    ax.set(xscale="log", xlim=(100, 1.6 * never), xlabel="real steps (median, 95% interval)")
    plain_axes(ax)
    ax.set_xticks([1e3, 1e4, 1e5, never], ["1k", "10k", "100k", "never"])
    ax.set_yticks(range(len(found)), list(found))


def cell(estimate):
    return "never" if estimate.value == np.inf else f"{estimate.value / 1000:.3g}k"


if __name__ == "__main__":
    out = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/speedups")
    figure = Figure((12, 4.2), dpi=110, layout="constrained")
    axes, table = figure.subplots(1, len(MAPS), sharey=True), {}
    for ax, (name, env) in zip(axes, MAPS.items(), strict=True):
        table[name] = medians(sweep(STUDY | {"env": env}, out / name.replace("% ", "-percent-")))
        draw(ax, table[name])
        ax.set_title(name)
    axes[0].invert_yaxis()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(out / "speedups.png")

    print("| arrives / optimal |", " | ".join(MAPS), "|\n" + "|---" * (len(MAPS) + 1) + "|")
    for label in table["open"]:
        print(
            f"| {label} |", " | ".join(" / ".join(map(cell, t[label])) for t in table.values()), "|"
        )
    walls = table["20% walls"]
    for label, target in TARGETS.items():
        saving = walls["plain"][0].value / walls[label][0].value
        print(f"{label}: {saving:.1f}× fewer steps until it arrives; target {target}×")
