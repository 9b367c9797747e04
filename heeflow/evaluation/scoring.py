"""Whether an answer is right, and whether the search found the target."""

import re
import unicodedata
from collections.abc import Sequence

from heeflow.vision.box import Box

SMALL_EVIDENCE = 0.05
"""The largest share of the image that an evidence box may cover and still count as a close look."""
DETECTED_IOU = 0.5

_WORD = re.compile(r"(?<!\w)-?\d+(?:[.:/]\d+)*(?!\w)|\w+")
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SPELLINGS = {word: str(number) for number, word in enumerate(_NUMBERS)} | {"gray": "grey"}
_ARTICLES = {"a", "an", "the"}
_HEDGES = {"no", "not", "cannot", "never", "or", "nor", "neither"}


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold()
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", re.sub(r"n['\u2019]t\b", " not", text))
    words = [_SPELLINGS.get(word, word) for word in _WORD.findall(text)] or text.split()
    return [word for word in words if word not in _ARTICLES] or words


def matches(reply: str, expected: str) -> bool:
    """The rule for free text: the reply holds the expected words in a row, and neither denies them nor hedges."""
    said, wanted = _words(reply), _words(expected)
    if wanted in (["yes"], ["no"]):
        return said[:1] == wanted
    if wanted == ["a"]:
        # The letter, which would otherwise be dropped as an article.
        return _WORD.findall(reply.casefold())[-1:] == wanted
    if (_HEDGES & set(said)) - set(wanted):
        return False
    return any(said[start : start + len(wanted)] == wanted for start in range(len(said)))


def holds_targets(evidence: Sequence[Box], targets: Sequence[Box]) -> bool:
    """Whether each target has its centre, and at least half its area, inside some evidence box."""
    return all(any(_holds(box, target) for box in evidence) for target in targets)


def _holds(box: Box, target: Box) -> bool:
    x, y = target.centre
    return box.x0 <= x <= box.x1 and box.y0 <= y <= box.y1 and 2 * target.clip(box).area >= target.area


def all_small(evidence: Sequence[Box], image_size: tuple[int, int]) -> bool:
    return all(box.area <= SMALL_EVIDENCE * image_size[0] * image_size[1] for box in evidence)


def detected(entities: Sequence[Box], targets: Sequence[Box]) -> bool:
    """Whether the detector boxed each target at some point of the search."""
    return all(any(entity.iou(target) >= DETECTED_IOU for entity in entities) for target in targets)
