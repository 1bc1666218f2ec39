"""Runs `funicular dashboard` as a subprocess, for browser tests and benchmarks."""

import contextlib
import re
import shutil
import subprocess

from harness.factory import FUNICULAR_EXECUTABLE

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextlib.contextmanager
def serve_dashboard(*args, cwd):
    """Yield the dashboard's URL, including its token. On exit, assert that the command stops cleanly."""
    command = [FUNICULAR_EXECUTABLE, "dashboard", "--port", "0", *map(str, args)]
    with subprocess.Popen(command, cwd=cwd, stderr=subprocess.PIPE, text=True) as process:
        try:
            first_line = process.stderr.readline()
            assert "The dashboard is at" in first_line, first_line + process.stderr.read()
            yield re.search(r"http://\S+", first_line)[0]
        finally:
            process.terminate()
        log = process.stderr.read()
        assert process.wait() == 0 and "Traceback" not in log, log
