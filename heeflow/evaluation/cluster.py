"""Shards spread over dask workers, each of which holds one set of loaded models."""

import logging
import os
import tempfile
import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, Nanny, Scheduler, SpecCluster, wait
from distributed.client import ClosedClientError
from distributed.utils import silence_logging_cmgr

from heeflow.errors import HeeflowError, InputError
from heeflow.evaluation.dataset import Shard
from heeflow.evaluation.worker import Answered, Setting, Worker, failed
from heeflow.graph.operator import operators
from heeflow.plugins import import_files

# A GPU batches across the questions of several images; a CPU gains nothing from more than one.
_SHARDS_PER_GPU = 4
_CONNECT_SECONDS = 15
_WORKER_WAIT_SECONDS = 600
_CONFIG = {
    # Shards hold images by design.
    "distributed.admin.large-graph-warning-threshold": "1TB",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@dataclass(frozen=True)
class _Job:
    """One command's work on a cluster. It travels with every task, so a worker that joins late needs nothing else."""

    name: str
    plugins: Mapping[str, bytes]


_workers: dict[str, Worker] = {}
_starting = threading.Lock()


def _worker(job: _Job) -> Worker:
    with _starting:
        if job.name not in _workers:
            operators()  # Built-in names register first, so that a plug-in can take one over.
            with tempfile.TemporaryDirectory() as folder:
                for name, source in job.plugins.items():
                    # Where this machine has the file itself, the plug-in still finds what lies beside it.
                    if not (file := Path(name)).is_file() or file.read_bytes() != source:
                        (file := Path(folder, file.name)).write_bytes(source)
                    import_files([file])
            _workers[job.name] = Worker()
        return _workers[job.name]


def _resolve(job: _Job, setting: Setting) -> dict[str, Any]:
    return _worker(job).resolve(setting)


def _load(job: _Job, setting: Setting) -> dict[str, Any]:
    return _worker(job).load(setting)


def _ask(job: _Job, setting: Setting, shard: Shard) -> list[Answered]:
    return list(_worker(job).ask(setting, [shard]))


def _release(name: str) -> None:
    if worker := _workers.pop(name, None):
        worker.close()


class Cluster:
    """An `Asker` on dask. Only this process writes results, so a shard that ran twice still lands once."""

    def __init__(self, client: Client, job: _Job, shares_files: bool) -> None:
        self._client, self._job, self._shares_files = client, job, shares_files
        self.workers = len(self._threads())

    def resolve(self, setting: Setting) -> dict[str, Any]:
        first, *others = self._on_every_worker(_resolve, setting)
        if any(other != first for other in others):
            raise InputError("the workers' hardware gives them different presets; name one with --preset")
        return first

    def load(self, setting: Setting) -> dict[str, Any]:
        return self._on_every_worker(_load, setting)[0]

    def ask(self, setting: Setting, shards: Iterable[Shard]) -> Generator[Answered, None, None]:
        waiting, retries, running = iter(shards), list[Shard](), dict[Any, Shard]()
        try:
            while True:
                room = max(0, 2 * sum(self._threads().values()) - len(running))
                for shard in [*retries, *islice(waiting, room)]:
                    running[self._client.submit(_ask, self._job, setting, self._packed(shard), pure=False)] = shard
                retries.clear()
                if not running:
                    return
                try:
                    with self._client.as_current():
                        done = wait(list(running), timeout=_CONNECT_SECONDS, return_when="FIRST_COMPLETED").done
                except TimeoutError:
                    continue
                for future in done:
                    shard = running.pop(future)
                    try:
                        yield from future.result()
                    except KilledWorker:
                        # Asked singly, only the question that brings workers down fails.
                        if len(shard.searches) > 1:
                            retries += [replace(shard, searches=(search,)) for search in shard.searches]
                        else:
                            error = HeeflowError("workers kept dying on this question, perhaps for lack of memory")
                            yield failed(shard.searches[0], error, {"image": shard.name, "first_on_image": True})
        except (CancelledError, ClosedClientError, OSError) as error:
            raise HeeflowError("lost the connection to the dask cluster; the same command resumes the run") from error
        finally:
            with suppress(Exception):
                self._client.cancel(list(running))

    def _packed(self, shard: Shard) -> Shard:
        """Other machines may not see our files. One that cannot be read is left for the worker to report."""
        if self._shares_files or not isinstance(shard.image, Path):
            return shard
        try:
            return replace(shard, image=shard.image.read_bytes())
        except OSError:
            return shard

    def _threads(self) -> dict[str, int]:
        """Each worker's address and threads, once there is a worker."""
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        except TimeoutError:
            raise HeeflowError(f"the dask cluster has had no worker for {_WORKER_WAIT_SECONDS} s") from None
        return dict(self._client.nthreads()) or self._threads()

    def _on_every_worker(self, task: Callable[[_Job, Setting], object], setting: Setting) -> list[dict[str, Any]]:
        # Client.run would block a worker's heartbeat for as long as the weights take to load.
        futures = [
            self._client.submit(task, self._job, setting, workers=[address], allow_other_workers=True, pure=False)
            for address in self._threads()
        ]
        self.workers = len(futures)
        try:
            return list(self._client.gather(futures))
        except KilledWorker:
            raise HeeflowError("workers died loading the models, perhaps for lack of memory; use fewer") from None


def worker_options(count: int, cards: int, visible: str | None = None) -> list[dict[str, Any]]:
    """One worker a card, each seeing only its own, and the cores split evenly. `visible` is CUDA_VISIBLE_DEVICES."""
    names = visible.split(",")[:cards] if visible else [str(card) for card in range(cards)]
    cores = str(max(1, CPU_COUNT // count))
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), cores)
    if not cards:
        return [{"nthreads": 1, "env": threads}] * count
    return [{"nthreads": _SHARDS_PER_GPU, "env": threads | {"CUDA_VISIBLE_DEVICES": name}} for name in names[:count]]


@contextmanager
def local_cluster(count: int, cards: int, plugins: Mapping[str, bytes]) -> Iterator[Cluster]:
    """Worker processes on this machine, which listen on the loopback address alone and serve no dashboard."""
    private = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    # dask would restart a worker for the memory that its weights rightly take.
    common = private | {"memory_limit": 0, "silence_logs": logging.CRITICAL}
    options = worker_options(count, cards, os.environ.get("CUDA_VISIBLE_DEVICES"))
    workers = {index: {"cls": Nanny, "options": common | own} for index, own in enumerate(options)}
    scheduler = {"cls": Scheduler, "options": private | {"port": 0}}
    with (
        # dask's own default is one thread a process.
        dask.config.set(_CONFIG | {"distributed.nanny.pre-spawn-environ": {"PYTHONHASHSEED": 6640}}),
        SpecCluster(workers, scheduler, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.wait_for_workers(len(workers), timeout=_WORKER_WAIT_SECONDS)
        yield Cluster(client, _Job(uuid.uuid4().hex, plugins), shares_files=True)


@contextmanager
def joined_cluster(address: str, plugins: Mapping[str, bytes]) -> Iterator[Cluster]:
    """A running cluster. Its workers are sent the plug-ins and images, and let go of the models at the end."""
    job = _Job(uuid.uuid4().hex, plugins)
    with dask.config.set(_CONFIG), silence_logging_cmgr(logging.CRITICAL):
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"--scheduler {address}: no dask scheduler answers there ({error})") from None
        with client:
            try:
                yield Cluster(client, job, shares_files=False)
            finally:
                with suppress(Exception):
                    client.run(_release, job.name, on_error="ignore")
