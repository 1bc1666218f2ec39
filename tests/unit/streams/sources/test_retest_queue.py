import pytest

from funicular.schemas.events import Candidate
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings
from funicular.streams.runtime.worker_state import WorkerState
from funicular.streams.sources import retest_queue
from support.rows import create_seed


@pytest.mark.parametrize(("student", "expected_count"), [("some/model", 1), ("trainer", 0)])
async def test_promoted_checkpoint_causes_retests_only_for_a_model(monkeypatch, student, expected_count):
    retest = Candidate(problem=create_seed(0), retest=True)
    monkeypatch.setattr(retest_queue, "find_due_retests", lambda *_: iter([[retest]]))
    settings, state = Settings(student=RoleSettings(model=student)), WorkerState(checkpoint="student-0001")
    queue = retest_queue.RetestQueue(settings, None, state, is_in_flight=lambda _: False)
    assert len(await queue.take_retests(10)) == expected_count
