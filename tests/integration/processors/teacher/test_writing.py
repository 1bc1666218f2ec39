import pytest

from funicular.processors.teacher.examples import build_agent_prompt
from funicular.processors.teacher.prompt_templates import PromptTemplates, render_messages
from funicular.schemas.problem import Engine, Pool
from funicular.schemas.settings import TeachingSettings
from harness.teacher import CODE_SEED, ERROR_FREE_TEACHER, SEED, ScriptedModel, create_request, create_teacher

pytestmark = pytest.mark.asyncio(loop_scope="session")


@pytest.mark.parametrize("parent", [SEED, CODE_SEED], ids=["math", "code"])
@pytest.mark.parametrize(
    ("agent", "pool", "difficulty"),
    [
        ("reduce", Pool.TRAIN, 1.0),
        ("reverse", Pool.TRAIN, 1.5),
        ("increase", Pool.VALIDATION, 2.0),
        ("diversify", Pool.VALIDATION, 1.5),
    ],
)
async def test_agent_generates_verified_and_ranked_child(agent, pool, difficulty, parent, sandbox):
    child = await create_teacher(ERROR_FREE_TEACHER, sandbox).generate_child(create_request(agent, parent))
    assert (child.parent_id, child.agent, child.engine, child.domain) == (parent.id, agent, Engine.MODEL, parent.domain)
    assert (child.evidence, child.source) == ("executed", ERROR_FREE_TEACHER.name)
    assert (child.pool, child.difficulty) == (pool, difficulty)
    assert child.solution and child.prompt_version and (child.strategy is not None) == (agent == "increase")


@pytest.mark.parametrize(
    "parent", [*map(SEED.with_difficulty, (1, 2, 5)), CODE_SEED], ids=["basic", "intermediate", "advanced", "code"]
)
@pytest.mark.parametrize("agent", ["reduce", "reverse", "increase", "diversify"])
async def test_prompt_example_passes_checks_but_is_rejected_if_copied(agent, parent, sandbox, tmp_path):
    template_name, request = f"{agent}_{parent.domain}", create_request(agent, parent)
    model = ScriptedModel(render_messages(build_agent_prompt(PromptTemplates(), template_name, parent))[-1].content)
    assert "copied" in (await create_teacher(model, None).writer.write_child(request)).detail

    # With the example removed from the prompt, the same reply passes every check before the judge.
    (tmp_path / f"{template_name}.txt").write_text("Another task.")
    teacher = create_teacher(model, sandbox, TeachingSettings(prompts=str(tmp_path)), judge=None)
    child = await teacher.writer.write_child(request)
    assert await teacher.verifier.run_program(child) == "executed"
    assert "judge" in (await teacher.verifier.verify_claim(child)).detail
