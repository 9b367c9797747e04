"""What the machine can run models on. torch is imported only when a question needs it."""

import os
import platform
import re
from typing import Any

from heeflow.errors import InputError


def choose_device(requested: str | None) -> str:
    """The device that was asked for, once it is known to exist, or else the best one there is."""
    name = (requested or "auto").strip().lower()
    if name == "cpu":
        return name
    known = re.fullmatch(r"auto|mps|cuda(?::(\d+))?", name)
    if not known:
        raise InputError(f"unknown device {requested!r}; choose from auto, cpu, mps, cuda and cuda:N")

    import torch

    cards, apple = gpu_count(), torch.backends.mps.is_available()
    if name == "auto":
        return "cuda:0" if cards else "mps" if apple else "cpu"
    if name == "mps":
        if not apple:
            raise InputError("device 'mps' is not available: torch finds no Apple GPU")
        return name
    index = int(known[1] or 0)
    if index >= cards:
        raise InputError(f"device {requested!r} is not available: torch finds {cards or 'no'} CUDA card(s)")
    return f"cuda:{index}"


def gpu_count() -> int:
    """How many CUDA cards there are."""
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def gpu_memory(device: str) -> int:
    """The bytes that models can use on `device`; 0 on the CPU."""
    if device == "cpu":
        return 0

    import torch

    if device == "mps":
        return int(torch.mps.recommended_max_memory())
    return int(torch.cuda.get_device_properties(device).total_memory)


def describe_hardware(device: str) -> dict[str, Any]:
    """What a saved run records about the machine."""
    facts: dict[str, Any] = {"system": platform.system(), "machine": platform.machine(), "cores": os.cpu_count()}
    if device == "cpu":
        return facts

    import torch

    name = "Apple GPU" if device == "mps" else torch.cuda.get_device_name(device)
    return facts | {"gpu": name, "gpu_memory": gpu_memory(device)}
