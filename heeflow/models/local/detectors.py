"""Which class runs which detector checkpoint."""

import torch
from transformers import (
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)

from heeflow.models.backend import Host
from heeflow.models.backends.transformers import TransformersDetector
from heeflow.models.local.detector import ClosedSetDetector, Detector
from heeflow.models.local.open_detectors import GroundingDinoDetector, Owlv2Detector
from heeflow.models.local.weights import read, read_model, revision_of

_OPEN: dict[str, type[Detector]] = {"owlv2": Owlv2Detector, "grounding-dino": GroundingDinoDetector}


def load_detector(backend: TransformersDetector, host: Host) -> Detector:
    family = _OPEN.get(read(AutoConfig, backend).model_type)
    kind = AutoModelForZeroShotObjectDetection if family else AutoModelForObjectDetection
    network = read_model(kind, backend, dtype=torch.float32)
    processor = read(AutoProcessor if family else AutoImageProcessor, backend)
    return (family or ClosedSetDetector)(backend, host, network, processor, revision_of(backend))
