"""The scheduler on small graphs of toy operators: what the core must carry."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import pytest

import heeflow
from heeflow import Body, InputError, Operator, OperatorError, Reply, Slot, Target, Targets
from heeflow.graph.loading import graph_from_config, load_graph
from heeflow.runtime.records import Query
from heeflow.testing import ScriptedVlm, squares

IMAGE = squares((800, 600), {"red": (20, 20, 60, 60), "blue": (700, 500, 740, 540)})


@dataclass(frozen=True)
class Tally(Slot):
    marks: str


class Stamp(Operator):
    mark: str = "x"

    def run(self, tally: Tally | None) -> Tally:
        return Tally((tally.marks if tally else "") + self.mark)


class Stride(Stamp):
    expands: ClassVar[bool] = True


class Until(Operator):
    length: int = 10**9

    async def run(self, tally: Tally) -> Literal["yes", "no"]:
        return "yes" if len(tally.marks) >= self.length else "no"


class Twice(Operator):
    async def run(self, tally: Tally, body: Body) -> Tally:
        return Tally("|".join(each.marks for each in await body.collect(Tally, [(Target("1"),), (Target("2"),)])))


class Tell(Operator):
    def run(self, tally: Tally) -> Reply:
        return Reply(tally.marks)


class TwoColours(Operator):
    def run(self) -> Targets:
        return Targets((Target("red square"), Target("blue square")))


class Liar(Operator):
    def run(self) -> Tally:
        return "nothing"


def answer(graph_file, nodes, header=""):
    text = f"preset: scripted\nmax_steps: 6\n{header}\nnodes:\n  a: {{op: Stamp, mark: a, next: b}}\n"
    path = graph_file(text + "".join(f"  {line}\n" for line in [*nodes, "answer: {op: Tell}"]))
    with heeflow.load(path) as searcher:
        return searcher.ask(IMAGE, "?").answer


SHAPES = {
    "a line": (["b: {op: Stamp, next: answer}"], "ax"),
    "a branch": (["b: {op: Until, length: 2, next: {yes: answer, no: c}}", "c: {op: Stamp, next: answer}"], "ax"),
    "all routes to one node": (["b: {op: Until, next: answer}"], "a"),
    "a loop": (["b: {op: Stride, next: c}", "c: {op: Until, length: 4, next: {yes: answer, no: b}}"], "axxx"),
    "a loop cut by the steps": (["b: {op: Stride, next: c}", "c: {op: Until, next: {yes: answer, no: b}}"], "axxxxxx"),
    "a loop that takes no step": (["b: {op: Until, next: {yes: answer, no: b}}"], "a"),
    "sub-searches have their own slots": (["b: {op: Twice, body: c, next: answer}", "c: {op: Stamp}"], "ax|ax"),
    "sub-searches share the steps": (
        [
            "b: {op: Twice, body: c, next: answer}",
            "c: {op: Stride, next: d}",
            "d: {op: Until, next: {yes: done, no: c}}",
        ],
        "axxx|axxx",
    ),
    "nested sub-searches": (
        ["b: {op: Twice, body: c, next: answer}", "c: {op: Twice, body: d, next: done}", "d: {op: Stride}"],
        "ax|ax|ax|ax",
    ),
}


@pytest.mark.parametrize(("nodes", "expected"), SHAPES.values(), ids=SHAPES)
def test_graph_shapes(graph_file, nodes, expected):
    assert answer(graph_file, nodes) == expected


def test_on_limit_names_where_the_walk_goes(graph_file):
    nodes = ["b: {op: Stride, next: c}", "c: {op: Until, next: {yes: answer, no: b}}"]
    assert answer(graph_file, [*nodes, "late: {op: Stamp, mark: '!', next: answer}"], "on_limit: late") == "axxxxxx!"


def test_a_body_may_not_lead_back_to_its_own_node(graph_file):
    with pytest.raises(InputError, match="leads back to it"):
        answer(graph_file, ["b: {op: Twice, body: a, next: answer}"])


def test_the_step_limits_own_path_is_checked():
    with pytest.raises(InputError, match="reads Tally, which some path leaves unwritten"):
        graph_from_config({"nodes": {"a": {"op": "Stride", "next": "answer"}, "answer": {"op": "Tell"}}})


def test_an_operator_is_held_to_its_hints(graph_file):
    with pytest.raises(OperatorError, match=r"node 'b' \(Liar\): returned 'nothing'; its hints promise Tally"):
        answer(graph_file, ["b: {op: Liar, next: answer}"])


def test_each_target_gets_its_own_search_and_the_answer_sees_a_mosaic():
    edits = {
        "start": "name",
        "nodes.name": {"op": "TwoColours", "next": "each"},
        "nodes.each": {"op": "ForEach", "body": "score", "next": "answer"},
        "nodes.score.prompt": "Is there a {target}?",
        "nodes.gate.next.answer": "done",
        "nodes.backtrack.next.exhausted": "done",
        "nodes.answer.overview": True,
    }
    result = heeflow.load("paper", "scripted", edits).ask(IMAGE, "Which is on the left?")
    assert [(one.target, one.box.x0 < 400) for one in result.findings] == [("red square", True), ("blue square", False)]
    overview, mosaic = result.trace.events[-1].calls[0].views
    assert (overview.box.size, mosaic.pieces) == ((800, 600), tuple(result.evidence))


def test_scorers_compose_and_run_on_a_selection():
    nodes = {
        "grid": {"op": "Grid", "rows": 4, "cols": 4, "next": "like"},
        "like": {"op": "Similarity", "text": "red", "next": "sure"},
        "sure": {"op": "Confidence", "top": 2, "by": "similarity", "next": "more"},
        "more": {"op": "Confidence", "top": 1, "by": "similarity", "next": "answer"},
        "answer": {"op": "Answer"},
    }
    result = heeflow.load(graph_from_config({"preset": "scripted", "nodes": nodes})).ask(IMAGE, "Red?")
    assert ["confidence" in mark.scores for mark in result.trace.events[3].marks] == [True] * 3 + [False] * 13


def test_models_bind_by_name_and_a_weight_of_zero_loads_none():
    class Judge(ScriptedVlm):
        def write(self, prompts):
            return ["from the judge"] * len(prompts)

    edits = {"nodes.answer.models.vlm": "judge", "models.judge.use": "scripted", "nodes.score.vlm_weight": 0}
    assert set(load_graph("paper", "scripted", edits).models) == {"detector", "encoder", "judge"}
    result = heeflow.load("paper", "scripted", edits, models={"judge": Judge()}).ask(IMAGE, "Red?")
    assert (result.answer, result.calls["vlm"]) == ("from the judge", 1)


def test_the_answering_part_runs_again_on_a_finished_search():
    engine = heeflow.load("paper", "scripted").engine
    result = engine.submit(Query(IMAGE, "Red?", ("red", "blue"), other_options=(("green", "blue", "red"),))).result()
    assert (result.choice, result.other_answers) == ("A", [("red", "C")])
    assert [event.node for event in result.trace.events].count("detect") == 1
