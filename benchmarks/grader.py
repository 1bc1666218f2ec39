"""Compare the errors and speed of `funicular grade` and math-verify on the same labelled cases.

    python benchmarks/grader.py DATA --math-verify VENV

Each line of DATA/grading/*.jsonl has `question`, `reference`, `response` and `correct`. Each grader runs as one new
process over all real responses, and its CPU time includes start-up and child processes.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections import Counter
from pathlib import Path

SYNTHETIC_DATASET = "reported"  # written to provoke errors, so it is excluded from the totals and the timing

# The configuration is from math-verify's README. It parses a reference as LaTeX only between dollar signs.
MATH_VERIFY_SCRIPT = r"""
import json, re, sys
from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse, verify
configs = [LatexExtractionConfig(boxed_match_priority=0), ExprExtractionConfig()]
for line in sys.stdin:
    case = json.loads(line)
    reference = parse("$" + re.sub(r"(?<!\\)\$", "", str(case["reference"])).strip() + "$")
    print(json.dumps({"verdict": "correct" if verify(reference, parse(case["response"], configs)) else "wrong"}))
"""


def get_child_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_grader(command, cases):
    """Return the verdicts of `command` on `cases`, and the CPU seconds that it used."""
    lines = "".join(json.dumps(case) + "\n" for case in cases)
    cpu_start = get_child_cpu_seconds()
    output = subprocess.run(command, input=lines, capture_output=True, text=True, check=True).stdout
    return [json.loads(line)["verdict"] for line in output.splitlines()], get_child_cpu_seconds() - cpu_start


def count_errors(cases, verdicts):
    counts = Counter()
    for case, verdict in zip(cases, verdicts, strict=True):
        for dataset in (case["dataset"], "all"):
            counts[dataset, "cases"] += 1
            counts[dataset, "false accepts"] += verdict == "correct" and not case["correct"]
            counts[dataset, "false rejects"] += verdict != "correct" and case["correct"]
            counts[dataset, "unknown"] += verdict == "unknown"
    return counts


def measure_grader(name, command, cases):
    """Print the error table of one grader, and return its throughput in cases per CPU second."""
    real_cases = [case for case in cases if case["dataset"] != SYNTHETIC_DATASET]
    synthetic_cases = [case for case in cases if case["dataset"] == SYNTHETIC_DATASET]
    verdicts, cpu_seconds = run_grader(command, real_cases)
    real_counts = count_errors(real_cases, verdicts)
    rows = [(dataset, real_counts) for dataset in (*dict.fromkeys(case["dataset"] for case in real_cases), "all")]
    rows.append((SYNTHETIC_DATASET, count_errors(synthetic_cases, run_grader(command, synthetic_cases)[0])))
    columns = ("cases", "false accepts", "false rejects", "unknown")
    print(f"{name:28}" + "".join(f"{column:>15}" for column in columns))
    for dataset, counts in rows:
        print(f"  {dataset:26}" + "".join(f"{counts[dataset, column]:15}" for column in columns))
    throughput = len(real_cases) / cpu_seconds
    print(f"  {cpu_seconds:.2f} CPU s, {throughput:,.0f} cases per CPU s\n")
    return throughput


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a directory that contains grading/*.jsonl")
    parser.add_argument("--math-verify", type=Path, metavar="VENV", help="a virtual environment with math-verify")
    args = parser.parse_args()
    cases = [
        json.loads(line) | {"dataset": path.stem}
        for path in sorted(args.data.glob("grading/*.jsonl"))
        for line in path.read_bytes().splitlines()
    ]
    if not cases:
        parser.error(f"no file matches {args.data}/grading/*.jsonl")
    throughput = measure_grader("funicular", [Path(sys.executable).with_name("funicular"), "grade", "-"], cases)
    if args.math_verify:
        command = [args.math_verify / "bin" / "python", "-c", MATH_VERIFY_SCRIPT]
        baseline_throughput = measure_grader("math-verify", command, cases)
        print(f"funicular grades {throughput / baseline_throughput:.1f} times as many cases per CPU second")


if __name__ == "__main__":
    main()
