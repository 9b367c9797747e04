"""What each way of calling heeflow adds to a search. The models are scripted, so that their time hides nothing."""

import itertools
import json
import subprocess
import sys

import pytest

import heeflow
from heeflow.evaluation.scenes import write_scenes

IMAGES = 4


@pytest.fixture(scope="module", params=[(1280, 720), (7680, 4320)], ids=["1 MP", "33 MP"])
def scenes(request, tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("scenes"), IMAGES, request.param, categories=["attribute"])


@pytest.mark.parametrize("way", ["python", "run", "run --out", "eval", "eval --workers 2"])
def test_four_images(benchmark, request, scenes, tmp_path, way):
    rows = [json.loads(line) for line in scenes.read_text().splitlines()][::2]
    data, folders = scenes.with_name("four.jsonl"), (tmp_path / str(number) for number in itertools.count())
    question = "What colour is the car?"
    data.write_text("\n".join(json.dumps({"image": row["image"], "question": question}) for row in rows))
    benchmark.group = f"four images of {request.node.callspec.params['scenes']}"

    def ask():
        if way == "python":
            return heeflow.load("default", "scripted").ask_many((data.parent / row["image"], question) for row in rows)
        command, *flags = way.split()
        if command == "run":
            flags = ["--image", data.with_name("images"), "--question", question, *flags, *[next(folders)] * len(flags)]
        else:
            flags = [data, "--out", next(folders), *flags]
        arguments = [sys.executable, "-m", "heeflow", command, "default", "--preset", "scripted", *flags]
        return subprocess.run(arguments, check=True, capture_output=True)

    benchmark.pedantic(ask, rounds=1)
