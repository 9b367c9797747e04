"""Decodes each image once, however many questions ask about it."""

import os
import threading
import weakref
from dataclasses import dataclass
from pathlib import Path

from heeflow.models.cache import Cache
from heeflow.vision.picture import Picture
from heeflow.vision.reading import ImageSource, open_picture, picture_key

_LOCKS = 32


class Pictures:
    """Pictures by content, within the cache's bound. The latest is kept even if it alone is past that."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._in_use: weakref.WeakValueDictionary[str, Picture] = weakref.WeakValueDictionary()
        self._latest: Picture | None = None
        self._locks = [threading.Lock() for _ in range(_LOCKS)]

    def open(self, source: ImageSource) -> Picture:
        key = picture_key(source)
        with self._locks[hash(key) % _LOCKS]:
            picture = self._in_use.get(key)
            if picture is None:
                self._latest = None
                picture = self._in_use[key] = open_picture(source, key)
            self._cache.put(("picture", key), picture)
            self._latest = picture
        return picture

    def forget(self) -> None:
        self._latest = None
        self._in_use.clear()


@dataclass(frozen=True)
class PictureFinder:
    """Gives a picture back without keeping it alive: the decoded one if it is still held, or else from its source."""

    source: ImageSource
    decoded: "weakref.ref[Picture] | None" = None

    @classmethod
    def of(cls, source: ImageSource, picture: Picture) -> "PictureFinder":
        return cls(Path(source).absolute() if isinstance(source, str | os.PathLike) else source, weakref.ref(picture))

    def __call__(self) -> Picture:
        return (self.decoded and self.decoded()) or open_picture(self.source)

    def __reduce__(self) -> tuple[type, tuple[ImageSource]]:
        return PictureFinder, (self.source,)
