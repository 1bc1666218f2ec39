"""Step templates, loaded from templates/*.toml.

A generated word problem tracks one amount. A step template is a sentence or two that sets, changes or asks about that
amount, together with the calculation for it. docs/word-problems.md describes the TOML keys and the markup.
"""

import math
import re
import tomllib
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .arithmetic import Expression, Leaf, count_operations, get_leaves, parse_expression, replace_leaves

VERB_MARKUP = re.compile(r"<(\w+)>")
_CALCULATION_MARKUP = re.compile(r"\[(.+?)\]")
_CONTAINER_SLOT = re.compile(r"\{(?:box|bin)")
_REPEATABLE_VERBS = {"has", "have", "is", "are", "hold", "holds", "cost", "costs", "does"}


class Role(Enum):
    """The function of a template in a sequence."""

    INITIAL_AMOUNT = auto()  # sets the amount
    EXTENSION = auto()  # derives a new person's amount from the answer of a seed's text
    CHANGE = auto()  # increases or decreases the amount
    COMPARISON = auto()  # derives a new person's amount from the current one
    QUESTION = auto()  # asks for the result, possibly after more operations


TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
# Random choices depend on the order of the templates, so reordering these files changes the generated problems.
TEMPLATE_FILES = {
    "extensions.toml": Role.EXTENSION,
    "changes_possessions.toml": Role.CHANGE,
    "changes_other.toml": Role.CHANGE,
    "comparisons.toml": Role.COMPARISON,
    "questions_goods.toml": Role.QUESTION,
    "questions_possessions.toml": Role.QUESTION,
    "questions_other.toml": Role.QUESTION,
    "questions_pairs.toml": Role.QUESTION,
    "questions_variants.toml": Role.QUESTION,
    "initial_amounts_variants.toml": Role.INITIAL_AMOUNT,
    "initial_amounts.toml": Role.INITIAL_AMOUNT,
}


class InverseWording(NamedTuple):
    """The statement and the question to use when an operand of the template is the unknown."""

    statement: str
    question: str


@dataclass(frozen=True, eq=False)
class StepTemplate:
    """One TOML table. In `formula`, x is the amount before the step, and n and m are the template's operands."""

    name: str  # stored in the `graph` column
    role: Role
    tags: frozenset[str]
    excluded_tags: frozenset[str]
    statement: str
    question: str
    answer_sentence: str
    solution: str
    calculations: dict[str, Expression]  # by their bracketed text in `solution`
    formula: Expression  # all calculations, composed into one tree
    operation_count: int
    operand_ranges: dict[str, tuple[int, int] | None]
    inverse_wordings: dict[str, InverseWording]  # by operand name
    action_verbs: frozenset[str]  # verbs that must not occur twice for one person
    is_percentage: bool  # n is a percentage
    is_banknote: bool  # n is a round cash payment that exceeds the current amount
    is_spelled_out: bool  # n is written as a word, such as "twice" or "a third"
    has_strict_range: bool  # a seed's numbers may not exceed `operand_ranges` either
    allows_one: bool  # an operand that is taken from a seed may be 1
    weight: float  # the relative probability of selection
    max_operand: float
    max_result: float


def _parse_template(name: str, role: Role, entry: dict[str, Any]) -> StepTemplate:
    statement, solution = entry.get("statement", ""), entry.get("solution", "")
    formula: Expression = Leaf(0, "n" if role is Role.INITIAL_AMOUNT else "x")
    calculations = {text: tree for text in _CALCULATION_MARKUP.findall(solution) if (tree := parse_expression(text))}
    for tree in calculations.values():
        formula = replace_leaves(
            tree, lambda leaf, previous_formula=formula: previous_formula if leaf.name == "y" else leaf
        )
    operands = sorted({leaf.name for leaf in get_leaves(formula)} & {"n", "m"})
    inverse_wordings = {}
    for operand in operands:
        if inverse_text := entry.get(f"inverse_{operand}"):
            inverse_statement, separator, question = inverse_text.rpartition("=>")
            inverse_wordings[operand] = InverseWording(
                inverse_statement.strip() if separator else statement, question.strip()
            )
    all_statements = " ".join([statement, *(wording.statement for wording in inverse_wordings.values())])
    excluded_tags = set(entry.get("excluded_tags", "").split())
    if _CONTAINER_SLOT.search(all_statements):
        excluded_tags.add("unpacked")
    return StepTemplate(
        name=name,
        role=role,
        tags=frozenset(entry["tags"].split()),
        excluded_tags=frozenset(excluded_tags),
        statement=statement,
        question=entry.get("question", ""),
        answer_sentence=entry.get("answer_sentence", ""),
        solution=solution,
        calculations=calculations,
        formula=formula,
        operation_count=count_operations(formula),
        operand_ranges={operand: tuple(entry.get(f"{operand}_range", ())) or None for operand in operands},
        inverse_wordings=inverse_wordings,
        action_verbs=frozenset(VERB_MARKUP.findall(all_statements)) - _REPEATABLE_VERBS,
        is_percentage=entry.get("percentage", False),
        is_banknote=entry.get("banknote", False),
        is_spelled_out="{times}" in statement or "{part}" in statement,
        has_strict_range=entry.get("strict_range", False),
        allows_one=entry.get("allow_one", False),
        weight=entry.get("weight", 5 if role is Role.INITIAL_AMOUNT else 1),
        max_operand=entry.get("max_operand", math.inf),
        max_result=entry.get("max_result", math.inf),
    )


TEMPLATES = {
    name: _parse_template(name, role, entry)
    for filename, role in TEMPLATE_FILES.items()
    for name, entry in tomllib.loads((TEMPLATE_DIRECTORY / filename).read_text("utf-8")).items()
}


@cache
def find_templates(topic_tags: tuple[str, ...], *roles: Role) -> tuple[StepTemplate, ...]:
    """Return the templates that have one of `roles` and apply to a topic with `topic_tags`."""
    return tuple(
        template
        for template in TEMPLATES.values()
        if template.role in roles
        and not template.tags.isdisjoint(topic_tags)
        and template.excluded_tags.isdisjoint(topic_tags)
    )
