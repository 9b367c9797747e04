"""32 questions on one card, against the plain loop. The weights are random, so nothing is downloaded."""

import gc
import time
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from PIL import Image
from torch.profiler import DeviceType, ProfilerActivity, _ExperimentalConfig, profile
from transformers import AutoModelForImageTextToText

from tests.models.cards import (
    LOOKS_PER_QUESTION,
    SIMULATED,
    SteeredVlm,
    grid_search,
    needs_card,
    questions_about,
    simulate_card,
)
from tests.models.tiny_vlms import qwen2_5_vl

QWEN_7B = {
    "text": {
        "vocab_size": 152064,
        "hidden_size": 3584,
        "intermediate_size": 18944,
        "num_hidden_layers": 28,
        "num_attention_heads": 28,
        "num_key_value_heads": 4,
        "initializer_range": 0.02,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
    },
    "vision": {
        "depth": 32,
        "hidden_size": 1280,
        "intermediate_size": 3420,
        "num_heads": 16,
        "fullatt_block_indexes": [7, 15, 23, 31],
        "initializer_range": 0.02,
    },
}


@dataclass(frozen=True)
class Workload:
    device: str
    sizes: dict
    precision: str
    side: int
    image_size: tuple[int, int]
    questions: int

    def vlm(self, plain):
        config, processor = qwen2_5_vl(**self.sizes)
        torch.manual_seed(0)
        with torch.device(self.device):
            network = AutoModelForImageTextToText.from_config(config, dtype=getattr(torch, self.precision))
        return SteeredVlm(network, processor, self.device, side=self.side, precision=self.precision, plain=plain)

    def images(self, folder):
        """One JPEG for each question, so that decoding is counted and no work is shared."""
        for index in range(self.questions):
            noise = np.random.default_rng(index).integers(0, 256, (135, 240, 3), np.uint8)
            Image.fromarray(noise).resize(self.image_size).save(folder / f"{index}.jpg")
            yield folder / f"{index}.jpg"


REAL = Workload("cuda:0", QWEN_7B, "bfloat16", 672, (3840, 2160), 32)
TINY = Workload(SIMULATED, {}, "float32", 56, (640, 480), 2)


def answer_all(searcher, vlm, questions):
    searcher.engine.forget()
    vlm.cache.clear()
    vlm.batches.clear()
    return [searcher.ask(*question) for question in questions] if vlm.plain else searcher.ask_many(questions)


def covered(spans):
    """The length of the union of (start, end) spans."""
    total, reached = 0, -np.inf
    for start, end in sorted(spans):
        total, reached = total + max(0, end - max(start, reached)), max(reached, end)
    return total


def busy_share(device, work):
    """The share of the time in which the device ran anything. The profiler slows the host, so it errs low."""
    kind = "CPU" if device == SIMULATED else "CUDA"
    every_thread = _ExperimentalConfig(profile_all_threads=True)
    with profile(activities=[getattr(ProfilerActivity, kind)], experimental_config=every_thread) as profiler:
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
    spans = [event.time_range for event in profiler.events() if event.device_type == getattr(DeviceType, kind)]
    return covered((span.start, span.end) for span in spans) / 1e6 / seconds


def measure(workload, plain, folder, timed):
    """Warm up, then give the work to `timed`."""
    gc.collect()  # The card may not hold two copies of the weights.
    vlm, questions = workload.vlm(plain), questions_about(workload.images(folder))
    with grid_search(vlm) as searcher:
        answer_all(searcher, vlm, questions[: 2 if plain else None])
        results = timed(lambda: answer_all(searcher, vlm, questions))
        assert all(result.confident for result in results)
        assert sum(map(len, vlm.batches)) == workload.questions * LOOKS_PER_QUESTION
        facts = {"looks a batch": workload.questions * LOOKS_PER_QUESTION / len(vlm.batches)}
        if not plain:
            facts["busy share"] = busy_share(workload.device, lambda: answer_all(searcher, vlm, questions))
    return facts


@pytest.mark.parametrize("plain", [True, False], ids=["plain loop", "heeflow"])
@pytest.mark.parametrize("workload", [pytest.param(REAL, marks=needs_card, id="Qwen2.5-VL-7B")])
@pytest.mark.benchmark(group="32 questions on one GPU")
def test_questions_on_one_card(benchmark, workload, plain, tmp_path, capsys):
    facts = measure(workload, plain, tmp_path, lambda work: benchmark.pedantic(work, rounds=2))
    benchmark.extra_info.update(facts)
    with capsys.disabled():
        print(f"\n{benchmark.name}: {facts}")


def test_the_benchmark_runs_at_a_tiny_size_on_a_simulated_card(tmp_path, monkeypatch):
    simulate_card(monkeypatch)
    plain, fast = (measure(TINY, plain, tmp_path, lambda work: work() and work()) for plain in (True, False))
    assert plain["looks a batch"] == 1 < fast["looks a batch"]
    assert 0 < fast["busy share"] <= 1


def test_the_real_workload_has_as_many_weights_as_qwen2_5_vl_7b():
    with torch.device("meta"):
        network = AutoModelForImageTextToText.from_config(qwen2_5_vl(**QWEN_7B)[0])
    assert network.num_parameters() == pytest.approx(8.29e9, rel=0.002)


def test_overlapping_spans_count_once():
    assert covered([(5, 7), (0, 3), (1, 2), (2, 4)]) == 6
