import json
import re
from dataclasses import replace

import pytest

import heeflow
from heeflow.cli.main import main
from heeflow.report.run_report import pack_search, search_file, write_run_report
from heeflow.report.search_report import render_report
from heeflow.runtime.records import Finding
from heeflow.testing import squares
from heeflow.vision.box import Box
from heeflow.vision.picture import Picture
from tests.report import browsing
from tests.report.browsing import expect, overflows
from tests.report.searches import COLOURS, HOSTILE, RED, SCENE, fruitless_search, search

browser, page = browsing.browser, browsing.page


@pytest.fixture
def show(page, tmp_path):
    def open_page(text):
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())

    return open_page


def camera(page):
    return [float(number) for number in page.locator(".surface > svg").get_attribute("viewBox").split()]


def seek(page, result, op, kind=None):
    """Move the slider to the first visit of an operator that made marks of that kind, if one is named."""
    index, event = next(
        (index, event)
        for index, event in enumerate(result.trace.events)
        if event.op == op and kind in (None, *(mark.kind for mark in event.marks))
    )
    page.get_by_label("Step", exact=True).fill(str(index))
    return event


def test_the_answer_leads_and_its_evidence_zooms_the_picture(page, show):
    show(render_report(search("Where is the red square?", COLOURS)))
    expect(page.locator(".answer")).to_have_text("red")
    expect(page.locator(".options .chosen")).to_have_text("Ared")
    page.locator(".crop").click()
    x, y, width, height = camera(page)
    assert x < RED[0] < RED[2] < x + width < x + 800 and y < RED[1] < RED[3] < y + height
    page.locator(".surface").drag_to(page.locator(".surface"), target_position={"x": 700, "y": 250})
    assert camera(page)[0] < x
    page.get_by_label("Whole picture").click()
    assert camera(page)[2] >= 1599
    page.set_viewport_size({"width": 360, "height": 740})
    assert not overflows(page)


def test_the_slider_draws_each_step_and_lights_its_node(page, show):
    result = fruitless_search()
    show(render_report(result))
    expect(page.locator(".verdict .badge")).to_have_text("No convincing evidence")
    for op, kind in [("Detect", "entity"), ("Merge", "cluster"), ("Residual", "residual"), ("Backtrack", "backtrack")]:
        event = seek(page, result, op, None if op == "Backtrack" else kind)
        expect(page.locator(".diagram .node.active")).to_have_attribute("data-node", event.node)
        made = [mark for mark in event.marks if mark.kind == kind]
        expect(page.locator(f'.shapes [data-kind="{kind}"]')).to_have_count(len(made) or 1)
    expect(page.locator(".row.head")).to_have_text("regionsimilarityconfidencescore")
    page.locator(".look").first.click()
    expect(page.locator("dialog pre")).to_contain_text("Where is the yellow square?")


def test_sub_searches_have_a_tree_each_and_plug_in_scores_a_column(page, show):
    result = search()
    events = [
        replace(event, target=target, marks=tuple(replace(mark, scores={"glow": glow}) for mark in event.marks))
        for target, glow in (("the cat", 0.25), ("the dog", 0.75))
        for event in result.trace.events
    ]
    show(render_report(replace(result, trace=replace(result.trace, events=tuple(events)))))
    expect(page.locator(".rows h3")).to_have_text(["Looking for the cat", "Looking for the dog"])
    expect(page.locator(".rows h3 + .row .score")).to_have_text(["0.25", "0.75"])


TILED = """
extends: paper
start: cues
nodes:
  cues: {op: TwoSquares, next: each}
  each: {op: ForEach, body: tiles, next: answer}
  tiles: {op: Grid, rows: 5, cols: 8, next: rank}
  rank: {op: Similarity, next: verify}
  verify: {op: Confidence, name: presence, top: 2, by: similarity, prompt: "Is there a {target}?", next: score}
  score: {vlm_weight: 0}
  gate: {next: {answer: done}}
  backtrack: {next: {exhausted: done}}
"""


class TwoSquares(heeflow.Operator):
    """Names two targets."""

    def run(self, question: heeflow.Question) -> heeflow.Targets:
        return heeflow.Targets((heeflow.Target("red square"), heeflow.Target("green square")))


def test_a_step_shows_the_score_that_it_gave_and_evidence_stays_in_its_targets_tree(page, show, graph_file):
    with heeflow.load(graph_file(TILED), "scripted") as searcher:
        result = searcher.ask(squares((1600, 900), SCENE), "Is the red square left of the green square?")
    show(render_report(result))
    expect(page.locator(".rows h3")).to_have_text(["Looking for red square", "Looking for green square"])
    expect(page.locator(".row .found")).to_have_count(2)
    event = seek(page, result, "Confidence", "tile")
    expect(page.locator(".caption")).to_contain_text("presence of 2 tiles")
    given = sorted(mark.scores["presence"] for mark in event.marks if "presence" in mark.scores)
    expect(page.locator(".labels span")).to_have_text([f"{score:.2f}" for score in given])
    expect(page.locator(".row.active")).to_have_count(2)


