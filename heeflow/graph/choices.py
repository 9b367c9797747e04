"""Options and templates in prompts, and reading which option a reply names."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from heeflow.graph.slots import Question

_OPTION_LINE = re.compile(r"\s*\(?([A-Za-z])[.):]\s*(\S.*?)\s*")
_INLINE_MARK = re.compile(r"\s+(?=\([A-Z]\)\s|[A-Z][.)]\s)")
_LETTER_REPLIES = (
    re.compile(r"(?i)^\W*([a-z])\W*$"),
    re.compile(r"(?i:answer|option|choice)(?i: is)?[\s:*(\[\"'>]+(?!I [a-z])([A-Z]\b|[a-z](?=\W*$))"),
    re.compile(r"(?i)^\W*([a-z])[.):\]]\W"),
    re.compile(r"\(([A-Z])\)"),
)


def fill(template: str, question: Question, **fields: str) -> str:
    """Fill in {question}, {options}, {bracketed_options} and `fields`, in one pass, so that users' braces stay text."""
    lettered = list(zip(ascii_uppercase, question.options, strict=False))
    values = {
        "question": question.text,
        "options": "\n".join(f"{letter}. {option}" for letter, option in lettered),
        "bracketed_options": "\n".join(f"({letter}) {option}" for letter, option in lettered),
        **fields,
    }
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def letters(options: Sequence[str]) -> tuple[str, ...]:
    return tuple(ascii_uppercase[: len(options)])


def read_choice(reply: str, options: Sequence[str]) -> str | None:
    """The letter of the option that `reply` names, by its letter or its text; None if it names none, or several."""
    valid = letters(options)
    for pattern in _LETTER_REPLIES:
        named: set[str] = {letter.upper() for letter in pattern.findall(reply.strip())} & set(valid)
        if len(named) == 1:
            return named.pop()
    said, texts = _words(reply), [_words(option) for option in options]
    found = [text for text in texts if text.strip() and text in said]
    # "light blue" names that option alone, although "blue" is within it.
    longest = [text for text in found if not any(text != other and text in other for other in found)]
    return valid[texts.index(longest[0])] if len(longest) == 1 else None


def _words(text: str) -> str:
    words = re.findall(r"\d+(?:[.,]\d+)*\w*|\w+", text.casefold())
    return f" {' '.join(words[1:] if words[1:] and words[0] in ('a', 'an', 'the') else words)} "


def split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """Separate a prompt into its question and the options lettered in it, dropping the instructions around them."""
    for lines in (text.splitlines(), _INLINE_MARK.sub("\n", text).splitlines()):
        options: list[str] = []
        before: list[str] = []
        for line in filter(str.strip, lines):
            match = _OPTION_LINE.fullmatch(line)
            if match and ord(match[1].upper()) - ord("A") == len(options) and before:
                options.append(match[2])
            elif options:
                break
            else:
                before.append(line)
        question = re.sub(r"(?i)^question:|(options|choices|the choices are listed below):$", "", "\n".join(before))
        if len(options) > 1 and question.strip():
            return question.strip(), tuple(options)
    return text.strip(), ()
