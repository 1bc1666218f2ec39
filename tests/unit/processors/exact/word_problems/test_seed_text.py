"""Children that reuse a seed's text, checked against an independent formula for that seed."""

import re
from fractions import Fraction

import pytest

from funicular.schemas.problem import Agent, Evidence
from support.word_problems import AGENTS, create_seed, generate_children

# (statement, solution, the answer as a function of the statement's numbers)
SEEDS = [
    (
        "Nina buys 6 boxes of muffins with 14 muffins in each box. She sells 9 muffins. "
        "How many muffins does Nina have left?",
        "6 × 14 = 84 muffins. 84 - 9 = 75 muffins.",
        lambda box_count, box_size, sold_count: box_count * box_size - sold_count,
    ),
    (
        "Hugo has $90. He buys 8 pens for $3.50 each. How much money does he have left?",
        "The pens cost 8 * 3.50 = $<<8*3.5=28>>28.\nHe has 90 - 28 = $<<90-28=62>>62 left.",
        lambda money, pen_count, price: money - pen_count * price,
    ),
    (
        "Zoe has 40 marbles. Ivan has 16 more marbles than Zoe. How many marbles do they have altogether?",
        "Ivan has 40+16=56 marbles. Together they have 40+56=96.",
        lambda zoe_count, difference: 2 * zoe_count + difference,
    ),
]


def find_numbers(text):
    return [Fraction(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]


def generate_derived_children(agent, seed):
    return [child for child in generate_children(agent, seed) if child.evidence is Evidence.DERIVED]


def create_seed_from_formula(statement, solution, formula):
    return create_seed(statement, formula(*find_numbers(statement)), solution)


@pytest.mark.parametrize(("statement", "solution", "formula"), SEEDS)
@pytest.mark.parametrize("agent", [Agent.REDUCE, Agent.DIVERSIFY])
def test_new_values_propagate_to_the_answer_and_the_solution(agent, statement, solution, formula):
    children = generate_derived_children(agent, create_seed_from_formula(statement, solution, formula))
    assert len({child.statement for child in children}) > 5
    for child in children:
        assert formula(*find_numbers(child.statement)) == Fraction(child.answer)
        assert Fraction(child.answer) in find_numbers(child.solution.rpartition("\n")[0])


@pytest.mark.parametrize(("statement", "solution", "formula"), SEEDS)
def test_reverse_hides_a_given_with_a_unique_solution(statement, solution, formula):
    seed = create_seed_from_formula(statement, solution, formula)
    children = generate_derived_children(Agent.REVERSE, seed)
    assert {Fraction(child.answer) for child in children} == set(find_numbers(statement))
    candidates = [Fraction(numerator, 2) for numerator in range(400)]
    for child in {child.statement: child for child in children}.values():
        body, _, condition = child.statement.partition(" If ")
        assert find_numbers(condition) == [Fraction(seed.answer)]
        results = {x: formula(*find_numbers(re.sub(r"\bx\b", str(float(x)), body))) for x in candidates}
        assert [x for x, result in results.items() if result == int(seed.answer)] == [Fraction(child.answer)]


def test_increase_extends_the_seed_text():
    statement, solution, formula = SEEDS[0]
    children = generate_derived_children(Agent.INCREASE, create_seed_from_formula(statement, solution, formula))
    assert len(children) == 40
    assert all(child.statement.startswith(statement.rpartition(". ")[0]) for child in children)
    assert all(re.search(r"\b75 [-+×/] \d+ = " + child.answer, child.solution) for child in children)


def test_diversify_replaces_every_occurrence_of_a_name_and_a_noun():
    children = generate_derived_children(Agent.DIVERSIFY, create_seed_from_formula(*SEEDS[0]))
    assert children
    assert not any(re.search("Nina|muffin", child.statement + child.solution) for child in children)


@pytest.mark.parametrize(
    ("statement", "answer", "solution"),
    [
        ("Zoe has 5 pens. Ivan has 3 times more pens than Zoe. How many pens does Ivan have?", 15, "5*3=15"),
        ("Zoe buys 4 pens for $6. How much does she pay?", 24, "4*6=24"),
        ("Zoe needs at least 40 pens. Each box holds 8 pens. How many boxes does she need?", 5, "40/8=5"),
        ("Zoe has 30 pens and 7 hats. She loses 4 pens. How many pens does she have?", 26, "30-4=26"),
        ("Zoe has 30 pens. She gives away 40% of them and loses 5. How many pens does she have?", 13, "18-5=13"),
        ("Zoe has 30 pens. Ivan has 4 more pens. How many pens does Tom have?", 34, "30+4=34"),
        ("Zoe has 30 pens. He loses 4 pens. How many pens does Zoe have?", 26, "30-4=26"),
        ("Ivan has 9 pens. Zoe has 30 pens and gives him 4 of his pens. How many pens do they have?", 39, "9+30=39"),
        ("Zoe has 30 pens. She looses 4 pens. How many pens does she have?", 26, "30-4=26"),
        ("Zoe has 30 pens, 4 hats. How many pens and hats does she have?", 34, "30+4=34"),
        ("Zoe has 30 pens. She loses 4 pens. How much does she have?", 26, "30-4=26"),
        ("Zoe has 30 pens. She loses 4 and gives the remaining to Ivan. How many pens does he get?", 26, "30-4=26"),
        ("Zoe has 3 boxes of pens that hold 8 pens. How many pens does she have?", 24, "3*8=24"),
    ],
    ids=lambda value: value[:60] if isinstance(value, str) and "?" in value else "",
)
def test_ambiguous_statement_is_not_reused(statement, answer, solution):
    seed = create_seed(statement, answer, solution)
    assert seed.graph
    assert not [child for agent in AGENTS for child in generate_derived_children(agent, seed)]


def test_past_tense_statement_is_not_extended_in_the_present_tense():
    seed = create_seed("Zoe had 30 pens. She lost 4 pens. How many pens does Zoe have left?", 26, "30-4=26")
    assert generate_derived_children(Agent.REVERSE, seed)
    assert not generate_derived_children(Agent.INCREASE, seed)


def test_repeated_value_is_neither_changed_nor_hidden():
    statement = "Zoe has 5 bags with 5 pens in each bag. She loses 9 pens. How many pens does she have left?"
    seed = create_seed(statement, 16, "5*5=25. 25-9=16.")
    children = generate_derived_children(Agent.REVERSE, seed) + generate_derived_children(Agent.DIVERSIFY, seed)
    assert children
    assert all(re.search(r"5 bags with 5 \w+", child.statement) for child in children)


def test_possibly_rounded_quotient_is_not_reversed():
    seed = create_seed("Zoe has $40. A hat costs $8. How many hats can she buy?", 5, "40/8=5")
    assert not generate_derived_children(Agent.REVERSE, seed)
