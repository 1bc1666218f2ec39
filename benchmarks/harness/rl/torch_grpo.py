"""Supervised initialisation and outcome-only GRPO for the tiny transformer. It runs in the model runtime."""

import io
from collections import Counter
from functools import partial
from random import Random
from statistics import fmean, pstdev

import torch

from harness.rl.design import Arm
from harness.rl.digit_tasks import END, MIN_LENGTH, TASKS, generate_problem
from harness.rl.oracles import ORACLE_SAMPLERS
from harness.rl.samplers import create_sampler, match_answers
from harness.rl.torch_transformer import Transformer

SUPERVISED_STEP_COUNT, SUPERVISED_BATCH_SIZE, SUPERVISED_LEARNING_RATE = 3000, 64, 3e-3
MAX_SUPERVISED_LENGTH = 6
GROUP_COUNT, GROUP_SIZE = 32, 8
WARMUP_STEP_COUNT = 10
TEST_PROBLEM_COUNT = 16  # per task and complexity
MIN_TEST_PASS_RATE = 1e-4  # below which the higher complexities of a task are scored as 0
MICROBATCH_SIZE = 64


def train_initial_model():
    """Train on the answers of short problems of every task, and return the serialized weights."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    model, rng = Transformer(), Random(0)
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, SUPERVISED_LEARNING_RATE, SUPERVISED_STEP_COUNT, pct_start=0.1, cycle_momentum=False
    )
    for _ in range(SUPERVISED_STEP_COUNT):
        problems = [
            generate_problem(rng.choice(list(TASKS)), rng.randint(1, MAX_SUPERVISED_LENGTH) - MIN_LENGTH, rng)
            for _ in range(SUPERVISED_BATCH_SIZE)
        ]
        (-compute_answer_log_probabilities(model, problems).mean()).backward()
        apply_gradients(model, optimizer, schedule)
    torch.save(model.state_dict(), buffer := io.BytesIO())
    return buffer.getvalue()


def compute_answer_log_probabilities(model, problems):
    statements = [problem.statement for problem in problems]
    return model.compute_log_probabilities(statements, [problem.answer + END for problem in problems])


def apply_gradients(model, optimizer, schedule):
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    optimizer.zero_grad()
    schedule.step()


@torch.inference_mode()
def compute_pass_probabilities(model, problems):
    return compute_answer_log_probabilities(model, problems).exp().tolist()


def measure_pass_rates(model, task, max_complexity):
    """Return the exact probability of a correct sample at each complexity, on problems that no sampler draws from."""
    pass_rates = []
    while len(pass_rates) <= max_complexity and (not pass_rates or pass_rates[-1] >= MIN_TEST_PASS_RATE):
        rng = Random(f"test {task} {len(pass_rates)}")
        problems = [generate_problem(task, len(pass_rates), rng) for _ in range(TEST_PROBLEM_COUNT)]
        pass_rates.append(round(fmean(compute_pass_probabilities(model, problems)), 5))
    return pass_rates


def accumulate_gradients(model, groups):
    """Add the policy gradient of `groups`, each a statement with its completions and their unequal rewards.

    There is one update per batch, so GRPO's probability ratio is 1 and its clipping never applies.
    """
    advantages = Counter()  # identical rollouts share a forward pass
    for statement, completions, rewards in groups:
        mean, deviation = fmean(rewards), pstdev(rewards)
        for completion, reward in zip(completions, rewards, strict=True):
            advantages[statement, completion] += (reward - mean) / deviation
    rollouts = sorted(advantages, key=lambda rollout: sum(map(len, rollout)))
    for start in range(0, len(rollouts), MICROBATCH_SIZE):
        batch = rollouts[start : start + MICROBATCH_SIZE]
        weights = torch.tensor([advantages[rollout] for rollout in batch]) / (GROUP_COUNT * GROUP_SIZE)
        (-model.compute_log_probabilities(*zip(*batch, strict=True)) @ weights).backward()


def train_model(run, initial_path, feed_address, report_point):
    """Pass the totals and the pass rates to `report_point` before training, and after each of `run.test_batches`.

    `feed_address` is a URL and a token, or None if the arm of `run` does not use the feed.
    """
    torch.set_num_threads(1)
    torch.manual_seed(run.random_seed)
    model = Transformer()
    model.load_state_dict(torch.load(initial_path))
    if run.arm in ORACLE_SAMPLERS:
        sampler = ORACLE_SAMPLERS[run.arm](run, partial(compute_pass_probabilities, model))
    else:
        sampler = create_sampler(run, feed_address)
    optimizer = torch.optim.Adam(model.parameters(), run.learning_rate, fused=True)
    warmup_count = 1 if run.arm == Arm.DAPO else WARMUP_STEP_COUNT  # DAPO makes too few updates to finish a warm-up
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1 / warmup_count, total_iters=warmup_count)
    totals, unequal_groups, served_statements = Counter(rollouts=0), [], set()
    for batch_index in range(run.batch_count + 1):
        if batch_index in (0, *run.test_batches):
            pass_rates = {task: measure_pass_rates(model, task, run.max_complexity) for task in run.tasks}
            report_point({**totals, "pass_rates": pass_rates})
        if batch_index == run.batch_count:
            return
        problems = sampler.sample_problems(GROUP_COUNT)
        statements = [problem.statement for problem in problems]
        completions = model.sample_completions(statements, GROUP_SIZE, MIN_LENGTH + run.max_complexity + 1)
        groups = [completions[start : start + GROUP_SIZE] for start in range(0, len(completions), GROUP_SIZE)]
        rewards = sampler.grade_groups(problems, groups, totals["updates"])
        new_groups = [group for group in zip(statements, groups, rewards, strict=True) if len(set(group[2])) > 1]
        unequal_groups += new_groups
        served_statements.update(statements)
        totals["distinct_problems"] = len(served_statements)
        totals.update(
            rollouts=len(completions),
            tokens=sum(map(len, completions)),
            groups=len(groups),
            unequal_groups=len(new_groups),
            misgraded_groups=sum(map(list.__ne__, rewards, match_answers(problems, groups))),
        )
        # DAPO's filter samples until it has a full batch of groups with unequal rewards.
        if len(unequal_groups) >= (GROUP_COUNT if run.arm == Arm.DAPO else 1):
            accumulate_gradients(model, unequal_groups)
            apply_gradients(model, optimizer, schedule)
            unequal_groups.clear()
            totals["updates"] += 1
