import pytest

from funicular.processors.exact.composition.givens import find_givens


def replace_givens(statement, solution=None):
    return [
        statement[: given.start] + given.template.format("N") + statement[given.end :]
        for given in find_givens(statement, solution)
    ]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("Ann has 1,500 pens. How many are red?", "Ann has N pens. How many are red?"),
        ("Ann pays $15 for tea. What is half of it?", "Ann pays N dollars for tea. What is half of it?"),
        ("Ann sells 15% of her pens. How many?", "Ann sells N% of her pens. How many?"),
        (r"A pen costs $\$15$. Find its tax.", "A pen costs $N$ dollars. Find its tax."),
        ("In a triangle, $AB = 15$. Find its area.", "In a triangle, $AB = N$. Find its area."),
        (r"Find $2\cdot15$.", r"Find $2\cdot N$."),
    ],
)
def test_quantity_is_replaced_in_natural_wording(statement, expected):
    assert replace_givens(statement) == [expected]


@pytest.mark.parametrize(
    "statement",
    [
        "Ann has 15 pens, and Bo has fifteen cups. How many things?",
        "Ann leaves at 11 am on March 15 from gate B17. How late is she?",
        "Ann leaves at 11:15 in a 15-seat bus with a $25 ticket. How late is she?",
        "Ann has 3 sons: Al, Bo and Cy. How many sons?",
        "There are 16 ounces in a pound. How many ounces is half a pound?",
        "A deck has 52 cards. How many are red?",
        "Ann drives for 14 days. How far does she drive in these two weeks?",
        "February has 28 days. How many hours is that?",
        "Indras has 6 letters in her name. What is twice that?",
        "Ann has 15 1/2 pies and 14 million pens. How many?",
        "A sequence starts with 15, 20, 25, ... What is next?",
        "Convert the number 101 from base 2.",
        "Find the sum of the digits of 345.",
        "A side has length 15. [asy] draw(unitsquare); [/asy] Find the area.",
        "Find the product of the roots of $x^2 - 15x + 14$.",
        r"Find the largest $n$ with $0 \le n < 18$.",
        "A circle has radius 15. What is the ratio of its circumference to its radius?",
        "A function repeats for 2024 steps. Find its value.",
        "Ann can earn 15 coins or half of 70 coins. What is her maximum income?",
        "A plan costs 15 coins a day, and a pass costs 70 coins. What does the cheaper one cost for a week?",
        "Ann needs 15 pens. She can only buy whole packs of nine. How many does she buy?",
        "Round the length to 4 decimal places.",
    ],
)
def test_number_with_a_doubtful_role_is_left_alone(statement):
    assert replace_givens(statement) == []


def test_total_and_its_parts_are_left_alone():
    statement = "A class of 35 pupils has 20 girls and 15 boys. They share 140 pens. Find the mean."
    assert [given.value for given in find_givens(statement, None)] == [140]


@pytest.mark.parametrize(
    ("statement", "solution", "expected_values"),
    [
        ("Ann is 31 years old. She has 14 pens and buys 19 pens. How many?", "She has 14 + 19 = 33 pens.", [14, 19]),
        (
            "Jo buys 15 cups for $600. She buys twice as many plates at that price. What do the plates cost?",
            "A cup costs 600 / 15 cups = $40.\nShe buys 15 * 2 = 30 plates.\nThey cost 30 * 40 = $1200.",
            [600],
        ),
        (
            "Jo spends 495 cents. She buys 3 figs for 40 cents each. A pie costs 75 cents. How many pies does she buy?",
            "The figs cost 3 * 40 = 120 cents.\nShe has 495 - 120 = 375 cents.\nShe buys 375 / 75 = 5 pies.",
            [40, 75],
        ),
        ("Jo takes 15 tens or 19 fives. How much?", "15 * 10 = 150\n19 * 5 = 95\nShe takes 150.", []),
        ("Jo takes 19 fives or 15 tens. How much?", "19 * 5 = 95\n15 * 10 = 150\nAs 150 > 95, she takes 150.", []),
    ],
)
def test_given_that_is_unused_or_cancels_or_can_be_deduced_is_left_alone(statement, solution, expected_values):
    assert [given.value for given in find_givens(statement, solution)] == expected_values
