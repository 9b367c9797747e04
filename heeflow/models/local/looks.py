"""How each family of VLMs is shown a view: as one untiled look, or in the full detail of its own processor."""

from collections.abc import Sequence
from typing import Any

from PIL import Image

from heeflow.models.backends.transformers import TransformersVlm
from heeflow.models.local.framing import Frame, Size, fitted_size
from heeflow.vision.view import Shot

# No processor keeps more than this, and some refuse a very thin strip.
_LARGEST_SIDE = 8192
_THINNEST = 16


class Looks:
    """Serves a family that has no class of its own: a square, which its processor may then resize or tile."""

    def __init__(self, backend: TransformersVlm, processor: Any, config: Any) -> None:
        self.processor, self.config, self.side = processor, config, backend.side

    def frame(self, shot: Shot, full_detail: bool) -> Frame:
        if not full_detail:
            return Frame.square(shot, self.side)
        side = min(max(shot.view.size), _LARGEST_SIDE)
        return Frame.at_least(fitted_size(shot, side), max(4, side // _THINNEST))

    def options(self, full_detail: bool) -> dict[str, Any]:
        """What the image processor is told."""
        return {}

    def process(self, text: str, images: Sequence[Image.Image], full_detail: bool, **options: Any) -> dict[str, Any]:
        """The model's inputs for one prompt."""
        if images:
            options |= self.options(full_detail) | {"images": [list(images)]}
        return dict(self.processor(text=[text], return_tensors="pt", **options))

    def detailed_size(self, canvas: Size) -> Size:
        """The size to which the processor brings a full-detail image."""
        return canvas

    def seen_size(self, shot: Shot, full_detail: bool) -> Size:
        frame = self.frame(shot, full_detail)
        width, height = self.detailed_size(frame.canvas) if full_detail else frame.canvas
        return (
            max(1, round(frame.content[0] * width / frame.canvas[0])),
            max(1, round(frame.content[1] * height / frame.canvas[1])),
        )


class SmolLooks(Looks):
    def __init__(self, backend: TransformersVlm, processor: Any, config: Any) -> None:
        super().__init__(backend, processor, config)
        self.side = processor.image_processor.max_image_size["longest_edge"]

    def options(self, full_detail: bool) -> dict[str, Any]:
        # Left to itself, it enlarges even an untiled image to its tiling size and shrinks it again.
        return {} if full_detail else {"do_image_splitting": False, "do_resize": False}

    def detailed_size(self, canvas: Size) -> Size:
        scale = self.processor.image_processor.size["longest_edge"] / max(canvas)
        width, height = (-(-int(length * scale) // self.side) * self.side for length in canvas)
        return width, height


FAMILIES: dict[str, type[Looks]] = {"idefics3": SmolLooks, "smolvlm": SmolLooks}
"""By `model_type`. These take the fast path; any other model is run by stock calls."""
