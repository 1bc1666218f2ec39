from random import Random

import pytest

from funicular.processors import router, solver
from funicular.schemas.checkpoint_labels import get_checkpoint_id
from funicular.schemas.errors import UserError
from funicular.schemas.outcomes import Verdict
from funicular.schemas.problem import Route
from funicular.schemas.protocols import Completion, FinishReason, Message
from funicular.schemas.settings import PromptSettings
from funicular.schemas.settings.pipeline import SolveSettings
from support.rows import create_seed

SETTINGS, PROMPT = SolveSettings(), PromptSettings()
COMPLETIONS = {
    "pass": Completion(text="The answer is 1."),
    "fail": Completion(text="The answer is 2."),
    "empty": Completion(text=""),
    "truncated": Completion(text="The answer is 1", finish=FinishReason.LENGTH),
    "error": Completion(text="", finish=FinishReason.FAILED),
}


class ScriptedStudent:
    """Returns the completions that the space-separated keys in `script` name, in order."""

    name = "scripted"

    def __init__(self, script):
        self.script = iter(script.split())

    async def complete(self, request):
        return [COMPLETIONS[next(self.script)] for _ in range(request.n)]


@pytest.mark.parametrize(
    ("script", "expected_route"),
    [
        ("pass pass", Route.UP),
        ("fail fail", Route.DOWN),
        ("pass fail pass pass", Route.UP),
        ("pass fail fail pass pass fail fail pass", Route.DOWN),
        ("empty truncated", Route.DOWN),
        ("error error", Route.UNKNOWN),
        ("error pass pass", Route.UP),
    ],
)
async def test_sampling_stops_once_route_is_decided(script, expected_route):
    _, attempts = await solver.sample_attempts(create_seed(), ScriptedStudent(script), None, SETTINGS, PROMPT)
    assert len(attempts) == len(script.split())
    assert router.decide_route(attempts) == expected_route
    assert [attempt.truncated for attempt in attempts] == [key == "truncated" for key in script.split()]


async def test_fixed_attempt_count_disables_early_stopping():
    student = ScriptedStudent("pass pass pass pass fail")
    _, attempts = await solver.sample_attempts(create_seed(), student, None, SolveSettings(attempts=5), PROMPT)
    assert router.compute_pass_rate(attempts) == 0.8


async def test_sampling_restarts_when_checkpoint_changes():
    class PromotedStudent(ScriptedStudent):
        async def complete(self, request):
            self.name = "round-1"
            return await super().complete(request)

    student = PromotedStudent("fail fail pass pass")
    checkpoint, attempts = await solver.sample_attempts(create_seed(), student, None, SETTINGS, PROMPT)
    assert (checkpoint, router.compute_pass_rate(attempts)) == ("round-1", 1.0)


def test_early_stopping_uses_few_samples_and_is_nearly_as_accurate_as_eight():
    rng, trial_count = Random(0), 4000
    total_sample_count = early_correct_count = fixed_correct_count = 0
    for _ in range(trial_count):
        pass_probability = rng.betavariate(0.5, 0.5)
        verdicts = [Verdict.CORRECT if rng.random() < pass_probability else Verdict.WRONG for _ in range(8)]
        sample_count = 0
        while additional_count := solver.count_required_samples(verdicts[:sample_count], SETTINGS):
            sample_count += additional_count
        total_sample_count += sample_count
        should_route_up = pass_probability > 0.5
        early_correct_count += (verdicts[:sample_count].count(Verdict.CORRECT) * 2 > sample_count) == should_route_up
        fixed_correct_count += (verdicts.count(Verdict.CORRECT) > 4) == should_route_up
    assert total_sample_count / trial_count < 3
    assert (fixed_correct_count - early_correct_count) / trial_count < 0.02


async def test_prompt_is_sent_and_is_part_of_the_checkpoint_label():
    class RecordingStudent(ScriptedStudent):
        async def complete(self, request):
            self.messages = request.messages
            return await super().complete(request)

    seed, student = create_seed(), RecordingStudent("pass pass")
    prompt = PromptSettings(system="Be brief.", template=r"{problem} Use \boxed{}.")
    label, _ = await solver.sample_attempts(seed, student, None, SETTINGS, prompt)
    assert student.messages == (Message("system", "Be brief."), Message("user", seed.statement + r" Use \boxed{}."))
    assert label != get_checkpoint_id(label) == "scripted"


def test_template_without_the_problem_slot_is_rejected():
    with pytest.raises(UserError, match=r"prompt\.template must contain \{problem\}"):
        PromptSettings(template="Solve {question}")
