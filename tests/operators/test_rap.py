"""RAP's known paths on scripted models."""

import pytest

import heeflow
from heeflow import Box
from heeflow.testing import ScriptedVlm, squares

# Eight by eight tiles of 112 pixels. The red ones lie far apart, in different rows and columns.
SIZE = (896, 896)
UPPER, LOWER = Box(672, 112, 784, 224), Box(112, 672, 224, 784)
IMAGE = squares(SIZE, [("red", UPPER), ("red", LOWER)])


class Oracle(ScriptedVlm):
    """`enough` gives P(Yes) from the number of tiles shown."""

    def __init__(self, enough):
        self.enough, self.answered_from = enough, None

    def weigh(self, prompts):
        odds = (self.enough(len(prompt.shots[0].view.pieces) or 64) for prompt in prompts)
        return [(yes, 1 - yes) for yes in odds]

    def write(self, prompts):
        [self.answered_from] = prompts
        return super().write(prompts)


def ask(vlm=None, image=IMAGE, options=None, **overrides):
    with heeflow.load("baselines/rap", "scripted", overrides, models={"vlm": vlm or ScriptedVlm()}) as searcher:
        return searcher.ask(image, "Where is the red square?", options)


def visits(result, node):
    return [event for event in result.trace.events if event.node == node]


@pytest.mark.parametrize(("size", "count", "last"), [((4000, 500), 18, (416, 52)), ((300, 112), 3, (76, 112))])
def test_tiles_start_at_the_corner_and_follow_the_images_size(size, count, last):
    [tiles] = visits(ask(image=squares(size, {}), max_steps=0), "tiles")
    assert (len(tiles.marks), tiles.marks[-1].boxes[0].size) == (count, last)


def test_children_keep_a_quarter_a_half_and_three_quarters_of_the_best_tiles():
    children = visits(ask(max_steps=1), "prune")[0].marks
    assert [len(child.boxes) for child in children] == [16, 32, 48]
    assert all({UPPER, LOWER} <= set(child.boxes) for child in children)


def test_priority_moves_from_retrieval_to_confidence():
    result = ask(Oracle(lambda tiles: 1 - tiles / 100), max_steps=2, **{"nodes.prune.keep": [0.04]})
    [root], [pair], [single] = (event.marks[:1] for event in visits(result, "rank"))
    assert root.scores["score"] == pytest.approx(2 * 0.36 - 1)
    # Two matching tiles on a diagonal fill half of their 2 x 2 grid.
    assert (pair.scores["retrieval"], single.scores["retrieval"]) == pytest.approx((1, 2), abs=0.01)
    assert pair.scores["score"] == pytest.approx(0.8 * 1 + 0.2 * 0.96, abs=0.01)
    assert single.scores["score"] == pytest.approx(0.2 * 2 + 0.8 * 0.98, abs=0.01)


def test_the_answer_is_read_from_the_surest_mosaic_alone_in_its_layout():
    vlm = Oracle(lambda tiles: 0.9 if tiles == 2 else 0.6 - tiles / 200)
    result = ask(vlm)
    [shot] = vlm.answered_from.shots
    mosaic = shot.render(shot.view.size)
    assert mosaic.size == (224, 224)
    black, red = (0, 0, 0), (255, 0, 0)
    assert [mosaic.getpixel((x, y)) for y in (56, 168) for x in (56, 168)] == [black, red, red, black]
    assert (result.answer, result.score, result.confident) == ("red", 0.9, True)


def test_the_threshold_is_out_of_reach_until_its_third_drop():
    stops = visits(ask(Oracle(lambda tiles: 1 - tiles / 10_000)), "stop")
    # The budget is 5 log4 64 = 15 pops, then 20, then 25.
    assert (len(stops), stops[-1].route, stops[-1].note) == (26, "stop", "pop 26, threshold 0.9")


def test_it_does_not_stop_before_a_single_tile_has_been_popped():
    routes = [event.route for event in visits(ask(Oracle(lambda _: 0.9), **{"nodes.stop.threshold": 0}), "stop")]
    assert routes[-2:] == ["leaf", "stop"]
    assert set(routes[:-2]) == {"prune"}


def test_the_step_limit_counts_pops():
    result = ask(Oracle(lambda _: 0.1), **{"nodes.stop.max_pops": 4})
    assert len([event for event in visits(result, "stop") if event.route != "stop"]) == 4
    assert (result.evidence, result.confident) == ([Box(0, 0, *SIZE)], False)


def test_options_reach_the_vlm_but_not_the_encoder():
    result = ask(options=["top", "bottom"], max_steps=0)
    assert "A. top\nB. bottom" in visits(result, "confidence")[0].calls[0].text
    assert visits(result, "retrieve")[0].calls[0].text == "Where is the red square?"


def test_an_image_of_one_tile_is_answered_whole():
    result = ask(image=squares((64, 64), {"red": (8, 8, 56, 56)}))
    assert (result.answer, result.steps, result.evidence) == ("red", 0, [Box(0, 0, 64, 64)])
