"""The layouts of a hinted statement and of a composed statement. Stored rows depend on these strings."""

from collections.abc import Sequence

_HINT_SEPARATOR = "\n\nHint: a solution begins as follows.\n\n"
_CHAIN_HEADER = "Solve these problems in order. Each one after the first uses the answer to the one before it."
_CHAIN_FOOTER = "\n\nGive only the answer to the last problem as your final answer."


def append_hint(statement: str, hint: str) -> str:
    return statement + _HINT_SEPARATOR + hint


def split_hint(statement: str) -> tuple[str, str]:
    """Return `statement` without its hint, and the hint, which is empty if there is none."""
    unhinted_statement, _, hint = statement.partition(_HINT_SEPARATOR)
    return unhinted_statement, hint


def join_sections(sections: Sequence[str]) -> str:
    """Return `sections` as paragraphs with the headings `Problem 1.`, `Problem 2.` and so on."""
    return "\n\n".join(f"Problem {number}. {section}" for number, section in enumerate(sections, 1))


def split_sections(text: str) -> list[str]:
    """Invert `join_sections`. Text before the first heading is omitted."""
    sections: list[str] = []
    remainder = f"\n\n{text}".partition("\n\nProblem 1. ")[2]
    while remainder:
        section, _, remainder = remainder.partition(f"\n\nProblem {len(sections) + 2}. ")
        sections.append(section)
    return sections


def join_problems(statements: Sequence[str]) -> str:
    """Return the composed statement that asks for `statements` in order."""
    return f"{_CHAIN_HEADER}\n\n{join_sections(statements)}{_CHAIN_FOOTER}"


def split_problems(statement: str) -> list[str]:
    """Return the problems in a composed `statement`, or else `statement` alone. A hint is omitted."""
    statement = split_hint(statement)[0]
    if _CHAIN_HEADER not in statement:
        return [statement]
    return split_sections(statement.partition(_CHAIN_FOOTER)[0]) or [statement]
