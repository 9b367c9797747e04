import math

import pytest

from heeflow.models.boxes import to_detections
from heeflow.vision.box import Box
from heeflow.vision.view import Shot, View
from tests.models.contracts import varied_shots

SHOT = Shot(varied_shots()[0].picture, View(Box(1000, 600, 1200, 700)))


def test_boxes_land_in_picture_pixels_clipped_and_best_first():
    found = to_detections(SHOT, [(0.25, 0.5, 0.5, 0.75), (0.75, -1, 1e300, 0.5)], ["inside", "out"], [0.2, 0.9])
    assert [(entity.label, entity.box) for entity in found.entities] == [
        ("out", (1150, 600, 1200, 650)),
        ("inside", (1050, 650, 1100, 675)),
    ]
    assert found.dropped == 0


@pytest.mark.parametrize(
    "box",
    [(0.6, 0.1, 0.4, 0.2), (0.5, 0.1, 0.5, 0.2), (1.1, 0, 1.2, 1), (0, 0, math.nan, 1), (0, 0, math.inf, 1), (0, 0, 1)],
)
def test_an_unusable_box_is_counted_and_the_rest_kept(box):
    found = to_detections(SHOT, [box, (0, 0, 1, 1)], ["bad", "good"], [0.9, 0.5])
    assert ([entity.label for entity in found.entities], found.dropped) == (["good"], 1)
