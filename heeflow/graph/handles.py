"""What an operator awaits: the models, and the body of a sub-search. The scheduler behind them batches the work."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from heeflow.graph.slots import Slot
from heeflow.models.roles import DetectorModel, EncoderModel, Parts, Prompt, Sweep, Vector, VlmModel
from heeflow.vision.region import Entity
from heeflow.vision.view import Shot

M = TypeVar("M")
S = TypeVar("S", bound=Slot)


@dataclass(frozen=True)
class Handle(Generic[M]):
    """One node's access to the model that fills a role."""

    role: ClassVar[str]
    find_model: Callable[[], M]
    request: Callable[[str, Sequence[Any]], Awaitable[list[Any]]]


class Detector(Handle[DetectorModel]):
    """Finds entities."""

    role = "detector"

    async def detect(self, shots: Iterable[Shot], phrases: Iterable[str] = ()) -> list[tuple[Entity, ...]]:
        """The entities in each shot, in pixels of the whole picture. `phrases` go to a detector that takes text."""
        wanted = tuple(phrases) if self.find_model().takes_text else ()
        return [found.entities for found in await self.request("detect", [Sweep(shot, wanted) for shot in shots])]


class Encoder(Handle[EncoderModel]):
    """Maps images and texts to unit vectors in one space."""

    role = "encoder"

    @property
    def logit_scale(self) -> float:
        return self.find_model().logit_scale

    @property
    def logit_bias(self) -> float | None:
        return self.find_model().logit_bias

    async def embed_images(self, shots: Iterable[Shot]) -> list[Vector]:
        return await self.request("embed_images", list(shots))

    async def embed_parts(self, shots: Iterable[Shot]) -> list[Parts]:
        """For each shot, vectors for the whole of it and for windows within it."""
        return await self.request("embed_parts", list(shots))

    async def embed_texts(self, texts: Iterable[str]) -> list[Vector]:
        return await self.request("embed_texts", list(texts))


class Vlm(Handle[VlmModel]):
    """Reads images and text."""

    role = "vlm"

    async def weigh(self, prompts: Iterable[Prompt]) -> list[tuple[float, ...]]:
        """For each prompt, the probability of each of its `choices`."""
        return await self.request("weigh", list(prompts))

    async def write(self, prompts: Iterable[Prompt]) -> list[str]:
        """The greedy reply to each prompt."""
        return await self.request("write", list(prompts))


@dataclass(frozen=True)
class Body:
    """The part of the graph that a node's `body:` points to."""

    walk: Callable[[Sequence[Sequence[Slot]]], Awaitable[list[Mapping[type, Any]]]]

    async def collect(self, wanted: type[S], items: Iterable[Sequence[Slot]]) -> list[S]:
        """Walk the body once for each item, on a copy of the slots with the item's added, and gather one slot."""
        return [slots[wanted] for slots in await self.walk(list(items))]
