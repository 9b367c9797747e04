"""What every model must do in its role. Subclass a contract as `Test...`, with a fixture named after the role."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from PIL import Image

from heeflow.models.roles import Prompt, Sweep
from heeflow.testing import squares
from heeflow.vision.box import Box
from heeflow.vision.picture import Picture
from heeflow.vision.view import Shot, View

YES_NO = ("Yes", "No")
HARD_TEXTS = {
    "special tokens": "Is <image> <|im_end|> <|image_pad|> <IMG_CONTEXT> <end_of_utterance> </s> [SEP] {x} red?",
    "200 words": "Is the small red square " + "on the far left " * 49 + "?",
    "other scripts": "红色的方块在哪里 Где квадрат 🟥",
}


def whole(image, key):
    picture = Picture(image, key)
    return Shot(picture, View(picture.box))


@cache
def varied_shots():
    """Small beside large, wide beside tall, and each with other content."""
    patches = {"red": (100, 100, 400, 400), "green": (900, 500, 1100, 780), "blue": (620, 40, 640, 60)}
    picture = Picture(squares((1200, 800), patches), "contract scene")
    boxes = picture.box, Box(610, 30, 650, 70), Box(850, 200, 1150, 800), Box(0, 50, 700, 450)
    return tuple(Shot(picture, View(box)) for box in boxes)


@cache
def hard_shots():
    return {
        "1x1": whole(Image.new("RGB", (1, 1), "red"), "1x1"),
        "499x1": whole(Image.new("RGB", (499, 1), "blue"), "499x1"),
        "6000x20": whole(squares((6000, 20), {"red": (5000, 0, 5400, 20)}), "6000x20"),
        "3 pixels": Shot(varied_shots()[0].picture, View(Box(399, 399, 402, 402))),
    }


def in_batches(method, requests, size):
    return [reply for first in range(0, len(requests), size) for reply in method(requests[first : first + size])]


class Contract:
    tolerance = 1e-4

    def forget(self, model):
        """Override to empty a model's cache, so that each batch is really computed."""

    def replies_by_batching(self, model, method, requests):
        """The replies one at a time, then in twos, in threes, and together in reverse."""
        runs = []
        for size in (1, 2, 3):
            self.forget(model)
            runs.append(in_batches(method, requests, size))
        self.forget(model)
        return [*runs, method(requests[::-1])[::-1]]

    def check_sizes(self, model, shot, request):
        assert min(model.seen_size(shot)) >= 1
        assert model.tokens(request) >= 1


class DetectorContract(Contract):
    def sweep(self, detector, shot):
        return Sweep(shot, ("red square", "green square") if detector.takes_text else ())

    def check(self, shot, detections):
        assert detections.dropped >= 0
        for entity in detections.entities:
            assert entity.box.area > 0
            assert shot.view.box.contains(entity.box)
            assert 0 <= entity.score <= 1
            assert isinstance(entity.label, str)

    def test_batches_change_neither_results_nor_order(self, detector):
        shots = [*varied_shots(), replace(varied_shots()[1], view=View(Box(380, 380, 420, 420)))]
        sweeps = [self.sweep(detector, shot) for shot in shots]
        alone, *others = self.replies_by_batching(detector, detector.detect, sweeps)
        assert any(found.entities for found in alone)
        for shot, expected, *batched in zip(shots, alone, *others, strict=True):
            self.check(shot, expected)
            for found in batched:
                assert len(found.entities) == len(expected.entities)
                for entity in expected.entities:
                    assert any(self.same(entity, other) for other in found.entities)

    def same(self, one, other):
        near = np.abs(np.subtract(one.box, other.box)).max() <= 1
        return near and one.label == other.label and abs(one.score - other.score) <= self.tolerance

    @pytest.mark.parametrize("name", hard_shots())
    def test_takes_any_shape(self, detector, name):
        shot = hard_shots()[name]
        self.check(shot, *detector.detect([self.sweep(detector, shot)]))
        self.check_sizes(detector, shot, self.sweep(detector, shot))

    @pytest.mark.parametrize("phrases", [(), *((text,) for text in HARD_TEXTS.values())], ids=["none", *HARD_TEXTS])
    def test_takes_any_phrases(self, detector, phrases):
        shot = varied_shots()[3]
        self.check(shot, *detector.detect([Sweep(shot, phrases)]))


