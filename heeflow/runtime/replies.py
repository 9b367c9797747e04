"""Model replies that were already paid for: in memory, and on disk if the user names a folder."""

import logging
import os
import sqlite3
from typing import Any

from heeflow.errors import InputError
from heeflow.models.cache import Cache

_DISK_BYTES = 8 * 1024**3


class Replies:
    """Replies by a key that names the model, the method and the request."""

    def __init__(self, cache: Cache, folder: str | os.PathLike[str] | None = None) -> None:
        self._cache = cache
        self._disk: Any = None
        self._writable = True
        if folder is not None:
            import diskcache

            try:
                self._disk = diskcache.Cache(os.fspath(folder), size_limit=_DISK_BYTES, disk_min_file_size=2**20)
            except (OSError, sqlite3.Error) as error:
                raise InputError(f"--reuse {folder}: {error}") from error

    def get(self, key: str) -> Any:
        value = self._cache.get(key)
        if value is None and self._disk is not None and (value := self._disk.get(key)) is not None:
            self._cache.put(key, value)
        return value

    def put(self, key: str, value: Any) -> None:
        self._cache.put(key, value)
        if self._disk is None or not self._writable:
            return
        try:
            self._disk.set(key, value)
        except (OSError, sqlite3.Error) as error:  # A full disk should cost no answer.
            self._writable = False
            logging.getLogger(__name__).warning("--reuse %s: %s; new replies are not kept", self._disk.directory, error)
