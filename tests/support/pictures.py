"""Finding things in a screenshot."""

import io

import numpy as np
from PIL import Image


def spot_in(png, channel):
    """Return the middle (x, y) of the pure red (0), green (1) or blue (2) pixels left of the panel, if any."""
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int)[:, :330]
    rows, columns = np.nonzero(pixels[..., channel] > 2 * np.delete(pixels, channel, axis=2).max(axis=2) + 30)
    return np.array([columns.mean(), rows.mean()]) if len(rows) > 20 else None
