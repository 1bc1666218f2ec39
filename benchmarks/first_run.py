"""Time `make run` in fresh clones, one after the other.

    python benchmarks/first_run.py HEAD b800055:python3.14

Each argument is a revision, optionally with the Python for `make`. Run it twice, so that downloads are cached.
"""

import argparse
import re
import subprocess
import tempfile
import time
from pathlib import Path

REPOSITORY = Path(__file__).parents[1]
PROGRESS_PATTERN = re.compile(r"(\d+) of \d+ rows")
SUMMARY_PATTERN = re.compile(r"\s+(seeds|generated|diagnosed|tokens)\s")


def measure_first_run(revision, python, directory):
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", REPOSITORY, directory], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", revision], cwd=directory, check=True)
    start_time, milestones, lines = time.monotonic(), {}, []
    command = ["make", "run", f"PYTHON={python}"]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as make:
        for line in make.stdout:
            lines.append(line)
            if "funicular run" in line:
                milestones.setdefault("command started", time.monotonic() - start_time)
            if (progress := PROGRESS_PATTERN.match(line)) and int(progress[1]) >= 100:
                milestones.setdefault("100 rows", time.monotonic() - start_time)
    milestones["ended"] = time.monotonic() - start_time
    if make.returncode:
        raise SystemExit("".join(lines))
    print(f"{revision}: " + ", ".join(f"{name} at {seconds:.0f} s" for name, seconds in milestones.items()))
    print("".join(filter(SUMMARY_PATTERN.match, lines)), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("revisions", nargs="*", default=["HEAD"], metavar="REVISION[:PYTHON]")
    for argument in parser.parse_args().revisions:
        revision, _, python = argument.partition(":")
        with tempfile.TemporaryDirectory() as directory:
            measure_first_run(revision, python or "python3", directory)


if __name__ == "__main__":
    main()
