"""The small things that questions are about. Each is drawn in a square of 100 units, standing on its lower edge."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from heeflow.evaluation.scenes.pen import INK, WHITE, Colour, Pen, arc, mix

Habitat = Literal["sky", "road", "park", "beach", "sea"]
Painter = Callable[[Pen, Colour, str], None]

COLOURS: dict[str, Colour] = {
    "red": (222, 28, 36),
    "orange": (255, 128, 0),
    "yellow": (255, 224, 20),
    "green": (20, 160, 56),
    "blue": (24, 84, 228),
    "purple": (126, 44, 190),
    "pink": (255, 140, 196),
}
WORDS = tuple(
    "BOOKS BREAD CAFE FARM FISH FRUIT GIFTS HONEY HOTEL JUICE MILK MUSIC PIZZA SHOES SOUP TOYS".split()  # noqa: SIM905
)
NUMBERS = tuple(str(number) for number in range(12, 99))
GLASS: Colour = (214, 236, 246)
STEEL: Colour = (170, 176, 186)
WOOD: Colour = (140, 98, 62)


@dataclass(frozen=True)
class Kind:
    """A sort of thing: how it is drawn, where it is found and what is written on it."""

    name: str
    paint: Painter
    habitat: Habitat
    size: float
    """The side of its square, in hundredths of a 16:9 scene's width."""
    labels: tuple[str, ...]

    @property
    def plural(self) -> str:
        return self.name + ("es" if self.name.endswith(("s", "x", "ch")) else "s")


KINDS: dict[str, Kind] = {}


def _kind(name: str, habitat: Habitat, size: float, labels: tuple[str, ...] = ()) -> Callable[[Painter], Painter]:
    def register(paint: Painter) -> Painter:
        KINDS[name] = Kind(name, paint, habitat, size, labels)
        return paint

    return register


def _wheels(pen: Pen, radius: float, *xs: float) -> None:
    for x in xs:
        pen.disc(INK, x, 99 - radius, radius)
        pen.plain.disc(STEEL, x, 99 - radius, radius / 2)


@_kind("hot-air balloon", "sky", 2.3)
def _balloon(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 1.2, 42, 76, 44, 88, 56, 88, 58, 76)
    for width, shade in (34, 0), (23, 0.25), (10, 0):
        pen.shape(mix(colour, WHITE, shade), *arc(50, 35, width, 33, 145, 395), 50 + width / 4, 77, 50 - width / 4, 77)
    pen.box(WOOD, 42, 86, 58, 99, radius=2)


@_kind("kite", "sky", 2.0)
def _kite(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 1.2, 44, 66, 36, 76, 42, 86, 32, 93, 16, 98)
    pen.shape(colour, 64, 2, 85, 32, 44, 66, 33, 18)
    pen.line(INK, 1.2, 64, 2, 44, 66)
    pen.line(INK, 1.2, 33, 18, 85, 32)
    for x, y in (37, 76), (40, 87), (27, 94):
        pen.shape(colour, x - 6, y - 4, x + 6, y + 4, x + 6, y - 3, x - 6, y + 3)


@_kind("airplane", "sky", 2.4)
def _airplane(pen: Pen, colour: Colour, label: str) -> None:
    pen.shape(colour, 46, 62, 36, 44, 44, 44, 64, 62)
    pen.shape(colour, 7, 64, 2, 42, 11, 42, 27, 62)
    pen.shape(colour, 4, 60, *arc(78, 68, 20, 8, -90, 90), 26, 76)
    pen.shape(colour, 44, 71, 28, 97, 38, 97, 64, 71)
    pen.shape(GLASS, 85, 62, 91, 62.5, 95, 66, 85, 66)
    for x in range(30, 80, 7):
        pen.plain.disc(WHITE, x, 65.5, 1.8)


