import pytest

from funicular.processors.grader import grade
from funicular.schemas.outcomes import Verdict
from funicular.streams.feed.messages import Rollout
from funicular.streams.feed.reasoning_detection import restore_start_tags

UNTAGGED = Rollout("p", r"So the answer is \boxed{4}. Let me check that.")
UNOPENED = Rollout("p", r"Maybe 4.</think>It is \boxed{4}.")
TAGGED = Rollout("p", r"<think>Maybe 4.</think>It is \boxed{4}.")
TRUNCATED = Rollout("p", "Maybe", truncated=True)


@pytest.mark.parametrize(
    ("rollouts", "expected_rewards"),
    [
        ([UNTAGGED, UNOPENED], [0, 1]),
        ([UNTAGGED, UNOPENED, UNOPENED, TAGGED], [0, 1, 1, 1]),
        ([UNTAGGED, UNOPENED, TRUNCATED, TRUNCATED], [0, 1, 0, 0]),
        ([UNTAGGED, UNTAGGED, UNOPENED], [1, 1, 1]),
        ([UNTAGGED, TAGGED], [1, 1]),
        ([UNTAGGED], [1]),
        ([], []),
    ],
)
def test_untagged_rollout_is_unfinished_if_most_others_close_reasoning(rollouts, expected_rewards):
    verdicts = [grade("4", rollout.completion) for rollout in restore_start_tags(rollouts)]
    assert [verdict == Verdict.CORRECT for verdict in verdicts] == expected_rewards
