"""Each role's contract, over every local family."""

import pytest

from tests.models.contracts import DetectorContract, EncoderContract, VlmContract
from tests.models.tiny_models import DETECTORS, ENCODERS, tiny
from tests.models.tiny_vlms import VLMS


class TestLocalDetectors(DetectorContract):
    @pytest.fixture(params=DETECTORS)
    def detector(self, request):
        return tiny(request.param)


class TestLocalEncoders(EncoderContract):
    @pytest.fixture(params=[*ENCODERS, "open_clip"])
    def encoder(self, request):
        return tiny(request.param)


class TestLocalVlms(VlmContract):
    @pytest.fixture(params=VLMS)
    def vlm(self, request):
        return tiny(request.param)

    def forget(self, model):
        model.host.cache.clear()