@_kind("helicopter", "sky", 2.1)
def _helicopter(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 2.5, 22, 44, 99, 44)
    pen.line(INK, 3, 61, 41, 61, 56)
    pen.line(INK, 2.5, 40, 96, 84, 96, 90, 92)
    for x in 52, 72:
        pen.line(INK, 2, x, 84, x, 96)
    pen.shape(colour, 44, 62, 14, 64, 9, 52, 4, 52, 8, 70, 44, 78)
    pen.oval(colour, 36, 53, 92, 88)
    pen.shape(GLASS, 68, 71, *arc(68, 71, 21, 14, -90, 0))
    pen.box(GLASS, 50, 60, 63, 71, radius=3)
    pen.ring(INK, 1, 9, 64, 8)


@_kind("car", "road", 1.8)
def _car(pen: Pen, colour: Colour, label: str) -> None:
    pen.shape(colour, 2, 88, 3, 73, 16, 70, 28, 54, 60, 54, 75, 70, 94, 73, 98, 79, 98, 88)
    pen.shape(GLASS, 23, 70, 31, 58, 44, 58, 44, 70)
    pen.shape(GLASS, 48, 70, 48, 58, 58, 58, 69, 70)
    pen.box(WHITE, 90, 76, 97, 81, radius=2)
    _wheels(pen, 10, 23, 77)


@_kind("bus", "road", 2.5, NUMBERS)
def _bus(pen: Pen, colour: Colour, label: str) -> None:
    pen.box(colour, 1, 52, 99, 92, radius=5)
    for x in range(6, 76, 15):
        pen.box(GLASS, x, 57, x + 12, 69, radius=1.5)
    pen.box(GLASS, 83, 57, 95, 80, radius=1.5)
    pen.box(WHITE, 37, 73, 59, 88, radius=2)
    pen.text(INK, label, 48, 80.5, 11)
    _wheels(pen, 8, 21, 74)


@_kind("truck", "road", 2.3, WORDS)
def _truck(pen: Pen, colour: Colour, label: str) -> None:
    pen.box(INK, 4, 84, 90, 90)
    pen.box(colour, 1, 44, 68, 86, radius=2)
    pen.shape(colour, 70, 90, 70, 56, 87, 56, 98, 73, 98, 90)
    pen.shape(GLASS, 75, 72, 75, 60, 85, 60, 92, 72)
    pen.box(WHITE, 10, 55, 59, 72, radius=2)
    pen.text(INK, label, 34.5, 63.5, 11.5)
    _wheels(pen, 8, 15, 33, 83)


@_kind("bicycle", "park", 1.6)
def _bicycle(pen: Pen, colour: Colour, label: str) -> None:
    for x in 21, 79:
        pen.ring(INK, 3, x, 79, 20)
        for dx, dy in (18, 0), (0, 18), (13, 13), (13, -13):
            pen.line(INK, 0.6, x - dx, 79 - dy, x + dx, 79 + dy)
    for ink, width in (INK, 6.5), (colour, 5):
        pen.line(ink, width, 38, 52, 21, 79, 47, 79, 69, 52, 38, 52, 47, 79)
        pen.line(ink, width, 79, 79, 66, 42)
    pen.line(INK, 3, 59, 40, 70, 39, 75, 43)
    pen.line(INK, 2.5, 38, 52, 35, 44)
    pen.box(INK, 27, 41, 44, 46, radius=2)
    pen.disc(STEEL, 47, 79, 5)


@_kind("tractor", "park", 1.8)
def _tractor(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 3, 78, 58, 78, 38, 82, 35)
    pen.shape(colour, 16, 84, 18, 28, 52, 28, 56, 56, 92, 58, 95, 84)
    pen.shape(GLASS, 23, 52, 24, 33, 47, 33, 50, 52)
    pen.box(colour, 13, 24, 57, 30, radius=2)
    _wheels(pen, 22, 27)
    _wheels(pen, 13, 81)


