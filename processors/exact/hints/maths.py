"""Lists the prefixes of a maths solution that help, and that leave the answer to be computed."""

import re
from bisect import bisect
from collections.abc import Iterator

from ...text.boxes import find_boxes
from ..notation import find_numbers
from ..worked_solution import remove_closing_line
from .leaks import LeakDetector
from .steps import Cut, find_cuts

_MIN_HINT_CHARS = 20
_MIN_HINT_WORDS = 7  # for a hint with no maths
_DIAGRAM = re.compile(r"\[asy\].*?(?:\[/asy\]|\Z)", re.DOTALL)
_MATHS = re.compile(r"\d|\$|\\[A-Za-z\[(]|=")
# A hyphen beside a word, as in "x-axis", is not a minus sign.
_OPERATION = re.compile(r"[\w)}](?<![a-z]{3}) ?[-+*/^×÷] ?(?![a-z]{3})[\w({\\]|\\(?:cdot|times|div|frac|sqrt|binom)")
_HEADING = re.compile(r"(?:^|\n)\W*(?:Problem|Step|Solution|Case) \d+\W*\Z")


def find_maths_cuts(statement: str, answer: str, solution: str) -> Iterator[Cut]:
    """Yield, in order, the cuts of `solution` that are usable as hints for `statement`."""
    detector = LeakDetector(statement, answer)
    cuts, working_end = find_cuts(solution), _find_working_end(solution)
    cut_count = bisect(cuts, False, key=lambda cut: not _has_work(solution[cut.offset : working_end], answer))
    previous_cut = Cut(0)
    for cut in cuts[:cut_count]:
        step = previous_cut.reopening + solution[previous_cut.offset : cut.offset] + cut.suffix
        if detector.reveals_answer(step):
            return
        if _is_informative(solution[: cut.offset], statement):
            yield cut
        previous_cut = cut


def _find_working_end(solution: str) -> int:
    """Return the offset at which `solution` stops working toward its answer. Checks and remarks may follow it."""
    working = remove_closing_line(solution)
    boxes = find_boxes(working)
    return boxes[0].start if boxes else len(working)


def _has_work(remaining_steps: str, answer: str) -> bool:
    """Return whether `remaining_steps` has an operation, or a number that is not a part of `answer`."""
    remaining_steps = _DIAGRAM.sub("", remaining_steps)
    return bool(_OPERATION.search(remaining_steps) or set(find_numbers(remaining_steps)) - set(find_numbers(answer)))


def _is_informative(hint: str, statement: str) -> bool:
    text = _DIAGRAM.sub("", hint).strip()
    if (len(text) < _MIN_HINT_CHARS and "=" not in text) or text in statement or _HEADING.search(text):
        return False
    return _MATHS.search(text) is not None or len(text.split()) >= _MIN_HINT_WORDS
