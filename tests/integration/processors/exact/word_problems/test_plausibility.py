"""Generated statements are plausible, unambiguous and free of redundant sentences."""

import re

import pytest

from funicular.schemas.problem import Agent
from support.word_problem_oracles import find_numbers
from support.word_problems import AGENTS, create_seed, generate_children, get_descendants, select_constructed

DEFECT_PATTERNS = {
    "paper in jars": r"sheets? of paper[^.?]* jars?\b",
    "minutes of activity in a whole season": r"(holidays|summer), \w+ \w+ \d+ minutes",
    "a trip in meters or yards": r"(sw[ia]m|r[ua]n|walk)\w* \d+ (meters|yards)",
    "livestock donated to a school": r"donate[^.]* (cows|goats|sheep|pigs|horses|llamas) to a school",
    "a gerund after 'total'": r"the same total \w+ing",
    "'together', which may mean in total or jointly": r"How [^?]* and [^?]* together\?",
    "leaves indoors": r"(leaves|acorns|sticks|pinecones) (behind the couch|under the bed|in the attic)",
    "a repeated 'of'": r"(boxes|packs|bags|bins|crates) of (sheets|pairs|pieces|slices|loaves) of",
    "a capacity that an earlier amount may exceed": r"room for",
    "a cost that may be before or after a discount": r"(buys|bought) some (\w+)\..*(cut|coupon).* the \2 cost\?",
    "a box of pizzas": r"\b(pizzas|pies|cakes) in (each|a|one) (box|carton)|boxes of (pizzas|pies|cakes)",
    "a last day that may be one already named": r"the (last day|final game)",
    "games that may include later ones": r"How many games \w+ \w+ play\?",
    "a ticket to a shop": r"(bakery|store|bookshop) (pays|paid)[^.]* ticket",
    "a weekly activity in one day": r"On \w+day, \w+ watch",
    "overpriced item": r"(cracker|peanut|grape)s[^.]* \$\d+ (each|apiece)|Each (inch|cup of water)[^.]* worth",
    "a verb repeated as its object": r"plant(s|ed)? \d+ plants",
    "a pronoun that refers to a crowd": r"\b(they (all|are all|were all)|join(ed)? them|of them (leave|left|go|fly))\b",
    "a redundant comparison": r"(\w+) \w+ (more|fewer) \w+ than \w+\. \1 \w+ \d+ \w+\. How",
    "'at first' in a question about an activity": r"\b(swim|drive|read|spend|climb|deliver)\b[^.]* at first\?",
    "a sentence that starts with a digit": r"\. \d",
}


@pytest.mark.parametrize("defect", DEFECT_PATTERNS)
def test_no_descendant_has_a_known_defect(defect):
    assert [child.statement for child in get_descendants() if re.search(DEFECT_PATTERNS[defect], child.statement)] == []


def generate_children_of_all_agents(seed):
    children = [child for agent in AGENTS for child in generate_children(agent, seed)]
    assert children
    return children


def test_implausibly_large_amounts_are_not_assigned_to_one_person():
    statement = "A plant made 9150 balloons and then 4300 balloons. How many balloons is that?"
    children = select_constructed(generate_children_of_all_agents(create_seed(statement, 13450, "9150+4300=13450")))
    assert max(max(find_numbers(child.statement)) for child in children) <= 2400


def test_seed_numbers_do_not_exceed_the_strict_range_of_a_speed():
    seed = create_seed("A jet-car drives 150 miles hourly for 3 hours. How many miles does it drive?", 450, "150*3=450")
    statements = " ".join(child.statement for child in generate_children_of_all_agents(seed))
    speeds = [int(speed) for speed in re.findall(r"(\d+) \w+ per hour", statements)]
    assert speeds
    assert max(speeds) <= 70


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("Jame has 7 jars with 9 pebbles in each of his jars. How many pebbles is that?", "Jame"),
        ("Anselm has 7 jars with 9 pebbles in each, a gift from Odile and her aunt. How many pebbles?", "Anselm"),
    ],
    ids=["prefix of a known name", "pronoun of another person"],
)
def test_uncertain_name_is_not_reused(statement, name):
    children = generate_children_of_all_agents(create_seed(statement, 63, "7*9=63"))
    assert [child.statement for child in children if re.search(rf"{name}\b", child.statement)] == []


def test_inverse_statement_does_not_contain_its_answer():
    statement = "A vat of 220 marbles leaks 10% of them. How many marbles remain?"
    children = generate_children(Agent.REVERSE, create_seed(statement, 198, "220*10/100=22. 220-22=198."))
    assert children
    assert all(int(child.answer) not in find_numbers(child.statement) for child in children)


def test_noun_is_singular_after_one():
    seed = create_seed("Una hoards 12 pens, mislays 1 and then 4. How many pens remain?", 7, "12-1-4=7")
    statements = " ".join(child.statement for child in generate_children(Agent.REVERSE, seed))
    assert re.search(r"\b1 (fewer )?pen\b", statements)
    assert not re.search(r"\b1 (fewer )?pens", statements)