@_kind("tent", "park", 2.0)
def _tent(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 1, 1, 99, 32, 46, 72, 46, 99, 90)
    pen.shape(mix(colour, INK, 0.12), 32, 46, 72, 46, 94, 94, 58, 98)
    pen.shape(colour, 7, 98, 32, 46, 58, 98)
    pen.shape(INK, 22, 98, 32, 64, 42, 98)


@_kind("bench", "park", 1.5)
def _bench(pen: Pen, colour: Colour, label: str) -> None:
    for x in 14, 81:
        pen.box(INK, x, 44, x + 5, 99)
    for y in 46, 58:
        pen.box(colour, 7, y, 93, y + 10, radius=2)
    pen.shape(colour, 8, 73, 92, 73, 98, 84, 2, 84)


@_kind("traffic cone", "park", 1.5)
def _cone(pen: Pen, colour: Colour, label: str) -> None:
    pen.shape(colour, 45, 6, 55, 6, 76, 90, 24, 90)
    pen.shape(WHITE, 39, 30, 61, 30, 63.5, 40, 36.5, 40)
    pen.shape(WHITE, 32.5, 56, 67.5, 56, 70, 66, 30, 66)
    pen.box(colour, 12, 89, 88, 99, radius=2)


@_kind("sign", "park", 1.8, WORDS)
def _sign(pen: Pen, colour: Colour, label: str) -> None:
    pen.box(WOOD, 46, 50, 54, 99)
    pen.box(colour, 8, 16, 92, 64, radius=5)
    pen.text(INK if sum(colour) > 380 else WHITE, label, 50, 40, 15)


@_kind("flag", "beach", 1.8)
def _flag(pen: Pen, colour: Colour, label: str) -> None:
    top = *arc(38, 12, 14, 4, 180, 360), *arc(66, 12, 14, 4, 180, 0)
    pen.shape(colour, *top, *arc(66, 48, 14, 4, 0, 180), *arc(38, 48, 14, 4, 360, 180))
    pen.box(STEEL, 20, 6, 25, 99)
    pen.disc(STEEL, 22.5, 5, 4)


@_kind("umbrella", "beach", 1.8)
def _umbrella(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 3, 50, 8, 50, 99)
    scallops = (value for x in (85, 61.5, 38.5, 15) for value in arc(x, 50, 11.7, 5, 360, 180))
    pen.shape(colour, *arc(50, 50, 47, 36, 180, 360), *scallops)
    pen.line(INK, 1.2, *arc(50, 50, 23.5, 36, 180, 360))
    pen.line(INK, 1.2, 50, 14, 50, 50)


@_kind("bucket", "beach", 1.5)
def _bucket(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 3, *arc(50, 42, 31, 34, 180, 360))
    pen.shape(colour, 82, 42, *arc(50, 92, 23, 6, 0, 180), 18, 42)
    pen.oval(mix(colour, INK, 0.3), 17, 34, 83, 50)


@_kind("sailboat", "sea", 2.3, NUMBERS)
def _sailboat(pen: Pen, colour: Colour, label: str) -> None:
    pen.line(INK, 2, 56, 1, 56, 86)
    pen.shape(colour, 53, 5, 53, 78, 10, 78)
    pen.shape(colour, 59, 14, 90, 78, 59, 78)
    pen.shape(colour, 6, 84, 96, 84, 80, 98, 16, 98)
    pen.plain.disc(WHITE, 38.5, 63, 11)
    pen.text(INK, label, 38.5, 63, 11.5)


@_kind("rubber duck", "sea", 1.5)
def _duck(pen: Pen, colour: Colour, label: str) -> None:
    pen.shape((240, 110, 30), 80, 30, 98, 36, 94, 43, 78, 45)
    pen.shape(colour, 4, 50, 28, 60, *arc(50, 76, 38, 22, -80, 175))
    pen.disc(colour, 63, 36, 22)
    pen.disc(INK, 71, 30, 3.2)
    pen.line(INK, 1.5, *arc(44, 70, 19, 14, 0, 170))
