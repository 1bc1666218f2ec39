"""Runs a task's generator, or a blind program, in the sandbox. Each run has its own interpreter state."""

import re
from fractions import Fraction
from typing import Annotated

import msgspec

from ....schemas.outcomes import Rejection, RejectionReason
from ....schemas.protocols import ExitStatus, Sandbox
from ....schemas.text import derive_random_seed, sanitize_text
from ...exact.tasks.protocol import Instance
from ..program_validation import get_last_line

TIMEOUT_S = 2.0  # CPU time for one instance

_RATIONAL = re.compile(r"-?\d{1,60}(/[1-9]\d{0,59})?")
_REASON_BY_STATUS = {
    ExitStatus.ERROR: RejectionReason.PROGRAM_FAILED,
    ExitStatus.LIMIT: RejectionReason.TOO_LARGE,
    ExitStatus.FAULT: RejectionReason.UNVERIFIED,
}
_DRIVER = """
import contextlib, fractions, io, json, numbers, random
namespace = {{"__name__": "task"}}
with contextlib.redirect_stdout(io.StringIO()):
    exec(compile({source!r}, "<task>", "exec"), namespace)
{call}
print(json.dumps(output))
"""
_GENERATE_CALL = """
    rng = random.Random({seed})
    random.seed({seed} + 1)
    for _ in range(1000):
        if (instance := namespace["generate"]({complexity}, rng)) is not None:
            break
    else:
        raise ValueError("generate returned None 1000 times")
    answer = instance["answer"]
    if isinstance(answer, bool) or not isinstance(answer, numbers.Rational):
        raise TypeError("answer must be an int or a Fraction, not " + type(answer).__name__)
    output = dict(statement=instance["statement"], answer=str(answer), steps=instance["steps"])
"""
_SOLVE_CALL = """
    answer = namespace["solve"]({statement!r})
    if isinstance(answer, float) and not (answer.is_integer() and abs(answer) < 2**53):
        raise TypeError("solve returned the float " + repr(answer) + ", which may be rounded")
    output = str(fractions.Fraction(str(answer)))
"""


class _GeneratorOutput(msgspec.Struct):
    statement: str
    answer: str
    steps: Annotated[list[str], msgspec.Meta(min_length=1)]


async def run_generator(program: str, complexity: int, seed: int, sandbox: Sandbox) -> Instance | Rejection:
    """Return the instance that `program` generates for `complexity` and `seed`."""
    call = _GENERATE_CALL.format(complexity=complexity, seed=derive_random_seed(complexity, seed))
    output = await _run_driver(program, call, _GeneratorOutput, sandbox)
    if isinstance(output, Rejection):
        return output
    answer = _parse_rational(output.answer)
    if isinstance(answer, Rejection):
        return answer
    steps = [sanitize_text(step).strip() for step in output.steps]
    return Instance(statement=sanitize_text(output.statement).strip(), answer=answer, steps=steps)


async def run_solver(program: str, statement: str, sandbox: Sandbox) -> int | Fraction | Rejection:
    """Return the result of `solve(statement)`, which `program` defines."""
    output = await _run_driver(program, _SOLVE_CALL.format(statement=statement), str, sandbox)
    return output if isinstance(output, Rejection) else _parse_rational(output)


async def _run_driver[T](program: str, call: str, output_type: type[T], sandbox: Sandbox) -> T | Rejection:
    """Return the decoded output of `call`, or a rejection if `program` fails or its output is invalid."""
    result = await sandbox.run_program(_DRIVER.format(source=program, call=call), TIMEOUT_S)
    if result.status != ExitStatus.OK:
        return Rejection(_REASON_BY_STATUS[result.status], get_last_line(result.error)[:200])
    try:
        return msgspec.json.decode(get_last_line(result.stdout), type=output_type)
    except msgspec.DecodeError as error:
        return Rejection(RejectionReason.PROGRAM_FAILED, f"the program's result is invalid: {error}")


def _parse_rational(text: str) -> int | Fraction | Rejection:
    if not _RATIONAL.fullmatch(text):
        return Rejection(RejectionReason.TOO_LARGE, f"{text[:80]} is not a rational number of up to 60 digits")
    value = Fraction(text)
    return value.numerator if value.is_integer() else value
