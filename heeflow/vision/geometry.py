"""Ways to cut up and combine boxes."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from heeflow.vision.box import Box


def grid(box: Box, rows: int, cols: int) -> list[Box]:
    """Cut `box` into cells that do not overlap, in reading order. Cells with no pixels are left out."""
    xs = [box.x0 + box.width * col // cols for col in range(cols + 1)]
    ys = [box.y0 + box.height * row // rows for row in range(rows + 1)]
    cells = (Box(x0, y0, x1, y1) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs))
    return [cell for cell in cells if cell.area]


def tiles(box: Box, side: int, overlap: float) -> list[Box]:
    """Cover `box` with evenly spread squares that share at least `overlap` of their side with each neighbour."""
    width, height = min(side, box.width), min(side, box.height)

    def starts(first: int, room: int) -> list[int]:
        gaps = math.ceil(room / max(1.0, side * (1 - overlap)))
        return [first + room * index // max(gaps, 1) for index in range(gaps + 1)]

    return [
        Box(x, y, x + width, y + height)
        for y in starts(box.y0, box.height - height)
        for x in starts(box.x0, box.width - width)
    ]


def subtract(boxes: Iterable[Box], holes: Iterable[Box]) -> list[Box]:
    """What is left of `boxes` outside `holes`, as boxes."""
    left = list(boxes)
    for hole in holes:
        left = [piece for box in left for piece in _cut_out(box, hole)]
    return left


def _cut_out(box: Box, hole: Box) -> list[Box]:
    hole = hole.clip(box)
    if not hole.area:
        return [box]
    sides = (
        Box(box.x0, box.y0, box.x1, hole.y0),
        Box(box.x0, hole.y0, hole.x0, hole.y1),
        Box(hole.x1, hole.y0, box.x1, hole.y1),
        Box(box.x0, hole.y1, box.x1, box.y1),
    )
    return [side for side in sides if side.area]


def distinct(boxes: Sequence[Box], overlap: float, most: int | None = None) -> list[int]:
    """Indices of the first `most` boxes that overlap no earlier kept box by more than `overlap` of the smaller one."""
    kept: list[int] = []
    for index, box in enumerate(boxes):
        if len(kept) == most:
            break
        if all(box.overlap(boxes[earlier]) <= overlap for earlier in kept):
            kept.append(index)
    return kept


def squeeze(boxes: Sequence[Box]) -> list[Box]:
    """Where `boxes` land once every row and column of pixels that none of them touches is deleted."""
    xs = _squeeze_spans([(box.x0, box.x1) for box in boxes])
    ys = _squeeze_spans([(box.y0, box.y1) for box in boxes])
    return [Box(xs[box.x0], ys[box.y0], xs[box.x0] + box.width, ys[box.y0] + box.height) for box in boxes]


def _squeeze_spans(spans: list[tuple[int, int]]) -> dict[int, int]:
    moved, deleted, reach = {}, 0, 0
    for start, end in sorted(spans):
        deleted += max(0, start - reach)
        reach = max(reach, end)
        moved[start] = start - deleted
    return moved
