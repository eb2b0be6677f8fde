"""How well a few features tell the position: python benchmarks/vision_accuracy.py

Errors are root mean squares over both axes of held-out images, in percent of the workspace's width.
"""

import argparse
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.figure import Figure
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_sample_image
from sklearn.decomposition import PCA
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from bellgym.agents import Cascade, LinearQ
from bellgym.plots import feature_images
from bellgym.plots.curves import plain_axes
from bellgym.vision import (
    BSplineRegressor,
    NormalizeBrightness,
    OutputRelatedFeatures,
    collect_images,
)
from bellgym.wrappers import EstimatePosition

SCENES = ["parts", "clouds", "china.jpg", "flower.jpg"]
CAMERA = {"image_size": 40, "lighting": 0.3, "sensor_noise": 0.01}
N_TRAINING, N_HELD_OUT = 5000, 1000
COUNTS = [1, 2, 3, 4, 6]
#: How many times lower than PCA's error ORF's should be on photographs, with two features each.
TARGETS = {"raw": 3, "normalised": 5}
METHODS = {
    "PCA": lambda n: PCA(n, svd_solver="randomized", random_state=0),
    "PLS": PLSRegression,
    "ORF": OutputRelatedFeatures,
}


def make(scene, **changes):
    picture = load_sample_image(scene) if scene.endswith(".jpg") else scene
    return gym.make("VisualPositioning-v0", scene=picture, **CAMERA | changes)


def samples(scene, pixels, seed=0, **changes):
    """Training and held-out (images, positions)."""
    images, positions = collect_images(make(scene, **changes), N_TRAINING + N_HELD_OUT, seed=seed)
    images = NormalizeBrightness().transform(images) if pixels == "normalised" else images / 255
    return [(images[part], positions[part]) for part in (np.s_[:N_TRAINING], np.s_[N_TRAINING:])]


def error(model, training, held_out):
    estimates = model.fit(*training).predict(held_out[0])
    return 100 * np.sqrt(np.mean((estimates - held_out[1]) ** 2))


def spline_errors(features, counts, *parts):
    """The B-spline model's error on the first n of the fitted features, for each count n."""
    parts = [(features.transform(images), positions) for images, positions in parts]
    return [error(BSplineRegressor(), *((x[:, :n], y) for x, y in parts)) for n in counts]


def table(*headings):
    print("", "| " + " | ".join(headings) + " |", "|---" * len(headings) + "|", sep="\n")
    return lambda *cells: print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def curves(out):
    """Error against the number of features, and what the features look like."""
    figure = Figure((10.5, 5.4), dpi=100, layout="constrained")
    axes = figure.subplots(len(TARGETS), len(SCENES), sharex=True, sharey=True)
    row = table("scene", "pixels", *(f"{name} 2 / 4 / 6" for name in METHODS), "ridge")
    for column, scene in enumerate(SCENES):
        for ax, pixels in zip(axes[:, column], TARGETS, strict=True):
            parts = samples(scene, pixels)
            fitted = {name: method(max(COUNTS)).fit(*parts[0]) for name, method in METHODS.items()}
            errors = {name: spline_errors(x, COUNTS, *parts) for name, x in fitted.items()}
            ridge = error(RidgeCV(np.logspace(-2, 4, 13)), *parts)
            shown = [[line[COUNTS.index(n)] for n in (2, 4, 6)] for line in errors.values()]
            row(
                scene,
                pixels,
                *("{:.2f} / {:.2f} / {:.2f}".format(*x) for x in shown),
                f"{ridge:.2f}",
            )
            for (name, line), marker in zip(errors.items(), "s^o", strict=True):
                ax.plot(COUNTS, line, marker=marker, ms=4, label=f"{name} + B-splines")
            ax.axhline(ridge, color="0.3", ls="--", lw=1, label="ridge on all pixels")
            plain_axes(ax)
            ax.set(title=f"{scene}, {pixels}", yscale="log", xticks=COUNTS)
            ax.set_yticks(ticks := [0.3, 1, 3, 10, 30], map(str, ticks))
            vectors = {name: fitted[name].components_[:4] for name in ("PCA", "ORF")}
            picture = feature_images(vectors, [CAMERA["image_size"]] * 2)
            picture.savefig(out / f"features-{Path(scene).stem}-{pixels}.png")
    figure.legend(
        *ax.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False
    )
    figure.supxlabel("number of features", fontsize="medium")
    figure.supylabel("held-out error, % of the workspace's width", fontsize="medium")
    figure.savefig(out / "errors.png")


def ratios(_):
    """PCA's error over ORF's with two features each, on photographs: the mean of eight seeds."""
    cases = [(scene, pixels) for pixels in TARGETS for scene in SCENES[2:]]
    headings = [f"{scene}, {pixels} (target {TARGETS[pixels]})" for scene, pixels in cases]
    row = table("lighting", "field of view", *headings)
    for lighting, view in [(0.15, 2), (0.3, 2), (0.5, 2), (0.3, 1), (0.3, 0.5)]:
        cells = []
        for scene, pixels in cases:
            errors = []
            for seed in range(8):
                parts = samples(scene, pixels, seed, lighting=lighting, field_of_view=view)
                pair = [METHODS[name](2).fit(*parts[0]) for name in ("PCA", "ORF")]
                errors.append([spline_errors(features, [2], *parts)[0] for features in pair])
            pca, orf = np.mean(errors, axis=0)
            verdict = ", missed" * int(pca / orf < TARGETS[pixels])
            cells.append(f"{pca:.1f} / {orf:.2f} = {pca / orf:.2f}{verdict}")
        row(lighting, view, *cells)


def success(agent, n_episodes=100):
    """The share of fresh episodes that reach the true pose, and their mean length."""
    arrivals = steps = 0
    for episode in range(n_episodes):
        (estimate, _), ended = agent.env.reset(seed=10**6 + episode), False
        while not ended:
            estimate, _, arrived, truncated, _ = agent.env.step(agent.predict(estimate)[0])
            ended, arrivals, steps = arrived or truncated, arrivals + arrived, steps + 1
    return 100 * arrivals / n_episodes, steps / n_episodes


def loop(_):
    """Positioning from pixels, to 2% of the workspace's width: the worst of three seeds."""
    row = table("scene", "cascade", "linear Q", "cascade, blind")
    task = {"image_size": 64, "tolerance": 0.02, "rotation_deg": 30}
    for scene in SCENES:
        smooth, stepwise = make(scene, **task), make(scene, actions="discrete", **task)
        labelled = collect_images(smooth, N_TRAINING, seed=0)
        steps = NormalizeBrightness(), OutputRelatedFeatures(2), BSplineRegressor()
        eyes, blind = make_pipeline(*steps).fit(*labelled), DummyRegressor().fit(*labelled)
        cells = []
        for kind, env, budget in [
            (Cascade, EstimatePosition(smooth, eyes), 3000),
            (partial(LinearQ, gamma=0.9), EstimatePosition(stepwise, eyes), 20_000),
            (Cascade, EstimatePosition(smooth, blind), 3000),
        ]:
            results = [success(kind(env, seed=seed).learn(budget)) for seed in range(3)]
            percent, length = min(results, key=lambda result: (result[0], -result[1]))
            cells.append(f"{percent:.0f}% in {length:.1f} steps")
        row(scene, *cells)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (curves, ratios, loop)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--out", type=Path, default="runs/vision", help="the figures' folder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.out)
