import ast

from funicular.processors.code.mutants import create_mutants
from support.sandbox import FEE_PROGRAM


def test_mutants_are_bounded_distinct_and_deterministic():
    tree = ast.parse(FEE_PROGRAM)
    mutants = create_mutants(tree, 10)
    assert mutants == create_mutants(tree, 10)
    assert len({program for program, _ in mutants} - {ast.unparse(tree)}) == 10
