"""ZoomEye's expansion of a patch."""

from typing import ClassVar

from heeflow import Candidates, Focus, Operator

from .zoom_tree import Tree


class ZoomSplit(Operator):
    """Cuts the focus into quarters, or into four strips if it is twice as long as it is wide."""

    expands: ClassVar[bool] = True

    def run(self, tree: Tree, focus: Focus) -> Candidates:
        return Candidates(tuple(tree.children(focus.region)))
