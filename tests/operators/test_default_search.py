"""The default graph, on scripted models."""

import pytest

import heeflow
from heeflow import Box, Detections, DetectorModel, Entity
from heeflow.runtime.records import Query
from heeflow.testing import ScriptedVlm, squares

SIZE = (4000, 3000)
RED, BLUE = Box(3820, 2840, 3950, 2970), Box(600, 400, 730, 530)
PAIR = squares(SIZE, {"red": RED, "blue": BLUE})


class Finds(DetectorModel):
    def __init__(self, *entities):
        self.entities = entities

    def detect(self, sweeps):
        return [Detections(self.entities) for _ in sweeps]


class LikesA(ScriptedVlm):
    def weigh(self, prompts):
        biased = [(odds[0] * 1e4, *odds[1:]) if len(odds) > 2 else odds for odds in super().weigh(prompts)]
        return [tuple(chance / sum(odds) for chance in odds) for odds in biased]


def ask(image, question, options=None, overrides=None, graph="default", **models):
    with heeflow.load(graph, "scripted", overrides, models=models) as searcher:
        return searcher.ask(image, question, options)


def looks(result):
    return {call.views for event in result.trace.events for call in event.calls if call.role == "vlm"}


def test_a_speck_that_the_detector_misses_is_found_in_a_few_looks():
    result = ask(PAIR, "What is on the red square?", detector=Finds())
    [box] = result.evidence
    assert (result.answer, result.confident) == ("red", True)
    assert len(looks(result)) <= 3
    assert box.overlap(RED) > 0.9
    assert box.area < 0.05 * SIZE[0] * SIZE[1]


def test_without_the_residual_that_speck_is_out_of_reach():
    result = ask(PAIR, "What is on the red square?", graph="ablations/default/no-residual", detector=Finds())
    assert not any(box.area < 0.05 * SIZE[0] * SIZE[1] and box.overlap(RED) for box in result.evidence)


def test_a_target_on_a_tile_seam_ends_inside_its_window():
    for x in range(560, 720, 40):
        target = Box(x, 1400, x + 140, 1540)
        assert ask(squares(SIZE, {"red": target}), "What is on the red square?").evidence[0].contains(target)


def test_a_thing_that_is_not_there_ends_unconfident_after_one_step():
    result = ask(PAIR, "What is on the green square?")
    assert (result.confident, result.steps) == (False, 1)


def test_a_stated_place_chooses_between_look_alikes():
    image = squares(SIZE, [("red", RED), ("red", BLUE)])
    assert ask(image, "What is on the red square at the far left?").evidence[0].overlap(BLUE) > 0.9
    assert ask(image, "What is on the red square at the bottom right?").evidence[0].overlap(RED) > 0.9


@pytest.mark.parametrize(
    ("question", "options", "answer"),
    [
        ("Is the red square on the left or right side of the blue square?", ["left", "right"], "right"),
        ("Is the blue square left or right of the red square?", None, "to the left"),
        ("Is the blue square above or below the red square?", None, "above"),
        ("Where is the red square relative to the blue square?", None, "below and to the right"),
        (
            "Where is the blue square compared with the red square?",
            ["above", "top left", "below", "top right"],
            "top left",
        ),
        ("Is the red square to the upper right of the blue square?", None, "No"),
        ("Is the red square below and to the right of the blue square?", None, "Yes"),
        ("Is the red square above the blue square?", ["Yes", "No"], "No"),
        ("Is the red square to the right of the blue square?", None, "Yes"),
        ("Which is further left, the red square or the blue square?", ["red", "blue"], "blue"),
        ("Which is lower, the red square or the blue square?", None, "The red square"),
    ],
)
def test_a_relation_is_measured_between_the_two_boxes(question, options, answer):
    result = ask(PAIR, question, options)
    found = {finding.target: finding.box for finding in result.findings}
    assert (result.answer, result.confident) == (answer, True)
    assert found["red square"].overlap(RED) > 0.9
    assert found["blue square"].overlap(BLUE) > 0.9


