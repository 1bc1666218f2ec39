import pytest

from funicular.processors.exact.word_problems.questions import parse_question


@pytest.mark.parametrize(
    ("question_text", "expected"),
    [
        ("How many pages did Mr. Lee read today?", "Mr. Lee read 12 pages today"),
        ("How many more pens does she need to buy?", "she needs to buy 12 more pens"),
        ("How much will the two hats cost?", "the two hats will cost $12"),
        ("How many pens are there in the box?", "there are 12 pens in the box"),
        ("How many of them are red?", "12 of them are red"),
        ("How many guests attended the party?", "12 guests attended the party"),
        ("How many pens did she give Ivan?", "the number of pens she gave Ivan is 12"),
        ("How much change does he get?", "he gets $12 in change"),
        ("What was the total cost of the trip?", "the total cost of the trip was $12"),
        ("How long will it take him to finish?", "it will take him 12 minutes to finish"),
        ("How old is Zoe now?", "Zoe is 12 years old now"),
        ("What percentage of the pens are red?", None),
        ("How many pens does she have, and how many hats?", None),
        ("How far does she walk?", None),
    ],
)
def test_question_is_converted_to_its_answer_clause(question_text, expected):
    question = parse_question(f"It costs $3 and takes 4 minutes. {question_text}", "3 × 4 = 12 minutes")
    assert (question and question.format_answer(12)) == expected
