"""`heeflow scenes`: write test scenes with known answers."""

import re
from pathlib import Path
from typing import Annotated

import typer

from heeflow.cli.options import progress
from heeflow.errors import InputError


def scenes(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder for the images and questions.")],
    count: Annotated[int, typer.Option(metavar="N", help="How many scenes; each has up to eight questions.")] = 8,
    size: Annotated[str, typer.Option(metavar="WxH", help="Each scene's size in pixels.")] = "7680x4320",
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same scenes.")] = 0,
    kind: Annotated[
        list[str] | None,
        typer.Option(metavar="K", help="Ask only attribute, text, relation, count or absent questions. Repeatable."),
    ] = None,
) -> None:
    """Draw high-resolution test scenes with known answers, to evaluate with no download."""
    from rich.progress import Progress

    from heeflow.evaluation.scenes import write_scenes

    if not (sides := re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", size)):
        raise InputError(f"--size takes a width and a height, such as 7680x4320, not {size!r}")
    kinds = [name.strip().lower() for names in kind or () for name in names.split(",")]
    with Progress(console=progress, transient=True, disable=not progress.is_terminal) as bar:
        task = bar.add_task("Drawing", total=count)
        questions = write_scenes(out, count, (int(sides[1]), int(sides[2])), seed, kinds, lambda: bar.advance(task))
    typer.echo(questions)
