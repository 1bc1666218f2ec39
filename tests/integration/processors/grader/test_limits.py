"""Resource limits of the grader: CPU time, the event loop, code execution and the lifetime of the sympy worker."""

import asyncio
import multiprocessing
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from funicular.processors.grader import acompare, agrade, compare, grade, grading
from funicular.processors.grader.evaluation import arbitrary_precision, sympy_client, time_budget
from funicular.schemas.outcomes import Verdict

SYMBOLIC_SUM = "\\sum_{k=1}^{n} k"
INTRACTABLE_SUM = "\\sum_{k=1}^{10^{8}} \\sin(k^k)"
EXPENSIVE_RESPONSES = {
    "power tower": "\\boxed{" + "9^{" * 12 + "9" + "}" * 12 + "}",
    "factorials": "\\boxed{((9!)!)!}",
    "large quotients": "\\boxed{" + "9999!/9998^{9000}+" * 100 + "1}",
    "huge angle": "\\boxed{\\sin(10^{10^{5}})}",
    "deep brackets": "\\boxed{" + "(" * 900 + "1" + ")" * 900 + "}",
    "deep roots": "\\boxed{" + "\\sqrt" * 390 + "2}",
    "deep sets": "\\boxed{" + "\\{" * 400 + "1" + "\\}" * 400 + "}",
    "deep boxes": "\\boxed{" * 100_000,
    "many signs": "\\boxed{" + "\\pm 1" * 300 + "}",
    "long number": "The answer is 1" + "0" * 1_000_000 + "5",
    "long number in a sentence": "It is 1" + "0" * 1000 + "5",
    "long prose": "She has 1 and 2, so 3. " * 45_000,
    "many prices": "$1 " * 330_000,
    "many lines": "\n" * 1_000_000 + "1",
    "many answer markers": "The answer is " * 70_000,
    "many JSON fields": '{"answer": [' * 80_000,
    "unclosed JSON strings": '{"result": "\'' * 80_000,
    "many tags": "<solution>1</solution> <think></think><|pad|>" * 20_000,
    "many closing questions": "Would you like 1 more? " * 40_000,
    "many answer markers after a box": "\\boxed{1}" + " Answer: 2." * 80_000,
    "many Python calls": "\\boxed{" + "math.comb(" * 100 + "9" + ", 2)" * 100 + "}",
    "intractable sum": f"\\boxed{{{INTRACTABLE_SUM}}}",
    "several intractable sums": f"\\boxed{{{INTRACTABLE_SUM}, 1 + {INTRACTABLE_SUM}, 2 + {INTRACTABLE_SUM}}}",
}


def get_sympy_cpu_seconds():
    """Return the CPU time of the finished forks of the sympy worker, which excludes its start-up."""
    process = sympy_client._client._process
    return sum(psutil.Process(process.pid).cpu_times()[2:4]) if process else 0


def start_python_process(source):
    """Run `source` in a new interpreter that has imported the grader's public names."""
    source = f"import sys\nfrom funicular.processors.grader import *\n{source}"
    return subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("name", EXPENSIVE_RESPONSES)
def test_expensive_answer_is_rejected_within_cpu_limit(name):
    cpu_start, sympy_cpu_start = time.thread_time(), get_sympy_cpu_seconds()
    assert grade("5", EXPENSIVE_RESPONSES[name]) is not Verdict.CORRECT
    assert time.thread_time() - cpu_start < 0.6
    assert get_sympy_cpu_seconds() - sympy_cpu_start < 1.2


def test_answer_at_end_of_megabyte_response_is_extracted():
    assert grade("5", "Let me think. " * 75_000 + "The answer is 5.") is Verdict.CORRECT


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ("\\frac{n(n+1)}{2}", SYMBOLIC_SUM, Verdict.CORRECT),
        ("\\frac{n(n-1)}{2}", SYMBOLIC_SUM, Verdict.WRONG),
        ("55", "\\sum_{i=1}^{10} i", Verdict.CORRECT),
        ("\\frac13", "\\int_0^1 x^2 \\, dx", Verdict.CORRECT),
        ("2^{10^9 + 1}", "2 \\cdot 2^{10^9}", Verdict.CORRECT),
        ("2^{10^9}", "2^{10^9} + 1", Verdict.WRONG),
    ],
)
def test_sympy_compares_sums_integrals_and_huge_powers(reference, answer, expected):
    assert compare(reference, answer) is expected


