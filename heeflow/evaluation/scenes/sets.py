"""Seeded sets of scenes, written as images and a questions.jsonl."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from random import Random
from string import ascii_uppercase
from typing import Any

from heeflow import limits
from heeflow.errors import InputError, unknown
from heeflow.evaluation.scenes.questions import CATEGORIES
from heeflow.evaluation.scenes.scene import Scene, draw_scene, random_cast

MIN_SIDE, MAX_SIDE, MAX_ASPECT = 360, 65_000, 8


def make_scene(size: tuple[int, int], seed: int, index: int) -> Scene:
    """Scene number `index` of the set that `seed` names."""
    return draw_scene(size, random_cast(Random(f"cast {seed} {index}")), Random(f"landscape {seed} {index}"))


def ask(scene: Scene, seed: int, index: int, category: str) -> Iterator[dict[str, Any]]:
    """The rows of one category for a scene made by `make_scene`."""
    drafts = CATEGORIES[category](scene, Random(f"{category} {seed} {index}"))
    for number, draft in enumerate(drafts):
        row: dict[str, Any] = {
            "id": f"{_stem(index)}-{category}-{number + 1}",
            "image": _image_path(index),
            "question": draft.question,
            "options": list(draft.wrong),
            "category": category,
        }
        if draft.right is not None:
            # Letters are dealt from a shuffled pack, so each comes up once before any comes up again.
            letters = len(draft.wrong) + 1
            pack, card = divmod(index * len(drafts) + number, letters)
            place = Random(f"letters {category} {seed} {pack}").sample(range(letters), letters)[card]
            row["options"].insert(place, draft.right)
            row |= {"answer": ascii_uppercase[place], "boxes": [list(thing.box) for thing in draft.about]}
        yield row


def write_scenes(
    out: Path,
    count: int = 8,
    size: tuple[int, int] = (7680, 4320),
    seed: int = 0,
    categories: Sequence[str] = (),
    on_scene: Callable[[], None] = lambda: None,
) -> Path:
    """Write `count` scenes into the new or empty folder `out`, and return the path of their questions."""
    _check(count, size, categories)
    questions = out / "questions.jsonl"
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise InputError(f"{out} is not empty; name a new folder, so that nothing is overwritten")
        (out / "images").mkdir()
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error
    with questions.open("w", encoding="utf-8", newline="\n") as file:
        for index in range(count):
            scene = make_scene(size, seed, index)
            scene.image.save(out / _image_path(index), quality=92, subsampling=0)
            for category in CATEGORIES:
                if not categories or category in categories:
                    file.writelines(json.dumps(row) + "\n" for row in ask(scene, seed, index, category))
            del scene  # Or two huge images would be in memory at once.
            on_scene()
    return questions


def _check(count: int, size: tuple[int, int], categories: Sequence[str]) -> None:
    short, long = sorted(size)
    if count < 1:
        raise InputError(f"the count of scenes must be at least 1, not {count}")
    if short < MIN_SIDE or long > MAX_SIDE or long > MAX_ASPECT * short or short * long > limits.MAX_PIXELS:
        raise InputError(
            f"cannot draw a scene of {size[0]}x{size[1]}: each side must be {MIN_SIDE} to {MAX_SIDE:,} pixels and at "
            f"most {MAX_ASPECT} times the other, with at most {limits.MAX_PIXELS:,} pixels in all"
        )
    for category in categories:
        if category not in CATEGORIES:
            raise InputError(unknown("kind of question", category, CATEGORIES))


def _stem(index: int) -> str:
    return f"scene-{index + 1:04}"


def _image_path(index: int) -> str:
    return f"images/{_stem(index)}.jpg"
