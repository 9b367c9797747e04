"""A whole evaluation. All that can be refused is checked before the first search of the first setting."""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from heeflow.errors import InputError
from heeflow.evaluation.dataset import Dataset, open_dataset, sample
from heeflow.evaluation.folder import RECORD, RunFolder, safe_name
from heeflow.evaluation.judge import Judge
from heeflow.evaluation.progress import say, show_answers, show_judging
from heeflow.evaluation.questions import Search, digest
from heeflow.evaluation.run import Run
from heeflow.evaluation.sweep import variants
from heeflow.evaluation.worker import Asker, Setting, Worker
from heeflow.graph.binding import require_trust
from heeflow.graph.loading import load_graph
from heeflow.models import hardware


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The arguments of `heeflow eval`."""

    graph: str
    data: str
    out: Path
    limit: int | None = None
    workers: int | None = None
    scheduler: str | None = None
    sweeps: Sequence[str] = ()
    transform: str | None = None
    judge: Sequence[str] = ()
    preset: str | None = None
    device: str | None = None
    overrides: Sequence[str] = ()
    plugins: Sequence[Path] = ()
    trust: bool = False
    reuse_dir: Path | None = None


def carry_out(plan: Plan, console: Console) -> list[Path]:
    """Run or resume each setting, showing progress on `console`, and give their folders."""
    if plan.workers and plan.scheduler:
        raise InputError("give --workers to start a cluster or --scheduler to join one, not both")
    graphs = {
        variant: load_graph(
            plan.graph, variant.preset or plan.preset, [*plan.overrides, *variant.overrides], plan.plugins, plan.trust
        )
        for variant in variants(plan.sweeps, plan.transform)
    }
    for graph in graphs.values():
        require_trust(graph)
    judge = Judge(plan.judge, plan.device) if plan.judge else None
    plugins = {str(path.absolute()): path.read_bytes() for path in plan.plugins}
    with console.status("Reading the questions"):
        dataset = open_dataset(plan.data)
    searches = sample(_with_boxes(dataset, console) if plan.transform else dataset.searches, plan.limit)
    folders = _folders(plan.out, [variant.label for variant in graphs])
    with ExitStack() as stack:
        for folder in folders:
            stack.enter_context(folder.held())
        with console.status("Starting"):
            weightless = all(graph.preset == "scripted" for graph in graphs.values())
            asker = stack.enter_context(_asker(plan, plugins, weightless, console))
            digests = [digest(source.hex()) for source in plugins.values()]
            runs = []
            for folder, (variant, graph) in zip(folders, graphs.items(), strict=True):
                how = plan.device, plan.reuse_dir and plan.reuse_dir.absolute(), variant.transform, len(searches)
                runs.append(Run(folder, dataset, searches, Setting(graph.config(), graph.name, *how), asker, digests))
        for run in runs:
            with console.status("Loading models"):
                run.start()
            show_answers(run, console)
            if judge and (pending := judge.pending(run.folder)):
                run.note_judge(judge.record)
                show_judging(judge.score(run.folder, pending), len(pending), console)
            run.finish()
    return [folder.path for folder in folders]


def _with_boxes(dataset: Dataset, console: Console) -> list[Search]:
    searches = [search for search in dataset.searches if search.lead.boxes]
    if not searches:
        raise InputError(f"--transform needs questions with `boxes`, and {dataset.source} has none")
    if left_out := len(dataset.searches) - len(searches):
        say(console, f"Leaving out {left_out} of {len(dataset.searches)} questions: --transform needs their boxes.")
    return searches


def _folders(out: Path, labels: Sequence[str]) -> list[RunFolder]:
    if not any(labels):
        return [RunFolder(out)]
    if os.path.exists(out / RECORD):  # noqa: PTH110 (Path.exists raises on a folder that may not be entered)
        raise InputError(f"{out} holds a single run, not a sweep. Give another --out.")
    return [RunFolder(out / safe_name(label)) for label in labels]


def _asker(
    plan: Plan, plugins: Mapping[str, bytes], weightless: bool, console: Console
) -> AbstractContextManager[Asker]:
    if not plan.scheduler and not plan.workers:
        return closing(Worker())
    from heeflow.evaluation import cluster

    if plan.scheduler:
        return cluster.joined_cluster(plan.scheduler, plugins)
    count = plan.workers or 1
    # A card named by its number is the user's own choice, and all workers share it.
    any_card = plan.device == "cuda" or (plan.device in (None, "auto") and not weightless)
    cards = hardware.gpu_count() if any_card else 0
    if 0 < cards < count:
        say(console, f"Starting {cards} workers, not {count}: one for each GPU.")
    return cluster.local_cluster(min(count, cards or count), cards, plugins)
