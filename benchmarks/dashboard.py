"""Time the dashboard's pages in Chromium on a synthetic lake: python benchmarks/dashboard.py [--rows N]"""

import argparse
import heapq
import os
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from harness.dashboard_server import CHROMIUM, serve_dashboard
from harness.synthetic_lake import build_synthetic_lake

REPETITIONS = 7


def generate_page_loads(problem_ids):
    """Yield (name, URL fragment, selector that matches once the page has loaded). Each search text is distinct."""
    for index, problem_id in enumerate(problem_ids):
        yield "overview", "", ".funnel"
        yield "problems", "#/problems", ".results tbody tr"
        yield "filters", f"#/problems?subject=geometry&route=down&level={1 + index % 2}", ".results > :not(.loading)"
        yield "search, one match", f"#/problems?text=(No. {1000 + index})", ".results tbody tr"
        yield "search, no match", f"#/problems?text=zebra crossing {index}", ".results .empty-state strong"
        yield "problem, attempts and family", f"#/problems/{problem_id}", ".page:has(.tree):has(.attempt)"
        yield "rejects of one reason", "#/rejects?reason=duplicate", ".reject"
        yield "review", "#/review", ".page:has(.review-card):has(.stratum)"


def measure_pages(lake, directory):
    """Return the (wall seconds, server CPU seconds) samples of each page and action, by name."""
    origins_and_ids = heapq.nsmallest(REPETITIONS, lake.read_values("problems", ["origin", "id"]))
    problem_ids = [problem_id for _, problem_id in origins_and_ids]
    samples = defaultdict(list)
    started_at = time.monotonic()
    with serve_dashboard("--lake", lake.uri, cwd=directory) as url, sync_playwright() as playwright:
        server = next(child for child in psutil.Process().children() if "dashboard" in child.cmdline())
        print(f"start: {time.monotonic() - started_at:.1f} s")
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()

        def time_action(name, action, ready_selector):
            start_wall_s, start_cpu_s = time.monotonic(), sum(server.cpu_times()[:2])
            action()
            page.wait_for_function("selector => document.querySelector(selector)", arg=ready_selector)
            samples[name].append((time.monotonic() - start_wall_s, sum(server.cpu_times()[:2]) - start_cpu_s))

        for name, fragment, ready_selector in generate_page_loads(problem_ids):
            page.goto("about:blank")
            time_action(name, lambda fragment=fragment: page.goto(url + fragment), ready_selector)
        for review_count in range(1, REPETITIONS + 1):
            time_action("verdict", lambda: page.keyboard.press("a"), f"progress[value='{review_count}']")
            page.wait_for_selector(".primary[aria-disabled=false]")
        for _ in range(REPETITIONS):
            time_action("descendant count", lambda: page.keyboard.press("r"), "dialog")
            page.keyboard.press("Escape")
            page.wait_for_selector("dialog", state="detached")
        print(f"server memory: {server.memory_info().rss >> 20} MB; load average: {os.getloadavg()[0]:.1f}")
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        samples = measure_pages(build_synthetic_lake(Path(directory) / "lake", args.rows), directory)
    print(f"{'':<30}{'median s':>10}{'slowest s':>11}{'server CPU s':>14}")
    for name, timings in samples.items():
        wall_s, cpu_s = zip(*timings, strict=True)
        print(f"{name:<30}{statistics.median(wall_s):>10.2f}{max(wall_s):>11.2f}{statistics.median(cpu_s):>14.2f}")


if __name__ == "__main__":
    main()
