import json
import os
from pathlib import Path

import pytest

from heeflow.evaluation.scenes import write_scenes


@pytest.fixture(scope="session")
def questions(tmp_path_factory):
    """The first question on each of eight images: from the JSONL file in HEEFLOW_BENCHMARK_DATA, or drawn scenes."""
    given = os.environ.get("HEEFLOW_BENCHMARK_DATA")
    path = Path(given or write_scenes(tmp_path_factory.mktemp("scenes"), count=8, categories=["attribute"]))
    first = {}
    for row in map(json.loads, path.read_text("utf-8").splitlines()):
        first.setdefault(row["image"], (path.parent / row["image"], row["question"], row.get("options")))
    return list(first.values())[:8]
