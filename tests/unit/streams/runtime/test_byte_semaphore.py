import asyncio

from funicular.streams.runtime.byte_semaphore import ByteSemaphore


async def start_requests(semaphore, *byte_counts):
    tasks = [asyncio.create_task(semaphore.acquire_bytes(byte_count)) for byte_count in byte_counts]
    await asyncio.sleep(0)
    return tasks


async def get_granted_flags(tasks):
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    return [task.done() and not task.cancelled() for task in tasks]


async def test_requests_are_granted_in_order_and_oversized_request_runs_alone():
    semaphore = ByteSemaphore(10)
    tasks = await start_requests(semaphore, 6, 50, 1)
    assert await get_granted_flags(tasks) == [True, False, False]
    semaphore.release_bytes(6)
    assert await get_granted_flags(tasks) == [True, True, False]
    semaphore.release_bytes(50)
    assert await get_granted_flags(tasks) == [True, True, True]


async def test_cancelled_request_holds_no_bytes():
    semaphore = ByteSemaphore(10)
    tasks = await start_requests(semaphore, 6, 6, 4, 6, 6)
    tasks[1].cancel()  # while it waits
    assert await get_granted_flags(tasks) == [True, False, True, False, False]
    semaphore.release_bytes(6)
    tasks[3].cancel()  # after it was granted, but before it resumed
    assert await get_granted_flags(tasks) == [True, False, True, False, True]
