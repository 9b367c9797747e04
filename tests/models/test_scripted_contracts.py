import pytest

from heeflow.testing import ScriptedDetector, ScriptedEncoder, ScriptedVlm
from tests.models.contracts import DetectorContract, EncoderContract, VlmContract


class TestScriptedDetector(DetectorContract):
    @pytest.fixture
    def detector(self):
        return ScriptedDetector()


class TestScriptedEncoder(EncoderContract):
    @pytest.fixture
    def encoder(self):
        return ScriptedEncoder()


class TestScriptedVlm(VlmContract):
    @pytest.fixture
    def vlm(self):
        return ScriptedVlm()
