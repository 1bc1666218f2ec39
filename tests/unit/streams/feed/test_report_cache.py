import asyncio

import pytest

from funicular.streams.feed.messages import RequestError, Rollout, RolloutReport
from funicular.streams.feed.report_cache import ReportCache
from funicular.streams.runtime.task_supervisor import TaskSupervisor

REPORT = RolloutReport("request", 0, [Rollout("p", "4")])
OTHER_REPORT = RolloutReport("request", 0, [Rollout("p", "4", truncated=True)])


async def test_retries_share_the_grading_of_a_disconnected_request():
    graded_reports, started, finished = [], asyncio.Event(), asyncio.Event()

    async def process_report(report):
        graded_reports.append(report)
        started.set()
        await finished.wait()
        return [1.0]

    cache = ReportCache(process_report, TaskSupervisor())
    first_request = asyncio.create_task(cache.fetch_rewards(REPORT))
    await started.wait()
    first_request.cancel()
    retry = asyncio.create_task(cache.fetch_rewards(REPORT))
    with pytest.raises(RequestError, match="already used"):
        await cache.fetch_rewards(OTHER_REPORT)
    await asyncio.sleep(0)
    finished.set()
    assert await retry == await cache.fetch_rewards(REPORT) == [1.0]
    assert graded_reports == [REPORT]


async def test_failed_request_leaves_its_id_unused_and_does_not_fail_the_worker():
    async def process_report(report):
        if report is REPORT:
            raise LookupError
        return [0.0]

    cache = ReportCache(process_report, tasks := TaskSupervisor())
    with pytest.raises(LookupError):
        await cache.fetch_rewards(REPORT)
    assert await cache.fetch_rewards(OTHER_REPORT) == [0.0]
    assert not tasks.failure.done()
