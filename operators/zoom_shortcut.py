"""ZoomEye's shortcut for things that are plain to see."""

from typing import Literal

from heeflow import Evidence, Operator, Prompt, Question, Scene, Targets, Vlm, fill

from .confidence import COULD_YOU_ANSWER
from .patience import Signed, signed

APPEARANCE = "What does the {target} look like?"


class ZoomShortcut(Operator):
    """Skips the search if there is no cue, or there are several and a thumbnail already shows one of them well."""

    threshold: Signed = 0.6
    """On the scale 2 P(Yes) - 1."""
    cue_question: str = APPEARANCE
    """What the VLM is asked whether it could answer."""

    async def run(self, scene: Scene, cues: Targets, vlm: Vlm) -> tuple[Evidence, Literal["search", "skip"]]:
        singles = [cue for cue in cues.targets if not cue.every] if len(cues.targets) > 1 else []
        for cue in singles:
            text = fill(COULD_YOU_ANSWER, Question(fill(self.cue_question, Question(""), target=cue.phrase)))
            [(yes, _)] = await vlm.weigh([Prompt(text, scene.shots(scene.root.views), choices=("Yes", "No"))])
            if signed(yes) >= self.threshold:
                return Evidence((scene.root.scored(score=yes),), confident=True), "skip"
        return Evidence(), "search" if cues.targets else "skip"
