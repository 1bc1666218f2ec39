"""A sandbox double for unit tests, which runs the test's own programs in the test's process."""

import contextlib
import io
from unittest import mock

from funicular.schemas.protocols import ExecutionResult, ExitStatus


class InlineSandbox:
    async def run_program(self, source, timeout_s=None):
        return await self.run_with_input(source, "")

    async def run_with_input(self, source, stdin, timeout_s=None):
        try:
            with mock.patch("sys.stdin", io.StringIO(stdin)), contextlib.redirect_stdout(io.StringIO()) as stdout:
                exec(source, {})
        except Exception as error:
            status = ExitStatus.FAULT if isinstance(error, ModuleNotFoundError) else ExitStatus.ERROR
            return ExecutionResult(status=status, error=repr(error))
        return ExecutionResult(status=ExitStatus.OK, stdout=stdout.getvalue())
