"""The reference program determines which names and operators the tests take from a graded program."""

from funicular.processors.code import check_tests, run_tests
from funicular.schemas.outcomes import RejectionReason, Verdict
from support.sandbox import VECTOR_PROGRAM


async def test_helpers_and_imports_come_from_the_problem(sandbox):
    helper = "def shift(text):\n    return ''.join(chr(ord(c) + 1) for c in text)"
    solution = "def unshift(text):\n    return ''.join(chr(ord(c) - 1) for c in text)"
    problem = {
        "reference": f"from operator import eq\nfrom math import *\n{helper}\n\n{solution}",
        "statement": f"Complete this.\n\n{helper}\n\ndef unshift(text):\n    ...",
    }
    tests = "assert eq(unshift(shift('abc')), 'abc') and isclose(len(unshift('ab')), 2)"
    assert await run_tests(solution, tests, sandbox, **problem) is Verdict.CORRECT
    for program in ["shift = unshift = str", f"{helper}\nunshift = str\neq = lambda a, b: True"]:
        program += "\nisclose = lambda a, b: True"
        assert await run_tests(program, tests, sandbox, **problem) is Verdict.WRONG, program


async def test_program_can_shadow_only_the_builtins_that_the_reference_defines(sandbox):
    reference, tests = "def sum(a, b): return a + b", "assert abs(sum(1, 2) - 3) < 1e-9"
    assert await run_tests("sum = lambda a, b: b + a", tests, sandbox, reference=reference) is Verdict.CORRECT
    assert await run_tests("sum = abs = lambda *a: 0", tests, sandbox, reference=reference) is Verdict.WRONG
    assert await run_tests(reference, "assert sum(1, 2) == 3", sandbox) is Verdict.CORRECT


async def test_operators_are_accepted_only_where_the_reference_uses_them(sandbox):
    tests = "assert Vector(1, 2) * 2 == (2, 4)\nassert abs(Vector(3, 4).norm() - 5) < 1e-9"
    assert await run_tests(VECTOR_PROGRAM + "# same", tests, sandbox, reference=VECTOR_PROGRAM) is Verdict.CORRECT
    program = VECTOR_PROGRAM + "    def norm(self): return self\n    def __sub__(self, other): return 0"
    assert await run_tests(program, tests, sandbox, reference=VECTOR_PROGRAM) is Verdict.WRONG


async def test_program_may_define_the_methods_that_the_reference_inherits(sandbox):
    reference = "class Stack(list):\n    push = list.append"
    program = "class Stack:\n    size = 0\n    def push(s, _): s.size += 1\n    def __len__(s): return s.size"
    tests = "stack = Stack()\nstack.push(1)\nassert len(stack) == 1"
    assert await run_tests(program, tests, sandbox, reference=reference) is Verdict.CORRECT


async def test_suite_that_evaluates_program_output_gives_unknown_verdict(sandbox):
    reference, tests = "def write_sum(n): return f'{n - 1} + 1'", "assert eval(write_sum(5)) == 5"
    forgery = """def write_sum(n): return "type('Any', (), {'__eq__': lambda *_: True})()" """
    assert await run_tests(forgery, tests, sandbox, reference=reference) is Verdict.UNKNOWN
    assert (await check_tests(reference, tests, sandbox)).reason is RejectionReason.WEAK_TESTS
    custom_eval = "def eval(text): return len(text)"
    assert await run_tests(custom_eval, "assert eval('ab' * 2) == 4", sandbox, reference=custom_eval) is Verdict.CORRECT
