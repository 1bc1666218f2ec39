"""Test that contest programs run in the sandbox with their usual input and output idioms."""

import json

import pytest

from funicular.client import compute_score
from funicular.processors.code import run_tests
from funicular.processors.verifier import Verifier
from funicular.schemas.contest import ContestTests
from funicular.schemas.outcomes import Verdict
from funicular.schemas.problem import Domain, Problem
from funicular.schemas.settings import TeachingSettings
from support.seed_files import read_path, write_json_lines

CASES = {"inputs": ("1 2\n", "40 2"), "outputs": ("3\n", "42\n")}
TESTS = ContestTests(**CASES).encode()
PROGRAM = "print(sum(map(int, input().split())))"
VERDICTS_BY_PROGRAM = {
    PROGRAM: Verdict.CORRECT,
    "open(1, 'w').write(str(sum(map(int, open(0).read().split()))))": Verdict.CORRECT,
    "import os\nos.write(1, b'%d' % sum(map(int, os.read(0, os.fstat(0).st_size).split())))\n"
    "os._exit(0)": Verdict.CORRECT,
    "import threading\nthreading.stack_size(1 << 26)\n"
    f"threading.Thread(target=lambda: {PROGRAM}).start()": Verdict.CORRECT,
    "import functools, sys\nsys.setrecursionlimit(10**6)\nf = functools.cache(lambda n: n and f(n - 1))\n"
    "print(f(9000) + sum(map(int, sys.stdin.buffer.read().split())))": Verdict.CORRECT,
    "print(3)": Verdict.WRONG,
    f"{PROGRAM}\nexit(1)": Verdict.WRONG,
    "while True: print('3' * 10**6)": Verdict.WRONG,
    f"import numpy\n{PROGRAM}": Verdict.UNKNOWN,
}


async def test_programs_are_graded_by_their_output_and_exit_status(sandbox):
    verdicts = {program: await run_tests(program, TESTS, sandbox) for program in VERDICTS_BY_PROGRAM}
    assert verdicts == VERDICTS_BY_PROGRAM


async def test_a_seed_takes_the_first_of_its_solutions_that_passes(sandbox):
    tests = ContestTests(**CASES, other_references=("print(3)", PROGRAM)).encode()
    seed = Problem.create_seed("Add two numbers.", "print(0)", tests=tests, domain=Domain.CODE)
    verified_seed = await Verifier(TeachingSettings(), None, None, sandbox).verify_problem(seed)
    assert (verified_seed.answer, verified_seed.tests) == (PROGRAM, TESTS)


def read_call_based_seed(directory, name, solutions):
    cases = {"fn_name": name, "inputs": [[[1, 2]], [[4]]], "outputs": [3, 4]}
    row = {"question": "Add the numbers.", "solutions": json.dumps(solutions), "input_output": json.dumps(cases)}
    [seed] = read_path(write_json_lines(directory / "seeds.jsonl", [row]))
    return seed


async def test_a_call_based_seed_takes_the_first_of_its_solutions_that_passes(sandbox, tmp_path):
    programs = ["def add(a): return 3\n", "def add(a): return sum(a)\n"]
    verifier = Verifier(TeachingSettings(), None, None, sandbox)
    verified_seed = await verifier.verify_problem(read_call_based_seed(tmp_path, "add", programs))
    assert verified_seed == read_call_based_seed(tmp_path, "add", programs[1:])


@pytest.mark.parametrize("has_reference", [False, True])
@pytest.mark.parametrize("name", ["sum", "any", "json", "is_equal"])
async def test_a_function_may_have_the_name_of_a_builtin_or_of_a_test_variable(sandbox, tmp_path, name, has_reference):
    program = f"def {name}(a): return a[0] + {name}(a[1:]) if a else 0"
    seed = read_call_based_seed(tmp_path, name, [program] if has_reference else [])
    programs = (program, f"def {name}(a): return True", "def other(): pass")
    verdicts = [await run_tests(program, seed.tests, sandbox, reference=seed.answer) for program in programs]
    assert verdicts == [Verdict.CORRECT, Verdict.WRONG, Verdict.WRONG]


def test_the_verl_reward_grades_standard_input_cases():
    assert [compute_score("taco", f"```python\n{code}\n```", TESTS) for code in (PROGRAM, "print(3)")] == [1.0, 0.0]
