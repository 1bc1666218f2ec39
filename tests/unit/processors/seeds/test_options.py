"""Test how multiple-choice options are read, and how an answer selects one."""

import pytest

from funicular.schemas.errors import UserError
from support.seed_files import get_answers

QUESTION = "What is 6 times 7?"
OPTIONS = ["40", "42", "44"]
STATEMENT_WITH_OPTIONS = f"{QUESTION}\n(A) 40\n(B) 42\n(C) 44"


@pytest.mark.parametrize(
    "fields",
    [
        {"options": {"B": "42", "A": "40", "C": "44", "D": None}, "answer": "B"},
        {"options": ["A)40", "B)42", "C)44"], "correct": "b"},
        {"options": OPTIONS, "answer": None, "label": "B"},
        {"choices": {"text": OPTIONS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"choices": [{"label": label, "text": text} for label, text in zip("ABC", OPTIONS, strict=True)], "ans": "B"},
        {"choices": "['40' '42'\n '44']", "answer": "(B)"},
        {"A": 40, "B": 42, "C": 44, "D": "", "answer": "B"},
        {"Option 1": "40", "Option 2": "42", "Option 3": "44", "Correct option": "B"},
        {"choice_1": "40", "choice_2": "42", "choice_3": "44", "answer": "Choice 2"},
        {"A": 40, "B": 42, "C": 44, "answer": "B. 42"},
        {"candidates": OPTIONS, "answer": "B"},
        {"answers": OPTIONS, "correct_answer": "B"},
        {"answer_1": 40, "answer_2": 42, "answer_3": 44, "correct_answer": "B"},
        *({"options": separator.join(OPTIONS), "answer": "B"} for separator in ("|", "; ", ", ", "\n")),
        {"question": STATEMENT_WITH_OPTIONS, "options": OPTIONS, "answer": "B"},
    ],
)
def test_option_layouts_give_same_statement_and_letter(read_rows, fields):
    [seed] = read_rows({"question": QUESTION} | fields)
    assert (seed.statement, seed.answer) == (STATEMENT_WITH_OPTIONS, "B")


@pytest.mark.parametrize(
    "fields",
    [
        {"A": 40, "B": 42, "C": 44, "answer": "A, C"},
        {"option_a": 40, "option_b": 42, "option_c": 44, "answer": "forty-two"},
    ],
)
def test_option_columns_are_kept_when_the_answer_is_not_one_label(read_rows, fields):
    [seed] = read_rows({"question": QUESTION} | fields)
    assert (seed.statement, seed.answer) == (STATEMENT_WITH_OPTIONS, fields["answer"])


@pytest.mark.parametrize("text", ["a ) 40 , b ) 42", "(A) 40; (B) 42", "A 40\nB 42"])
def test_labelled_options_in_one_string_are_not_split(read_rows, text):
    [seed] = read_rows({"question": QUESTION, "options": text, "answer": "B"})
    assert seed.statement == f"{QUESTION}\n{text}"


def test_answer_list_with_index_column_requires_answer_column_setting(read_rows):
    row = {"question": QUESTION, "answers": OPTIONS, "label": 1}
    with pytest.raises(UserError, match="pass --answer-column label"):
        read_rows(row)
    [seed] = read_rows(row, answer_column="label", option_index="zero")
    assert (seed.statement, seed.answer) == (STATEMENT_WITH_OPTIONS, "B")


def test_option_indexing_is_inferred_from_all_rows(read_rows):
    def read_answers(options, *answers, **settings):
        rows = ({"question": QUESTION, "choices": options, "answer": answer} for answer in answers)
        return get_answers(read_rows(*rows, **settings))

    assert read_answers(OPTIONS, *[1] * 300, 0)[-2:] == ["B", "A"]
    assert read_answers(OPTIONS, 2, 3, 9) == ["B", "C", None]
    assert read_answers(["5", "1", "9"], 1, 9) == ["1", "9"]
    assert read_answers(["5", "1", "9"], 1, 2, 0) == ["B", "C", "A"]
    assert read_answers(OPTIONS, 1, 2, option_index="one") == ["A", "B"]
    with pytest.raises(UserError, match="--option-index zero or --option-index one"):
        read_answers(OPTIONS, 1, 2)
