import pytest

from funicular.processors.teacher.program_validation import get_last_line, is_answer_computed

pytestmark = pytest.mark.asyncio(loop_scope="session")

STATEMENT = "A baker fills 7 trays with 6 rolls each, in 2 ovens. How many rolls is that?"


async def run_and_validate_program(program, statement, sandbox):
    output = get_last_line((await sandbox.run_program(program)).stdout)
    assert output
    return await is_answer_computed(program, statement, output, sandbox)


@pytest.mark.parametrize(
    "program",
    [
        "print(42)",
        "print('42')",
        "answer = 42\nprint(answer)",
        "print(40 + 2)",
        "print(4 * 10 + 2)",
        "a = 21\nb = 2\nprint(f'{a * b}')",
        "print(int('4' + '2'))",
        "def solve():\n    return 42\nprint(solve())",
        "total = 7 * 6\nprint(42)",
        "total = sum(6 for _ in range(7))\nprint(40 + 2)",
        "print(7 * 6)\nprint(42)",
        "total = 7 * 6\ntotal = 42\nprint(total)",
        "total = sum(6 for _ in range(7))\ntotal = 41 + 1\nprint(total)",
        "total = 7 * 6\nprint(total * 0 + 42)",
        "total = sum(6 for _ in range(7))\nprint(total - total + 41 + 1)",
        "assert 7 + 6 == 13\nprint(41 + 1)",
        "def main():\n    [x for x in range(9) if x * 6 == 7 * 6][0]\n    print(41 + 1)\nmain()",
        "for n in range(7 * 100):\n    if n == 42:\n        print(n)",
        "print(sum(1 for _ in range(21)) * 2)",
    ],
)
async def test_hard_coded_answer_is_detected(program, sandbox):
    assert not await run_and_validate_program(program, STATEMENT, sandbox)


async def test_printing_a_given_is_not_a_computation(sandbox):
    assert not await run_and_validate_program("print(6)", "Which is larger, 5 or 6?", sandbox)


@pytest.mark.parametrize(
    ("program", "statement"),
    [
        ("print(7 * 6)", STATEMENT),
        ("print(40 + 2)", "Ann has 40 pens and buys 2 more."),
        ("print(7 * 6)", "Seven trays hold six rolls each."),
        ("total = 7 * 6\nassert total == 42\nprint(total)", STATEMENT),
        ("rolls = []\nfor _ in range(7):\n    rolls.extend([1] * 6)\nprint(len(rolls))", STATEMENT),
        ("def main():\n    print(7 * 6)\nif __name__ == '__main__':\n    main()", STATEMENT),
        ("def show(a, b):\n    print(a * b)\nshow(7, 6)", STATEMENT),
        ("(x,) = [x for x in range(999) if 13 * x + 5 == 96]\nprint(x)", "Solve $13x + 5 = 96$."),
        ("print(round(1200 * 0.15))", "What is 15% of $1{,}200$?"),
        ("print(3 * 41 - 25 - 38)", "A, B and C average 41. A is 25 and B is 38. Find C."),
        ("print(len(set('BANANAS')))", "How many different letters has BANANAS?"),
        ("import math\nprint(math.comb(10, 3))", "In how many ways can 3 of 10 books be chosen?"),
        ("import sympy\nx = sympy.Symbol('x')\nprint(max(sympy.solve(x**2 - 49)))", "Solve $x^2 = 49$, $x > 0$."),
        ("print(pow(3, 2024, 1000))", "Find the last three digits of $3^{2024}$."),
        ("print(sum(n % 2 for n in range(10**3)))", "How many odd numbers are there below $10^3$?"),
    ],
)
async def test_computation_from_givens_is_accepted(program, statement, sandbox):
    assert await run_and_validate_program(program, statement, sandbox)
