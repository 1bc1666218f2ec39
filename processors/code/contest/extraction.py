"""Selects the contest program of a response from its text alone, so that only one program is ever run."""

import re

from ...text.reasoning import strip_reasoning
from ..blocks import find_blocks
from ..syntax import find_bound_names, find_free_names, parse_python

_WRITES_OUTPUT = re.compile(r"\bprint\b|\bstdout\b|\bwrite\(")
_READS_INPUT = re.compile(r"\binput\b|\bstdin\b|\b(?:open|read)\(0")


def extract_contest_program(response: str) -> str | None:
    """Return the last block with the highest role that reads and writes, with the earlier declarations it needs."""
    blocks = find_blocks((strip_reasoning(response) or "").replace("\r\n", "\n"), script_pattern=_WRITES_OUTPUT)
    indexes = [index for index, block in enumerate(blocks) if _WRITES_OUTPUT.search(block.code)]
    if not indexes:
        return None
    final_index = max(
        indexes, key=lambda index: (bool(_READS_INPUT.search(blocks[index].code)), blocks[index].role, index)
    )
    program = blocks[final_index].code.strip()
    if (tree := parse_python(program)) is None:
        return program
    missing_names = find_free_names(tree)
    for block in reversed(blocks[:final_index]):
        earlier_tree = parse_python(block.code)
        if (
            earlier_tree
            and not _WRITES_OUTPUT.search(block.code)
            and missing_names & (bound_names := find_bound_names(earlier_tree))
        ):
            program = f"{block.code.strip()}\n\n{program}"
            missing_names = (missing_names | find_free_names(earlier_tree)) - bound_names
    return program
