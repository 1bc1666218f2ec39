"""The fuzz targets run without the fuzzer here, so that a change to the code under test cannot break them unnoticed."""

import pytest

from harness.fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_target_processes_its_initial_corpus_without_raising(name):
    corpus = TARGETS[name].create_corpus()
    assert corpus
    for example in corpus[:20]:
        TARGETS[name].process_input(example.encode())
