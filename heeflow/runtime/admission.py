"""Checks a query before any work is spent on it."""

from heeflow import limits
from heeflow.errors import InputError
from heeflow.runtime.records import Query
from heeflow.vision.box import Box


def check_text(query: Query) -> None:
    """Refuse an empty or over-long question, and unusable options."""
    if not isinstance(query.question, str) or not query.question.strip():
        raise InputError("the question is empty")
    for options in (query.options, *query.other_options):
        if len(options) > limits.MAX_OPTIONS:
            raise InputError(f"{len(options)} options are more than the limit of {limits.MAX_OPTIONS}")
        if not all(option.strip() for option in options):
            raise InputError("an option is empty")
        text = query.question + "".join(options)
        if len(text) > limits.MAX_QUESTION_CHARACTERS:
            raise InputError(
                f"the question and its options have {len(text):,} characters, "
                f"more than the limit of {limits.MAX_QUESTION_CHARACTERS:,}"
            )
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError("the question or an option is not valid Unicode text") from None


def searched_box(region: Box | None, size: tuple[int, int]) -> Box:
    """The part of an image of that size that lies in `region`."""
    whole = Box(0, 0, *size)
    if region is None:
        return whole
    if not region.area:
        raise InputError(f"region {list(region)} is empty: it should be X0,Y0,X1,Y1 with X0 < X1 and Y0 < Y1")
    if not region.clip(whole).area:
        raise InputError(f"region {list(region)} lies outside the {size[0]}x{size[1]} image")
    return region.clip(whole)
