"""Measure the precision, recall and token cost of verification, on a simulated teacher with known error rates.

Only the models are simulated. The prompts, parsers, grader, sandbox and stopping rule are the real ones.
"""

import argparse
import asyncio
from dataclasses import dataclass, replace

from funicular.infra.sandbox import WasmSandbox
from funicular.infra.simulation.ledger_problems import has_correct_label
from funicular.infra.simulation.teacher import SimulatedTeacher
from funicular.processors.statistics import compute_wilson_interval
from funicular.processors.teacher.vote_counter import VoteCounter
from funicular.schemas.problem import Problem
from funicular.schemas.settings import SandboxSettings, TeachingSettings
from harness.teacher import CODE_SEED, SEED, RecordingModel, create_request, create_teacher

DEFAULT_SETTINGS = TeachingSettings()
STRICT_SETTINGS = TeachingSettings(max_solutions=12, executed_lead=5, consensus_lead=6)
BASELINE_SOLUTION_COUNT = 8


@dataclass(frozen=True)
class Scenario:
    name: str
    model: SimulatedTeacher
    settings: TeachingSettings = DEFAULT_SETTINGS
    parent: Problem = SEED


EVIDENCE_SCENARIOS = [
    Scenario("executed", SimulatedTeacher()),
    Scenario("consensus (no programs)", SimulatedTeacher(program_rate=0.0)),
    Scenario("executed, code", SimulatedTeacher(), parent=CODE_SEED),
]
CORRELATION_SCENARIOS = [
    *(
        Scenario(
            f"{evidence}, {rate:.0%} repeated errors",
            SimulatedTeacher(program_rate=program_rate, repeated_error_rate=rate),
        )
        for evidence, program_rate in (("executed", 1.0), ("consensus", 0.0))
        for rate in (0.0, 0.4, 0.6, 0.8)
    ),
    Scenario(
        "executed, 40% repeated errors, margin 5 of 12", SimulatedTeacher(repeated_error_rate=0.4), STRICT_SETTINGS
    ),
    Scenario("executed, the program repeats every error", SimulatedTeacher(program_error_rate=1.0)),
    Scenario(
        "executed, every solution repeats 20% of the errors",
        SimulatedTeacher(repeated_error_rate=0.0, systematic_error_rate=0.2),
    ),
    Scenario("executed, 85% repeated assumptions", SimulatedTeacher(repeated_assumption_rate=0.85)),
]


@dataclass
class VerificationMetrics:
    correct_count: int = 0
    accepted_count: int = 0
    correct_accepted_count: int = 0
    token_count: int = 0
    baseline_token_count: int = 0

    @property
    def precision(self):
        return self.correct_accepted_count / self.accepted_count

    @property
    def recall(self):
        return self.correct_accepted_count / self.correct_count

    @property
    def relative_cost(self):
        return self.token_count / self.baseline_token_count


async def measure_verification(scenario, problem_count, sandbox):
    verifying_model, baseline_model = RecordingModel(scenario.model), RecordingModel(scenario.model)
    teacher = create_teacher(verifying_model, sandbox, scenario.settings, teacher=scenario.model)
    baseline = create_teacher(baseline_model, sandbox)
    metrics = VerificationMetrics()
    for index in range(problem_count):
        problem = await teacher.writer.write_child(create_request("diversify", scenario.parent, id=str(index)))
        is_accepted = isinstance(await teacher.verifier.verify_claim(problem), Problem)
        metrics.correct_count += has_correct_label(problem)
        metrics.accepted_count += is_accepted
        metrics.correct_accepted_count += is_accepted and has_correct_label(problem)
        # The baseline runs the judge and all blind solutions on every problem. The solutions share one prompt.
        await baseline.judge.check_solvable(problem)
        votes = VoteCounter(required_margin=BASELINE_SOLUTION_COUNT, max_samples=BASELINE_SOLUTION_COUNT)
        await baseline.verifier.sample_blind_solutions(baseline_model, problem, votes, BASELINE_SOLUTION_COUNT)
    return replace(metrics, token_count=verifying_model.token_count, baseline_token_count=baseline_model.token_count)


async def print_table(scenarios, max_problem_count, sandbox):
    print("\n| Simulated case | Written | Accepted | Precision (95% interval) | Recall | Relative tokens |")
    print("|---|---|---|---|---|---|")
    for scenario in scenarios:
        # Code problems are slower, since each runs about 30 programs in the sandbox.
        problem_count = max_problem_count // 5 if scenario.parent is CODE_SEED else max_problem_count
        metrics = await measure_verification(scenario, problem_count, sandbox)
        low, high = compute_wilson_interval(metrics.correct_accepted_count, metrics.accepted_count)
        print(
            f"| {scenario.name} | {problem_count} | {metrics.accepted_count} "
            f"| {metrics.precision:.2%} ({low:.1%} to {high:.1%}) "
            f"| {metrics.recall:.1%} | {metrics.relative_cost:.1%} |",
            flush=True,
        )


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=5_000, help="problems for each kind of evidence")
    parser.add_argument("--sweep-problems", type=int, default=1_000, help="problems for each correlated-error case")
    args = parser.parse_args()
    async with WasmSandbox(SandboxSettings(workers=1)) as sandbox:
        await print_table(EVIDENCE_SCENARIOS, args.problems, sandbox)
        await print_table(CORRELATION_SCENARIOS, args.sweep_problems, sandbox)


if __name__ == "__main__":
    asyncio.run(main())
