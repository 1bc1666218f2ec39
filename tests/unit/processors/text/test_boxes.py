import pytest

from funicular.processors.text.boxes import Box, find_box_contents, find_boxes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"So \boxed{\frac{1}{2}} or \fbox{ 3 }.", [r"\frac{1}{2}", "3"]),
        (r"\boxed{\{1, 2\} \cup \boxed{A}}", [r"\{1, 2\} \cup \boxed{A}"]),
        (r"$\boxed 8$", ["8"]),
        (r"Put the answer in \boxed{}. It is \boxed{4}.", ["4"]),
        ("No box here.", []),
    ],
)
def test_both_parsers_return_outermost_box_contents(text, expected):
    assert find_box_contents(text) == expected
    assert [box.content for box in find_boxes(text)] == expected


def test_strict_parser_returns_nothing_if_any_box_is_unclosed():
    assert find_box_contents(r"\boxed{1} and \boxed{2") == []


def test_lenient_parser_returns_unclosed_box_without_content():
    assert find_boxes(r"\boxed{1} and \boxed{2") == [Box(0, 9, "1"), Box(14, 21, None)]


@pytest.mark.parametrize("text", ["boxed{7}", "\boxed{7}", r"\boxed(7)", r"\framebox{7}"])
def test_only_lenient_parser_accepts_nonstandard_commands(text):
    assert [box.content for box in find_boxes(text)] == ["7"]
    assert find_box_contents(text) == []
