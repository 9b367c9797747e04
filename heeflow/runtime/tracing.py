"""Turns what operators wrote, and what they asked of models, into the records of a trace."""

from collections.abc import Iterable
from typing import Any

from heeflow.graph.slots import Slot
from heeflow.models.roles import Detections, Model, Prompt, Sweep
from heeflow.runtime.records import Call, Mark
from heeflow.runtime.scheduler import Served
from heeflow.vision.region import Entity, Region
from heeflow.vision.view import Shot


def marks_of(slots: Iterable[Slot]) -> tuple[Mark, ...]:
    return tuple(_mark(type(slot).__name__, item) for slot in slots for item in slot.shown())


def _mark(slot: str, item: Region | Entity) -> Mark:
    if isinstance(item, Entity):
        return Mark("entity", slot, (item.box,), item.label, {"detector": round(item.score, 4)})
    scores = {name: round(score, 4) for name, score in item.scores.items()}
    return Mark(item.kind, slot, item.boxes, item.label, scores, item.id, item.parent.id if item.parent else None)


def call_of(role: str, name: str, model: Model, method: str, request: Any, served: Served) -> Call:
    shots: tuple[Shot, ...] = ()
    text, full_detail = "", False
    output: str | dict[str, float] | None = None
    match request:
        case Prompt():
            shots, text, full_detail = request.shots, request.text, request.full_detail
            weighed = method == "weigh"
            output = dict(zip(request.choices, map(float, served.value), strict=True)) if weighed else served.value
        case Sweep():
            shots, text = (request.shot,), ", ".join(request.phrases)
        case Shot():
            shots = (request,)
        case str():
            text = request
    if isinstance(served.value, Detections):
        output = {"kept": len(served.value.entities), "dropped": served.value.dropped}
    views, sizes = tuple(shot.view for shot in shots), tuple(model.seen_size(shot, full_detail) for shot in shots)
    return Call(role, name, method, views, sizes, text, output, served.cached, served.seconds)
