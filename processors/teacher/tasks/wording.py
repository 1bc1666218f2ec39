"""The wording of statements, apart from their numbers.

A blind program reads the numbers of a statement, but only its author read the words. Its result is therefore evidence
only for a statement whose every phrase was in the author's examples.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

_MAX_EXAMPLE_COUNT = 14
_TOKEN = re.compile(r"\\[a-zA-Z]+|[^\W\d_]{2,}|[-+<>=≤≥≠!|]")  # a single letter is a variable or a label


def extract_phrases(*statements: str) -> set[str]:
    """Return the pairs of adjacent words, commands and operators. An omitted clause also creates a new pair."""
    return {
        f"{first} {second}"
        for statement in statements
        for first, second in pairwise(["^", *_TOKEN.findall(statement.lower()), "$"])
    }


def select_examples(required_statements: Iterable[str], statements: Sequence[str]) -> list[str]:
    """Return `required_statements`, followed by a few of `statements` that greedily cover the remaining phrases."""
    examples = list(dict.fromkeys(required_statements))
    known_phrases = extract_phrases(*examples)
    phrases_by_statement = {statement: extract_phrases(statement) for statement in statements}
    while len(examples) < _MAX_EXAMPLE_COUNT:
        statement = max(statements, key=lambda statement: len(phrases_by_statement[statement] - known_phrases))
        if phrases_by_statement[statement] <= known_phrases:
            break
        examples.append(statement)
        known_phrases |= phrases_by_statement[statement]
    return examples
