"""Test how rows with input and output cases are read."""

import json

import pytest

from funicular.schemas.contest import MAX_TESTS_CHARS, decode_contest_tests
from funicular.schemas.problem import Domain

STATEMENT = "Read n and print 3n."
PROGRAM = "print(3 * int(input()))\n"
INPUTS, OUTPUTS = ["1\n", "4\n"], ["3\n", "12\n"]
APPS_CASES = json.dumps({"inputs": INPUTS, "outputs": OUTPUTS})
CASE_LIST = [{"input": text, "output": output} for text, output in zip(INPUTS, OUTPUTS, strict=True)]
CALL_CASES = {"fn_name": "triple", "inputs": [[1], [4]], "outputs": [3, 12]}
LAYOUTS = {
    "apps": {"question": STATEMENT, "solutions": json.dumps(["print 3", PROGRAM]), "input_output": APPS_CASES},
    "taco_lines": {
        "question": STATEMENT,
        "solutions": json.dumps(["import numpy\nprint(1)", PROGRAM]),
        "input_output": json.dumps({"inputs": [["1"], ["4"]], "outputs": [["3"], ["12"]]}),
    },
    "code_contests": {
        "description": STATEMENT,
        "public_tests": {"input": INPUTS[:1], "output": OUTPUTS[:1]},
        "private_tests": {"input": [], "output": []},
        "generated_tests": {"input": INPUTS, "output": OUTPUTS},
        "solutions": {"language": [1, 3.0], "solution": ["print(3 * input())", PROGRAM]},
        "incorrect_solutions": {"language": [3], "solution": ["print(0)"]},
        "difficulty": 7,
        "cf_rating": 800,
    },
    "deepcoder": {
        "problem": STATEMENT,
        "solutions": [f"```python\n{PROGRAM}```"],
        "tests": json.dumps([{"type": "stdin_stdout"} | case for case in CASE_LIST]),
    },
    "prime_intellect": {
        "prompt": STATEMENT,
        "gold_standard_solution": PROGRAM,
        "verification_info": {"test_cases": CASE_LIST},
    },
    "indented": {"question": STATEMENT, "solutions": json.dumps([PROGRAM], indent=1), "input_output": APPS_CASES},
    "verl_other_key_first": {"prompt": STATEMENT, "ground_truth": APPS_CASES.replace("{", '{"id": 1, ')},
    "verl_serialized_twice": {"prompt": STATEMENT, "ground_truth": json.dumps(APPS_CASES)},
    "verl": {"prompt": [{"role": "user", "content": STATEMENT}], "reward_model": {"ground_truth": APPS_CASES}},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_code_seed(read_rows, layout):
    [seed] = read_rows(LAYOUTS[layout])
    assert (seed.domain, seed.statement, seed.level) == (Domain.CODE, STATEMENT, None)
    assert seed.answer == ("" if layout.startswith("verl") else PROGRAM)
    assert json.loads(seed.tests) == json.loads(APPS_CASES)


@pytest.mark.parametrize("time_limit", ["0.5 - 1.5 seconds", "1,5", "15e-1", "1.5E+00", "1500 ms", 1.5])
def test_the_time_limit_and_the_comparison_rules_are_read(read_rows, time_limit):
    rules = " The relative error must not exceed $10^{-4}$. You may print each letter in any case."
    [seed] = read_rows(LAYOUTS["apps"] | {"question": STATEMENT + rules, "time_limit": time_limit})
    tests = decode_contest_tests(seed.tests)
    assert (tests.time_limit_s, tests.tolerance, tests.ignore_case) == (1.5, 1e-4, True)


def test_oversized_cases_are_dropped_and_the_longest_that_fit_are_kept(read_rows):
    inputs = [*map(str, range(200)), "7" * MAX_TESTS_CHARS, "8" * 1000]
    [seed] = read_rows({"problem": STATEMENT, "tests": json.dumps({"inputs": inputs, "outputs": ["0", "1"] * 101})})
    stored_inputs = decode_contest_tests(seed.tests).inputs
    assert (len(stored_inputs), stored_inputs[0], stored_inputs[-1]) == (100, "0", "8" * 1000)


@pytest.mark.parametrize(
    "fields",
    [
        {"input_output": {"fn_name": "pair", "inputs": [[1, "a"], [2, "b"]], "outputs": [[[1, "a"]], [[2, "b"]]]}},
        {
            "tests": json.dumps(
                [{"input": f'{n}\n"a"', "output": f'[{n}, "a"]', "testtype": "functional"} for n in (1, 2)]
            ),
            "metadata": {"func_name": "pair"},
        },
    ],
)
def test_call_based_cases_become_python_tests(read_rows, fields):
    starter_code = "class Solution:\n    def pair(self, a, b):"
    [seed] = read_rows({"question": "Pair the arguments.", "starter_code": starter_code} | fields)
    assert starter_code in seed.statement
    exec(f"{starter_code} return a + 0, b\n{seed.tests}", {})
    with pytest.raises(AssertionError):
        exec(f"{starter_code} return b, a\n{seed.tests}", {})


@pytest.mark.parametrize(
    "cases",
    [
        {"inputs": INPUTS, "outputs": ["3\n", "3"]},
        {"inputs": INPUTS, "outputs": ["YES", "Yes"], "ignore_case": True},
        {"fn_name": "triple", "inputs": [[1]], "outputs": [3]},
        {"fn_name": "triple", "inputs": [[1], [2]], "outputs": [[True], [True]]},
        {"fn_name": "triple", "inputs": [[1], [2]], "outputs": [0.5, 0.50000001]},
    ],
)
def test_a_row_that_a_constant_output_would_pass_is_skipped(read_rows, cases):
    bad_row, _ = read_rows(LAYOUTS["apps"] | {"input_output": json.dumps(cases)}, LAYOUTS["apps"])
    assert "the same output" in bad_row.cause


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"question": "List the divisors of n. You may return the answer in any order."}, "several outputs"),
        ({"question": "List the divisors of n. The order of the output does not matter."}, "several outputs"),
        ({"starter_code": "def triple(head: ListNode):"}, "ListNode objects"),
        ({"input_output": json.dumps(CALL_CASES | {"fn_name": "lambda"})}, "not an identifier"),
        ({"input_output": APPS_CASES, "starter_code": "def triple(n):", "solutions": "[]"}, "no `fn_name`"),
        ({"input_output": json.dumps({"inputs": INPUTS, "outputs": ["3", None]})}, "null input or output"),
    ],
)
def test_a_row_that_would_fail_a_correct_program_is_skipped(read_rows, fields, cause):
    bad_row, _ = read_rows(LAYOUTS["apps"] | {"input_output": json.dumps(CALL_CASES)} | fields, LAYOUTS["apps"])
    assert cause in bad_row.cause


def test_a_maths_row_with_a_null_cases_column_is_a_maths_seed(read_rows):
    [seed] = read_rows({"question": "What is 6 times 7?", "answer": "42", "input_output": None})
    assert (seed.domain, seed.answer) == (Domain.MATH, "42")


def test_the_statement_names_the_class_that_the_tests_instantiate(read_rows):
    program = "class Solution:\n    def double(self, n):\n        return 2 * n"
    cases = {"fn_name": "double", "inputs": [[1], [2]], "outputs": [2, 4]}
    [seed] = read_rows({"question": "Double n.", "solutions": json.dumps([program]), "input_output": cases})
    assert "Solution().double" in seed.tests
    assert "class Solution" in seed.statement
