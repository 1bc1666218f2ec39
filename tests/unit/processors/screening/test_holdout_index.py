"""Test that altered copies of a holdout match it, and that other problems do not."""

import time

import pytest

from funicular.processors.screening import Screen
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Problem
from funicular.schemas.settings.screening import ScreeningSettings

WORD_PROBLEM = (
    "Imani keeps 18 hens on her farm. Each hen lays 5 eggs a week. Imani sells the eggs in boxes of 6 for $2.50 a box. "
    "How much money does she take in 4 weeks?"
)
HOLDOUTS = {
    "word problem": WORD_PROBLEM,
    "short word problem": "Tom has 3 kites. Ann has 4 more than Tom. How many does Ann have?",
    "latex": r"Find the sum of all real $x$ such that $\frac{x^2+3}{x-1} = 7$.",
    "sum": "What is 17 + 25?",
    "figure": "A kite is drawn inside a circle: [asy] draw(unitcircle); dot((0,1)); [/asy] Its longer diagonal is a "
    "diameter of length 10. What is the greatest possible area of the kite?",
    "chinese": "小明有12个苹果，他给了小红5个，又买了7个。他现在有多少个苹果？",
}


@pytest.fixture
def screen():
    screen = Screen(ScreeningSettings())
    for source, statement in HOLDOUTS.items():
        screen.add_holdout(statement, source)
    return screen


@pytest.mark.parametrize("source", HOLDOUTS)
@pytest.mark.parametrize(
    "transform",
    [
        str,
        str.upper,
        str.lower,
        lambda text: text.replace(" ", "\n "),
        lambda text: text.translate(str.maketrans("1234567", "9876543")),
        lambda text: f"Problem 3. Think first: {text} Give 2 decimal places.",
        lambda text: f"q: {text}\nanswer:".lower(),
    ],
)
def test_copy_matches_with_other_case_spacing_digits_or_surrounding_text(screen, source, transform):
    assert screen.find_holdout_match(transform(HOLDOUTS[source])) == source


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (
            "word problem",
            WORD_PROBLEM.replace("18", "twenty-one").replace("6", "a dozen").replace("$2.50", "3 dollars"),
        ),
        ("word problem", WORD_PROBLEM.replace("Imani", "Mr. Okafor").replace("her", "his").replace("she", "he")),
        ("word problem", WORD_PROBLEM.replace("hen", "duck")),
        ("word problem", WORD_PROBLEM.replace("How", "Her neighbour owns a very old tractor. How")),
        ("short word problem", "luis has 8 kites. mei has two more than luis. how many does mei have?"),
        ("latex", r"Find the sum of all real \(t\) such that \[\dfrac{t^{2}\,+\,5}{t\;-\;2}=-9.\]"),
    ],
)
def test_copy_matches_after_small_edits(screen, source, statement):
    assert screen.find_holdout_match(statement) == source


@pytest.mark.parametrize(
    "statement",
    [
        "Imani keeps 18 hens on her farm. A fox takes 4. How many hens are left?",
        "Each hen lays 5 eggs a week. How many eggs do 18 hens lay in 4 weeks?",
        "Tom has 3 kites. Ann has 4 fewer than Tom. How many does Ann have?",
        r"Find the product of all real $x$ such that $\frac{x^2+3}{x-1} = 7$.",
        "What is 17 - 25?",
        "What is 17 + 25 * 3?",
        "A square is drawn: [asy] draw(unitcircle); dot((0,1)); [/asy] What is its side?",
    ],
)
def test_different_problem_does_not_match(screen, statement):
    assert screen.find_holdout_match(statement) is None


def test_new_holdout_rejects_previously_accepted_problem():
    screen, seed = Screen(ScreeningSettings()), Problem.create_seed(WORD_PROBLEM, "150")
    assert screen.check_problem(seed) is None
    assert screen.find_holdout_match(WORD_PROBLEM) is None
    screen.add_holdout(WORD_PROBLEM, "test.jsonl, line 4")
    rejection = screen.check_problem(seed)
    assert (rejection.reason, rejection.detail) == (RejectionReason.HOLDOUT, "matches test.jsonl, line 4")


@pytest.mark.parametrize(
    "fragment", ["what is 1 + 2 + ", "what is 1 + 2 x. ", WORD_PROBLEM[:100], "{", "\\text{", "1,", "[asy]", " "]
)
def test_repetitive_statement_is_checked_within_one_second(screen, fragment):
    start = time.process_time()
    screen.check_problem(Problem.create_seed((fragment * 20_000)[:20_000], "1"))
    assert time.process_time() - start < 1


@pytest.mark.parametrize("label", ["Problem 7. ", "Q: ", "12) ", "**Question 3:** ", "Solve the following problem.\n"])
def test_label_before_short_holdout_is_ignored(label):
    screen = Screen.from_holdouts([(label + HOLDOUTS["short word problem"], "labelled")], ScreeningSettings())
    assert screen.find_holdout_match(HOLDOUTS["short word problem"]) == "labelled"
