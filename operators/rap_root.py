"""The root of RAP's search."""

from collections.abc import Mapping
from dataclasses import dataclass

from heeflow import Box, Candidates, InputError, Operator, Region, Scene, Slot


@dataclass(frozen=True)
class Retrieved(Slot):
    """Each tile's retrieval score."""

    scores: Mapping[Box, float]

    def tiles_of(self, state: Region) -> tuple[Box, ...]:
        """The root is the whole scene, and any other state a mosaic of tiles."""
        return state.boxes if state.depth else tuple(self.scores)


class RapRoot(Operator):
    """Keeps each tile's retrieval score, 1 plus its similarity, and makes the whole grid the only candidate."""

    by: str = "similarity"
    """The tiles' score to retrieve by."""

    def run(self, scene: Scene, tiles: Candidates) -> tuple[Retrieved, Candidates]:
        if any(self.by not in tile.scores for tile in tiles.regions):
            raise InputError(f"every tile needs a score named {self.by!r}")
        return Retrieved({tile.box: 1 + tile.scores[self.by] for tile in tiles.regions}), Candidates((scene.root,))
