"""Reading users' pictures, so that a path and an opened image give the same pixels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError


@contextmanager
def opened_picture(path: Path) -> Iterator[Image.Image]:
    """A picture whose size is known, and whose pixels are decoded on first use."""
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            picture = Image.open(path)
        with picture:
            if picture.format == "EPS":  # It is a program, which Pillow would have Ghostscript run.
                raise UnidentifiedImageError
            yield picture
    except UnidentifiedImageError:
        raise ValueError(f"{path} cannot be read as a picture, such as a PNG or a PGM.") from None
    except (
        OSError,
        SyntaxError,
        Image.DecompressionBombError,
        Image.DecompressionBombWarning,
    ) as error:
        raise ValueError(f"{path} cannot be read as a picture: {error}") from None


def eight_bit(picture: Image.Image) -> Image.Image:
    """A picture of 16 bits, or of floats from 0 to 1, scaled down. Pillow would clip it."""
    if not picture.mode.startswith(("I", "F")):
        return picture
    levels, white = np.asarray(picture), 1 if picture.mode == "F" else 65535
    if not 0 <= levels.min() <= levels.max() <= white:
        raise ValueError(
            f"A picture of mode {picture.mode} must hold levels from 0 to {white}; got "
            f"{levels.min():g} to {levels.max():g}."
        )
    return Image.fromarray(np.rint(levels * np.float32(255 / white)).astype(np.uint8))
