"""`heeflow run`: answer a question about one image or several."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from heeflow.api import Result
from heeflow.cli.options import (
    DeviceOption,
    GraphArgument,
    PluginOption,
    PresetOption,
    ReuseOption,
    SetOption,
    TrustOption,
    progress,
)
from heeflow.errors import HeeflowError, InputError
from heeflow.graph.binding import require_trust
from heeflow.graph.loading import load_graph
from heeflow.runtime.admission import check_text, searched_box
from heeflow.runtime.engine import Engine
from heeflow.runtime.records import Event, Query
from heeflow.vision.box import Box
from heeflow.vision.reading import check_image

_IMAGE_SUFFIXES = ".avif .bmp .gif .heic .heif .jfif .jp2 .jpeg .jpg .png .pgm .ppm .tif .tiff .webp"


def run(
    graph: GraphArgument,
    more_images: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")] = None,
    images: Annotated[
        list[Path] | None, typer.Option("--image", metavar="PATH...", help="Images, or folders of images.")
    ] = None,
    question: Annotated[str | None, typer.Option("--question", metavar="TEXT", help="What to ask.")] = None,
    options: Annotated[
        list[str] | None, typer.Option("--option", metavar="TEXT", help="An answer to choose from. Repeatable.")
    ] = None,
    region: Annotated[str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Search only this part.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each image.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the result, its trace, a report and a picture here.")
    ] = None,
    preset: PresetOption = None,
    device: DeviceOption = None,
    overrides: SetOption = None,
    plugins: PluginOption = None,
    trust: TrustOption = False,
    reuse: ReuseOption = None,
) -> None:
    """Answer a question about an image. With no image, answer a built-in example."""
    checked = load_graph(graph, preset, overrides, plugins or (), trust)
    require_trust(checked)
    paths = [file for path in (*(images or ()), *(more_images or ())) for file in _image_files(path)]
    box = _parse_region(region) if region is not None else None
    if paths:
        if question is None:
            raise InputError("--image needs a --question")
        queries = [Query(path, question, tuple(options or ()), box) for path in paths]
        check_text(queries[0])
        queries, refused = _readable(queries)
    elif question is not None or options:
        raise InputError("--question and --option need an --image")
    else:
        queries, refused = [_example(box)], 0
    folders = _out_folders(out, queries, several=len(paths) > 1)

    with progress.status("Loading models") as status:
        engine = Engine(checked, device, reuse_dir=reuse).load()
        progress.print(_setup_line(engine), style="dim", markup=False, soft_wrap=True)

        def show(event: Event) -> None:
            target = f" for {event.target}" if event.target else ""
            status.update(Text(f"Searching{target}: step {event.step}, {event.node}"))

        status.update("Searching")
        failures: list[Exception] = []
        for folder, (query, outcome) in zip(folders, engine.stream(queries, show), strict=True):
            if isinstance(outcome, Exception):
                if len(paths) < 2:
                    raise outcome
                failures.append(outcome)
                progress.print(f"heeflow: {query.image!s}: {outcome}", markup=False, soft_wrap=True)
                continue
            result = Result(**vars(outcome))
            status.stop()
            _print(result, as_json, with_name=len(paths) > 1)
            if folder:
                _save(result, folder)
            status.start()
    if refused or failures:
        kind = InputError if all(isinstance(failure, InputError) for failure in failures) else HeeflowError
        raise kind(f"{refused + len(failures)} of {len(paths)} images were not answered")


def _image_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith("."))
    if found := [file for file in files if file.suffix.lower() in _IMAGE_SUFFIXES.split()]:
        return found
    raise InputError(f"{path}: this folder holds no images")


def _parse_region(text: str) -> Box:
    try:
        x0, y0, x1, y1 = (round(float(part)) for part in text.strip("[]() ").split(","))
    except (ValueError, OverflowError):
        raise InputError(f"--region {text}: should be four numbers of pixels, X0,Y0,X1,Y1") from None
    return Box(x0, y0, x1, y1)


def _readable(queries: Sequence[Query]) -> tuple[list[Query], int]:
    """Those whose image's header can be read, and how many others there were. One bad file stops no other."""
    readable = []
    for query in queries:
        try:
            searched_box(query.region, check_image(str(query.image)))
            readable.append(query)
        except InputError as error:
            if not readable and query is queries[-1]:
                raise
            progress.print(f"heeflow: {error}", markup=False, soft_wrap=True)
    return readable, len(queries) - len(readable)


def _example(region: Box | None) -> Query:
    from heeflow.evaluation.scenes import example

    scene = example()
    width, height = scene.image.size
    searched_box(region, (width, height))
    progress.print(f"No image given, so this is the built-in example, a {width}x{height} scene.", soft_wrap=True)
    progress.print(scene.question, style="bold", markup=False, soft_wrap=True)
    return Query(scene.image, scene.question, tuple(scene.options), region)


def _out_folders(out: Path | None, queries: Sequence[Query], several: bool) -> list[Path | None]:
    """Where each result goes. The folder is tried now, so that no search is lost to it."""
    if out is None:
        return [None] * len(queries)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=out) as probe:
            probe.write(b"heeflow")
    except OSError as error:
        raise InputError(f"--out {out}: cannot write there: {error.strerror}") from error
    if not several:
        return [out]
    return [out / f"{number}-{Path(str(query.image)).stem}" for number, query in enumerate(queries, 1)]


def _save(result: Result, folder: Path) -> None:
    try:
        result.save(folder)
    except OSError as error:
        raise HeeflowError(f"--out {folder}: the result was not saved in full: {error.strerror or error}") from error
    progress.print(f"Report: {folder / 'report.html'}", style="dim", markup=False, soft_wrap=True)


def _setup_line(engine: Engine) -> str:
    setup = engine.describe()
    models = ", ".join(str(model.get("name") or model["use"]) for model in setup["models"].values())
    return f"Preset {setup['preset']} on {setup['device']}: {models}"


def _print(result: Result, as_json: bool, with_name: bool) -> None:
    for note in result.notes:
        progress.print(f"Note: {note}", markup=False, soft_wrap=True)
    if as_json:
        print(json.dumps(result.to_dict()), flush=True)
        return
    console = Console(file=sys.stdout, highlight=False, markup=False, emoji=False, soft_wrap=True)
    if with_name:
        console.print(result.image, style="underline")
    console.print(f"{result.choice}. {result.answer}" if result.choice else result.answer, style="bold")
    sure = "confident" if result.confident else "not confident: the search found no convincing evidence"
    console.print(f"  {sure} (score {result.score:.2f})", style="green" if result.confident else "yellow")
    for finding in result.findings:
        named = finding.target not in ("", result.question.strip())
        console.print(f"  seen at {list(finding.box)}" + (f": {finding.target}" if named else ""))
    cost = f"{result.seconds:.1f} s, steps: {result.steps}, VLM calls: {result.calls['vlm']}"
    console.print(f"  {result.image_size[0]}x{result.image_size[1]} image, {cost}", style="dim")
