"""What a VLM's vision tower makes of a view. No question changes it, so it is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from heeflow.models.cache import Cache
from heeflow.models.local.chat import Chat
from heeflow.models.local.looks import Looks
from heeflow.models.local.placement import TorchModel
from heeflow.models.roles import Prompt
from heeflow.vision.view import Shot

_TEXT_INPUTS = ("input_ids", "attention_mask", "mm_token_type_ids", "token_type_ids")


@dataclass(frozen=True)
class Sight:
    key: tuple[object, ...]
    ids: list[int]
    """The tokens that take the place of the template's placeholder."""
    features: torch.Tensor
    """(layers, image tokens, width). The first layer is the input; Qwen3-VL adds the others further up."""
    grid: torch.Tensor | None
    """Qwen-VL's patches in time, height and width."""


@dataclass(frozen=True)
class _Pixels:
    key: tuple[object, ...]
    ids: list[int]
    inputs: dict[str, torch.Tensor]


class Sights:
    def __init__(self, model: TorchModel, network: Any, chat: Chat, looks: Looks, cache: Cache) -> None:
        self._model, self._network, self._chat, self._looks, self._cache = model, network, chat, looks, cache
        self._owner = object()

    def of(self, prompts: Sequence[Prompt]) -> list[list[Sight]]:
        """One sight for each shot of each prompt."""
        wanted = {
            self._key(shot, prompt.full_detail): (shot, prompt.full_detail)
            for prompt in prompts
            for shot in prompt.shots
        }
        found = {key: self._cache.get(key) for key in wanted}
        new = [self._prepare(*wanted[key]) for key, sight in found.items() if sight is None]
        for sight in self._model.in_batches(self._see, new, lambda pixels: pixels.inputs["pixel_values"].shape[1:]):
            found[sight.key] = sight
            self._cache.put(sight.key, sight)
        return [[found[self._key(shot, prompt.full_detail)] for shot in prompt.shots] for prompt in prompts]

    def _key(self, shot: Shot, full_detail: bool) -> tuple[object, ...]:
        return self._owner, repr(shot), full_detail

    def _prepare(self, shot: Shot, full_detail: bool) -> _Pixels:
        image, placeholder = self._looks.frame(shot, full_detail).draw(shot), self._looks.processor.image_token
        with self._chat.lock:
            inputs = self._looks.process(placeholder, [image], full_detail, add_special_tokens=False)
        pixels = {name: value for name, value in inputs.items() if name not in _TEXT_INPUTS}
        return _Pixels(self._key(shot, full_detail), inputs["input_ids"][0].tolist(), pixels)

    def _see(self, batch: list[_Pixels]) -> list[Sight]:
        inputs = {name: torch.cat([pixels.inputs[name] for pixels in batch]) for name in batch[0].inputs}
        counts = [pixels.ids.count(self._network.config.image_token_id) for pixels in batch]
        with self._model.computing():
            output = self._network.base_model.get_image_features(**self._model.send(inputs), return_dict=True)
            layers = [output.pooler_output, *(getattr(output, "deepstack_features", None) or ())]
            features = torch.stack([_rows(layer) for layer in layers])
            return [
                Sight(pixels.key, pixels.ids, part.clone(), pixels.inputs.get("image_grid_thw"))
                for pixels, part in zip(batch, features.split(counts, dim=1), strict=True)
            ]


def _rows(features: torch.Tensor | Sequence[torch.Tensor]) -> torch.Tensor:
    """One row a token, however the family groups them."""
    parts = [features] if isinstance(features, torch.Tensor) else features
    return torch.cat([part.flatten(0, -2) for part in parts])
