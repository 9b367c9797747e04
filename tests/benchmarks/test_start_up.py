"""How long a new process takes, against what its libraries alone take."""

import subprocess
import sys

import pytest

STOCK_LOADING = """
import os, torch, transformers as t
for kind, processor, name in (
    (t.AutoModelForObjectDetection, t.AutoImageProcessor, "facebook/detr-resnet-50"),
    (t.AutoModel, t.AutoProcessor, "google/siglip-base-patch16-224"),
    (t.AutoModelForImageTextToText, t.AutoProcessor, "HuggingFaceTB/SmolVLM-500M-Instruct"),
):
    kind.from_pretrained(name, dtype=torch.bfloat16, local_files_only=True)
    processor.from_pretrained(name, local_files_only=True)
os._exit(0)
"""
UP_TO_THE_FIRST_STEP = """
import functools, os, sys
from heeflow.cli.main import main
from heeflow.operators.detect import Detect
Detect.run = functools.wraps(Detect.run)(lambda *_, **__: os._exit(0))
main(["run", "default", "--preset", "cpu", "--image", sys.argv[1], "--question", "What colour is the van?"])
sys.exit(1)
"""


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


@pytest.mark.benchmark(group="commands that load no model")
@pytest.mark.parametrize("command", ["import torch, transformers", "--help", "ops", "check default", "draw default"])
def test_a_light_command(benchmark, command):
    arguments = ["-c", command] if command.startswith("import") else ["-m", "heeflow", *command.split()]
    benchmark.pedantic(python, arguments, rounds=3, warmup_rounds=1)


@pytest.mark.weights
@pytest.mark.benchmark(group="from the command to the first step")
@pytest.mark.parametrize("script", [UP_TO_THE_FIRST_STEP, STOCK_LOADING], ids=["heeflow", "stock"])
def test_the_first_step(benchmark, questions, script):
    benchmark.pedantic(python, ("-c", script, questions[0][0]), rounds=2, warmup_rounds=1)
