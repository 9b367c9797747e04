"""ZoomEye's ranking function."""

from heeflow import Candidates, Frontier, Operator, Share, Target, Vlm

from .zoom_tree import Tree

EXISTENCE = "Is there a {target} in the zoomed-in view? Answer Yes or No."


class ZoomRank(Operator):
    """Queues patches by whether the cue is in them and whether zooming might find it, the first more with depth."""

    bias: Share = 0.6
    """The weight of existence at the root. It grows with the square of the depth, to 1 at the last level."""
    existence_prompt: str = EXISTENCE
    """Is the cue there?"""
    latent_prompt: str = (
        "Judging by common sense, by what the zoomed-in view shows and by where it lies in the main image, "
        "might a {target} be found by zooming further into it? Answer Yes or No."
    )
    """Might it be?"""

    async def run(
        self, tree: Tree, target: Target, candidates: Candidates, frontier: Frontier, vlm: Vlm
    ) -> tuple[Candidates, Frontier]:
        patches = await tree.ask(vlm, "existence", self.existence_prompt, target.phrase, candidates.regions)
        ranked = []
        for patch in await tree.ask(vlm, "latent", self.latent_prompt, target.phrase, patches):
            weight = self.bias + (1 - self.bias) * (patch.depth / max(tree.depth, 1)) ** 2
            ranked.append(
                patch.scored(score=weight * patch.scores["existence"] + (1 - weight) * patch.scores["latent"])
            )
        return Candidates(tuple(ranked)), Frontier((*frontier.regions, *ranked), "best-first")
