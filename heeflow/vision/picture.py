"""A decoded image and its pyramid."""

import math
import threading

from PIL import Image

from heeflow.vision.box import Box


class Picture:
    """An upright 8-bit sRGB image. Crops are cut from a pyramid, so their cost follows the output size."""

    def __init__(self, image: Image.Image, key: str, name: str = "image", notes: tuple[str, ...] = ()) -> None:
        self.image = image
        self.key = key
        """A digest of the content: work on pictures with the same key is shared."""
        self.name = name
        self.notes = notes
        """What the user should be told about how the file was read."""
        self.box = Box(0, 0, *image.size)
        self._levels = [image]
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        # Cache keys are made from reprs.
        return f"Picture({self.key})"

    @property
    def nbytes(self) -> int:
        # Pillow keeps four bytes a pixel, and the pyramid adds a third.
        return self.box.area * 16 // 3

    def crop(self, box: Box, size: tuple[int, int]) -> Image.Image:
        """The pixels of `box`, resampled to `size`."""
        shrink = min(box.width / size[0], box.height / size[1])
        # Stopping short of the nearest level leaves the last reduction to the better filter.
        depth = max(0, math.floor(math.log2(shrink / 1.5)))
        x0, y0, x1, y1 = (edge / 2**depth for edge in box)
        return self._level(depth).resize(size, Image.Resampling.BICUBIC, (x0, y0, x1, y1))

    def _level(self, depth: int) -> Image.Image:
        with self._lock:
            while len(self._levels) <= depth:
                self._levels.append(self._levels[-1].reduce(2))
            return self._levels[depth]
