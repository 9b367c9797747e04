"""ZoomEye's stopping rule."""

from dataclasses import dataclass, replace
from typing import Literal

from heeflow import Count, Evidence, Focus, Operator, Question, Region, Slot, Target, Targets, Vlm, fill

from .confidence import COULD_YOU_ANSWER
from .patience import Drops, Patience, Signed, signed
from .zoom_shortcut import APPEARANCE
from .zoom_tree import Tree

Route = Literal["stop", "split", "leaf"]


@dataclass(frozen=True)
class ZoomProgress(Slot):
    """One cue's search so far. The score of each popped patch is the VLM's confidence that it could answer."""

    patience: Patience
    popped: tuple[Region, ...] = ()
    reached_bottom: bool = False

    def note(self) -> str:
        return f"pop {len(self.popped)}: P(Yes) {self.popped[-1].score:.2f}, threshold {self.patience.threshold:g}"

    def passing(self) -> list[Region]:
        return [patch for patch in self.popped if signed(patch.score) >= self.patience.threshold]


class ZoomStop(Operator):
    """Asks whether the popped patch is enough to answer from. With several cues, it also waits to reach a leaf."""

    threshold: Signed = 0.6
    """Accept a patch at this confidence, on the scale 2 P(Yes) - 1."""
    floor: Signed = 0.0
    """Give up once the threshold has dropped below this."""
    drops: Drops = (0.1, 0.1, 0.2)
    """How far the threshold drops each time that the budget is spent. The last repeats."""
    pops_per_level: Count = 3
    """The first budget is this many pops for each level of the tree."""
    extra_pops: Count = 2
    """Each drop adds this to the budget."""
    prompt: str = COULD_YOU_ANSWER
    """With one cue, {question} is the user's; with several, it is `cue_question`."""
    cue_question: str = APPEARANCE
    """Stands in for the question when there are several cues."""

    async def run(
        self,
        tree: Tree,
        question: Question,
        cues: Targets,
        target: Target,
        focus: Focus,
        progress: ZoomProgress | None,
        vlm: Vlm,
    ) -> tuple[ZoomProgress, Evidence, Route]:
        alone = len(cues.targets) == 1
        asked = question.text if alone else fill(self.cue_question, question, target=target.phrase)
        [patch] = await tree.ask(vlm, "confidence", self.prompt, asked, [focus.region])
        patch = patch.scored(score=patch.scores["confidence"])
        progress = progress or ZoomProgress(Patience(self.threshold, self.pops_per_level * tree.depth, self.drops))
        progress = replace(progress, popped=(*progress.popped, patch))

        passing = progress.passing()
        deepest = self._evidence(max(passing, key=lambda one: one.depth, default=None))
        if patch in passing and (alone or progress.reached_bottom):
            return progress, deepest, "stop"
        if patch not in passing and len(progress.popped) >= progress.patience.budget:
            progress = replace(progress, patience=progress.patience.worn(self.extra_pops))
            surest = max(progress.passing(), key=lambda one: one.score, default=None)
            if surest or progress.patience.threshold < self.floor:
                return progress, self._evidence(surest), "stop"
        if tree.children(patch):
            return progress, deepest, "split"
        return replace(progress, reached_bottom=True), deepest, "stop" if passing else "leaf"

    def _evidence(self, patch: Region | None) -> Evidence:
        return Evidence((patch,), confident=signed(patch.score) >= self.threshold) if patch else Evidence()
