import pytest
import torch

from heeflow.errors import InputError
from heeflow.models import hardware


@pytest.fixture
def cards(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    return lambda count: monkeypatch.setattr(hardware, "gpu_count", lambda: count)


@pytest.mark.parametrize(
    ("count", "asked", "chosen"),
    [(0, None, "cpu"), (2, None, "cuda:0"), (2, "cpu", "cpu"), (1, " CUDA ", "cuda:0"), (2, "cuda:1", "cuda:1")],
)
def test_the_device_is_the_one_asked_for_or_the_best(cards, count, asked, chosen):
    cards(count)
    assert hardware.choose_device(asked) == chosen


@pytest.mark.parametrize(
    ("count", "asked", "cause"),
    [(0, "cuda", "no CUDA"), (2, "cuda:2", "2 CUDA"), (0, "mps", "no Apple GPU"), (1, "gpu", "choose from")],
)
def test_a_device_that_is_not_there_is_refused(cards, count, asked, cause):
    cards(count)
    with pytest.raises(InputError, match=cause):
        hardware.choose_device(asked)
