"""ZoomEye's tree of patches, and how a patch is shown and asked about."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

from pydantic import Field

from heeflow import Box, Count, Operator, Prompt, Question, Region, Scene, Slot, View, Vlm, fill, geometry

JOINING_GAP = 100
"""Windows nearer each other than this many pixels become one."""


class ZoomTree(Operator):
    """Lays out ZoomEye's tree: each patch splits in four, down to the size of the VLM's input."""

    side: Count = 384
    """A patch whose longer side has fewer pixels is a leaf, and no window is smaller."""
    margin: Annotated[float, Field(ge=1, le=4)] = 1.2
    """A patch is shown in a window this many times its size."""
    max_depth: Annotated[int, Field(ge=1, le=8)] = 5
    """The search goes no deeper."""
    intro: str = (
        "The first image is the main image, in which a red rectangle marks the focus region. "
        "The second image is the zoomed-in view of that region.\n"
    )
    """Goes before every prompt that shows a zoomed view."""
    full_detail: bool = False
    """Let the model's processor tile every look of the search, as the authors do. It costs many times more."""

    def run(self, scene: Scene) -> "Tree":
        depth, level = 0, [scene.root.box]
        while depth < self.max_depth and (level := [part for box in level for part in self.split(box)]):
            depth += 1
        return Tree(self, scene, depth)

    def split(self, box: Box) -> list[Box]:
        if max(box.size) < max(self.side, 2):
            return []
        rows = 4 if box.height >= 2 * box.width else 1 if box.width >= 2 * box.height else 2
        return geometry.grid(box, rows, 4 // rows)


@dataclass(frozen=True)
class Tree(Slot):
    """The tree over one scene. `depth` is that of its deepest searched level."""

    layout: ZoomTree
    scene: Scene
    depth: int

    def note(self) -> str:
        return f"{self.depth} levels below the whole image"

    def children(self, parent: Region) -> list[Region]:
        boxes = self.layout.split(parent.box) if parent.depth < self.depth else []
        return [Region((box,), self.views([box]), "tile", parent=parent) for box in boxes]

    def views(self, boxes: Sequence[Box]) -> tuple[View, View]:
        """The whole scene with a window outlined round each box, and the crop that holds all of the windows."""
        windows = [self._window(box) for box in boxes]
        while near := next((pair for pair in combinations(windows, 2) if _gap(*pair) < JOINING_GAP), None):
            windows = [*(window for window in windows if window not in near), Box.around(near)]
        marks = tuple(windows)
        return View(self.scene.root.box, outline=marks), View(Box.around(marks), outline=marks if marks[1:] else ())

    async def ask(self, vlm: Vlm, name: str, prompt: str, about: str, regions: Sequence[Region]) -> list[Region]:
        """Score the root, or some patches, with a yes-or-no prompt in which {question} or {target} is `about`."""
        intro = self.layout.intro if any(region.depth for region in regions) else ""
        text, detail = fill(intro + prompt, Question(about), target=about), self.layout.full_detail
        shots = (self.scene.shots(region.views) for region in regions)
        odds = await vlm.weigh(Prompt(text, shown, choices=("Yes", "No"), full_detail=detail) for shown in shots)
        return [region.scored(**{name: yes}) for region, (yes, _) in zip(regions, odds, strict=True)]

    def _window(self, box: Box) -> Box:
        whole = self.scene.root.box
        width, height = (int(max(length, self.layout.side) * self.layout.margin) for length in box.size)
        x0 = max(whole.x0, int(box.centre[0]) - width // 2)
        y0 = max(whole.y0, int(box.centre[1]) - height // 2)
        return Box(x0, y0, x0 + width, y0 + height).clip(whole)


def _gap(a: Box, b: Box) -> int:
    return max(a.x0 - b.x1, b.x0 - a.x1, a.y0 - b.y1, b.y0 - a.y1)
