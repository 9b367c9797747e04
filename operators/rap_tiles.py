"""RAP's tiles."""

from heeflow import Box, Candidates, Count, Operator, Region, Scene, View

BLACK = (0, 0, 0)


class RapTiles(Operator):
    """Cuts the scene into squares from its top left corner. Those at the right and bottom edges may be cut short."""

    side: Count = 448
    """The side of a tile in a large image."""
    small_side: Count = 112
    """The side of a tile in any other."""
    large_from: Count = 4000
    """An image is large if its longer side has this many pixels."""

    def run(self, scene: Scene) -> Candidates:
        whole = scene.root.box
        side = self.side if max(whole.size) >= self.large_from else self.small_side
        boxes = (
            Box(x, y, x + side, y + side).clip(whole)
            for y in range(whole.y0, whole.y1, side)
            for x in range(whole.x0, whole.x1, side)
        )
        return Candidates(tuple(Region((box,), (View(box, blank=BLACK),), "tile", parent=scene.root) for box in boxes))
