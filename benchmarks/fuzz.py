"""Run coverage-guided fuzzing on one group of parsers.

The first input that raises at each source line is saved, as is the first that takes over a CPU second. Fuzzing
continues after a failure.
"""

import argparse
import sys
import time
import traceback
from pathlib import Path
from random import Random

from harness.fuzz_targets import TARGETS
from harness.fuzzer import mutate_input, record_coverage

MAX_INPUT_CPU_SECONDS = 1


def detect_failure(target, data):
    """Run `target` on `data`. Return a file name that identifies the failure, or None."""
    cpu_start = time.process_time()
    try:
        target.process_input(data)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
    return "slow" if time.process_time() - cpu_start > MAX_INPUT_CPU_SECONDS else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--minutes", type=float, default=10, help="CPU time to spend")
    parser.add_argument("--out", type=Path, default=Path(".results/fuzz"), help="directory for the failing inputs")
    parser.add_argument("--seed", type=int, default=0, help="random seed")
    args = parser.parse_args()
    target, output_directory = TARGETS[args.target], args.out / args.target
    output_directory.mkdir(parents=True, exist_ok=True)
    corpus, rng = [example.encode() for example in target.create_corpus()], Random(args.seed)
    failures, input_count = set(), 0
    with record_coverage() as covered_lines:
        for example in corpus:  # also imports modules, which would make the first input slow
            target.process_input(example)
        cpu_deadline = time.process_time() + 60 * args.minutes
        while time.process_time() < cpu_deadline:
            data, previous_line_count = mutate_input(rng.choice(corpus), corpus, rng), len(covered_lines)
            input_count += 1
            if (failure := detect_failure(target, data)) and failure not in failures:
                failures.add(failure)
                (output_directory / failure).write_bytes(data)
            if not failure and len(covered_lines) > previous_line_count:
                corpus.append(data)
    print(f"{args.target}: {input_count:,} inputs, {len(covered_lines):,} lines, failures: {sorted(failures)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
