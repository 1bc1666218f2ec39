"""Test that pytest-style suites run in the sandbox, and fail a wrong program."""

import pytest

from funicular.processors.code import run_tests
from funicular.schemas.outcomes import Verdict

PROGRAM = """
def halve(n):
    if n < 0:
        raise ValueError("n is negative")
    print(n)
    return n / 2
"""
WRONG_PROGRAM = "def halve(n):\n    return n // 2"
SUITES = {
    "parametrize": """
@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize("n, expected", [(2, 1), pytest.param(3, 1.5), pytest.param(1, 9, marks=pytest.mark.xfail)])
def test_halve(n, expected, scale):
    assert [halve(n * scale)] == pytest.approx([expected * scale + 1e-9])
""",
    "raises": """
def test_error():
    with pytest.raises(ValueError, match="negative") as error:
        halve(-1)
    assert "n is" in str(error.value)
""",
    "fixtures": """
@pytest.fixture(params=[2, 5])
def number(request):
    yield request.param
@pytest.fixture
def double(number):
    return 2 * number
class TestHalve:
    def setup_method(self):
        self.offset = 1
    def test_output(self, double, capsys):
        halve(double + self.offset)
        assert capsys.readouterr().out == f"{double + 1}\\n"
    def test_skipped(self):
        pytest.skip("not applicable")
""",
    "module_mark": """
pytestmark = pytest.mark.parametrize("n", [2, 3])
def test_halve(n):
    assert halve(n) == n / 2
""",
    "class_marks": """
class TestSkipped:
    pytestmark = pytest.mark.skip
    def test_negative(self):
        assert halve(-2) == -1
class TestOuter:
    pytestmark = [pytest.mark.parametrize("n", [2, 3])]
    class TestNested:
        def test_halve(self, n):
            assert halve(n) == n / 2
""",
    "conditions": """
@pytest.mark.skipif(False, True, reason="one condition is true")
def test_negative():
    assert halve(-2) == -1
@pytest.mark.skipif(condition=False, reason="never")
@pytest.mark.xfail(condition=False, reason="never")
def test_odd():
    assert halve(3) == 1.5
""",
    "unittest_without_main": """
import unittest
class HalveCase(unittest.TestCase):
    def test_odd(self):
        self.assertEqual(halve(3), 1.5)
    @pytest.mark.skip
    def test_negative(self):
        self.assertEqual(halve(-2), -1)
""",
    "exit_after_main": """
import sys
from solution import halve
def test_odd():
    assert halve(3) == 1.5
if __name__ == "__main__":
    sys.exit(pytest.main())
""",
}


@pytest.mark.parametrize("name", SUITES)
async def test_a_suite_passes_only_the_correct_program(sandbox, name):
    tests = f"import pytest\n{SUITES[name]}"
    verdicts = [await run_tests(program, tests, sandbox, reference=PROGRAM) for program in (PROGRAM, WRONG_PROGRAM)]
    assert verdicts == [Verdict.CORRECT, Verdict.WRONG]


async def test_a_program_cannot_skip_a_test(sandbox):
    program = "import pytest\ndef halve(n):\n    return 1 if n == 2 else pytest.skip()"
    tests = "def test_even():\n    assert halve(2) == 1\ndef test_odd():\n    assert halve(3) == 1.5"
    assert await run_tests(program, tests, sandbox, reference=PROGRAM) is Verdict.WRONG


async def test_the_module_marks_of_a_program_are_ignored(sandbox):
    program = f"import pytest\npytestmark = pytest.mark.skip\n{WRONG_PROGRAM}"
    tests = f"import pytest\n{SUITES['class_marks']}"
    assert await run_tests(program, tests, sandbox, reference=PROGRAM) is Verdict.WRONG


@pytest.mark.parametrize(
    "header", ["def test_file(tmp_path):", "@pytest.mark.skipif('1 > 2')\ndef test_string_condition():"]
)
async def test_an_unsupported_feature_is_not_a_failure_of_the_program(sandbox, header):
    tests = f"import pytest\ndef test_even():\n    assert halve(4) == 2\n{header}\n    assert halve(2) == 1"
    assert await run_tests(PROGRAM, tests, sandbox, reference=PROGRAM) is Verdict.UNKNOWN
