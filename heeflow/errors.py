"""Failures that reach the user as a short message, with no traceback."""

import difflib
from collections.abc import Iterable


class HeeflowError(Exception):
    """A failure whose message says all that the user needs."""


class InputError(HeeflowError, ValueError):
    """A bad image, question, graph, file or flag: exit status 2, or HTTP 400."""


class ModelError(HeeflowError):
    """A model could not be loaded or reached, or its reply is unusable."""


class OperatorError(HeeflowError):
    """An operator failed; the message names its node."""


def describe(error: BaseException) -> str:
    """Any failure as the cause in one of these messages."""
    return str(error) if isinstance(error, HeeflowError) else f"{type(error).__name__}: {error}"


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """Say that `name` is not a valid `what`, offering the nearest name or else all of them."""
    names = sorted(valid)
    by_lower_case = {candidate.lower(): candidate for candidate in names}
    if nearest := difflib.get_close_matches(str(name).lower(), by_lower_case, n=1):
        return f"unknown {what} {name!r}; did you mean {by_lower_case[nearest[0]]!r}?"
    return f"unknown {what} {name!r}; " + (f"choose from {', '.join(names)}" if names else "there are none")
