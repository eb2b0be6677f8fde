"""What the camera looks down on: a generated scene, or a photograph."""

import os
from collections.abc import Callable
from pathlib import Path
from reprlib import repr as brief
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import gaussian_filter

from bellgym.core import checks
from bellgym.core.arrays import Array
from bellgym.core.pictures import eight_bit, opened_picture

_SIDE, _CELLS = 512, 5  # the pixels and the parts along a side of the table


def _clouds(rng: np.random.Generator) -> Array:
    """Smooth random texture at three scales, with no edges."""
    layers = [
        gaussian_filter(rng.normal(size=(3, 96, 96)), (0.8, blur, blur), mode="wrap") * blur
        for blur in (10, 5, 2.5)
    ]
    texture = np.sum(layers, axis=0).transpose(1, 2, 0)
    texture = (texture - texture.mean()) / texture.mean(axis=2).std()
    return np.asarray(np.clip(115 + 32 * texture, 0, 255), np.uint8)


def _parts(rng: np.random.Generator) -> Array:
    """Plates and washers with sharp edges, strewn on a dark, mottled table."""
    mottling = Image.fromarray(_clouds(rng) // 3 + 30).convert("L")
    table = mottling.resize((_SIDE, _SIDE)).convert("RGB")
    pen = ImageDraw.Draw(table)
    for cell in rng.permutation(list(np.ndindex(_CELLS, _CELLS))):  # One each leaves no area bare.
        centre = tuple(((cell + rng.uniform(0.1, 0.9, 2)) * _SIDE / _CELLS).tolist())
        radius = rng.uniform(0.2, 0.6) * _SIDE / _CELLS
        colour = tuple((rng.integers(110, 185) + rng.integers(-30, 31, 3)).tolist())
        if (corners := int(rng.choice([0, 3, 4, 6]))) == 0:
            pen.circle(centre, radius, outline=colour, width=round(radius / 2))
        else:
            pen.regular_polygon((*centre, radius), corners, rng.uniform(0, 360), fill=colour)
    return np.asarray(table)


GENERATORS: dict[str, Callable[[np.random.Generator], Array]] = {"parts": _parts, "clouds": _clouds}


def _read(path: Path) -> Array:
    if not path.is_file():
        raise ValueError(
            f"scene must be {', '.join(map(repr, GENERATORS))}, a picture or its path, but there "
            f"is no file {path}.{checks.suggestion(path, GENERATORS)}"
        )
    with opened_picture(path) as stored:
        return _upright_pixels(stored)


def _upright_pixels(picture: Image.Image) -> Array:
    return np.asarray(eight_bit(ImageOps.exif_transpose(picture)).convert("RGB"))


def _as_picture(scene: Any) -> Image.Image:
    pixels = _upright_pixels(scene) if isinstance(scene, Image.Image) else np.asarray(scene)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    if pixels.dtype.kind not in "iuf" or pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise ValueError(
            "scene must be a name, a path, or numbers shaped (height, width) or (height, width, "
            f"1, 3 or 4); got {getattr(scene, 'shape', None) or brief(scene)}."
        )
    if min(pixels.shape[:2]) < 8:
        raise ValueError(f"scene must be at least 8 × 8 pixels; got {pixels.shape[:2]}.")
    white = 1 if pixels.dtype.kind == "f" else 255
    if not 0 <= pixels.min() <= pixels.max() <= white:
        raise ValueError(
            "scene must hold integers from 0 to 255 or floats from 0 to 1, and no NaN; got "
            f"{pixels.dtype} from {pixels.min():g} to {pixels.max():g}."
        )
    levels = (np.rint(pixels * 255) if white == 1 else pixels).astype(np.uint8)
    return Image.fromarray(levels[..., :3] if levels.shape[2] > 1 else levels.repeat(3, axis=2))


def load_scene(scene: Any, seed: int | None) -> Image.Image:
    """The central square of a scene, in RGB."""
    if isinstance(scene, str) and scene in GENERATORS:
        seed = 0 if seed is None else checks.integer("scene_seed", seed)
        scene = GENERATORS[scene](np.random.default_rng(seed))
    elif seed is not None:
        raise ValueError(f"scene_seed is only for the generated scenes: {', '.join(GENERATORS)}.")
    elif isinstance(scene, str | os.PathLike):
        scene = _read(Path(scene))
    picture = _as_picture(scene)
    side = min(picture.size)
    left, top = (picture.width - side) // 2, (picture.height - side) // 2
    return picture.crop((left, top, left + side, top + side))
