import pytest
from hypothesis import given
from hypothesis import strategies as st

from heeflow import Question, fill, read_choice
from heeflow.graph.choices import split_options

OPTIONS = ("green", "red", "blue", "light blue")


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        *((reply, "B") for reply in ("B", "(B)", "b.", " B. red", "Answer: B", "**B**", "red", "It is RED.")),
        ("B. I am fairly sure of it", "B"),
        ("The answer is b", "B"),
        ("The answer is a red one", "B"),
        ("A red kite.", "B"),
        ("light blue", "D"),
        *((reply, None) for reply in ("", "I cannot tell", "E", "red or green", "bored")),
    ],
)
def test_replies_name_the_right_option(reply, letter):
    assert read_choice(reply, OPTIONS) == letter


def test_numbers_are_matched_whole():
    assert [read_choice(reply, ("1", "1.50", "007", "15")) for reply in ("1.50", "007", "7", "It is 1.")] == [
        "B",
        "C",
        None,
        "A",
    ]


@given(st.text(), st.lists(st.text(), max_size=5))
def test_the_parsers_never_raise(reply, options):
    assert read_choice(reply, options) in (None, *"ABCDE"[: len(options)])
    assert len(split_options(reply)[1]) != 1


@pytest.mark.parametrize(
    "text",
    [
        "What colour?\nA. red\nB. blue",
        "Question: What colour?\nOptions:\nA. red\nB. blue\nPlease select the correct answer. \n",
        "What colour? The choices are listed below:\r\n(A) red\r\n(B) blue\r\nThe best answer is:",
        "What colour? (A) red (B) blue",
    ],
)
def test_options_written_into_a_prompt_are_understood(text):
    assert split_options(text) == ("What colour?", ("red", "blue"))


def test_a_question_with_no_options_is_left_whole():
    assert split_options("Is vitamin A. on the label?") == ("Is vitamin A. on the label?", ())


def test_users_braces_stay_text():
    question = Question("{options} {x} ${oc.env:HOME}", ("{question}", "=1+1"))
    assert fill("{question}|{options}", question) == "{options} {x} ${oc.env:HOME}|A. {question}\nB. =1+1"
