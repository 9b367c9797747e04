"""Each ablation is a few lines over the paper's graph, and does what its name says."""

from functools import cache

import pytest

import heeflow
from heeflow.graph.binding import presets
from heeflow.graph.layers import shipped_folder
from heeflow.graph.loading import load_graph
from heeflow.testing import ScriptedDetector, ScriptedEncoder, squares
from heeflow.vision.box import Box
from tests.models.boxing_vlm import BoxingVlm

FILES = sorted((shipped_folder() / "ablations").glob("*.yaml"))
NAMES = [path.stem for path in FILES]
YOLO = {"detector": {"use": "yolo-world"}}
CLIP = {"encoder": {"use": "transformers", "name": "openai/clip-vit-base-patch16"}}
SWAPS = {"yolo-world": YOLO, "clip": CLIP, "yolo-world-clip": YOLO | CLIP, "self-detect": {"detector": {"use": "vlm"}}}

RED = Box(1700, 1200, 1800, 1300)
# Sides differ so that no two squares have the same embedding.
OTHERS = [
    (colour, (60 + 330 * across, 60 + 330 * down, 150 + 330 * across, 120 + 330 * down + 40 * across))
    for down, colour in enumerate(("green", "blue", "yellow"))
    for across in range(3)
]
IMAGE = squares((2000, 1500), [("red", RED), *OTHERS])


@cache
def search(name, image="with red", **overrides):
    models = {"encoder": ScriptedEncoder(), "vlm": BoxingVlm()}
    if name != "self-detect":
        models["detector"] = ScriptedDetector()
    graph = name if name == "paper" else f"ablations/{name}"
    searcher = heeflow.load(graph, "scripted", overrides, device="cpu", models=models)
    return searcher.ask(IMAGE if image == "with red" else squares(IMAGE.size, OTHERS), "Where is the red square?")


def marks(result, node):
    """The candidates after the first visit to `node` below the whole image."""
    event = next(event for event in result.trace.events if event.node == node and event.step == 1)
    return [mark for mark in event.marks if mark.slot == "Candidates"]


def visited(result):
    return {event.node for event in result.trace.events}


def roles_called(result, node):
    return {call.role for event in result.trace.events if event.node == node for call in event.calls}


@pytest.mark.parametrize("path", FILES, ids=NAMES)
def test_it_is_a_few_lines_over_the_paper(path):
    lines = path.read_text().splitlines()
    assert len(lines) <= 12 and "extends: ../paper.yaml" in lines


@pytest.mark.parametrize("name", NAMES)
def test_it_finds_the_square(name):
    result = search(name)
    assert result.confident and result.answer == "red" and result.evidence[0].overlap(RED) > 0.9
    assert result.evidence[0].area < IMAGE.width * IMAGE.height / 10


def test_grid_cuts_quarters_and_loads_no_detector():
    assert [mark.boxes[0].size for mark in marks(search("grid"), "grid")] == [(1000, 750)] * 4
    assert set(search("grid").trace.setup["models"]) == {"encoder", "vlm"}


def test_no_backtracking_ends_with_its_first_path():
    paper, ablated = (search(name, "without red", max_steps=8) for name in ("paper", "no-backtracking"))
    assert "backtrack" in visited(paper) - visited(ablated)
    assert not ablated.confident and 0 < ablated.steps < paper.steps


def test_no_clustering_makes_each_entity_a_candidate():
    result = search("no-clustering")
    assert [mark.kind for mark in marks(result, "merge")] == ["entity"] * 10
    assert not visited(result) & {"embed", "cluster"}


@pytest.mark.parametrize(("name", "count"), [("k2", 2), ("paper", 4), ("k8", 8)])
def test_k_is_the_number_of_clusters(name, count):
    assert len(marks(search(name, **{"nodes.cluster.place_weight": 0.5}), "merge")) == count


@pytest.mark.parametrize(
    ("name", "weight", "roles"),
    [
        ("no-vlm-confidence", 0, {"encoder"}),
        ("lambda-0.2", 0.2, {"encoder", "vlm"}),
        ("lambda-0.7", 0.7, {"encoder", "vlm"}),
        ("no-similarity", 1, {"vlm"}),
    ],
)
def test_the_score_is_mixed_as_named(name, weight, roles):
    result = search(name)
    assert roles_called(result, "score") == roles
    best = max((mark.scores for mark in marks(result, "score")), key=lambda scores: scores["score"])
    assert best["score"] == pytest.approx(weight * best.get("confidence", 0) + (1 - weight) * best.get("similarity", 0))


def test_self_detect_needs_the_vlm_alone():
    result = search("self-detect")
    assert {name: model["use"] for name, model in result.trace.setup["models"].items()} == {
        "detector": "vlm",
        "vlm": "BoxingVlm",
    }
    assert result.calls["detector"] and not result.calls["encoder"] and "cluster" in visited(result)


@pytest.mark.parametrize("preset", presets())
@pytest.mark.parametrize("name", SWAPS)
def test_a_swap_survives_any_preset_and_changes_no_other_model(name, preset):
    usual = load_graph("paper", preset).models
    models = load_graph(f"ablations/{name}", preset).models
    assert set(SWAPS[name]) <= set(models)
    for role, model in models.items():
        assert model.config().items() >= SWAPS[name].get(role, usual[role].config()).items()
