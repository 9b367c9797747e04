from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import heeflow
from heeflow.report.annotate import annotate
from heeflow.report.search_report import render_notebook, render_report
from heeflow.runtime.records import Call, Finding
from heeflow.vision.box import Box
from heeflow.vision.picture import Picture
from heeflow.vision.view import Shot, View
from tests.report.searches import HOSTILE, data_in, decoded, fruitless_search, search


def test_the_report_holds_every_step_and_the_answer():
    result = search()
    data = data_in(render_report(result))
    assert [event["node"] for event in data["events"]] == [event.node for event in result.trace.events]
    assert data["outcome"]["answer"] == "red"
    assert decoded(data["picture"]["src"]).size == (1600, 900)


def test_the_report_names_the_image_but_not_its_folders():
    page = render_report(replace(search(), image="/home/someone/private/street.jpg"))
    assert "street.jpg" in page and "someone" not in page


def test_each_look_is_the_view_that_the_vlm_was_given_masks_included():
    result = fruitless_search()
    calls = [call for event in result.trace.events for call in event.calls if call.role == "vlm"]
    looks = [look for event in data_in(render_report(result))["events"] for look in event["looks"]]
    pictures = {shot["number"]: shot["src"] for look in looks for shot in look["shots"] if "src" in shot}
    assert any(call.views[0].hide for call in calls)
    for call, look in zip(calls, looks, strict=True):
        seen = np.asarray(Shot(result.picture, call.views[0]).render(call.sizes[0]), float)
        assert np.abs(np.asarray(decoded(pictures[look["shots"][0]["number"]])) - seen).mean() < 3
        assert look["text"] == call.text


def test_an_8k_image_of_noise_with_400_looks_stays_under_5_mb():
    # Noise at the scale that survives shrinking is the worst case for JPEG.
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 256, (540, 960, 3), np.uint8))
    picture = Picture(noise.resize((7680, 4320), Image.Resampling.NEAREST), "noise")
    boxes = [Box(15 * index, 8 * index, 15 * index + 900, 8 * index + 900) for index in range(400)]
    calls = [Call("vlm", "vlm", "weigh", (View(box),), ((512, 512),), "Is it?", {"Yes": 1}, False, 0) for box in boxes]
    events = tuple(replace(search().trace.events[0], calls=(call,)) for call in calls)
    findings = [Finding(box, "thing", 1) for box in boxes[:8]]
    trace = replace(search().trace, events=events)
    page = render_report(replace(search(), trace=trace, findings=findings, find_picture=lambda: picture))
    assert len(page.encode()) < 5_000_000
    shots = [event["looks"][0]["shots"][0] for event in data_in(page)["events"]]
    assert len(shots) == 400
    assert all(list(decoded(shot["src"]).size) == shot["kept"] < shot["size"] for shot in shots)


@pytest.mark.parametrize("render", [render_report, render_notebook])
def test_a_question_never_becomes_markup(render):
    assert "<img src=x" not in render(search(HOSTILE))


def test_the_annotated_picture_enlarges_the_evidence():
    pixels = np.asarray(annotate(search()))
    red = (pixels == (255, 0, 0)).all(axis=2)
    on_the_picture, in_the_inset = red[:, :1310].sum(), red[:, 1330:].sum()
    assert 0 < on_the_picture < in_the_inset / 4


def test_the_annotated_picture_takes_any_amount_of_text_and_evidence():
    findings = [Finding(Box(30 * index, 0, 30 * index + 3, 3), "赤い四角" * 20, 0.5) for index in range(40)]
    crowded = replace(search(), question="word " * 200, answer="x" * 900, findings=findings)
    margin = np.asarray(annotate(crowded))[:, -24:]
    assert (margin == margin[0, 0]).all()


@pytest.mark.parametrize("size", [(1, 1), (499, 1), (6000, 20), (20, 3000)])
def test_odd_shapes_can_be_shown(size, tmp_path):
    with heeflow.load("paper", preset="scripted", overrides={"max_steps": 2}) as searcher:
        searcher.ask(Image.new("RGB", size, "white"), "What is it?").save(tmp_path)
    assert data_in((tmp_path / "report.html").read_text(encoding="utf-8"))["picture"]["size"] == list(size)
    assert Image.open(tmp_path / "annotated.png").width == 1800
