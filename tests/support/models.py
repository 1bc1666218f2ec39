"""Opens the student model in tests, in this process or in a child process."""

import asyncio
import json
import sys
import time
from contextlib import asynccontextmanager, suppress

import psutil

from funicular.infra.models import ModelManager
from funicular.schemas.protocols import CompletionRequest, Message
from funicular.schemas.settings import Settings
from funicular.schemas.settings.models import RoleSettings


def create_request(text="What is 2 + 2?", seed=0, **options):
    return CompletionRequest(messages=(Message("user", text),), seed=seed, **options)


@asynccontextmanager
async def open_student(spec, home=".funicular", **settings):
    async with ModelManager(Settings(home=str(home), student=RoleSettings(model=str(spec), **settings))) as models:
        yield await models.open_model("student")


@asynccontextmanager
async def start_student_process(spec, **settings):
    """Start a process that opens the student `spec`. Yield the process and the IDs of its descendants."""
    command = (sys.executable, "-P", __file__, str(spec), json.dumps(settings))
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        await process.stdout.readline()
        yield process, [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def _keep_student_open(spec, settings_json):
    async with open_student(spec, **json.loads(settings_json)):
        print("open", flush=True)
        await asyncio.sleep(120)


def is_process_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def wait_until_async(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {timeout_s} s"
        await asyncio.sleep(0.02)


if __name__ == "__main__":
    asyncio.run(_keep_student_open(*sys.argv[1:]))
