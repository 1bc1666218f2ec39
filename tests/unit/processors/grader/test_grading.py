"""The grader's entry points, on every labelled case in answers.txt, responses.txt and conventions.txt."""

from pathlib import Path

import pytest

from funicular.processors.grader import agrade, compare, final_answer, grade

VERDICTS_BY_SYMBOL = {"+": {"correct"}, "-": {"wrong"}, "?": {"unknown"}, "!": {"wrong", "unknown"}}


def load_cases(file_name):
    """Yield the allowed verdicts and the grader's arguments for each case. The file's header describes its format."""
    section = None
    lines = Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines()
    for line_number, line in enumerate(lines, 1):
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            arguments = line[2:].replace("⏎", "\n").split(" ¦ ")
            yield pytest.param(VERDICTS_BY_SYMBOL[line[0]], arguments, id=f"{section}, line {line_number}")


@pytest.mark.parametrize(("allowed_verdicts", "arguments"), list(load_cases("answers.txt")))
def test_bare_and_boxed_answer_get_labelled_verdict(allowed_verdicts, arguments):
    reference, answer, *question = arguments
    assert compare(reference, answer, *question) in allowed_verdicts
    assert grade(reference, f"We find $\\boxed{{{answer}}}$.", *question) in allowed_verdicts


@pytest.mark.parametrize(
    ("allowed_verdicts", "arguments"), [*load_cases("responses.txt"), *load_cases("conventions.txt")]
)
async def test_response_gets_labelled_verdict(allowed_verdicts, arguments):
    assert grade(*arguments) in allowed_verdicts
    assert await agrade(*arguments) in allowed_verdicts


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("So $x = \\boxed{\\frac{1}{2}}$.", "\\frac{1}{2}"),
        ("So Tom has 5 + 3 = 8 apples left after giving 2 to Ann.", "8"),
        ("The trip takes 3 hours in all.", "3 hours"),
        ("The answer is 9 or 10.", "9 or 10"),
        ("The answer is not 9.", None),
        ("<think>It is 9", None),
    ],
)
def test_final_answer_returns_asserted_value_or_none(response, expected):
    assert final_answer(response) == expected


@pytest.mark.parametrize("sentence_count", [40, 70, 3000])
@pytest.mark.parametrize(
    ("opening", "ending", "expected"),
    [
        ("#### 85", "", "85"),
        ("The answer is $85$.", "So each pack holds 5.", "85"),
        ("\\boxed{17} packs.\nAnswer: 85", "", "85"),
        ("**Final answer:** 85", "This answer is consistent. Anything else?", "85"),
        ("There are **85** cards.", "", "85"),
        ("The answer is 80.", "The answer is 85.", "85"),
        ("The answer is 80.", "Wait, that's wrong. It is 85.", "85"),
        ("The answer is 80. Wait, let me recount.", "So there are 85.", "85"),
        ("Suppose the answer is 80.", "So there are 85.", "85"),
        ("\\boxed{80}. Scratch that.", "", None),
    ],
)
def test_long_filler_text_does_not_change_final_answer(opening, ending, expected, sentence_count):
    response = f"{opening}\n{'No pack is counted more than once in this. ' * sentence_count}\n{ending}"
    assert final_answer(response, "How many cards are there?") == expected
