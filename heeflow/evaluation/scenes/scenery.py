"""The clutter that no question asks about. Each piece is drawn in a square of 100 units."""

from random import Random

from heeflow.evaluation.scenes.pen import INK, WHITE, Colour, Pen, arc, mix

WALLS: tuple[Colour, ...] = (
    (250, 238, 214), (244, 204, 168), (236, 170, 148), (246, 222, 156), (190, 214, 206),
    (178, 198, 222), (252, 248, 240), (222, 190, 196), (214, 150, 122),
)  # fmt: skip
ROOFS: tuple[Colour, ...] = ((190, 100, 78), (168, 84, 72), (96, 110, 134), (206, 124, 88), (120, 98, 104))
LEAVES: tuple[Colour, ...] = ((84, 148, 104), (62, 128, 102), (116, 168, 104), (148, 180, 100), (98, 156, 122))
SKINS: tuple[Colour, ...] = ((244, 204, 172), (206, 150, 110), (140, 96, 70))
TRUNK: Colour = (122, 94, 78)
PANE: Colour = (92, 118, 146)


def house(pen: Pen, rng: Random) -> None:
    wall, roof = rng.choice(WALLS), rng.choice(ROOFS)
    bays, floors = rng.choice((3, 3, 4)), rng.choice((2, 3, 3, 4))
    left, right, top = 48 - bays * 7, 52 + bays * 7, 96 - floors * 18
    pen.box(mix(roof, INK, 0.2), right - 14, top - 19, right - 9, top)
    pen.box(wall, left, top, right, 100)
    pen.box(mix(wall, INK, 0.12), right - 2, top, right, 100)
    if rng.random() < 0.5:
        pen.shape(roof, left - 3, top + 1, left + 7, top - 15, right - 7, top - 15, right + 3, top + 1)
    else:
        pen.shape(wall, left, top, 50, top - 19, right, top)
        pen.line(roof, 4, left - 2, top + 1, 50, top - 19, right + 2, top + 1)
        pen.disc(PANE, 50, top - 7, 3)
    door = rng.randrange(bays)
    for floor in range(floors):
        for bay in range(bays):
            x, y = left + 5 + bay * 14, top + 5 + floor * 18
            if (floor, bay) == (floors - 1, door):
                pen.box(roof, x - 0.5, y + 1, x + 8.5, 100)
                continue
            pen.box(WHITE, x - 1, y - 1, x + 9, y + 11.5)
            pen.box((250, 226, 160) if rng.random() < 0.12 else PANE, x, y, x + 8, y + 10)
            pen.line(WHITE, 0.7, x + 4, y, x + 4, y + 10)


def tree(pen: Pen, rng: Random) -> None:
    leaves = rng.choice(LEAVES)
    pen.box(TRUNK, 47, 55, 53, 100)
    for shade, shift in (0.15, 0), (0, -3):
        for x, y, radius in (50, 29, 22), (34, 51, 19), (66, 50, 20), (50, 56, 18):
            pen.disc(mix(leaves, INK, shade), x + shift / 2, y + shift, radius + shift / 2)


def pine(pen: Pen, rng: Random) -> None:
    leaves = mix(rng.choice(LEAVES), (30, 90, 96), 0.5)
    pen.box(TRUNK, 47, 80, 53, 100)
    for top, half in (38, 27), (19, 21), (2, 15):
        pen.shape(leaves, 50, top, 50 + half, top + half * 1.85, 50 - half, top + half * 1.85)
        pen.shape(mix(leaves, INK, 0.15), 50, top, 50 + half, top + half * 1.85, 50, top + half * 1.85)


def bush(pen: Pen, rng: Random) -> None:
    leaves, petals = rng.choice(LEAVES), rng.choice(WALLS)
    for x, width, height in (27, 25, 30), (52, 28, 48), (76, 22, 32):
        pen.shape(leaves, *arc(x, 99, width, height, 180, 360))
    for _ in range(9):
        pen.disc(petals, rng.uniform(22, 80), rng.uniform(74, 94), 3)


def person(pen: Pen, rng: Random) -> None:
    skin, stride = rng.choice(SKINS), rng.uniform(4, 12)
    pen.line(mix(PANE, INK, rng.random()), 8, 50 - stride, 99, 47, 58, 53, 58, 50 + stride, 99)
    pen.line(skin, 5, 33, 60, 40, 32, 60, 32, 67, 60)
    pen.box(rng.choice(WALLS + ROOFS), 38, 26, 62, 64, radius=7)
    pen.disc(mix(TRUNK, INK, rng.random()), 49, 12, 11)
    pen.disc(skin, 51, 16, 9)


def lamp(pen: Pen, rng: Random) -> None:
    pen.box(PANE, 48.5, 18, 51.5, 100)
    pen.shape((252, 238, 186), 44, 8, 56, 8, 54, 20, 46, 20)
    pen.shape(PANE, 42, 9, 50, 2, 58, 9)


def rock(pen: Pen, rng: Random) -> None:
    stone, peak = mix((176, 168, 160), PANE, rng.random() / 2), rng.uniform(45, 65)
    pen.shape(stone, 8, 99, 20, peak + 14, 48, peak, 76, peak + 10, 94, 99)
    pen.shape(mix(stone, INK, 0.18), 48, peak, 76, peak + 10, 94, 99, 58, 99)


def gull(pen: Pen, rng: Random) -> None:
    pen.line(PANE, 6, *arc(27, 70, 26, rng.uniform(18, 34), 210, 335), *arc(73, 70, 26, 26, 205, 330))


def cloud(pen: Pen, rng: Random) -> None:
    pen.box(WHITE, 1, 89, 99, 99, radius=5)
    for x, usual in (22, 10), (40, 16), (60, 13), (77, 8):
        radius = usual * rng.uniform(0.85, 1.15)
        pen.shape(WHITE, *arc(x, 92, radius * 1.15, radius * 1.3, 180, 360))


def windmill(pen: Pen, rng: Random) -> None:
    pen.shape(WALLS[0], 37, 100, 43, 40, 57, 40, 63, 100)
    pen.shape(ROOFS[1], *arc(50, 41, 9, 12, 180, 360))
    pen.box(ROOFS[1], 47, 87, 53, 100)
    for dx, dy in (1, 1), (1, -1), (-1, 1), (-1, -1):
        x, y = 50 + 25 * dx, 38 + 25 * dy
        pen.shape(
            WHITE, 50 + 7 * dx, 38 + 7 * dy, x, y, x - 6 * dy, y + 6 * dx, 50 + 7 * dx - 5 * dy, 38 + 7 * dy + 5 * dx
        )
        pen.line(TRUNK, 1.5, 50, 38, x, y)


def lighthouse(pen: Pen, rng: Random) -> None:
    for band in range(5):
        top, half = 24 + band * 13, 6 + band
        colour = ROOFS[0] if band % 2 else WHITE
        pen.shape(colour, 50 - half, top, 50 + half, top, 51 + half, top + 13, 49 - half, top + 13)
    pen.box((252, 230, 150), 45.5, 12, 54.5, 23)
    pen.box(PANE, 41, 22, 59, 24.5)
    pen.shape(ROOFS[0], 43, 12.5, 50, 4, 57, 12.5)
    pen.box(PANE, 47.5, 79, 52.5, 89)
    pen.shape((150, 150, 158), 14, 99, 25, 90, 40, 87, 66, 88, 78, 92, 88, 99)
    pen.shape((122, 126, 142), 56, 99, 66, 88, 78, 92, 88, 99)
