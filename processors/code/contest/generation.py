"""Produces test cases: inputs from a problem's generator and validator, and outputs from its reference program."""

import asyncio
from collections import OrderedDict
from collections.abc import Sequence
from weakref import WeakValueDictionary

import msgspec

from ....schemas.contest import Case, ContestTests
from ....schemas.protocols import ExecutionResult, ExitStatus, Sandbox
from ....schemas.text import compute_hash

LARGE_VARIANT_COUNT = 5
# The (size, variant) arguments of the generator. The search cases are not stored: they are run only to find a case
# that rejects a program which passes the stored ones.
STORED_ARGUMENTS = tuple(
    (size, variant) for size, count in (("tiny", 20), ("small", 15), ("medium", 5)) for variant in range(count)
)
SEARCH_ARGUMENTS = tuple((size, variant) for variant in range(20, 70) for size in ("tiny", "small"))

_TIMEOUT_S = 30.0
_MAX_OUTPUT_CHARS = 16 << 20  # of the reference program, over all the inputs of one `generate_cases` call
_MAX_CACHED_CHARS = 128 << 20
_MAX_CACHE_ENTRIES = 512
_DRIVER = """
import contextlib, io, json, random, sys
generator, validator, arguments, examples = json.load(sys.stdin)

def load_function(source, name):
    namespace = {"__name__": name}
    exec(compile(source, f"<{name}>", "exec"), namespace)
    return namespace[name]

def find_violation(text):
    try:
        return "it returned False" if validate(text) is False else None
    except Exception as error:
        return repr(error)

def generate_input(size, variant):
    rng = random.Random(f"{size} {variant}")
    random.seed(rng.random())
    for _ in range(3 if size == "large" else 50):
        text = generate(rng, size, variant).removesuffix("\\n") + "\\n"
        if not (violation := find_violation(text)):
            return text
    raise ValueError(f"the validator rejects the {size} input of variant {variant}: {violation}")

with contextlib.redirect_stdout(io.StringIO()):
    generate, validate = load_function(generator, "generate"), load_function(validator, "validate")
    for example in examples:
        assert not (violation := find_violation(example)), f"the validator rejects the example: {violation}"
        assert find_violation(""), "the validator accepts an empty input"
    inputs = [generate_input(*item) for item in arguments]
print(json.dumps(inputs))
"""

_cases_by_key: OrderedDict[str, list[Case]] = OrderedDict()
_locks: WeakValueDictionary[tuple[int, str], asyncio.Lock] = WeakValueDictionary()


class GenerationError(Exception):
    """The generator, the validator or the reference program failed. `status` is its exit status."""

    def __init__(self, message: str, status: ExitStatus) -> None:
        super().__init__(message)
        self.status = status


async def generate_cases(tests: ContestTests, arguments: Sequence[tuple[str, int]], sandbox: Sandbox) -> list[Case]:
    """Return the distinct cases for `arguments`, or raise `GenerationError`. The process caches recent results."""
    key = compute_hash(tests.generator, tests.validator, tests.reference, tests.inputs[0], arguments)
    # The attempts at a problem are graded concurrently, and only the first should generate its cases.
    async with _locks.setdefault((id(asyncio.get_running_loop()), key), asyncio.Lock()):
        if (cases := _cases_by_key.pop(key, None)) is None:
            cases = await _run_generator(tests, arguments, sandbox)
            _evict_cases()
        _cases_by_key[key] = cases
    return cases


async def generate_large_case(tests: ContestTests, variant: int, sandbox: Sandbox) -> Case:
    return (await generate_cases(tests, [("large", variant)], sandbox))[0]


def _evict_cases() -> None:
    sizes = [sum(len(case.input) + len(case.output) for case in cases) for cases in list(_cases_by_key.values())]
    excess_chars = sum(sizes) - _MAX_CACHED_CHARS
    for size in sizes:
        if excess_chars <= 0 and len(_cases_by_key) < _MAX_CACHE_ENTRIES:
            break
        _cases_by_key.popitem(last=False)
        excess_chars -= size


async def _run_generator(tests: ContestTests, arguments: Sequence[tuple[str, int]], sandbox: Sandbox) -> list[Case]:
    request = msgspec.json.encode((tests.generator, tests.validator, arguments, tests.inputs[:1])).decode()
    output = _get_output(await sandbox.run_with_input(_DRIVER, request, _TIMEOUT_S), "the generator")
    try:
        inputs = msgspec.json.decode(output, type=list[str])
    except msgspec.DecodeError as error:
        raise GenerationError(f"the generator's result is invalid: {error}", ExitStatus.ERROR) from error
    cases, output_chars = [], 0
    for text in dict.fromkeys(inputs):
        result = await sandbox.run_with_input(tests.reference or "", text, _TIMEOUT_S)
        output = _get_output(result, f"on the input {text[:100]!r}, the reference program")
        if (output_chars := output_chars + len(output)) > _MAX_OUTPUT_CHARS:
            raise GenerationError(f"the expected outputs exceed {_MAX_OUTPUT_CHARS:,} characters", ExitStatus.LIMIT)
        cases.append(Case(text, output, result.cpu_s))
    return cases


def _get_output(result: ExecutionResult, description: str) -> str:
    if result.status is not ExitStatus.OK:
        last_line = result.error.strip().rpartition("\n")[2]
        raise GenerationError(f"{description} failed: {last_line[:300]}", result.status)
    return result.stdout
