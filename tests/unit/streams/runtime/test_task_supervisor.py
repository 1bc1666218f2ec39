import asyncio

from funicular.streams.runtime.task_supervisor import TaskSupervisor


async def raise_error(message):
    raise ValueError(message)


async def test_first_error_is_reported_and_other_tasks_keep_running():
    supervisor = TaskSupervisor()
    sleeping_task = supervisor.start_task(asyncio.sleep(60))
    supervisor.start_task(raise_error("first"))
    supervisor.start_task(raise_error("second"))
    assert str(await supervisor.failure) == "first"
    assert not sleeping_task.done()
    await supervisor.close()
    assert sleeping_task.cancelled()


async def test_close_does_not_interrupt_cleanup_of_cancelled_task():
    supervisor, cleanup_finished = TaskSupervisor(), asyncio.Event()

    async def sleep_with_cleanup():
        try:
            await asyncio.sleep(60)
        finally:
            await asyncio.sleep(0.01)
            cleanup_finished.set()

    async with supervisor.run_in_background(sleep_with_cleanup()):
        await asyncio.sleep(0)
    await asyncio.sleep(0)  # lets the cleanup start
    await supervisor.close()
    assert cleanup_finished.is_set() and not supervisor.failure.done()
