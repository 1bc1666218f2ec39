"""The generator's job, with a real GRPO round on a tiny model."""

import asyncio
import json
from datetime import UTC, datetime

from msgspec.structs import replace

from funicular.infra.simulation.server import SimulatedServer
from funicular.schemas.outcomes import RejectionReason
from funicular.schemas.problem import Engine, Strategy
from funicular.schemas.settings import RoleSettings, TeachingSettings, TrainingSettings
from funicular.schemas.tables import RejectRow
from funicular.training.generator import GeneratorJob, PolicyAdapter, create_gain_estimator
from funicular.training.profiles import read_profiled_model
from funicular.training.rounds import train
from funicular.training.runtime import call_trainer
from funicular.training.trainer_inputs import Example
from harness.teacher import ERROR_FREE_TEACHER, create_request, create_teacher
from harness.tiny_model import save_tiny_model

VALID_COMPLETION = (
    "<program>none</program><statement>A ledger starts at 10. Cy multiplies it by 3, Di adds 7, then Ed removes 2 and "
    "Flo adds 1. What is the final count?</statement><answer>36</answer>"
)
MALFORMED_COMPLETION = "No."


def create_reject_row(parent, reason=RejectionReason.UNSOLVABLE, agent="increase"):
    fields = {"agent": agent, "engine": Engine.MODEL, "parent_id": parent.id, "created_at": datetime.now(UTC)}
    return RejectRow(id=parent.id, origin=parent.id, stage="verify", reason=reason, **fields)


def write_short_prompts(directory):
    """Return teaching settings with one-word prompts. The real prompts would take a minute to train on."""
    (directory / "strategies").mkdir(parents=True)
    for name in ("write_math", "increase_math", "strategies/inverse"):
        (directory / f"{name}.txt").write_text("Harder.")
    return TeachingSettings(prompts=str(directory), strategies=(Strategy.INVERSE,))


def pretrain_generator(home, teaching):
    """Return the directory of a tiny model whose completions are valid half of the time."""
    policy = PolicyAdapter()
    writer = create_teacher(ERROR_FREE_TEACHER, None, teaching, teacher=policy).writer
    requests = [create_request("increase", home.create_problem(), difficulty=0.4) for _ in range(160)]
    prompts = [asyncio.run(policy.build_prompt(writer, request)) for request in requests]
    completions = VALID_COMPLETION, MALFORMED_COMPLETION
    examples = [Example(prompt, completions[index % 2]) for index, prompt in enumerate(prompts)]
    weights = save_tiny_model(home.directory / "base", completions)
    training = TrainingSettings(lora=False, learning_rate=1e-2, step_rows=4)
    model = read_profiled_model(home.create_settings(), "teacher", weights)
    arguments = model, examples, training, home.directory / "pretraining"
    output_directory, _ = call_trainer(home.create_settings(), "sft:train_sft", *arguments)
    return str(output_directory)


def test_gain_is_higher_for_problem_similar_to_probes(tiny_home):
    probes = [tiny_home.create_problem() for _ in range(4)]
    estimate_gain = create_gain_estimator(tiny_home.create_settings(), tiny_home.student_model, probes)
    similar_gain = estimate_gain(tiny_home.create_problem())
    dissimilar_gain = estimate_gain(tiny_home.create_problem(solution="oak fern jam \\boxed{moss}"))
    assert 1 >= similar_gain > 0.5 > dissimilar_gain


def test_batch_contains_only_parents_whose_increase_was_rejected(home):
    boundary_instance, unverified_parent, reduced_parent, _ = home.add_problems(4)
    rejects = [
        create_reject_row(boundary_instance),
        create_reject_row(unverified_parent, RejectionReason.UNVERIFIED),
        create_reject_row(reduced_parent, agent="reduce"),
    ]
    home.lake.append_rows("rejects", rejects)
    settings = replace(home.create_settings(held_out_share=0), teacher=RoleSettings(model="some/teacher"))
    batch = GeneratorJob(settings, home.lake).select_batch(home.lake.get_version("problems"), {}, 0)
    assert [row.problem for row in batch.rows] == [boundary_instance]


def test_round_increases_mean_reward(tiny_home):
    tiny_home.lake.append_rows("rejects", [create_reject_row(parent) for parent in tiny_home.add_problems(120)])
    teaching = write_short_prompts(tiny_home.directory / "prompts")
    settings = tiny_home.create_settings(
        generator_base=pretrain_generator(tiny_home, teaching),
        held_out_share=0.3,
        lora=False,
        learning_rate=3e-3,
        rows=8,
        step_rows=8,
        generator_tokens=4,
    )
    with SimulatedServer(ERROR_FREE_TEACHER.generate_reply) as server:
        teacher = RoleSettings(model=server.url, patience_s=5)
        checkpoint = train("generator", replace(settings, teacher=teacher, teaching=teaching))
    assert json.loads(checkpoint.metrics)["grad_norm"] > 0
    assert checkpoint.promoted and checkpoint.score > checkpoint.parent_score