def test_slow_sympy_start_up_does_not_change_reward(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys, time\nif sys.flags.safe_path: time.sleep(1)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert start_python_process(r'print(reward([r"\boxed{\sum_{k=1}^{3} k}"], ["6"]))').communicate()[0] == "[1.0]\n"


def test_suspended_worker_and_queued_requests_do_not_change_verdicts():
    assert compare("6", "\\sum_{k=1}^{3} k") is Verdict.CORRECT
    worker = psutil.Process(sympy_client._client._process.pid)
    worker.suspend()
    with ThreadPoolExecutor(4) as pool:
        verdicts = pool.map(compare, ["10", "11"] * 2, ["\\sum_{k=1}^{4} k"] * 4)
        time.sleep(1)
        worker.resume()
        assert list(verdicts) == [Verdict.CORRECT, Verdict.WRONG] * 2


def test_sympy_worker_serves_requests_after_timeout():
    assert compare("6", "\\sum_{k=1}^{3} k") is Verdict.CORRECT
    assert compare("5", INTRACTABLE_SUM) is Verdict.UNKNOWN
    assert compare("6", "\\sum_{k=1}^{3} k") is Verdict.CORRECT


def test_common_answers_do_not_import_sympy_or_start_worker():
    source = """
import psutil
assert grade("0.5", "So it is 1/2.") == compare("(x+1)^2", "x^2+2x+1") == "correct"
assert "mpmath" not in sys.modules
assert compare("2^{3/2}", "sqrt(8)") == "correct"
print("sympy" in sys.modules, psutil.Process().children())
"""
    assert start_python_process(source).communicate()[0] == "False []\n"


def test_worker_exits_when_parent_is_killed_during_request():
    source = f"""
assert compare("6", "\\\\sum_{{k=1}}^3 k") == "correct"
print(flush=True)
compare("5", {INTRACTABLE_SUM!r})
"""
    with start_python_process(source) as parent:
        parent.stdout.readline()
        (worker,) = psutil.Process(parent.pid).children()
        time.sleep(0.1)
        parent.kill()
    deadline = time.monotonic() + 5
    while is_process_running(worker):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_process_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_answer_text_is_never_executed(tmp_path):
    marker_file = tmp_path / "executed"
    code = f"__import__('pathlib').Path('{marker_file}').touch()"
    for answer in (code, f"\\sqrt{{{code}}}", f"\\sum_{{k=1}}^{{2}} {code}", f"x_{{{code}}} + {SYMBOLIC_SUM}"):
        assert grade("1", f"\\boxed{{{answer}}}") is not Verdict.CORRECT
    assert not marker_file.exists()


def test_concurrent_threads_get_correct_verdicts():
    def compare_roots(n):
        return compare(f"{n}\\sqrt2", f"\\sqrt{{{2 * n * n + n % 2}}}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(compare_roots, range(2, 102))) == [Verdict.CORRECT, Verdict.WRONG] * 50


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_grader_works_in_child_processes(start_method):
    assert compare("6", "\\sum_{k=1}^{3} k") is Verdict.CORRECT
    with multiprocessing.get_context(start_method).Pool(1) as pool:
        assert pool.apply(compare, ("\\sqrt8", "2\\sqrt2")) is Verdict.CORRECT
        assert pool.apply(compare, ("10", "\\sum_{k=1}^{4} k")) is Verdict.CORRECT
    assert compare("15", "\\sum_{k=1}^{5} k") is Verdict.CORRECT


async def test_cheap_comparison_runs_without_thread(monkeypatch):
    monkeypatch.setattr(grading, "_run_in_thread", None)
    assert await agrade("8", "So Tom has 5 + 3 = 8 apples.") is Verdict.CORRECT
    assert await acompare("8", "9") is Verdict.WRONG


async def test_mpmath_comparison_uses_thread_only_if_lock_is_held(monkeypatch):
    thread_calls, run_in_thread = [], grading._run_in_thread
    monkeypatch.setattr(grading, "_run_in_thread", lambda *call: thread_calls.append(call) or run_in_thread(*call))
    monkeypatch.setattr(time_budget, "_INLINE_CPU_SECONDS", 1)
    assert compare("\\sqrt{8}", "2\\sqrt{2}") is Verdict.CORRECT
    assert await acompare("\\sqrt{8}", "3") is Verdict.WRONG
    assert not thread_calls
    with arbitrary_precision._lock:
        task = asyncio.ensure_future(acompare("\\sqrt{8}", "3"))
        await asyncio.sleep(0.01)
    assert await task is Verdict.WRONG
    assert len(thread_calls) == 1


async def test_sympy_comparison_does_not_block_event_loop():
    task = asyncio.ensure_future(acompare("5", INTRACTABLE_SUM))
    tick_count = 0
    while not task.done():
        await asyncio.sleep(0.01)
        tick_count += 1
    assert task.result() is Verdict.UNKNOWN
    assert tick_count > 5
