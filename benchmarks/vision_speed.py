"""Fitting features and stepping the camera, beside peers."""

from functools import partial

import gymnasium as gym
import minigrid  # noqa: F401  Registers its envs.
from sklearn.cross_decomposition import PLSRegression
from timing import Row, best_seconds, walk

from bellgym.vision import OutputRelatedFeatures, collect_images

LIGHT_AND_NOISE = {"lighting": 0.3, "sensor_noise": 0.01}


def fitting():
    env = gym.make("VisualPositioning-v0", **LIGHT_AND_NOISE)
    images, positions = collect_images(env, 5000, seed=0)
    for dtype, n_outputs, n in [
        ("uint8", 2, 2),
        ("float64", 2, 2),
        ("float64", 2, 8),
        ("float64", 1, 1),
        ("float64", 1, 8),
    ]:
        samples = images.astype(dtype), positions[:, :n_outputs]
        models = OutputRelatedFeatures(n), PLSRegression(n)
        ours, theirs = best_seconds(*(partial(model.fit, *samples) for model in models), repeats=3)
        job = f"fit 5,000 {dtype} images; outputs: {n_outputs}, features: {n}"
        yield Row(job, ours, "`PLSRegression`", theirs, "s", 1)


def stepping():
    peer = gym.make("MiniGrid-Empty-8x8-v0")
    for name, options in ("grey", {}), ("colour", {"color": True}):
        walks, lengths = [], (30_000, 4000)
        envs = gym.make("VisualPositioning-v0", **LIGHT_AND_NOISE, **options), peer
        for env, length in zip(envs, lengths, strict=True):
            env.action_space.seed(0)
            walks.append(partial(walk, env, [env.action_space.sample() for _ in range(length)]))
        ours, theirs = (n / s for n, s in zip(lengths, best_seconds(*walks), strict=True))
        job = f"camera steps, 64×64 {name}, with light and noise"
        yield Row(job, ours, "Minigrid Empty-8x8", theirs, "steps/s", 5)
