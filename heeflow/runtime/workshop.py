"""What engines share: loaded models, the cache, the scheduler and the thread it runs in."""

import asyncio
import os
import threading
import weakref
from collections.abc import Mapping

from heeflow.errors import HeeflowError, ModelError, describe
from heeflow.graph.graph import BoundModel
from heeflow.models.backend import Host
from heeflow.models.cache import Cache
from heeflow.models.roles import Model
from heeflow.runtime.pictures import Pictures
from heeflow.runtime.replies import Replies
from heeflow.runtime.scheduler import Scheduler, Station


class Workshop:
    """Its event loop has a thread of its own, so callers may be inside another loop, as in a notebook."""

    def __init__(self, cache_bytes: int, reuse_dir: str | os.PathLike[str] | None) -> None:
        self.cache = Cache(cache_bytes)
        self.pictures = Pictures(self.cache)
        self.scheduler = Scheduler(Replies(self.cache, reuse_dir))
        self.loop = asyncio.new_event_loop()
        self._stations: dict[str, Station] = {}
        self._loading = threading.RLock()
        threading.Thread(target=_serve, args=(self.loop, self.scheduler), name="heeflow", daemon=True).start()
        self.close = weakref.finalize(self, self.loop.call_soon_threadsafe, self.loop.stop)
        self.close.atexit = False

    def station(self, name: str, bound: Mapping[str, BoundModel], given: Mapping[str, Model], device: str) -> Station:
        """The model of that name, loaded unless one with the same settings already is."""
        with self._loading:
            if name in given:
                model, key = given[name], f"object {id(given[name])}"
                # An object has no settings to know it by, so its replies are never found on disk.
                return self._stations.setdefault(key, Station(model, os.urandom(8).hex(), model.batch_tokens))
            backend = bound[name].backend
            bases = {base: self.station(base, bound, given, device) for base in backend.builds_on()}
            key = f"{backend!r}{[base.identity for base in bases.values()]}"
            if key not in self._stations:
                try:
                    model = backend.load(Host(device, self.cache, lambda base: bases[base].model))
                    self._stations[key] = Station(model, f"{key}{model.describe()}", model.batch_tokens)
                except HeeflowError:
                    raise
                except Exception as error:
                    raise ModelError(f"model {name!r} did not load: {describe(error)}") from error
            return self._stations[key]


def _serve(loop: asyncio.AbstractEventLoop, scheduler: Scheduler) -> None:
    # Leaving the runner cancels the searches that are still under way.
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
    scheduler.close()
