import pytest

from funicular.processors import router
from funicular.schemas.events import AttemptedEvent, Candidate
from funicular.schemas.outcomes import Attempt, Verdict
from funicular.schemas.problem import Pool
from funicular.schemas.settings.pipeline import SolveSettings
from support.rows import create_child, create_seed

SETTINGS = SolveSettings()


@pytest.mark.parametrize(
    ("problem", "verdict", "failure_count", "expected_pool"),
    [
        (create_seed(), Verdict.CORRECT, 0, Pool.RETIRED),
        (create_seed(), Verdict.WRONG, 2, Pool.VALIDATION),
        (create_seed(), Verdict.WRONG, 3, Pool.TRAIN),
        (create_seed(), Verdict.UNKNOWN, 3, Pool.VALIDATION),
        (create_child(create_seed()), Verdict.CORRECT, 0, Pool.TRAIN),
    ],
)
def test_pool_depends_on_verdict_and_earlier_failures(problem, verdict, failure_count, expected_pool):
    attempts = (Attempt(response="", verdict=verdict),) * 2
    candidate = Candidate(problem=problem, failures=failure_count)
    event = AttemptedEvent(candidate=candidate, checkpoint="checkpoint", attempts=attempts)
    assert router.diagnose_attempts(event, SETTINGS).pool == expected_pool


async def test_judge_grades_ungraded_attempts_and_marks_invalid_reasoning_wrong():
    class FakeJudge:
        async def grade_answer(self, problem, response):
            return Verdict.CORRECT

        async def grade_reasoning(self, problem, response):
            return {"guess": Verdict.WRONG, "valid": Verdict.CORRECT, "unclear": Verdict.UNKNOWN}[response]

    verdicts = {"guess": Verdict.CORRECT, "valid": Verdict.UNKNOWN, "unclear": Verdict.CORRECT}
    attempts = [Attempt(response=response, verdict=verdict) for response, verdict in verdicts.items()]
    assert router.is_judge_needed(create_seed(graph=None), attempts, SETTINGS)
    assert not router.is_judge_needed(create_seed(), attempts, SETTINGS)  # a problem with a graph is not judged
    judged_attempts = await router.judge_attempts(create_seed(graph=None), attempts, FakeJudge(), SETTINGS)
    assert [(attempt.verdict, attempt.lucky) for attempt in judged_attempts] == [
        (Verdict.WRONG, True),
        (Verdict.CORRECT, False),
        (Verdict.CORRECT, False),
    ]
