"""Writes the sentence that defines a given in terms of the previous answer, and the step that evaluates it."""

import re
from fractions import Fraction
from random import Random
from typing import NamedTuple

from .answers import NumericAnswer

_VARIABLES = "NKMTWQRPHJUVZ"


class Link(NamedTuple):
    """The function `answer * multiplier + offset`. Any other answer gives another value.

    `multiplier` only clears a denominator. Scaling an integer would reveal a divisor of the answer or of the given, and
    with the bounds in the stories a solver could often recover both without solving the earlier problems.
    """

    multiplier: int
    offset: int

    @property
    def cost(self) -> int:
        """The size of its constants. A link with small ones reads more naturally."""
        return self.multiplier + abs(self.offset)


def find_link(answer: Fraction, value: int) -> Link | None:
    """Return the link from `answer` to `value`, or None if `value` would appear in it."""
    link = Link(answer.denominator, value - answer.numerator)
    return None if value in map(abs, link) else link


def select_variable(problem_text: str, chain_text: str) -> str | None:
    """Return a letter that `problem_text` does not use, and that `chain_text` does not use either if there is one."""
    first_letter = None
    for letter in (letter for letter in _VARIABLES if not _uses_letter(problem_text, letter)):
        if not _uses_letter(chain_text, letter):
            return letter
        first_letter = first_letter or letter
    return first_letter


def describe_link(link: Link, answer: NumericAnswer, variable: str, rng: Random) -> str:
    """Return the sentence that defines `variable`."""
    source = f"the previous answer (in {answer.unit})" if answer.unit else "the previous answer"
    offset = abs(link.offset)
    if link.multiplier > 1 and offset:
        operation = "add" if link.offset > 0 else "subtract"
        return f"Multiply {source} by {link.multiplier}, {operation} {offset}, and call the result {variable}."
    if link.multiplier > 1:
        phrases = [f"{link.multiplier} times {source}", f"{source} multiplied by {link.multiplier}"]
    elif link.offset > 0:
        phrases = [f"{offset} more than {source}", f"{source} plus {offset}"]
    elif link.offset < 0:
        phrases = [f"{offset} less than {source}", f"{source} minus {offset}"]
    else:
        phrases = [source]
    return rng.choice(("Let {} be {}.", "In this problem, {} is {}.")).format(variable, rng.choice(phrases))


def explain_link(link: Link, answer: Fraction, variable: str, value: int, uses_latex: bool) -> str:
    """Return the solution step that computes `variable` from `answer`."""
    number = str(answer)
    if uses_latex and answer.denominator > 1:
        number = f"{'-' * (answer < 0)}\\frac{{{abs(answer.numerator)}}}{{{answer.denominator}}}"
    times, delimiter = ("\\times", "$") if uses_latex else ("×", "")
    calculation = number
    calculation += f" {times} {link.multiplier}" * (link.multiplier > 1)
    calculation += f" {'+' if link.offset > 0 else '-'} {abs(link.offset)}" * (link.offset != 0)
    equation = " = ".join(dict.fromkeys((variable, calculation, str(value))))
    return f"The previous answer is {delimiter}{number}{delimiter}, so {delimiter}{equation}{delimiter}."


def _uses_letter(text: str, letter: str) -> bool:
    """Return whether `letter` is a variable in `text`, in either case, or a part of a name such as `MNP`."""
    return re.search(rf"(?<![A-Za-z\\'’]){letter.lower()}(?![A-Za-z])|{letter}(?![a-z]{{2}})", text) is not None
