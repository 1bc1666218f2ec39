import pytest

from funicular.processors.exact.tasks.reasoning_gym_tasks import _strip_latex


@pytest.mark.parametrize("command", [r"\to", r"\rightarrow", r"\Rightarrow", r"\longrightarrow"])
def test_arrow_command_becomes_an_arrow_character(command):
    """The scorer of quantum_lock reads the `a` of `arrow` as a press of button A."""
    assert _strip_latex(rf"\text{{B}} {command} C") == "B → C"


def test_word_after_a_row_separator_is_not_an_arrow_command():
    assert _strip_latex(r"from\\to") == "from\nto"
