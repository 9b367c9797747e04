"""Seeded high-resolution test scenes with known answers and boxes."""

from heeflow.evaluation.scenes.builtin import Example, example
from heeflow.evaluation.scenes.sets import write_scenes

__all__ = ["Example", "example", "write_scenes"]
