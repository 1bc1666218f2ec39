"""The extracted program is the one that the response presents as its solution, regardless of its other code blocks."""

import pytest

from funicular.processors.code import extract_program

CORRECT_PROGRAM = "def double(n):\n    result = 2 * n\n    return result"
WRONG_PROGRAM = "def double(n):\n    return n * n"
TESTS = "assert double(3) == 6"


def format_block(code):
    return f"\n\n```python\n{code}\n```\n\n"


def run_extracted_program(response, *tests):
    """Return `double(3)` of the extracted program, which is trusted code from this file."""
    namespace = {}
    exec(extract_program(response, *tests), namespace)
    return namespace["double"](3)


# `{A}` is the program that the response presents as its solution, and `{B}` is the other one.
LAYOUTS = [
    "{A}A common mistake is to write:{B}",
    "{A}### Common pitfalls\n\nMany people write the following.{B}That squares it.",
    "{A}**❌ Incorrect:**{B}",
    "{A}Don't do this:{B}",
    "{A}This is wrong:{B}",
    "{A}It is tempting to square it instead of adding:{B}",
    "{A}You might be tempted to write{B}but this fails for 3.",
    "{A}Someone could write:{B}This does not work for 3.",
    "{A}However, a common mistake is the following.{B}",
    "{A}Here is an example of a buggy version:{B}",
    "{A}Your original code, for comparison:{B}",
    "{A}Alternatively:{B}",
    "{A}If you prefer a one-liner:{B}",
    "{A}This avoids the mistake of squaring. A naive version would be:{B}",
    "A common mistake:{B}The correct version:{A}Never write this:{B}",
    "Here is the buggy code:{B}And the solution:{A}",
    "{B}Wait, that's wrong:{A}",
    "{B}This fails for 3. Let me redo it.{A}",
    "{B}That has a bug, since it squares.{A}",
    "{B}There is a mistake above. Here is the corrected version:{A}",
    "{B}To fix the bug, multiply by 2:{A}",
    "{B}Then:{A}",
    "{B}Alternatively, and this is my final answer:{A}",
    "Option 1:{B}Option 2:{A}",
    "{A}## Pitfalls\n\n1. Squaring:{B}2. Multiplying by itself:{B}",
    "{A}## Common mistakes\n### Squaring{B}### Powers{B}",
    "{B}## Common mistakes\nSquaring is one.\n## Solution{A}",
    "## Pitfalls{B}Should be:{A}",
    "Your code:{B}## The bug\nIt squares. Take 3. That gives 9. Use this:{A}",
    "{A}{B}The second version is wrong, since it squares.",
    "{A}{B}The latter is incorrect.",
    "{B}The first version is wrong.{A}",
    "{A}If you meant squaring instead, write:{B}",
    "{A}What *not* to do:{B}",
    "{A}常见错误写法：{B}",
    "{B}上面的代码有错误，正确写法：{A}",
    "This version never fails on bad input:{A}",
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_final_program_is_extracted(layout):
    assert run_extracted_program(layout.format(A=format_block(CORRECT_PROGRAM), B=format_block(WRONG_PROGRAM))) == 6
    assert run_extracted_program(layout.format(A=format_block(WRONG_PROGRAM), B=format_block(CORRECT_PROGRAM))) == 9


@pytest.mark.parametrize(
    "response",
    [
        format_block(f"{CORRECT_PROGRAM}\n\n# Common mistake:\n{WRONG_PROGRAM}"),
        format_block(f"# Correct\n{CORRECT_PROGRAM}\n\n# Wrong\n{WRONG_PROGRAM}\n\n# Also wrong\n{WRONG_PROGRAM}"),
        format_block(CORRECT_PROGRAM) + format_block(f"{WRONG_PROGRAM}  # WRONG: squares n"),
        format_block(CORRECT_PROGRAM) + "A common mistake:" + format_block("def double(n)\n    return 2n"),
        format_block(CORRECT_PROGRAM)
        + "It starts with"
        + format_block("def double(n):")
        + "and then"
        + format_block(CORRECT_PROGRAM.rpartition("\n")[0]),
        format_block(CORRECT_PROGRAM) + "Try it:" + format_block("def main():\n    print(double(None))\nmain()"),
        format_block(
            f"{CORRECT_PROGRAM}\ndef test_double():\n    assert double(1) == 3\ntest_double()\ndouble(None)  # raises"
        ),
        format_block("def add(a, b): return a + b")
        + "If you have that:"
        + format_block("def double(n): return add(n, n)"),
        format_block("import operator\ndef unused(): pass") + format_block("def double(n): return operator.add(n, n)"),
        format_block("T = []\ndef add(): T.append(2)\ndef fill(): add()\nfill()\ndef double(n): return n * T[0]"),
    ],
)
def test_mistakes_and_examples_do_not_break_the_program(response):
    assert run_extracted_program(response) == run_extracted_program(response, TESTS) == 6


def test_blocks_that_the_tests_do_not_use_are_omitted():
    for unused_code in [
        "import numpy\ndef double_all(a): return numpy.array(a) * 2",
        "import pytest\ndef test_double(): assert double(1) == 2",
    ]:
        assert extract_program(format_block(CORRECT_PROGRAM) + format_block(unused_code), TESTS) == CORRECT_PROGRAM
