"""A scripted VLM that can also be asked for boxes."""

import json

from heeflow.models.roles import Sweep
from heeflow.testing import ScriptedDetector, ScriptedVlm


class BoxingVlm(ScriptedVlm):
    """Gives the coloured squares as JSON, with coordinates from 0 to `span` along each side of what it is shown."""

    def __init__(self, name="toy", span=1000):
        self.name, self.span = name, span

    def describe(self):
        return {"name": self.name}

    def write(self, prompts):
        plain = super().write
        return [self._boxes(*prompt.shots) if "bbox_2d" in prompt.text else plain([prompt])[0] for prompt in prompts]

    def _boxes(self, shot):
        [found] = ScriptedDetector().detect([Sweep(shot)])
        sides = shot.view.size * 2
        return json.dumps(
            [
                {
                    "bbox_2d": [self.span * at / side for at, side in zip(one.box, sides, strict=True)],
                    "label": one.label,
                }
                for one in found.entities
            ]
        )
