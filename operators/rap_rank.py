"""RAP's priority, and its choice of what to answer from."""

from heeflow import Candidates, Evidence, Frontier, Operator, Region, Share

from .patience import signed


class RapRank(Operator):
    """Queues mosaics by retrieval score and, more with depth, confidence. The surest so far is the evidence."""

    bias: Share = 0.2
    """The weight of confidence among the root's children. It rises towards 1 with depth."""
    confident_from: Share = 0.5
    """The P(Yes) from which the result is reported as confident. It has no effect on the search."""

    def run(
        self, candidates: Candidates, frontier: Frontier, evidence: Evidence
    ) -> tuple[Candidates, Frontier, Evidence]:
        for state in candidates.regions:
            if (yes := state.scores["confidence"]) > evidence.score or not evidence.regions:
                evidence = Evidence((state.scored(score=yes),), confident=yes >= self.confident_from)
        ranked = tuple(state.scored(score=self._priority(state)) for state in candidates.regions)
        return Candidates(ranked), Frontier((*frontier.regions, *ranked), "best-first"), evidence

    def _priority(self, state: Region) -> float:
        answer = signed(state.scores["confidence"])
        if not state.depth:
            return answer
        # The authors use the parent's depth, counted from 1: the same number.
        weight = self.bias + (1 - self.bias) * (1 - 1 / state.depth**2)
        return (1 - weight) * state.scores["retrieval"] + weight * answer
