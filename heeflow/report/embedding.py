"""Pictures as text that a page can hold, each within a budget of bytes."""

import math
from base64 import b64encode
from io import BytesIO

from heeflow.vision.view import Shot

_QUALITY = 80
_SMALLEST_SIDE = 16
# About what a smooth photograph takes, so that the first try is seldom far too large.
_BYTES_PER_PIXEL = 0.12


def shrunk(size: tuple[int, int], side: float) -> tuple[int, int]:
    """`size`, reduced if need be so that neither side passes `side`."""
    scale = min(1.0, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def embed(shot: Shot, size: tuple[int, int], budget: int) -> tuple[str, tuple[int, int]]:
    """A JPEG data URI of `shot` and its size: `size`, or as much less as it takes to fit `budget`."""
    side = max(size) * min(1.0, math.sqrt(max(budget, 0) / (size[0] * size[1] * _BYTES_PER_PIXEL)))
    while True:
        fitted = shrunk(size, max(side, _SMALLEST_SIDE))
        file = BytesIO()
        shot.render(fitted).save(file, "JPEG", quality=_QUALITY, optimize=True)
        uri = "data:image/jpeg;base64," + b64encode(file.getvalue()).decode()
        if len(uri) <= budget or side <= _SMALLEST_SIDE:
            return uri, fitted
        side *= 0.95 * math.sqrt(max(budget, 0) / len(uri))
