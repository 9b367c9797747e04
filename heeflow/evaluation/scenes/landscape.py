"""A seaside town under mountains, and the free spots in it where things can stand."""

import math
from collections.abc import Callable
from random import Random

from PIL import Image, ImageDraw

from heeflow.evaluation.scenes import scenery
from heeflow.evaluation.scenes.pen import WHITE, Colour, Pen, mix, sprite, stand
from heeflow.evaluation.scenes.things import Habitat

Piece = Callable[[Pen, Random], None]

SKIES: tuple[tuple[Colour, Colour], ...] = (
    ((126, 190, 232), (252, 240, 220)),
    ((146, 206, 238), (234, 246, 248)),
    ((158, 180, 228), (255, 222, 196)),
)
# The lines that things stand on, as fractions of the height. They are far enough apart that no two things touch.
ROWS: dict[Habitat, tuple[float, ...]] = {
    "sky": (0.075, 0.135, 0.195, 0.255),
    "road": (0.612, 0.648),
    "park": (0.712, 0.756),
    "beach": (0.815,),
    "sea": (0.912, 0.975),
}
SPACING = 3.8


class Landscape:
    """Paints the backdrop. Lengths are in units: a hundredth of the width of the largest 16:9 frame that fits."""

    def __init__(self, size: tuple[int, int], rng: Random) -> None:
        self.image = Image.new("RGB", size)
        self.unit = min(size[0] / 100, size[1] / 56.25)
        self._width, self._height = size[0] / self.unit, size[1] / self.unit
        self._pen, self._rng = Pen(ImageDraw.Draw(self.image), self.unit), rng
        self._figures: dict[tuple[Piece, float, int], Image.Image] = {}
        self._spots = {habitat: self._spread(rows) for habitat, rows in ROWS.items()}
        zenith, haze = rng.choice(SKIES)
        self._sky(zenith, haze)
        self._mountains(haze)
        self._town()
        self._shore()
        self._road()
        self._park()

    def take_spot(self, habitat: Habitat) -> tuple[float, float]:
        """A place, in pixels, that nothing stands on yet."""
        x, y = self._spots[habitat].pop()
        return x * self.unit, y * self._height * self.unit

    def _spread(self, rows: tuple[float, ...]) -> list[tuple[float, float]]:
        spots = []
        for y in rows:
            first = self._rng.uniform(2.5, 4.5)
            columns = range(int((self._width - 7) / SPACING) + 1)
            spots += [(first + column * SPACING + self._rng.uniform(-0.35, 0.35), y) for column in columns]
        self._rng.shuffle(spots)
        return spots

    def _put(self, piece: Piece, size: float, x: float, y: float, variants: int = 6) -> None:
        # A few variants of each piece are drawn once and pasted many times.
        key = piece, size, self._rng.randrange(variants)
        if key not in self._figures:
            self._figures[key] = sprite(lambda pen: piece(pen, self._rng), size * self.unit)
        stand(self.image, self._figures[key], x * self.unit, y * self._height * self.unit)

    def _along(self, low: float, high: float) -> list[float]:
        """Places from edge to edge, between `low` and `high` units apart."""
        xs = [self._rng.uniform(0, low)]
        while xs[-1] < self._width:
            xs.append(xs[-1] + self._rng.uniform(low, high))
        return xs

    def _wave(self, level: float, swing: float, length: float) -> Callable[[float], float]:
        a, b = self._rng.uniform(0, 7), self._rng.uniform(0, 7)
        return lambda x: level + swing * (math.sin(x / length + a) + math.sin(2.3 * x / length + b) / 2)

    def _band(self, colour: Colour, top: Callable[[float], float], bottom: float) -> None:
        xs = (self._width * step / 240 for step in range(241))
        edge = (value for x in xs for value in (x, top(x) * self._height))
        self._pen.shape(colour, *edge, self._width, bottom * self._height, 0, bottom * self._height)

    def _strip(self, colour: Colour, top: float, bottom: float) -> None:
        self._pen.box(colour, 0, top * self._height, self._width, bottom * self._height)

    def _sky(self, zenith: Colour, haze: Colour) -> None:
        rng = self._rng
        for step in range(120):
            self._strip(mix(zenith, haze, min(1, step / 100)), step / 260, (step + 1) / 260)
        x, y = rng.uniform(0.1, 0.9) * self._width, 0.29 * self._height
        self._pen.disc((255, 244, 214), x, y, 4.6)
        self._pen.disc((255, 232, 170), x, y, 3.6)
        for x in self._along(8, 17):
            self._put(scenery.cloud, rng.choice((6, 10)), x, rng.uniform(0.07, 0.28), variants=2)
        for x in self._along(14, 30):
            y = rng.uniform(0.05, 0.27)
            for _ in range(rng.randint(2, 5)):
                self._put(scenery.gull, 0.6, x + rng.uniform(-2, 2), y + rng.uniform(-0.02, 0.02))

    def _mountains(self, haze: Colour) -> None:
        rng, foot = self._rng, 0.5 * self._height
        for distance, low, high in (0.55, 0.27, 0.35), (0.25, 0.31, 0.39):
            for x in rng.sample(xs := self._along(9, 17), len(xs)):
                y, stone = rng.uniform(low, high) * self._height, mix((104, 128, 176), haze, distance)
                half, cap = (foot - y) * rng.uniform(1.2, 1.6), (foot - y) * 0.2
                self._pen.shape(stone, x - half, foot, x, y, x + half, foot)
                self._pen.shape(mix(stone, (70, 90, 140), 0.2), x, y, x + half, foot, x + half / 5, foot)
                w = half * 0.2
                snow = x + w, y + cap, x + w / 3, y + cap * 0.75, x, y + cap * 1.15, x - w / 2, y + cap * 0.75
                self._pen.shape(mix(WHITE, haze, distance / 2), x, y, *snow, x - w, y + cap)

    def _town(self) -> None:
        rng = self._rng
        far, near = self._wave(0.425, 0.018, 11), self._wave(0.475, 0.016, 14)
        self._band((166, 200, 160), far, 0.52)
        for x in self._along(0.3, 1.7):
            self._put(scenery.pine, 1.4, x, far(x) + rng.uniform(0.003, 0.035))
        self._band((144, 190, 132), near, 0.59)
        for x in self._along(28, 50):
            self._put(scenery.windmill, 4.2, x, near(x) + 0.004, variants=1)
        for x in self._along(1, 3.4):
            self._put(
                rng.choice((scenery.house, scenery.tree, scenery.pine)), 2.2, x, near(x) + rng.uniform(0.02, 0.04)
            )
        for x in self._along(1.7, 3):
            self._put(rng.choice((scenery.house, scenery.house, scenery.tree)), 3.2, x, 0.548, variants=10)
        for x in self._along(2.4, 3.3):
            self._put(*((scenery.house, 4.6) if rng.random() < 0.85 else (scenery.tree, 3.2)), x, 0.578, variants=18)

    def _shore(self) -> None:
        rng = self._rng
        self._strip((178, 212, 144), 0.66, 0.79)
        self._band((246, 228, 186), self._wave(0.771, 0.004, 6), 0.87)
        tide = self._wave(0.842, 0.007, 7)
        self._band(WHITE, tide, 0.88)
        self._band((164, 220, 222), lambda x: tide(x) + 0.004, 0.9)
        self._band((132, 202, 218), self._wave(0.875, 0.006, 5), 0.96)
        self._band((112, 186, 214), self._wave(0.935, 0.008, 8), 1)
        for x in self._along(0.3, 1):
            y = rng.uniform(0.87, 0.995) * self._height
            self._pen.box((190, 228, 236), x, y, x + rng.uniform(0.5, 1.8), y + 0.08, radius=0.04)
        x, y = self._spots["sea"].pop()
        self._put(scenery.lighthouse, 6.5, x, y, variants=1)
        self._spots["sea"] = [spot for spot in self._spots["sea"] if abs(spot[0] - x) > 4]

    def _road(self) -> None:
        self._strip((224, 218, 208), 0.577, 0.668)
        self._strip((150, 154, 166), 0.59, 0.656)
        for x in self._along(2.4, 2.4):
            self._pen.box((236, 236, 232), x, 0.622 * self._height, x + 1.2, 0.622 * self._height + 0.1)
        for x in self._along(8, 8):
            self._put(scenery.lamp, 2.2, x, 0.586, variants=1)
        for x in self._along(0.7, 6):
            self._put(scenery.person, 1, x, 0.588, variants=12)

    def _park(self) -> None:
        rng = self._rng
        for x in self._along(0.8, 3.5):
            self._put(scenery.bush, 1.1, x, rng.uniform(0.678, 0.688))
        for x in self._along(1, 5):
            piece, size = rng.choice(((scenery.person, 1), (scenery.rock, 0.6)))
            self._put(piece, size, x, rng.uniform(0.8, 0.83), variants=12)
        # Trees take spots of their own, back row first, so that no thing seems to stand in one.
        taken = [self._spots["park"].pop() for _ in range(len(self._spots["park"]) // 3)]
        for x, y in sorted(taken, key=lambda spot: spot[1]):
            self._put(rng.choice((scenery.tree, scenery.tree, scenery.pine)), 3.2, x, y)
