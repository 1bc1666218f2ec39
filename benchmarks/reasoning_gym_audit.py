"""Check each generator of reasoning-gym, and print its highest usable level or the reason to leave it out.

python benchmarks/reasoning_gym_audit.py [NAME...]    # needs the reasoning-gym extra

It exits 1 if the allowlist admits a generator or a level that fails.
"""

import contextlib
import inspect
import io
import re
import signal
import subprocess
import sys
import time

from reasoning_gym import factory

from funicular.processors.exact.tasks.reasoning_gym_tasks import (
    NAME_PREFIX,
    create_dataset,
    create_gym_task,
    load_gym_tasks,
)
from funicular.processors.exact.tasks.sampling import sample_instance
from funicular.processors.grader import final_answer
from funicular.schemas.problem import Subject
from funicular.schemas.text import MAX_STATEMENT_CHARS, compute_hash
from harness.reasoning_gym_oracles import ORACLES
from harness.task_quality import MAX_GUESS_RATE, compute_guess_rate

SAMPLE_COUNT = 8
MIN_GUESS_LEVEL = 2  # lower than for built-in tasks, because many generators have only three levels
GUESS_SAMPLE_COUNT = 40
MAX_MEAN_SECONDS = 0.05
SAMPLE_TIMEOUT_S = 0.5
EVALUATION_CALL = re.compile(r"(?<!\w)(?:eval|exec|sympify|parse_expr)\(")
JUNK_ANSWERS = ("no idea", "-123456789", "[]", "{}", "nan", "inf", "1e999", "0", "1")
# Prints a hash of each task's first problems, in a process with another hash seed.
DIGEST_SCRIPT = "import sys, reasoning_gym_audit as audit; print(*map(audit.compute_digest, sys.argv[1:]))"


class AuditError(BaseException):
    """A failed check. It is not an `Exception`, so that a generator cannot swallow the timeout."""


def raise_timeout(*_):
    raise AuditError("slow")


def sample_instances(task, level, count):
    started_at, instances = time.process_time(), []
    for seed in range(count):
        signal.setitimer(signal.ITIMER_VIRTUAL, SAMPLE_TIMEOUT_S)
        try:
            instances.append(sample_instance(task, level, seed))
        except Exception as error:
            raise AuditError(f"raises {type(error).__name__}") from error
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if time.process_time() - started_at > MAX_MEAN_SECONDS * count:
            raise AuditError("slow")
    return instances


def is_same_number(junk, answer):
    return re.fullmatch(rf"{re.escape(junk)}(\.0*|/1)?", answer) is not None


def check_level(task, level, previous_configs):
    config = repr(create_dataset(task.name.removeprefix(NAME_PREFIX), level, 0).config)
    if config in previous_configs:
        raise AuditError("the level does not change the problem")
    previous_configs.add(config)
    instances = sample_instances(task, level, GUESS_SAMPLE_COUNT if level >= MIN_GUESS_LEVEL else SAMPLE_COUNT)
    if max(len(instance.statement) for instance in instances) > MAX_STATEMENT_CHARS // 2:
        raise AuditError("too long")
    for instance in instances:
        if not task.check(instance.parameters, final_answer(rf"\boxed{{{instance.answer}}}") or ""):
            raise AuditError("its own answer is not graded correct")
        oracle = ORACLES.get(task.name.removeprefix(NAME_PREFIX))
        if oracle and not task.check(instance.parameters, oracle(instance.statement)):
            raise AuditError(f"the scorer rejects the oracle's answer {oracle(instance.statement)[:40]!r}")
    for instance in instances[:2]:
        if any(
            task.check(instance.parameters, junk) for junk in JUNK_ANSWERS if not is_same_number(junk, instance.answer)
        ):
            raise AuditError("the scorer accepts junk")
    if level >= MIN_GUESS_LEVEL and compute_guess_rate(task, instances) > MAX_GUESS_RATE:
        raise AuditError("guessable")


def audit_generator(name):
    """Return the highest level up to which every check passes, or -1, and the first failure."""
    dataset_type = factory.DATASETS[name][0]
    if name not in factory.CURRICULA:
        return -1, "no levels"
    if "score_answer" in vars(dataset_type) and EVALUATION_CALL.search(
        inspect.getsource(inspect.getmodule(dataset_type))
    ):
        return -1, "the scorer may evaluate the answer"
    level_count = max(len(attribute.levels) for attribute in factory.create_curriculum(name).attributes.values())
    task, configs = create_gym_task(name, Subject.OTHER, level_count - 1), set()
    for level in range(level_count):
        try:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                check_level(task, level, configs)
            if output.getvalue():
                raise AuditError("writes to standard output")
        except (AuditError, Exception) as failure:
            return level - 1, f"level {level}: {failure}"
    return level_count - 1, ""


def compute_digest(name):
    task = create_gym_task(name, Subject.OTHER, 2)
    return compute_hash(*(sample_instance(task, level, seed) for level in range(3) for seed in range(3)))


def main():
    signal.signal(signal.SIGVTALRM, raise_timeout)
    results = {name: audit_generator(name) for name in sys.argv[1:] or sorted(factory.DATASETS)}
    names = [name for name, (max_level, _) in results.items() if max_level >= 2]
    command = [sys.executable, "-W", "ignore", "-c", DIGEST_SCRIPT, *names]
    digests = subprocess.check_output(command, cwd=sys.path[0], text=True).split()
    for name, digest in zip(names, digests, strict=True):
        if digest != compute_digest(name):
            results[name] = -1, "not deterministic"
    has_failed = False
    for name, (max_level, failure) in results.items():
        task = load_gym_tasks().get(NAME_PREFIX + name)
        has_failed |= task is not None and task.max_complexity > max_level
        print(f"{name:26}passes to {max_level:2}, allowed to {task.max_complexity if task else -1:2}  {failure}")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
