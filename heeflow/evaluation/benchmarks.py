"""Each benchmark's protocol: its prompt, and the columns that its published tables have."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from heeflow.evaluation.rows import Outcome

Columns = dict[str, float]


@dataclass(frozen=True)
class Benchmark:
    """`columns` is given the outcomes that have a right answer, and at least one."""

    name: str
    prompt: str | None
    columns: Callable[[Sequence[Outcome]], Columns]


def accuracy(outcomes: Iterable[Outcome]) -> float:
    return fmean(bool(outcome.correct) for outcome in outcomes)


def accuracy_by(outcomes: Iterable[Outcome], group: Callable[[Outcome], str | None]) -> Columns:
    """The accuracy in each named group, in order of name."""
    groups = defaultdict(list)
    for outcome in outcomes:
        if (name := group(outcome)) is not None:
            groups[name].append(outcome)
    return {name: accuracy(groups[name]) for name in sorted(groups)}


def by_category(outcomes: Iterable[Outcome]) -> Columns:
    return accuracy_by(outcomes, lambda outcome: outcome.category)


def _hr_bench(outcomes: Sequence[Outcome]) -> Columns:
    """Each figure is the mean, over the orders of options, of the accuracy in that order."""
    parts = {
        "FSP": [outcome for outcome in outcomes if str(outcome.category).lower() == "single"],
        "FCP": [outcome for outcome in outcomes if str(outcome.category).lower() == "cross"],
        "Overall": outcomes,
    }
    return {name: fmean(accuracy_by(part, lambda row: row.cycle).values()) for name, part in parts.items() if part}


def _visual_probe(outcomes: Sequence[Outcome]) -> Columns:
    splits = by_category(outcomes)
    columns = {name.title(): splits[name] for name in ("easy", "medium", "hard") if name in splits}
    return columns | ({"Average": fmean(columns.values())} if len(columns) == 3 else {})


def _mme(outcomes: Sequence[Outcome]) -> Columns:
    """A task's Avg weighs every question alike, and its Avg-C every subtask."""
    columns: Columns = {}
    for task, average in accuracy_by(outcomes, lambda outcome: (outcome.category or "").split("/")[0]).items():
        subtasks = by_category(outcome for outcome in outcomes if (outcome.category or "").split("/")[0] == task)
        columns |= subtasks | {f"{task} Avg": average, f"{task} Avg-C": fmean(subtasks.values())}
    return columns | {"Overall": accuracy(outcomes)}


OWN = Benchmark("own", None, by_category)
HR_BENCH = Benchmark("HR-Bench", "{question}\n{options}\nAnswer the option letter directly.", _hr_bench)
VISUAL_PROBE = Benchmark("Visual Probe", None, _visual_probe)
MME = Benchmark(
    "MME-RealWorld",
    "{question} The choices are listed below:\n{bracketed_options}\n"
    "Select the best answer to the above multiple-choice question based on the image. "
    "Respond with only the letter (A, B, C, D, or E) of the correct option. \nThe best answer is:",
    _mme,
)
VSTAR = Benchmark(
    "V* Bench",
    "{question}\n{bracketed_options}\nAnswer with the option's letter from the given choices directly.",
    lambda outcomes: by_category(outcomes) | {"Overall": accuracy(outcomes)},
)
BENCHMARKS = {benchmark.name: benchmark for benchmark in (OWN, HR_BENCH, VISUAL_PROBE, MME, VSTAR)}
