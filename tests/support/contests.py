"""A contest problem as a teacher would write it, with a seed to write it from."""

from funicular.schemas.contest import ContestTests
from funicular.schemas.problem import Domain, Problem

SEED = Problem.create_seed(
    "Read n and print 3n.",
    "print(3 * int(input()))",
    tests=ContestTests(inputs=("1\n", "4\n"), outputs=("3\n", "12\n")).encode(),
    domain=Domain.CODE,
).with_difficulty(1.5)

# The problem asks for the index of a largest number, so its output is not unique.
REFERENCE = "a = list(map(int, input().split()))\nprint(a.index(max(a)))"
OTHER_SOLUTION = "a = list(map(int, input().split()))\nprint(max(range(len(a)), key=lambda i: (a[i], i)))"
SLOW_PROGRAM = "a = input().split()\nwhile len(a) > 999: pass\nprint(a.index(max(a, key=int)))"
SECTIONS = {
    "program": REFERENCE,
    "statement": "Read one line of up to 2000 integers, and print the index, from 0, of any largest one.",
    "example_input": "4 9 2",
    "example_output": "1",
    "generator": """
def generate(rng, size, variant):
    count = 2000 if size == "large" else 1 + variant % 10
    return " ".join(str(rng.randint(-5, 20)) for _ in range(count))
""",
    "validator": "def validate(text):\n    assert 1 <= len(text.split()) <= 2000",
    "checker": """
def check(text, output, expected):
    numbers = text.split()
    return int(output) >= 0 and numbers[int(output)] == numbers[int(expected)]
""",
    "wrong": "a = input().split()\nprint(a.index(max(a)))",
    "slow": "none",
}


def build_reply(**sections):
    return "\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in (SECTIONS | sections).items())