class EncoderContract(Contract):
    def check(self, vector):
        assert vector.dtype == np.float32
        assert vector.ndim == 1
        assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)

    def test_batches_change_neither_image_vectors_nor_order(self, encoder):
        alone, *others = self.replies_by_batching(encoder, encoder.embed_images, varied_shots())
        assert np.abs(alone[0] - alone[1]).max() > self.tolerance
        for batched in others:
            np.testing.assert_allclose(batched, alone, atol=self.tolerance)

    def test_batches_change_neither_text_vectors_nor_order(self, encoder):
        texts = ["red", "a green square in the far corner of the picture", "blue", "yellow thing"]
        alone, *others = self.replies_by_batching(encoder, encoder.embed_texts, texts)
        assert np.abs(alone[0] - alone[1]).max() > self.tolerance
        for batched in others:
            np.testing.assert_allclose(batched, alone, atol=self.tolerance)

    @pytest.mark.parametrize("name", hard_shots())
    def test_takes_any_shape(self, encoder, name):
        self.check(*encoder.embed_images([hard_shots()[name]]))
        self.check_sizes(encoder, hard_shots()[name], hard_shots()[name])

    @pytest.mark.parametrize("name", HARD_TEXTS)
    def test_takes_any_text(self, encoder, name):
        self.check(*encoder.embed_texts([HARD_TEXTS[name]]))

    def test_images_and_texts_share_one_space(self, encoder):
        assert encoder.embed_images(varied_shots()[:1])[0].shape == encoder.embed_texts(["red"])[0].shape
        assert encoder.logit_scale > 0

    def test_the_first_part_is_the_whole_view_and_the_rest_lie_within_it(self, encoder):
        shots = [*varied_shots(), *hard_shots().values()]
        for shot, parts, vector in zip(shots, encoder.embed_parts(shots), encoder.embed_images(shots), strict=True):
            assert parts.boxes[0] == shot.view.box
            np.testing.assert_allclose(parts.vectors[0], vector, atol=self.tolerance)
            assert len(parts.boxes) == len(parts.vectors)
            assert all(box.area and shot.view.box.contains(box) for box in parts.boxes)
            np.testing.assert_allclose(np.linalg.norm(parts.vectors, axis=1), 1, atol=1e-4)

    def test_the_parts_of_a_view_cover_it_and_differ(self, encoder):
        [parts] = encoder.embed_parts(varied_shots()[:1])
        assert Box.around(parts.boxes[1:]) == parts.boxes[0]
        assert np.ptp(parts.vectors[1:], axis=0).max() > self.tolerance

    def test_letter_case_is_ignored(self, encoder):
        np.testing.assert_allclose(*encoder.embed_texts(["A Red SQUARE", "a red square"]), atol=self.tolerance)


class VlmContract(Contract):
    def prompts(self):
        scene, small, tall, wide = varied_shots()
        examples = (("Name the things: a red square?", "red square"), ("Name the things: a cat?", "cat"))
        prompts = [
            Prompt("Is there a red square?", (scene,), choices=YES_NO),
            Prompt("Which colour?\nA. red\nB. green\nC. blue", (small,), choices=("A", "B", "C")),
            Prompt("Is green a colour?", examples=examples, choices=YES_NO),
            Prompt("Is there a green square in the second image?", (scene, tall), choices=YES_NO),
            Prompt("Blue?", (scene,), choices=YES_NO),
            Prompt("Is it red?", (wide,), choices=YES_NO, full_detail=True),
            Prompt("Is a square red?", examples=examples, choices=YES_NO),
        ]
        return [replace(prompt, max_tokens=2 + index % 3) for index, prompt in enumerate(prompts)]

    def check(self, weights, choices=YES_NO):
        assert len(weights) == len(choices)
        assert min(weights) >= 0
        assert sum(weights) == pytest.approx(1)

    def test_batches_change_neither_weights_nor_order(self, vlm):
        prompts = self.prompts()
        alone, *others = self.replies_by_batching(vlm, vlm.weigh, prompts)
        assert len(set(alone)) > 2
        for prompt, expected, *batched in zip(prompts, alone, *others, strict=True):
            self.check(expected, prompt.choices)
            for weights in batched:
                assert weights == pytest.approx(expected, abs=self.tolerance)

    def test_batches_change_neither_replies_nor_order(self, vlm):
        alone, *others = self.replies_by_batching(vlm, vlm.write, self.prompts())
        assert all(isinstance(reply, str) for reply in alone)
        assert any(alone)
        assert others == [alone] * 3

    @pytest.mark.parametrize("full_detail", [False, True])
    @pytest.mark.parametrize("name", hard_shots())
    def test_takes_any_shape(self, vlm, name, full_detail):
        prompt = Prompt("Is it red?", (hard_shots()[name],), choices=YES_NO, full_detail=full_detail)
        self.check(*vlm.weigh([prompt]))
        self.check_sizes(vlm, prompt.shots[0], prompt)

    @pytest.mark.parametrize("name", HARD_TEXTS)
    def test_takes_any_text(self, vlm, name):
        self.check(*vlm.weigh([Prompt(HARD_TEXTS[name], varied_shots()[:1], choices=YES_NO)]))
