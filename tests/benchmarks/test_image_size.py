"""The default graph on the same scene at 12 and at 120 megapixels, each in a process of its own."""

import json
import subprocess
import sys

import pytest

from heeflow import Box
from heeflow.evaluation.scenes import write_scenes

ASK = """
import json, sys, heeflow.testing
def mib(field):
    return next(int(line.split()[1]) >> 10 for line in open("/proc/self/status") if line.startswith(field))
searcher = heeflow.load("default", "cpu", device="cpu")
searcher.ask(heeflow.testing.squares((300, 300), {}), "What colour is the van?")
open("/proc/self/clear_refs", "w").write("5")  # Resets the peak.
loaded = mib("VmRSS")
result = searcher.ask(*json.loads(sys.argv[1]))
print(json.dumps(result.to_dict() | {"added_mib": mib("VmHWM") - loaded}))
"""


@pytest.mark.weights
@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
@pytest.mark.benchmark(group="image size, with start-up")
@pytest.mark.parametrize("size", [(4000, 3000), (12650, 9490)], ids=["12 MP", "120 MP"])
def test_the_target_is_found_at_any_size(benchmark, tmp_path, size):
    row = json.loads(write_scenes(tmp_path, count=1, size=size, categories=["text"]).read_text().splitlines()[0])
    question = json.dumps([str(tmp_path / row["image"]), row["question"], row["options"]])
    result = json.loads(benchmark.pedantic(subprocess.check_output, ([sys.executable, "-c", ASK, question],), rounds=1))
    benchmark.extra_info.update({key: result[key] for key in ("seconds", "added_mib", "calls")})
    print(benchmark.name, benchmark.extra_info)
    assert Box(*result["evidence"][0]).overlap(Box(*row["boxes"][0])) > 0.5
    assert result["choice"] == row["answer"]
