"""A coverage-guided mutation fuzzer. atheris has no build for Python 3.15."""

import sys
from contextlib import contextmanager
from pathlib import Path

MAX_INPUT_BYTES = 2000
_MAX_MUTATION_COUNT = 4
_MAX_SPAN_BYTES = 24
_TOKENS = [b"0", b"-1", b"1e999", b"9" * 30, b"null", b"\\", b"\\frac{", b"\\boxed{", "\0²½\ud7ff".encode()]
_TOKENS += [bytes([byte]) for byte in b'{}[]()$^_/*+-=.,:%!"\n']
_SOURCE_DIRECTORY = str(Path(__file__).parents[2])


def mutate_input(data, corpus, rng):
    """Return `data` with a few spans replaced by nothing, a token, a byte, a repetition or a span of `corpus`."""
    for _ in range(rng.randint(1, _MAX_MUTATION_COUNT)):
        start = rng.randint(0, len(data))
        end = start + rng.choice([0, 1, rng.randint(0, _MAX_SPAN_BYTES)])
        other_input = rng.choice(corpus)
        other_span = other_input[rng.randint(0, len(other_input)) :][: rng.randint(1, _MAX_SPAN_BYTES)]
        replacements = [b"", rng.choice(_TOKENS), rng.randbytes(1), data[start:end] * rng.randint(2, 50), other_span]
        data = data[:start] + rng.choice(replacements) + data[end:]
    return data[:MAX_INPUT_BYTES]


@contextmanager
def record_coverage():
    """Yield a set that gains the file and the number of each line of this repository when it first runs."""
    monitoring, covered_lines = sys.monitoring, set()

    def record_line(code, line_number):
        if code.co_filename.startswith(_SOURCE_DIRECTORY) and "site-packages" not in code.co_filename:
            covered_lines.add((code.co_filename, line_number))
        return monitoring.DISABLE

    monitoring.use_tool_id(monitoring.COVERAGE_ID, "fuzzer")
    monitoring.register_callback(monitoring.COVERAGE_ID, monitoring.events.LINE, record_line)
    monitoring.set_events(monitoring.COVERAGE_ID, monitoring.events.LINE)
    try:
        yield covered_lines
    finally:
        monitoring.free_tool_id(monitoring.COVERAGE_ID)
