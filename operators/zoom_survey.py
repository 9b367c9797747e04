"""ZoomEye's search for every instance of a cue."""

from typing import Annotated, Literal

from pydantic import Field

from heeflow import Candidates, Evidence, Operator, Region, Target, Vlm

from .patience import Signed, signed
from .zoom_rank import EXISTENCE
from .zoom_tree import Tree


class ZoomSurvey(Operator):
    """For an "all" cue, keeps each patch of the top levels that shows it at least as surely as any patch within it."""

    threshold: Signed = 0.6
    """On the scale 2 P(Yes) - 1."""
    depth: Annotated[int, Field(ge=0, le=4)] = 2
    """Every patch down to this depth is looked at."""
    prompt: str = EXISTENCE
    """For a patch."""
    whole_prompt: str = "Is there a {target} in the image? Answer Yes or No."
    """For the whole image."""

    async def run(self, tree: Tree, target: Target, vlm: Vlm) -> tuple[Candidates, Evidence, Literal["all", "one"]]:
        if not target.every:
            return Candidates(()), Evidence(), "one"
        level = [tree.scene.root]
        seen = await tree.ask(vlm, "score", self.whole_prompt, target.phrase, level)
        for _ in range(self.depth):
            level = [child for patch in level for child in tree.children(patch)]
            seen += await tree.ask(vlm, "score", self.prompt, target.phrase, level)
        kept = tuple(patch for patch in seen if self._stands_out(patch, seen))
        return Candidates(tuple(seen)), Evidence(kept, confident=bool(kept)), "all"

    def _stands_out(self, patch: Region, seen: list[Region]) -> bool:
        surest_within = max(other.score for other in seen if patch.box.contains(other.box))
        return signed(patch.score) >= self.threshold and patch.score >= surest_within
