"""The example that `heeflow run` answers when it is given no image."""

from dataclasses import dataclass, replace
from random import Random

from PIL import Image

from heeflow.evaluation.scenes.scene import Role, draw_scene, roles
from heeflow.evaluation.scenes.things import COLOURS, KINDS
from heeflow.vision.box import Box

CROWD = {
    "hot-air balloon": 6,
    "kite": 2,
    "airplane": 1,
    "car": 7,
    "bus": 2,
    "truck": 2,
    "bicycle": 3,
    "tent": 3,
    "bench": 4,
    "sign": 2,
    "tractor": 1,
    "umbrella": 7,
    "flag": 2,
    "bucket": 2,
    "rubber duck": 3,
}


@dataclass(frozen=True)
class Example:
    image: Image.Image
    question: str
    options: tuple[str, ...]
    answer: str
    """The letter of the right option."""
    box: Box
    """The thing asked about."""


def example() -> Example:
    """An 8K seaside town, and a question about a detail a dozen pixels high."""
    rng = Random(1)
    cast = [Role(replace(KINDS["sailboat"], size=2), "red", "47")]
    for name, count in CROWD.items():
        cast += roles(KINDS[name], rng.sample(list(COLOURS), count), rng)
    scene = draw_scene((7680, 4320), cast, rng)
    return Example(
        scene.image, "What number is on the red sailboat?", ("12", "41", "47", "74"), "C", scene.things[0].box
    )
