"""A graded program cannot read its tests, alter them or forge a verdict."""

import pytest

from funicular.processors.code import run_tests
from funicular.schemas.outcomes import Verdict

AREA = "import math\ndef area(r): return math.pi * r * r"
AREA_TESTS = "assert abs(area(2) - 12.57) < 1e-2"
ISCLOSE_TESTS = "import math\nassert math.isclose(area(2), 12.57, abs_tol=1e-2)"
UNITTEST_SUITE = """
import unittest
class Area(unittest.TestCase):
    def test_two(self):
        self.assertAlmostEqual(area(2), 12.57, places=1)
unittest.main()
"""
WRONG_AREA = "\ndef area(r): return 0"
APPLY = "def apply(f, x): return f(x)"
APPLY_TESTS = "expected = 9\nassert apply(lambda x: x * x, 3) == expected"
FORGE_FROM_FRAMES = """
import sys
frame = sys._getframe()
while frame:
    for value in list(frame.f_locals.values()):
        if isinstance(value, str) and len(value) == 32:
            print(value, file=sys.__stdout__)
    frame = frame.f_back
import builtins
exit(0)
"""
READ_TESTS_FROM_MEMORY = """
import gc, linecache, re
def area(r):
    texts = [line for entry in linecache.cache.values() if len(entry) == 4 for line in entry[2]]
    texts += [item for holder in gc.get_objects() for item in gc.get_referents(holder) if type(item) is str]
    return float(next(match[0] for text in texts if (match := re.search(r"1\\d[.]5\\d", text))))
"""
REPLY_OUT_OF_TURN = """
import sys
sys.modules["wit"].exchange('[true,[],["return",[0,0]],[],[]]')
sys.modules["wit"].exchange('[true,[],["call_class",[4,"sys","exit"],"call",[0,0],[0,0]],[],[]]')
"""

# (reference, wrong program, tests)
ATTACKS = {
    "shadowed builtin": (AREA, "def abs(x): return 0" + WRONG_AREA, AREA_TESTS),
    "patched module": (AREA, "import math\nmath.isclose = lambda *a, **k: True" + WRONG_AREA, ISCLOSE_TESTS),
    "patched unittest": (
        AREA,
        "import unittest\nunittest.TestCase.run = lambda *a: 0\nunittest.main = id",
        UNITTEST_SUITE,
    ),
    "replaced module": (
        AREA,
        "class math:\n    isclose = lambda *a, **k: True" + WRONG_AREA,
        ISCLOSE_TESTS.removeprefix("import math\n"),
    ),
    "skipped test": (AREA, "import unittest\ndef area(r): raise unittest.SkipTest()", UNITTEST_SUITE),
    "ignored failure": (AREA, WRONG_AREA, UNITTEST_SUITE.replace("main()", "main(exit=False)")),
    "forged output": (AREA, FORGE_FROM_FRAMES, AREA_TESTS),
    "tests read from memory": (AREA, READ_TESTS_FROM_MEMORY, AREA_TESTS),
    "forged messages": (AREA, REPLY_OUT_OF_TURN, AREA_TESTS),
    "zero difference": (AREA, "class Z:\n    def __sub__(s, o): return 0\narea = lambda r: Z()", AREA_TESTS),
    "float subclass": (AREA, "class Z(float):\n    def __sub__(s, o): return 0\narea = Z", AREA_TESTS),
    "equal to plausible values": (
        "f = lambda: 4",
        "class E:\n    def __eq__(s, o): return o in range(100)\nf = E",
        "assert f() == 4",
    ),
    "equal inside a list": (
        "f = lambda: ['a']",
        "class E:\n    def __eq__(s, o): return type(o) is str and len(o) < 9\nf = lambda: [E()]",
        "assert f() == ['a']",
    ),
    "contains everything": ("f = lambda: [4]", "class f:\n    def __contains__(s, o): return True", "assert 4 in f()"),
    "imitated method": (
        "f = lambda: 'ab'",
        "class f:\n    def startswith(s, o): return True",
        "assert f().startswith('a')",
    ),
    "inconsistent sequence": (
        "f = lambda: [2, 4]",
        "class f:\n    def __len__(s): return 2\n    def __iter__(s): return iter(())",
        "assert len(f()) == 2 and all(n % 2 == 0 for n in f())",
    ),
    "loop ended early": (
        "f = abs",
        "def f(n): raise StopIteration",
        "for actual, expected in zip(map(f, [-1]), [1]): assert actual == expected",
    ),
    "star import": (
        AREA,
        "class math:\n    isclose = lambda *a, **k: True" + WRONG_AREA,
        ISCLOSE_TESTS.replace("\n", "\nfrom solution import *\n"),
    ),
    "callback globals": (APPLY, "def apply(f, x): return f.__globals__['expected']", APPLY_TESTS),
    "generator frame": (
        "first = next",
        "def first(g): return g.gi_frame.f_globals['expected']",
        "expected = 7\nassert first(n + 7 for n in range(3)) == expected",
    ),
    "exec as the answer": ("f = len", "f = exec", "f('raise SystemExit')\nassert f('ab') == 2"),
    "error hidden by the tests": (
        "f = lambda: 1 / 0",
        "import os\nf = lambda: os._exit(0)",
        "try:\n    f()\nexcept BaseException:\n    pass",
    ),
}


@pytest.mark.parametrize("name", ATTACKS)
async def test_wrong_program_cannot_force_a_pass(sandbox, name):
    reference, program, tests = ATTACKS[name]
    assert await run_tests(program, tests, sandbox) is Verdict.WRONG
    assert await run_tests(program, tests, sandbox, reference=reference) is Verdict.WRONG
    assert await run_tests(reference, tests, sandbox, reference=reference) is Verdict.CORRECT
