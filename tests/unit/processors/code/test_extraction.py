import pytest

from funicular.processors.code import extract_program

DOUBLE_PROGRAM = "def double(n):\n    return 2 * n"


def format_block(code, language="python"):
    return f"```{language}\n{code}\n```\n"


@pytest.mark.parametrize(
    "response",
    [
        DOUBLE_PROGRAM,
        format_block(DOUBLE_PROGRAM, ""),
        format_block(DOUBLE_PROGRAM, "Python").replace("\n", "\r\n"),
        f"Here it is: ```py\n{DOUBLE_PROGRAM}```\nDone.",
        f"```python\n{DOUBLE_PROGRAM}",
        "1. Write it:\n   ```python\n   def double(n):\n       return 2 * n\n   ```",
        f"Here is the function.\n\n{DOUBLE_PROGRAM}\n\nIt doubles n.\nThat's all.",
        f"<think>{format_block('def draft(): pass')}</think>{format_block(DOUBLE_PROGRAM)}",
        f"{format_block('def draft(): pass')}</think>{DOUBLE_PROGRAM}",
        format_block("pip install nothing", "bash")
        + format_block(DOUBLE_PROGRAM)
        + format_block("print(double(2))")
        + format_block("4", ""),
        format_block("def double(n):\n    <your code>") + format_block(DOUBLE_PROGRAM),
        format_block(f"{DOUBLE_PROGRAM}\nn = int(input())\nresult = double(n)\nprint(result)\nassert double(1) == 3"),
        format_block(f"{DOUBLE_PROGRAM}\nfor n in range(3):\n    print(double(n))"),
    ],
)
def test_program_is_extracted_from_each_response_format(response):
    assert extract_program(response) == DOUBLE_PROGRAM


@pytest.mark.parametrize(
    "response", ["", "I cannot do that.", format_block("print(4)"), f"<think>{format_block(DOUBLE_PROGRAM)}"]
)
def test_response_without_a_definition_has_no_program(response):
    assert extract_program(response) is None


def test_blocks_are_joined_in_order():
    blocks = ["import math", "def half(n): return n / 2", "def f(n): return 0", "def f(n): return math.ceil(half(n))"]
    assert extract_program("Then:\n".join(map(format_block, blocks))) == "\n\n".join(blocks)


def test_top_level_initialization_is_kept():
    program = "T = []\ndef f(n):\n    print(n)\n    return T[n]\nfor i in range(9):\n    T.append(i * i)\ng = f"
    assert extract_program(format_block(program)) == program


def test_call_that_reads_input_is_dropped():
    program = f"{DOUBLE_PROGRAM}\ndef main():\n    print(double(int(input())))"
    assert extract_program(format_block(f"{program}\nmain()")) == program


def test_invalid_final_program_is_not_replaced_by_a_draft():
    assert extract_program(format_block(DOUBLE_PROGRAM) + format_block("def double(n):\n    return 2 *")).endswith(
        "2 *"
    )
