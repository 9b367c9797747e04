"""Equations 8 and 9: answer, go deeper, or go back."""

from typing import Literal

from heeflow import Candidates, Count, Evidence, Focus, Frontier, Operator, Order, Share


class Gate(Operator):
    """Stops at a region that scores above the threshold. The best region seen is kept as the fallback."""

    threshold: Share = 0.5
    """The paper's τ."""
    order: Order = "depth-first"
    """Which waiting region is expanded next: the best of the deepest level, as in the paper, or the best of all."""
    min_side: Count = 64
    """A region whose longer side has fewer pixels is not expanded."""

    def run(
        self, candidates: Candidates, focus: Focus, frontier: Frontier, evidence: Evidence
    ) -> tuple[Focus, Frontier, Evidence, Literal["answer", "descend", "backtrack"]]:
        ranked = candidates.ranked()
        if ranked and (not evidence.regions or ranked[0].score > evidence.score):
            evidence = Evidence((ranked[0],), confident=ranked[0].score > self.threshold)
        if evidence.confident:
            return focus, frontier, evidence, "answer"
        deeper = [] if candidates.final else [region for region in ranked if max(region.box.size) >= self.min_side]
        frontier = Frontier((*frontier.regions, *deeper), self.order)
        if not deeper:
            return focus, frontier, evidence, "backtrack"
        region, frontier = frontier.pop()
        return Focus(region), frontier, evidence, "descend"
