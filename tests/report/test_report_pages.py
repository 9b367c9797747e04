import json
import re
from dataclasses import replace

import pytest

from heeflow.report.run_report import pack_search, search_file, write_run_report
from heeflow.report.search_report import render_notebook, render_report
from tests.report import browsing
from tests.report.browsing import expect, overflows
from tests.report.searches import COLOURS, HOSTILE, RED, fruitless_search, search

browser, page = browsing.browser, browsing.page


@pytest.fixture
def show(page, tmp_path):
    def open_page(text):
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        page.goto((tmp_path / "page.html").as_uri())

    return open_page


def camera(page):
    return [float(number) for number in page.locator(".surface > svg").get_attribute("viewBox").split()]


def seek(page, result, op):
    """Move the slider to the first visit of an operator."""
    index, event = next((index, event) for index, event in enumerate(result.trace.events) if event.op == op)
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
        event = seek(page, result, op)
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


def test_a_notebook_shows_the_search_and_hostile_text_stays_text(page, show):
    show('<meta charset="utf-8">' + render_notebook(search(HOSTILE)))
    frame = page.frame_locator("iframe")
    expect(frame.locator("h1")).to_have_text(HOSTILE)
    expect(frame.locator(".look").first).to_be_visible()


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
