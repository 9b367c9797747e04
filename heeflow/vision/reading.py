"""The one way in for images."""

import os
from hashlib import blake2b
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from heeflow.errors import InputError
from heeflow.vision.picture import Picture

ImageSource = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | Picture


def picture_key(source: ImageSource) -> str:
    """A digest of the content, made without decoding a file."""
    if isinstance(source, Picture):
        return source.key
    if isinstance(source, str | os.PathLike):
        try:
            source = Path(source).read_bytes()
        except OSError as error:
            raise InputError(f"{source!s}: {error.strerror}") from error
    data = source if isinstance(source, bytes) else repr(source.size).encode() + source.tobytes()
    return blake2b(data, digest_size=16).hexdigest()


def check_image(path: str | os.PathLike[str]) -> tuple[int, int]:
    """The upright size, from the header alone. Refuses what `open_picture` could not open."""
    return open_picture(path).box.size


def open_picture(source: ImageSource, key: str | None = None) -> Picture:
    """Decode a path, a file's bytes, a PIL image or an array. Pass `key` if `picture_key` was already called."""
    if isinstance(source, Picture):
        return source
    key = key or picture_key(source)
    name = str(source) if isinstance(source, str | os.PathLike) else "image"
    try:
        if isinstance(source, np.ndarray):
            source = Image.fromarray(source)
        elif not isinstance(source, Image.Image):
            source = Image.open(BytesIO(source) if isinstance(source, bytes) else source)
        return Picture(ImageOps.exif_transpose(source).convert("RGB"), key, name)
    except OSError as error:
        raise InputError(f"{name}: {error}") from error
