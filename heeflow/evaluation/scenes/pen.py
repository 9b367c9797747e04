"""Drawing in units that do not depend on the size of the image."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from heeflow.vision.box import Box

Colour = tuple[int, int, int]
INK: Colour = (38, 42, 58)
WHITE: Colour = (255, 255, 255)


def mix(first: Colour, second: Colour, share: float) -> Colour:
    """`first`, moved `share` of the way to `second`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(first, second, strict=True))
    return red, green, blue


@dataclass(frozen=True)
class Pen:
    """Draws flat shapes. Each takes its colour, then x, y pairs in units of `scale` pixels."""

    draw: ImageDraw.ImageDraw
    scale: float
    edge: float = 0
    """The width of the dark outline round filled shapes."""
    mirrored: bool = False
    """Turns a 100-unit sprite to face the other way; its lettering stays readable."""

    @property
    def plain(self) -> "Pen":
        """The same pen without outlines."""
        return replace(self, edge=0)

    def shape(self, colour: Colour, *xy: float) -> None:
        self.draw.polygon(self._points(xy), colour)
        if self.edge:
            self.line(INK, self.edge, *xy, *xy[:4])

    def line(self, colour: Colour, width: float, *xy: float) -> None:
        self.draw.line(self._points(xy), colour, self._pixels(width), "curve")

    def box(self, colour: Colour, *xy: float, radius: float = 0) -> None:
        x0, y0, x1, y1 = self._bounds(xy)
        # Pillow fails on corners that all but meet.
        corner = max(0, min(round(radius * self.scale), min(x1 - x0, y1 - y0) // 2 - 2))
        self.draw.rounded_rectangle((x0, y0, x1, y1), corner, colour, *self._outline())

    def oval(self, colour: Colour, *xy: float) -> None:
        self.draw.ellipse(self._bounds(xy), colour, *self._outline())

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        self.oval(colour, x - radius, y - radius, x + radius, y + radius)

    def ring(self, colour: Colour, width: float, x: float, y: float, radius: float) -> None:
        bounds = self._bounds((x - radius, y - radius, x + radius, y + radius))
        self.draw.ellipse(bounds, None, colour, self._pixels(width))

    def text(self, colour: Colour, words: str, x: float, y: float, size: float) -> None:
        """Bold lettering centred on (x, y)."""
        font, weight = _font(self._pixels(size)), size * self.scale / 40
        self.draw.text(self._points((x, y))[0], words, colour, font, "mm", stroke_width=weight, stroke_fill=colour)

    def _points(self, xy: tuple[float, ...]) -> list[tuple[int, int]]:
        pairs = zip(xy[::2], xy[1::2], strict=True)
        return [(round((100 - x if self.mirrored else x) * self.scale), round(y * self.scale)) for x, y in pairs]

    def _bounds(self, xy: tuple[float, ...]) -> tuple[int, int, int, int]:
        (x0, y0), (x1, y1) = self._points(xy)
        return min(x0, x1), y0, max(x0, x1), y1

    def _pixels(self, length: float) -> int:
        return max(1, round(length * self.scale))

    def _outline(self) -> tuple[Colour | None, int]:
        return INK if self.edge else None, self._pixels(self.edge)


def arc(x: float, y: float, width: float, height: float, start: float, end: float) -> list[float]:
    """Points along an ellipse with these radii, in degrees clockwise from the right."""
    angles = (math.radians(start + (end - start) * step / 24) for step in range(25))
    return [value for angle in angles for value in (x + width * math.cos(angle), y + height * math.sin(angle))]


def sprite(paint: Callable[[Pen], None], side: float, edge: float = 0, mirrored: bool = False) -> Image.Image:
    """What `paint` draws in a square of 100 units, `side` pixels wide and anti-aliased."""
    pixels = max(1, round(side))
    # Pillow's shapes have hard edges, so they are drawn larger and then shrunk.
    factor = 4 if pixels < 120 else 3 if pixels < 220 else 2
    large = Image.new("RGBA", (pixels * factor, pixels * factor))
    paint(Pen(ImageDraw.Draw(large), pixels * factor / 100, edge, mirrored))
    return large.reduce(factor)


def stand(image: Image.Image, figure: Image.Image, x: float, y: float) -> Box:
    """Paste a sprite with the middle of its foot at pixel (x, y), and say which pixels it covers."""
    left, top = round(x - figure.width / 2), round(y - figure.height)
    image.paste(figure, (left, top), figure)
    x0, y0, x1, y1 = figure.getbbox() or (0, 0, 0, 0)
    return Box(left + x0, top + y0, left + x1, top + y1)


@lru_cache(maxsize=32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
