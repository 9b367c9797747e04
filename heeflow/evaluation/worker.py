"""Asking: what one process does with shards, whether it is the command itself or a dask worker."""

import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic_core import to_json

from heeflow.evaluation.dataset import Shard
from heeflow.evaluation.images import embedded_bytes
from heeflow.evaluation.questions import Search
from heeflow.evaluation.rows import Row, answered_rows, failed_rows
from heeflow.evaluation.transforms import Transform
from heeflow.graph.loading import graph_from_config
from heeflow.report.run_report import pack_search
from heeflow.runtime.engine import Engine
from heeflow.runtime.records import Query, Result
from heeflow.vision.box import Box
from heeflow.vision.reading import ImageSource


@dataclass(frozen=True)
class Setting:
    """All that a process needs to answer as this run does. It is plain data, so it can be sent to workers."""

    graph: dict[str, Any]
    """`Graph.config()`. Workers trust it, so it must have passed `require_trust` where it was read."""
    name: str
    device: str | None = None
    reuse_dir: Path | None = None
    transform: Transform | None = None
    searches: int = 1
    """How many the whole run holds, which sets the room that each has in the report."""


class Answered(NamedTuple):
    """What one search leaves in the run folder."""

    rows: list[Row]
    trace: bytes = b""
    page: str = ""
    """The search with its pictures, for the report."""


class Asker(Protocol):
    """One process, or a cluster of them."""

    workers: int

    def resolve(self, setting: Setting) -> dict[str, Any]:
        """The graph as it resolves where the work will run, `auto` included, without loading weights."""

    def load(self, setting: Setting) -> dict[str, Any]:
        """Load the weights, forget earlier work, and describe what was loaded."""

    def ask(self, setting: Setting, shards: Iterable[Shard]) -> Generator[Answered, None, None]:
        """Answer every search of every shard, once each. Closing the generator stops the work."""


class _Asked(NamedTuple):
    search: Search
    targets: Sequence[Box]
    labels: Row


class Worker:
    """Holds one set of loaded models, whatever the number of settings."""

    workers = 1

    def __init__(self) -> None:
        self._base: Engine | None = None
        self._current: tuple[Setting, Engine] | None = None
        self._lock = threading.Lock()

    def resolve(self, setting: Setting) -> dict[str, Any]:
        return self._engine(setting).graph.config()

    def load(self, setting: Setting) -> dict[str, Any]:
        engine = self._engine(setting)
        engine.load()
        engine.forget()
        return engine.describe()

    def ask(self, setting: Setting, shards: Iterable[Shard]) -> Generator[Answered, None, None]:
        engine = self._engine(setting)
        asked: deque[_Asked] = deque()
        unreadable: deque[Answered] = deque()

        def queries() -> Iterator[Query]:
            for shard in shards:
                for index, search in enumerate(shard.searches):
                    # A transform gives each question an image of its own.
                    first = setting.transform is not None or not (index or shard.continued)
                    name = f"{shard.name} ({setting.transform})" if setting.transform else shard.name
                    labels = {"image": name, "first_on_image": first}
                    try:
                        image, targets = _image(engine, shard, search, setting.transform)
                    except Exception as error:
                        unreadable.append(failed(search, error, labels))
                        continue
                    asked.append(_Asked(search, targets, labels))
                    yield search.query(image)

        for _, result in engine.stream(queries()):
            yield _answered(asked.popleft(), result, setting)
            while unreadable:
                yield unreadable.popleft()
        yield from unreadable

    def close(self) -> None:
        if self._base is not None:
            self._base.close()

    def _engine(self, setting: Setting) -> Engine:
        with self._lock:
            if self._current is None or self._current[0] != setting:
                graph = graph_from_config(setting.graph, setting.name, trust=True)
                if self._base is None:
                    self._base = engine = Engine(graph, device=setting.device, reuse_dir=setting.reuse_dir)
                else:
                    engine = self._base.with_graph(graph)
                self._current = setting, engine
            return self._current[1]


def failed(search: Search, error: BaseException, labels: Row) -> Answered:
    return Answered([row | labels for row in failed_rows(search, error)])


def _image(
    engine: Engine, shard: Shard, search: Search, transform: Transform | None
) -> tuple[ImageSource, Sequence[Box]]:
    source = shard.image if isinstance(shard.image, Path) else embedded_bytes(shard.image)
    if transform is None:
        return source, search.lead.boxes
    return transform.apply(engine.picture(source).image, search.lead.boxes)


def _answered(asked: _Asked, result: Result | Exception, setting: Setting) -> Answered:
    if isinstance(result, Exception):
        return failed(asked.search, result, asked.labels)
    name = asked.labels["image"]
    result = replace(result, image=name, trace=replace(result.trace, image=name))
    rows = [row | asked.labels for row in answered_rows(asked.search, result, asked.targets)]
    # run.json holds the setup once for all.
    return Answered(rows, to_json(result.trace, exclude={"setup"}), pack_search(result, setting.searches))
