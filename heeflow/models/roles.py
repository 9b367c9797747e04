"""What a model must do to fill a role. Every method takes a batch and returns one result an item, in order."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heeflow.vision.box import Box
from heeflow.vision.region import Entity
from heeflow.vision.view import Shot

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class Sweep:
    """A request to a detector."""

    shot: Shot
    phrases: tuple[str, ...] = ()
    """What to look for, if the detector takes text. With none, it finds whatever it can."""


@dataclass(frozen=True)
class Detections:
    """Entities in pixels of the whole picture, and how many unusable boxes the model also gave."""

    entities: tuple[Entity, ...]
    dropped: int = 0


@dataclass(frozen=True)
class Parts:
    """Unit vectors for a view and for windows within it, one row for each box. The first is the whole view."""

    boxes: tuple[Box, ...]
    vectors: Vector


@dataclass(frozen=True)
class Prompt:
    """A request to a VLM: the shots, then the text."""

    text: str
    shots: tuple[Shot, ...] = ()
    examples: tuple[tuple[str, str], ...] = ()
    """Earlier turns of the chat, as (user, assistant) text."""
    choices: tuple[str, ...] = ()
    """For `weigh`: the words that the reply may start with, such as Yes and No, or option letters."""
    max_tokens: int = 64
    """For `write`."""
    full_detail: bool = False
    """Use the model's own high-resolution handling (tiling, a large pixel budget) instead of one fixed-size look."""


class Model(ABC):  # noqa: B024 (the abstract methods belong to each role)
    """A loaded model, and what the scheduler needs to know to batch for it."""

    device: str | None = None
    """Models on one device take turns. None, as for a server, shares with nobody."""
    concurrency: int = 1
    """How many batches may be under way at once, each in its own thread."""
    batch_tokens: int = 0
    """A batch grows while its summed `tokens` stay within this, and always holds at least one request."""

    def tokens(self, request: Any) -> int:
        """What one request costs, in image tokens."""
        return 1

    def seen_size(self, shot: Shot, full_detail: bool = False) -> tuple[int, int]:
        """The width and height at which the model really sees `shot`, padding aside."""
        return shot.view.size

    def describe(self) -> dict[str, Any]:
        """What a saved run should record, such as revision, dtype and pixel budget. Never a key."""
        return {}


class DetectorModel(Model):
    """Finds entities. Like every model, it raises MemoryError to ask for a smaller batch."""

    takes_text: bool = False

    @abstractmethod
    def detect(self, sweeps: Sequence[Sweep]) -> list[Detections]: ...


class EncoderModel(Model):
    """Maps images and texts to unit vectors in one space."""

    logit_scale: float = 100.0
    logit_bias: float | None = None
    """With a bias, sigmoid(cosine * scale + bias) is the model's own probability of a match."""

    @abstractmethod
    def embed_images(self, shots: Sequence[Shot]) -> list[Vector]: ...

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> list[Vector]: ...

    def embed_parts(self, shots: Sequence[Shot]) -> list[Parts]:
        """Where things are within each view. This embeds nine crops; an encoder may know a cheaper way."""
        parts = []
        for shot in shots:
            box, starts = shot.view.box, (0, 0.3, 0.6)
            boxes = (box, *(box.part(x, y, x + 0.4, y + 0.4) for y in starts for x in starts))
            crops = [Shot(shot.picture, replace(shot.view, box=window)) for window in boxes]
            parts.append(Parts(boxes, np.stack(self.embed_images(crops))))
        return parts


class VlmModel(Model):
    """Reads images and text."""

    @abstractmethod
    def weigh(self, prompts: Sequence[Prompt]) -> list[tuple[float, ...]]:
        """The probability of each of a prompt's `choices`, summing to 1."""

    @abstractmethod
    def write(self, prompts: Sequence[Prompt]) -> list[str]:
        """The greedy reply to each prompt."""