def test_the_picture_follows_the_steps_until_the_reader_zooms(page, show):
    result = search()
    show(render_report(result))
    seek(page, result, "Answer")
    x, y, width, height = camera(page)
    assert x < RED[0] < RED[2] < x + width < x + 800 and y < RED[1] < RED[3] < y + height
    page.get_by_label("Zoom out").click()
    chosen = camera(page)
    seek(page, result, "Score")
    assert camera(page) == chosen


def test_evidence_is_laid_over_the_picture_only_where_it_is_sharper(page, show):
    picture, result = Picture(squares((6000, 1000), SCENE), "wide"), search()
    findings = [Finding(Box(*RED), "square", 1), Finding(picture.box, "everything", 1)]
    trace = replace(result.trace, events=())
    show(render_report(replace(result, findings=findings, trace=trace, find_picture=lambda: picture)))
    expect(page.locator(".surface g image")).to_have_attribute("width", "512")


def test_counted_instances_are_numbered_alike_in_the_crops_and_on_the_picture(page, show):
    findings = [Finding(Box(*box), "squares", 0.9) for _, box in SCENE[:2]] + [Finding(Box(9, 9, 99, 99), "corner", 1)]
    show(render_report(replace(search(), findings=findings)))
    expect(page.locator(".crop b")).to_have_text(["1 · squares", "2 · squares", "corner"])
    expect(page.locator(".labels span")).to_have_text(["1", "2", "corner"])


def test_a_notebook_shows_the_search_and_hostile_text_stays_text(page, show):
    show('<meta charset="utf-8">' + search(HOSTILE)._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(HOSTILE)
    expect(frame.locator(".look").first).to_be_visible()


def test_eval_writes_a_report_whose_questions_open_their_searches(page, tmp_path):
    squares((1600, 900), SCENE).save(tmp_path / "scene.png")
    asked = {"image": "scene.png", "question": "Where is the red square?", "options": COLOURS, "boxes": [RED]}
    rows = [asked | {"answer": "A"}, asked | {"answer": "B"}, asked | {"answer": "A", "image": "missing.png"}]
    data, out = tmp_path / "questions.jsonl", tmp_path / "run"
    data.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.raises(SystemExit, match="0"):
        main(["eval", "paper", str(data), "--preset", "scripted", "--out", str(out)])
    page.goto((out / "report.html").as_uri())
    expect(page.locator(".question .badge")).to_have_text(["right", "wrong", "failed"])
    page.locator(".question").nth(1).click()
    expect(page.locator("#steps")).to_contain_text("expected green")
    expect(page.locator("#viewer .answer")).to_have_text("red")
    expect(page.locator('.shapes [data-kind="expected"] rect')).to_have_attribute("x", str(RED[0]))


def test_a_run_filters_25000_questions_and_opens_their_searches(page, tmp_path):
    rows = [
        {"id": f"../{index}", "question": f"Question {index}", "answer": "red", "correct": index % 4 > 0}
        | {"category": "text" if index < 1000 else HOSTILE, "error": None, "seconds": 1.5}
        for index in range(25_000)
    ]
    rows[8] |= {"error": "photo.jpg: the file is cut short"}
    summary = {"questions": 25_000, "correct": 18_750, "failed": 1, "accuracy": 0.75, "by_category": {"text": 0.75}}
    (tmp_path / "summary.json").write_text(json.dumps(summary))
    (tmp_path / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    script = search_file(tmp_path, "../4")
    script.parent.mkdir()
    script.write_text(pack_search(search(), len(rows)))
    assert script.stat().st_size < 30_000
    page.goto(write_run_report(tmp_path).as_uri())
    expect(page.locator("#totals .answer")).to_have_text("75.0% right")
    page.get_by_label("Category", exact=True).select_option("text")
    page.get_by_role("button", name=re.compile("^wrong")).click()
    expect(page.locator("#pager")).to_contain_text("1 to 100 of 249")
    page.locator(".question").nth(1).click()
    expect(page.locator("#viewer .answer")).to_have_text("red")
    page.locator("#steps").get_by_text("Next").click()
    expect(page.locator("#viewer h1")).to_have_text("Question 12")
    page.get_by_text("All questions").click()
    page.get_by_role("button", name=re.compile("^failed")).click()
    expect(page.locator(".question")).to_contain_text("the file is cut short")
    page.set_viewport_size({"width": 360, "height": 740})
    assert not overflows(page)
