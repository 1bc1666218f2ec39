import time

import pytest

from funicular.processors.code import extract_program


@pytest.mark.parametrize(
    "fragment", ["`", "```\n", " ", "\n", "(", "-", "a", "1+", "a.", "x\n", "<think>", "def f(): 1\n"]
)
@pytest.mark.parametrize("length", [90_000, 400_000])
def test_long_repetitive_response_is_processed_quickly(fragment, length):
    start_time = time.process_time()
    extract_program("def f(): return " + fragment * (length // len(fragment)) + "1")
    assert time.process_time() - start_time < 3
