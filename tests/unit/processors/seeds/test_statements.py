"""Test how a statement is assembled from its question, context and tables, without format requests."""

import pytest

QUESTION = "What is 6 times 7?"
VALID_ROW = {"question": QUESTION, "answer": "42"}


@pytest.mark.parametrize(
    ("fields", "prefix"),
    [
        ({"passage": "Ann has 6 bags."}, "Ann has 6 bags. "),
        ({"problem": "Ann has 6 bags."}, "Ann has 6 bags. "),
        ({"context": {"title": "Bags", "text": "Ann has 6 bags."}}, "Ann has 6 bags. "),
        ({"pre_text": ["Ann has 6 bags."], "post_text": ["Each holds 7."]}, "Ann has 6 bags. Each holds 7. "),
        ({"table": "a | b\n6 | 7", "context": "See the table."}, "See the table. a | b\n6 | 7\n"),
        ({"table": [["a", "b"], [6, 7]]}, "a | b\n6 | 7\n"),
        ({"table": {"a": [6], "b": [7]}}, "a | b\n6 | 7\n"),
        ({"table": {"header": ["a", "b"], "rows": [[6, 7]]}}, "a | b\n6 | 7\n"),
    ],
)
def test_passages_and_tables_precede_the_question(read_rows, fields, prefix):
    assert read_rows(VALID_ROW | fields)[0].statement == prefix + QUESTION


@pytest.mark.parametrize(
    "template",
    [
        "Return your final response within \\boxed{}. @",
        "Solve the following math problem step by step. The last line of your response should be of the form "
        "Answer: $Answer (without quotes) where $Answer is the answer to the problem.\n\n@\n\nRemember to put your "
        'answer on its own line after "Answer:".',
        "Solve the following math problem. Make sure to put the answer (and only answer) inside \\boxed{}.\n\n@",
        "@ Let's think step by step and output the final answer within \\boxed{}.",
        "@\n\nPresent the answer in LaTex format: \\boxed{Your answer}",
        "@ Show your work in <think> </think> tags. Return the final answer in <answer> </answer> tags.",
        "@ Put your final answer in $\\boxed{}$.",
        "@\n请一步步推理，并把最终答案放在\\boxed{}中。",
    ],
)
@pytest.mark.parametrize("problem", [QUESTION, "Find the slope of the line.", "Let $2a = 4$. Solve for $a$."])
def test_format_requests_are_removed(read_rows, template, problem):
    assert read_rows({"question": template.replace("@", problem), "answer": "42"})[0].statement == problem


@pytest.mark.parametrize(
    "statement",
    [
        "Solve 2x + 3 = 7 step by step.",
        "Let $\\boxed{N}$ be the number of divisors of N. Find $\\boxed{12}$.",
        "Halve 3. Write your answer as a common fraction in \\boxed{}.",
        "A poem has 9 lines of 4 words. How many words come before the last line?",
        "Find x in the diagram below. [asy]dot((0,0));[/asy]",
        "A mover boxed 12 plates. Give the answer.",
    ],
)
def test_problem_text_is_not_removed_as_format_request(read_rows, statement):
    assert read_rows({"question": statement, "answer": "42"})[0].statement == statement
