"""A search as the JSON that the viewer reads: whole for a report, or piece by piece while it runs."""

import threading
from collections import Counter
from pathlib import PurePath
from typing import Any

from cachetools import LRUCache, cached
from pydantic_core import to_json

from heeflow.report.embedding import embed, shrunk
from heeflow.runtime.records import Call, Event, Mark, Result
from heeflow.vision.box import Box
from heeflow.vision.picture import Picture
from heeflow.vision.view import Shot, View

Json = dict[str, Any]

_BACKDROP_SIDE = 4096
_LOOK_SIDE = 2048
_PATCH_SIDE = 1280
_LEAST_PATCH_SIDE = 512
_LOOKS_SHARE, _EVIDENCE_SHARE, _LEAST_BACKDROP_SHARE = 0.45, 0.15, 0.2


def search_data(result: Result, budget: int) -> Json:
    """All that the viewer shows of `result`, in about `budget` bytes. Pictures shrink to fit; no step is left out."""
    trace, picture = result.trace, result.picture
    shots = {shot for event in trace.events for call in looks_of(event) for shot in _shots(call)}
    packer = EventPacker(picture, int(budget * _LOOKS_SHARE / max(1, len(shots))))
    data = {
        "question": trace.question,
        "options": trace.options,
        "setup": setup_data(trace.setup),
        "events": [packer.pack(event) for event in trace.events],
        "outcome": outcome_data(result, int(budget * _EVIDENCE_SHARE)),
    }
    # In whole steps, so that the questions on one image mostly share a backdrop.
    step = max(1, int(budget * _LEAST_BACKDROP_SHARE))
    left = max(1, (budget - len(to_json(data))) // step) * step
    return {**data, "picture": picture_data(picture, left)}


def looks_of(event: Event) -> list[Call]:
    """The calls that `event` made of a VLM."""
    return [call for call in event.calls if call.role == "vlm"]


@cached(LRUCache(8), key=lambda picture, budget: (picture.key, budget), lock=threading.Lock())
def picture_data(picture: Picture, budget: int) -> Json:
    """The whole picture, reduced."""
    src, _ = embed(Shot(picture, View(picture.box)), shrunk(picture.box.size, _BACKDROP_SIDE), budget)
    return {"size": picture.box.size, "src": src}


def setup_data(setup: Json) -> Json:
    """The part of `Engine.describe()` that the viewer shows."""
    return {key: setup.get(key) for key in ("name", "preset", "device", "diagram")}


def outcome_data(result: Result, budget: int) -> Json:
    """The answer, and a sharp patch of the picture around each piece of evidence."""
    # Reports get passed around, so they name the file but not its folders.
    outcome: Json = result.to_dict() | {
        "image": PurePath(result.image).name,
        "decode_seconds": result.trace.decode_seconds,
    }
    picture = result.picture
    for finding, packed in zip(result.findings, outcome["findings"], strict=True):
        box = finding.box
        side = max(_LEAST_PATCH_SIDE, 2 * max(box.size))
        patch = box.window(side, side, picture.box)
        shot = Shot(picture, View(patch))
        src, kept = embed(shot, shrunk(patch.size, _PATCH_SIDE), budget // len(result.findings))
        packed |= {"patch": patch, "close_up": close_up(box, patch), "kept": kept, "src": src}
    return outcome


def close_up(box: Box, within: Box) -> Box:
    """A 4:3 window that shows `box` with a little of its surroundings."""
    width = max(1.3 * box.width, 1.3 * box.height * 4 / 3, 64)
    return box.window(width, width * 3 / 4, within)


class EventPacker:
    """Packs the events of one search, in order. What the VLM saw twice is embedded only the first time."""

    def __init__(self, picture: Picture, bytes_per_shot: int) -> None:
        self._picture = picture
        self._bytes_per_shot = bytes_per_shot
        self._numbers: dict[tuple[View, tuple[int, int]], int] = {}

    def pack(self, event: Event) -> Json:
        return {
            "node": event.node,
            "op": event.op,
            "route": event.route,
            "target": event.target,
            "seconds": round(event.seconds, 4),
            "note": event.note,
            "marks": [_mark(mark) for mark in event.marks],
            "looks": [self._look(call) for call in looks_of(event)],
            "work": _work(event.calls),
        }

    def _look(self, call: Call) -> Json:
        output = _rounded(call.output) if isinstance(call.output, dict) else call.output
        shots = [self._shot(view, size) for view, size in _shots(call)]
        return {"text": call.text, "output": output, "cached": call.cached, "shots": shots}

    def _shot(self, view: View, size: tuple[int, int]) -> Json:
        if (view, size) in self._numbers:
            return {"number": self._numbers[view, size]}
        number = self._numbers[view, size] = len(self._numbers)
        src, kept = embed(Shot(self._picture, view), shrunk(size, _LOOK_SIDE), self._bytes_per_shot)
        plain = view == View(view.box, blank=view.blank)
        return {"number": number, "box": view.box, "size": size, "kept": kept, "plain": plain, "src": src}


def _shots(call: Call) -> list[tuple[View, tuple[int, int]]]:
    return list(zip(call.views, call.sizes, strict=True))


def _mark(mark: Mark) -> Json:
    return {name: value for name, value in (vars(mark) | {"scores": _rounded(mark.scores)}).items() if value}


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in scores.items()}


def _work(calls: tuple[Call, ...]) -> list[Json]:
    """The calls, summed by model."""
    totals: dict[tuple[str, str], Counter[str]] = {}
    for call in calls:
        total = totals.setdefault((call.role, call.model), Counter(ran=0, cached=0))
        total.update({"cached" if call.cached else "ran": 1, "seconds": call.seconds})
    return [{"role": role, "model": model, **total} for (role, model), total in totals.items()]
