"""The default graph with the cpu preset's real weights."""

import pytest

import heeflow
from heeflow.evaluation.scenes import example
from heeflow.runtime.records import Query

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def scene():
    return example()


@pytest.fixture(scope="module")
def searcher():
    with heeflow.load("default", "cpu") as loaded:
        yield loaded


def test_the_built_in_example_is_read_from_a_small_box(searcher, scene):
    chosen, written = searcher.ask_many([(scene.image, scene.question, scene.options), (scene.image, scene.question)])
    assert (chosen.choice, chosen.confident) == (scene.answer, True)
    assert chosen.answer in written.answer
    assert chosen.evidence[0].overlap(scene.box) > 0.9
    assert chosen.evidence[0].area < 0.05 * scene.image.width * scene.image.height
    assert written.calls["detector"] == 0


def test_what_is_not_there_is_not_confident(searcher, scene):
    assert not searcher.ask(scene.image, "What colour is the elephant?").confident


def test_questions_run_together_match_questions_run_alone(searcher, scene):
    image = scene.image.crop(scene.box.window(500, 400, heeflow.Box(0, 0, *scene.image.size)))
    queries = [Query(image, scene.question, scene.options), Query(image, "What colour is the sail?", ("blue", "red"))]
    together = [future.result() for future in list(map(searcher.engine.submit, queries))]
    for query, result in zip(queries, together, strict=True):
        searcher.engine.forget()
        alone = searcher.engine.submit(query).result()
        assert alone.choice == result.choice
        assert alone.score == pytest.approx(result.score, abs=0.05)
