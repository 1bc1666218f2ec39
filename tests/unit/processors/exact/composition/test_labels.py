import pytest
from msgspec.structs import replace

from funicular.processors.exact.composition import can_compose
from funicular.schemas.problem import Evidence, Problem

DIFFERENCE_STATEMENT = "Al has 30 pens. Bo has 14 more than Al. How many do they have?"


def create_seed(statement, solution=None):
    return Problem.create_seed(statement, "74", solution=solution)


@pytest.mark.parametrize(
    ("doubtful_statement", "exact_statement"),
    [
        (
            "Al eats at least four figs a day. How many does he eat in June?",
            "Al eats at least four figs a day. What is the minimum number that he eats in June?",
        ),
        (
            "Al buys 37 pairs of wool socks. How many wool socks does he buy?",
            "Al buys 37 pairs of wool socks. How many individual socks does he buy?",
        ),
        (
            "A crate weighs 70 kg. A van can carry 500 kg. How many vans are needed for 520 crates?",
            "A van can carry 7 crates. How many vans are needed for 518 crates?",
        ),
        (
            "Ten boxes hold 740 pens. How many pens are in each of the twenty boxes?",
            "Ten boxes hold 740 pens. How many pens are in each of the ten boxes?",
        ),
        (
            "Al has 37 pens, and Bo has twice as many more. How many does Bo have?",
            "Al has 37 pens, and Bo has twice as many. How many does Bo have?",
        ),
        (
            "Al saves 18 coins a week. How many coins does he save in a month?",
            "Al saves 18 coins a week. How many coins does he save in a month of four weeks?",
        ),
        (
            "Al lends $50 at 16% interest for 3 years. How many dollars does he get back?",
            "Al lends $50 at 16% simple interest for 3 years. How many dollars does he get back?",
        ),
        (
            "Al has 30 pens. He buys 44 pens. How many pens does Bo have?",
            "Al has 30 pens. He buys 44 pens. How many pens does Al have?",
        ),
    ],
)
def test_ambiguous_statement_is_not_composed(doubtful_statement, exact_statement):
    assert not can_compose(create_seed(doubtful_statement))
    assert can_compose(create_seed(exact_statement))


@pytest.mark.parametrize(
    ("statement", "solution", "expected"),
    [
        ("Al has 147 pens. How many is half?", "147 / 2 = 73.5, which rounds up to 74.", False),
        ("Al has 147 pens. How many is half, to the nearest pen?", "147 / 2 = 73.5, which rounds up to 74.", True),
        ("Al has 18 bags of 4 pens. How many pens?", "He has 18 bags * 4 pens = 74 pens.", False),
        ("Al has 37 of 50 pens. What percent is that?", "He has 37 / 50 = 74%.", True),
        ("Al has 18 bags of 4 pens, and 2 pens. How many?", "He has two + 18 * 4 = 74 pens.", True),
        (DIFFERENCE_STATEMENT, "Bo has 30 + 14 = 44.\nThey have 44 + 14 = 58.", False),
        (DIFFERENCE_STATEMENT, "Bo has 30 + 14 = 44.\nThey have 44 + 30 = 74.", True),
    ],
)
def test_problem_is_composed_only_if_its_solution_is_exact(statement, solution, expected):
    assert can_compose(create_seed(statement, solution)) == expected


def test_constructed_label_is_trusted():
    problem = create_seed("Al has 147 pens. How many bags of 2 does he need?", "147 / 2 = 73.5, so round up to 74.")
    assert can_compose(replace(problem, evidence=Evidence.CONSTRUCTED))
