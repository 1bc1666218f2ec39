"""The admission of a teacher's task and the check of its rows, in the real sandbox."""

import pytest
from msgspec.structs import replace

from funicular.infra.sandbox import WasmSandbox
from funicular.processors.teacher.tasks import samples
from funicular.processors.teacher.tasks.admission import TaskGate
from funicular.processors.teacher.tasks.rows import TaskRefutedError, TaskRunner
from funicular.processors.teacher.tasks.writing import parse_draft
from funicular.processors.verifier import Verifier
from funicular.schemas.events import RewriteRequest
from funicular.schemas.outcomes import Rejection
from funicular.schemas.problem import Subject
from funicular.schemas.settings import Settings, TeachingSettings
from funicular.schemas.settings.sandbox import SandboxSettings
from funicular.streams.caches.exclusion_cache import ExclusionCache
from funicular.streams.caches.task_store import TaskStore
from funicular.streams.stages.teacher_tasks import TeacherTasks
from funicular.training.exclusions import load_exclusion_policy
from harness.batch_relay import CachedSandbox
from harness.simulated_tasks import EFFICIENT_PROGRAM, PROGRAM, TaskModel, compute_answer, format_task_reply
from harness.teacher import SEED, create_request

COUNT_LINE, RETURN_LINE = "count = n // d", "    return dict("


@pytest.fixture
async def sandbox(monkeypatch, tmp_path_factory):
    """The real sandbox. The tests share its results, since most of them run the same programs."""
    monkeypatch.setattr(samples, "_SAMPLES_PER_COMPLEXITY", 8)
    monkeypatch.setattr(samples, "MAX_COMPLEXITY", 6)
    async with WasmSandbox(SandboxSettings(workers=1)) as pool:
        yield CachedSandbox(pool, tmp_path_factory.getbasetemp() / "task_sandbox.jsonl")


async def admit_program(sandbox, program=PROGRAM, model=None):
    model = model or TaskModel()
    draft = parse_draft(format_task_reply(program), Subject.OTHER)
    return await TaskGate(TeachingSettings(), model, model, sandbox).admit_task(draft)


async def test_rows_are_confirmed_and_limited_to_checked_complexities_and_wordings(sandbox):
    partial_program = EFFICIENT_PROGRAM.replace("    return", "    assert n < 16_300\n    return")
    model = TaskModel(efficient=lambda _: f"<program>{partial_program}</program>")
    task = await admit_program(sandbox, model=model)
    assert task.max_complexity == 4
    assert not [prompt for kind, prompt in model.prompts if kind != "review" and ("rng" in prompt or "=" in prompt)]

    runner = TaskRunner(task, SEED, sandbox)
    rows = [row async for row in runner.generate_seeds(4, 3)]
    assert [int(row.answer) for row in rows] == [compute_answer(row.statement) for row in rows]
    assert {(row.evidence, row.dependency_ids) for row in rows} == {("cross_checked", (SEED.id,))}
    assert await runner.create_seed(5, 0) is None

    reworded_task = replace(task, program=PROGRAM.replace("positive", "odd"))
    assert "wording" in (await TaskRunner(reworded_task, SEED, sandbox).generate_instance(1, 0)).detail
    wrong_task = replace(task, program=PROGRAM.replace(COUNT_LINE, COUNT_LINE + " + 1"))
    with pytest.raises(TaskRefutedError, match="a blind program"):
        await TaskRunner(wrong_task, SEED, sandbox).generate_instance(1, 0)


async def test_replay_stores_one_task_and_a_wrong_row_withdraws_it(sandbox, lake):
    # The bug needs a value that the admission samples do not have.
    program = PROGRAM.replace(COUNT_LINE, COUNT_LINE + " + (complexity == 6 and n % 31 == 0)")
    model = TaskModel(task=lambda _: format_task_reply(program))

    def create_worker():
        models = dict.fromkeys(("teacher", "solver", "judge"), model)
        return TeacherTasks(Settings(), models, sandbox, TaskStore(lake, sandbox), ExclusionCache(lake))

    draft_row = await create_worker().write_child(create_request("diversify", strategy="write_task"))
    verifier, deliveries = Verifier(TeachingSettings(), None, None, sandbox), []
    for _ in range(2):
        model.prompts.clear()
        deliveries.append((await create_worker().admit_task(draft_row, verifier), sorted(model.prompts)))
    assert deliveries[0] == deliveries[1]  # the same prompts, so a replay hits the completion cache
    assert len(list(lake.read_rows("tasks"))) == 1

    worker, rows = create_worker(), []
    for index in range(300):
        request = RewriteRequest(id=str(index), agent="increase", engine="exact", parent=deliveries[0][0], complexity=6)
        if isinstance(outcome := await worker.write_child(request), Rejection):
            break
        rows.append(outcome)
    assert outcome.reason == "refuted"
    assert rows and all(int(row.answer) == compute_answer(row.statement) for row in rows)
    assert {load_exclusion_policy(lake).get_exclusion_reason(row).reason for row in rows} == {"withdrawn"}
    assert (await create_worker().write_child(request)).reason == "withdrawn"


@pytest.mark.parametrize(
    ("old", "new", "reason", "detail"),
    [
        (COUNT_LINE, "count = (n - 1) // d", "refuted", "brute-force program disagrees"),
        (COUNT_LINE, COUNT_LINE + " + (complexity == 6)", "refuted", "efficient program disagrees"),
        ("at most", "{'at most' if complexity < 5 else 'less than'}", "refuted", "efficient program disagrees"),
        ("= {answer}", "= {answer + 1}", "refuted", "the last step"),
        ("{count + 1} / 2", "{count + 2} / 2", "refuted", "a step states"),
        ("3**complexity", "3", "trivial_task", "complexity does not"),
        (RETURN_LINE, "    answer, steps = 1, ['It is 1.']\n" + RETURN_LINE, "trivial_task", "1 answers"),
        ("    n = rng", "    rng.seed(complexity)\n    n = rng", "trivial_task", "distinct"),
        (" of ${d}$ that are at most ${n}$", "", "refuted", "two answers"),
        ("answer=answer", "answer=answer / 1", "program_failed", "not float"),
        (COUNT_LINE, "count = len(open('missing.txt').read())", "program_failed", "complexity 0"),
    ],
)
async def test_buggy_task_is_rejected(sandbox, old, new, reason, detail):
    assert old in PROGRAM
    rejection = await admit_program(sandbox, PROGRAM.replace(old, new))
    assert rejection.reason == reason
    assert detail in rejection.detail


@pytest.mark.parametrize(
    ("kind", "reply", "reason"),
    [
        ("brute_force", "<missing>The range.</missing>", "unsolvable"),
        ("brute_force", "<program>def solve(statement): raise ValueError</program>", "unverified"),
        ("review", "<verdict>unsound</verdict>", "unsolvable"),
        ("solve", r"\boxed{1}", "refuted"),
        ("solve", "I cannot.", "unverified"),
    ],
)
async def test_each_model_check_can_reject(sandbox, kind, reply, reason):
    assert (await admit_program(sandbox, model=TaskModel(**{kind: lambda _: reply}))).reason == reason
