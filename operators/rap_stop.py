"""RAP's stopping rule."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from heeflow import Count, Focus, Operator, Slot

from .patience import Drops, Patience, Signed, signed
from .rap_root import Retrieved


@dataclass(frozen=True)
class RapProgress(Slot):
    """The search so far."""

    patience: Patience
    pops: int = 0
    reached_single_tile: bool = False

    def note(self) -> str:
        return f"pop {self.pops}, threshold {self.patience.threshold:g}"


class RapStop(Operator):
    """Stops at a mosaic whose confidence passes a falling threshold, but only after a single tile has been popped."""

    threshold: Signed = 1.3
    """On the scale 2 P(Yes) - 1, so it is out of reach until it has dropped."""
    drops: Drops = (0.1, 0.1, 0.2)
    """How far the threshold drops each time that the budget is spent. The last repeats."""
    pops_per_level: Count = 5
    """The first budget is this many pops times log4 of the number of tiles."""
    extra_pops: Count = 5
    """Each drop adds this to the budget."""
    max_pops: Count = 200
    """The authors' step limit."""

    def run(
        self, retrieved: Retrieved, focus: Focus, progress: RapProgress | None
    ) -> tuple[RapProgress, Literal["stop", "prune", "leaf"]]:
        state = focus.region
        progress = progress or RapProgress(Patience(self.threshold, self._budget(retrieved), self.drops))
        progress = replace(progress, pops=progress.pops + 1)
        convinced = progress.reached_single_tile and signed(state.scores["confidence"]) > progress.patience.threshold
        if convinced or progress.pops > self.max_pops:
            return progress, "stop"
        if progress.pops >= progress.patience.budget:
            progress = replace(progress, patience=progress.patience.worn(self.extra_pops))
        if len(retrieved.tiles_of(state)) > 1:
            return progress, "prune"
        return replace(progress, reached_single_tile=True), "leaf"

    def _budget(self, retrieved: Retrieved) -> int:
        areas = [tile.area for tile in retrieved.scores]
        return math.floor(self.pops_per_level * math.log2(sum(areas) // max(areas)) / 2)
