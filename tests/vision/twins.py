"""One small test card, and ways to compare its twins in other formats with it."""

from io import BytesIO

import numpy as np
import tifffile
from PIL import Image

from heeflow.vision.reading import open_picture

PATCHES = [[(255, 255, 255), (220, 30, 30), (30, 160, 60)], [(0, 0, 0), (40, 70, 210), (128, 128, 128)]]
CARD = np.array(PATCHES, np.uint8).repeat(32, 0).repeat(32, 1)
GREY_CARD = np.asarray(Image.fromarray(CARD).convert("L"))


def saved(image, kind, **settings):
    file = BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **settings)
    return file.getvalue()


def tiff(array, **settings):
    file = BytesIO()
    tifffile.imwrite(file, array, **settings)
    return file.getvalue()


def pixels(source):
    image = open_picture(source).image
    assert image.mode == "RGB"
    return np.asarray(image, int)


def assert_shows(source, card=CARD, within=1):
    """The middle of each patch has the card's colour."""
    found, card = pixels(source), np.atleast_3d(card)
    assert found.shape[:2] == card.shape[:2]
    assert np.abs(found - card)[16::32, 16::32].max() <= within, found[16::32, 16::32].tolist()
