import re

import pytest

from funicular.cli.dashboard.search_pattern import build_search_pattern

STATEMENT = "Let $x^{2} - 3y \\leq \\frac{1}{2}$ and\n\\(\\sin\\theta \\neq 0\\). Find 12 therapists, in m²."


@pytest.mark.parametrize(
    "phrase",
    ["let x2 - 3y", "𝑥 2 − 3 𝑦 ≤ 1 2 and", "x² − 3y ≤ 1/2", "and sin θ ≠ 0. Find", r"$x^{2} - 3y \leq", "in m²"],
)
def test_phrase_matches_as_displayed_or_as_source(phrase):
    assert re.search(build_search_pattern(phrase), STATEMENT)


@pytest.mark.parametrize("phrase", ["x2 + 3y", "3y ≥ 1/2", "12 and", "let y", "Find .*", "0 Find"])
def test_other_phrase_does_not_match(phrase):
    assert not re.search(build_search_pattern(phrase), STATEMENT)


def test_blank_phrase_has_no_pattern():
    assert build_search_pattern(" \n") == ""
