"""A grey picture as a data set: each pixel is a row, with x and y as its attributes."""

from pathlib import Path

import numpy as np

from ..data.dataset import Column, Dataset
from ..errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".pgm", ".webp")
MOST_PIXELS = 2**20


def as_dataset(pixels: np.ndarray) -> Dataset:
    y, x = np.indices(pixels.shape, float).reshape(2, -1)
    columns, levels = (Column("x"), Column("y")), tuple(map(str, range(256)))
    labels = pixels.ravel().astype(np.int32)
    return Dataset(np.array([x, y]), labels, columns, "grey", levels, image_width=pixels.shape[1])


def read_image(path: Path) -> Dataset:
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                size = f"{image.width} x {image.height} pixels"
                raise InputError(f"{path}: {size}; the limit is {MOST_PIXELS:,} in all")
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path}: it has more than 8 bits a pixel; save it with 8")
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: {error}") from None
    on_white = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    return as_dataset(np.array(on_white.convert("L")))


def patterns() -> Dataset:
    """A made-up 256 x 167 picture of several repeating patterns."""
    y, x = np.indices((167, 256))
    checks = np.where((x // 16 + y // 16) % 2, 230, 40)
    stripes = np.where(x // 8 % 2, 200, 90)
    bricks = np.where((y % 14 < 2) | ((x + y // 14 % 2 * 16) % 32 < 2), 245, 120)
    steps = 30 + 40 * ((x - 128) // 8 % 6)
    pixels = np.where(y < 80, np.where(x < 128, checks, stripes), np.where(x < 128, bricks, steps))
    return as_dataset(np.where((x - 192) ** 2 + (y - 82) ** 2 < 28**2, 0, pixels))