@pytest.mark.parametrize(("degree", "choice"), [("closest to", "B"), ("furthest from", "A")])
def test_rivals_are_compared_by_their_distance_from_a_landmark(degree, choice):
    image = squares(SIZE, {"red": RED, "blue": BLUE, "green": (1500, 400, 1630, 530)})
    assert ask(image, f"Which of these is {degree} the green square?", ["red square", "blue square"]).choice == choice


def test_a_view_of_the_right_sort_is_not_enough_for_confidence():
    class SeesNoKite(ScriptedVlm):
        def weigh(self, prompts):
            said = super().weigh(prompts)
            return [(0, 1) if "a red kite" in one.text else odds for one, odds in zip(prompts, said, strict=True)]

    question = "What is on the red kite?"
    assert not ask(PAIR, question, vlm=SeesNoKite()).confident
    assert ask(PAIR, question, graph="ablations/default/no-verify", vlm=SeesNoKite()).confident


def test_a_comparison_of_size_is_not_answered_with_a_direction():
    assert ask(PAIR, "How big is the red square compared to the blue square?").answer in ("red", "blue")


def test_one_thing_is_placed_in_the_frame():
    assert ask(PAIR, "Where is the red square?", ["top left", "centre", "bottom right"]).choice == "C"


def test_a_relation_in_depth_goes_to_the_vlm_as_a_mosaic_with_places_stated():
    result = ask(PAIR, "Where is the red square relative to the blue square?", ["to its left", "behind it"])
    [call] = result.trace.events[-1].calls
    assert len(call.views[0].pieces) == 2
    assert "the red square is below and to the right" in call.text


@pytest.mark.parametrize("number", [0, 1, 3, 6])
def test_instances_are_counted_each_with_its_box(number):
    reds = [Box(300 + 600 * at, 200 + 450 * at, 400 + 600 * at, 300 + 450 * at) for at in range(number)]
    image = squares(SIZE, [*(("red", box) for box in reds), ("blue", (3500, 200, 3570, 270))])
    result = ask(image, "How many red squares are there?", detector=Finds())
    assert (result.answer, result.confident) == (str(number), number > 0)
    assert sorted(sum(box.overlap(red) > 0.5 for box in result.evidence) for red in reds) == [1] * number


def test_one_across_a_seam_and_two_that_touch_make_three():
    reds = [Box(600, 550, 760, 710), Box(2000, 2000, 2080, 2080), Box(2080, 2000, 2160, 2080)]
    detector = Finds(*(Entity(box, "square") for box in reds[1:]))
    result = ask(
        squares(SIZE, [("red", box) for box in reds]), "Count the red squares.", ["2", "3", "4"], detector=detector
    )
    assert (result.answer, len(result.evidence)) == ("3", 3)


def test_a_whole_image_question_is_put_as_the_plain_model_would_put_it():
    ours, plain = (ask(PAIR, "Describe this.", graph=graph) for graph in ("default", "baselines/direct"))
    assert (ours.answer, ours.steps, ours.evidence) == (plain.answer, 0, [(0, 0, *SIZE)])
    assert [(call.views, call.text) for call in ours.trace.events[-1].calls] == [
        (call.views, call.text) for call in plain.trace.events[-1].calls
    ]


def test_the_encoder_and_both_orders_outvote_a_liking_for_one_letter():
    image, options = squares(SIZE, {"blue": BLUE}), ["red", "blue", "green"]
    question = "What colour is the square?"
    assert ask(image, question, options, vlm=LikesA()).answer == "blue"
    assert ask(image, question, options, graph="ablations/default/no-vote", vlm=LikesA()).answer == "red"


@pytest.mark.parametrize("question", ["What colour is the square?", "What is the main colour of the picture?"])
def test_other_option_orders_are_answered_from_the_same_search(question):
    query = Query(squares(SIZE, {"blue": BLUE}), question, ("red", "blue"), other_options=(("blue", "red"),))
    result = heeflow.load("default", "scripted").engine.submit(query).result()
    assert (result.choice, result.other_answers) == ("B", [("blue", "A")])
