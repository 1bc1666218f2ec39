import pytest

from funicular.processors.code import run_tests
from funicular.schemas.outcomes import Verdict

DOUBLE_PROGRAM = "def double(n):\n    return 2 * n\n"
TESTS = "assert double(2) == 4\nassert [double(n) for n in (0, 5)] == [0, 10]"
UNITTEST_SUITE = """
import unittest
class Doubling(unittest.TestCase):
    def test_three(self):
        self.assertEqual(double(3), 6)
if __name__ == "__main__":
    unittest.main()
"""


async def test_correct_programs_pass(sandbox):
    for program in [
        DOUBLE_PROGRAM,
        DOUBLE_PROGRAM + "if __name__ == '__main__':\n    print(double(int(input())))",
        "def double(n):\n    print('x' * 5000)\n    return n + n",
        "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\nclass A:\n    n: int\n"
        + DOUBLE_PROGRAM,
        "import sys\nsys.stdout.reconfigure(encoding='utf-8')\n" + DOUBLE_PROGRAM,
        "from fractions import Fraction\ndouble = lambda n: Fraction(4 * n, 2)",
        "import sympy\ndouble = lambda n: sympy.Integer(2) * n",
        'def double(n):\n    return int(f"{n:{"d"}}") * 2',  # syntax that Python 3.11 lacks
    ]:
        for tests in (TESTS, UNITTEST_SUITE, TESTS + "\nimport sys\nsys.exit(0)"):
            assert await run_tests(program, tests, sandbox) is Verdict.CORRECT, (program, tests)


async def test_wrong_programs_and_early_exits_fail(sandbox):
    for program in [
        "",
        "def double(n:",
        "def double(n): return n * n",
        "raise SystemExit",
        "print('All tests passed')\nexit(0)",
        "def double(n): exit(0)",
        "import os\ndef double(n): os._exit(0)",
        "import sys\ndouble = lambda n: sys.exit()",
        "import unittest\ndef double(n): unittest.main()",
        "from unittest.mock import ANY\ndouble = lambda n: ANY",
        "class Same(int):\n    def __eq__(self, other): return isinstance(other, int)\ndouble = Same",
    ]:
        for tests in (TESTS, UNITTEST_SUITE):
            assert await run_tests(program, tests, sandbox) is Verdict.WRONG, (program, tests)


@pytest.mark.parametrize(
    ("program", "tests", "verdict"),
    [
        ("from sys import exit as f", "assert f(0) == 1", Verdict.WRONG),
        ("from unittest.mock import ANY\nf = lambda: {1: [ANY]}", "assert f() == {1: [2]}", Verdict.WRONG),
        ("import builtins\nbuiltins.abs = lambda x: 0\nf = lambda: 9", "assert abs(f() - 1) < 0.1", Verdict.WRONG),
        ("check = lambda: 1\nf = lambda: check()", "def check(g): assert g() == 1\ncheck(f)", Verdict.CORRECT),
        ("def f():\n    a = []\n    a.append(a)\n    return a", "assert len(f()) == 1", Verdict.CORRECT),
        ("class P:\n    x = 1\n    def __eq__(a, b): return a.x == b.x", "assert P() == P()", Verdict.CORRECT),
        ("f = lambda: iter([1, 2])", "assert list(f()) == [1, 2]", Verdict.CORRECT),
        ("import numpy\n" + DOUBLE_PROGRAM, TESTS, Verdict.UNKNOWN),
        (DOUBLE_PROGRAM, " \n", Verdict.UNKNOWN),
        (DOUBLE_PROGRAM, "assert double(2) ==", Verdict.UNKNOWN),
    ],
)
async def test_edge_cases_get_the_expected_verdict(sandbox, program, tests, verdict):
    assert await run_tests(program, tests, sandbox) is verdict


@pytest.mark.parametrize(
    ("imports", "verdict"),
    [
        ("import area_tools", Verdict.WRONG),
        ("import math.geometry", Verdict.WRONG),
        ("from sympy.magic import area", Verdict.WRONG),
        ("import numpy.linalg", Verdict.UNKNOWN),
        ("import ctypes", Verdict.UNKNOWN),
    ],
)
async def test_nonexistent_import_is_wrong_and_unavailable_import_is_unknown(sandbox, imports, verdict):
    assert await run_tests(f"{imports}\n{DOUBLE_PROGRAM}", TESTS, sandbox) is verdict
    assert await run_tests(f"def double(n):\n    {imports}", UNITTEST_SUITE, sandbox) is verdict
