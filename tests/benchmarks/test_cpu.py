"""The cpu preset against stock transformers calls. Each group's table holds a case and its baseline."""

import itertools

import pytest

import heeflow
from heeflow import Box, Host, Prompt, Shot, View
from heeflow.graph.loading import load_graph
from heeflow.vision.reading import open_picture

pytestmark = pytest.mark.weights
PLAIN = {f"models.{role}.plain": True for role in ("detector", "encoder", "vlm")}
WAYS = pytest.mark.parametrize("plain", [True, False], ids=["stock", "heeflow"])


def time_searches(benchmark, searcher, questions):
    results = benchmark.pedantic(searcher.ask_many, (questions,), rounds=1)
    calls = [call for result in results for event in result.trace.events for call in event.calls]
    benchmark.extra_info.update(
        choices=[result.choice for result in results],
        vlm_calls=sum(call.role == "vlm" for call in calls),
        outside_models=round(1 - sum(call.seconds for call in calls) / sum(result.seconds for result in results), 3),
    )
    print(benchmark.name, benchmark.extra_info)


@WAYS
@pytest.mark.parametrize("role", ["vlm", "encoder"])
def test_one_look(benchmark, questions, role, plain):
    benchmark.group = f"one look of the {role}"
    model = load_graph("paper", "cpu", PLAIN if plain else {}).models[role].backend.load(Host())
    picture, shifts = open_picture(questions[0][0]), itertools.count()

    def look():
        # A new view every time, so that nothing comes from a cache.
        shot = Shot(picture, View(Box(next(shifts), 0, 700, 700)))
        if role == "encoder":
            return model.embed_images([shot])
        return model.weigh([Prompt("Is there a red car? Answer Yes or No.", (shot,), choices=("Yes", "No"))])

    benchmark.pedantic(look, rounds=12, warmup_rounds=2)


@WAYS
@pytest.mark.parametrize("graph", ["paper", "baselines/zoomeye"])
def test_a_graph_against_the_plain_loop(benchmark, questions, graph, plain):
    benchmark.group = f"{graph}, four steps"
    edits, uncached = {"max_steps": 4} | (PLAIN if plain else {}), {"cache_bytes": 0} if plain else {}
    with heeflow.load(graph, "cpu", edits, device="cpu", **uncached) as searcher:
        time_searches(benchmark, searcher, questions[:3])


@WAYS
def test_a_first_question_against_the_stock_pass(benchmark, questions, plain):
    benchmark.group = "the first question on an image"
    graph, edits = ("baselines/direct", PLAIN) if plain else ("default", {})
    with heeflow.load(graph, "cpu", edits, device="cpu") as searcher:
        time_searches(benchmark, searcher, questions)
