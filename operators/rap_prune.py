"""RAP's expansion of a state, with its spatial-awareness layout."""

from typing import Annotated, ClassVar

from pydantic import Field

from heeflow import Box, Candidates, Focus, Operator, Region, View

from .rap_root import Retrieved
from .rap_tiles import BLACK


class RapPrune(Operator):
    """Makes smaller mosaics of the focus's best tiles, which keep their order but not their distances."""

    expands: ClassVar[bool] = True

    keep: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = (0.25, 0.5, 0.75)
    """One child keeps each of these shares of the tiles."""

    def run(self, retrieved: Retrieved, focus: Focus) -> Candidates:
        ranked = sorted(retrieved.tiles_of(focus.region), key=lambda tile: -retrieved.scores[tile])
        children = []
        for share in self.keep:
            tiles = tuple(ranked[: max(1, int(share * len(ranked)))])
            view = View(Box.around(tiles), pieces=tiles, blank=BLACK)
            # Blank cells score 0, so a compact mosaic beats a scattered one.
            cells = len({tile.x0 for tile in tiles}) * len({tile.y0 for tile in tiles})
            retrieval = sum(retrieved.scores[tile] for tile in tiles) / cells
            children.append(Region(tiles, (view,), "mosaic", parent=focus.region).scored(retrieval=retrieval))
        return Candidates(tuple(children))
