"""Detection of programs that print a hard-coded answer instead of computing it from the statement.

A program computes its answer if the backward slice of its last `print` does not contain the answer as a literal, and
mutating a *given* (a value that the statement provides) in that slice changes the outcome. Misclassifying a valid
program costs little: its answer then needs a vote margin of `consensus_lead` instead of `executed_lead`.
"""

import ast
import re
from collections.abc import Iterator

from ...schemas.protocols import ExitStatus, Sandbox
from ..code.syntax import parse_python
from ..text.number_words import SMALL_NUMBERS, TENS

LiteralValue = int | float | str

_MAX_PROGRAM_CHARS = 10_000  # slicing takes quadratic time
_MAX_MUTANTS = 6
_TRIVIAL_NUMBERS = {0, 1, 2}  # too common to show that a program uses a given or contains the answer
_COMMON_CONSTANTS = _TRIVIAL_NUMBERS | {0.5, 3, 4, 10, 60, 100, 180, 1000}  # from formulas, means and unit conversions
_LOOP_NODES = (ast.For, ast.While, ast.comprehension)
_NUMBER = re.compile(r"\d{1,40}(?:\.\d{1,40})?")
_NUMBERS_BY_WORD = (
    {word: number for word, number in SMALL_NUMBERS.items() if number <= 16}
    | TENS
    | {"hundred": 100, "dozen": 12, "die": 6, "dice": 6}
    | {"half": 2, "twice": 2, "double": 2, "third": 3, "triple": 3, "quarter": 4}
)


def get_last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


async def is_answer_computed(program: str, statement: str, output: str, sandbox: Sandbox) -> bool:
    """Return whether `program` computes `output`, the last line that it prints, from the givens in `statement`."""
    tree = parse_python(program) if len(program) <= _MAX_PROGRAM_CHARS else None
    if tree is None:
        return False
    slice_nodes = [node for code_statement in _compute_output_slice(tree) for node in ast.walk(code_statement)]
    constant_nodes = [node for node in slice_nodes if isinstance(node, ast.Constant)]
    literals = {
        node.value
        for node in constant_nodes
        if isinstance(node.value, LiteralValue) and not isinstance(node.value, bool)
    }
    stated_numbers = _find_numbers(statement)
    givens = {literal for literal in literals if literal in stated_numbers or _is_stated_string(literal, statement)}
    answer_literals = {literal for literal in literals if _matches_output(literal, output)}
    unstated_numbers = {literal for literal in literals - givens - _COMMON_CONSTANTS if not isinstance(literal, str)}

    if answer_literals - givens - _TRIVIAL_NUMBERS:
        return False
    if unstated_numbers and not any(isinstance(node, _LOOP_NODES) for node in slice_nodes):
        return False  # arithmetic on a number that the statement lacks, such as 40 + 2 for the answer 42

    mutable_givens = givens - answer_literals - _TRIVIAL_NUMBERS
    for given in sorted(mutable_givens, key=lambda given: (-len(str(given)), str(given)))[:_MAX_MUTANTS]:
        mutant = _mutate_given(tree, [node for node in constant_nodes if node.value == given], given)
        result = await sandbox.run_program(mutant) if mutant else None
        if result is None or result.status == ExitStatus.FAULT:
            continue
        # A search that no longer finds a solution raises or times out, which also shows that it depends on the given.
        if result.status != ExitStatus.OK or get_last_line(result.stdout) != output:
            return True
    return False


def _find_numbers(statement: str) -> set[float]:
    """Return the numbers that `statement` gives in digits, in words or as percentages."""
    without_separators = re.sub(r"(?<=\d)(,|\{,\}|\\,|,\\!)(?=\d{3})", "", statement)
    numbers = {float(number) for number in _NUMBER.findall(f"{statement} {without_separators}")}
    numbers |= {_NUMBERS_BY_WORD[word] for word in re.findall("[a-z]+", statement.lower()) if word in _NUMBERS_BY_WORD}
    percentages = {number / 100 for number in numbers} if re.search("%|percent", statement) else set()
    return numbers | percentages


def _is_stated_string(literal: LiteralValue, statement: str) -> bool:
    return isinstance(literal, str) and len(literal) > 2 and literal in statement


def _matches_output(literal: LiteralValue, output: str) -> bool:
    if isinstance(literal, str):
        return literal.strip() == output
    match = _NUMBER.fullmatch(output.removeprefix("-"))
    return match is not None and float(match[0]) == literal


def _flatten_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield the statements of `body`, inlining a `__name__` guard and any parameterless function that prints."""
    for statement in body:
        match statement:
            case ast.FunctionDef() if not statement.args.args and _calls_print(statement):
                yield from _flatten_statements(statement.body)
            case ast.If() if "__name__" in _get_names(statement.test):
                yield from _flatten_statements(statement.body)
            case _:
                yield statement


def _compute_output_slice(tree: ast.Module) -> list[ast.stmt]:
    """Return the last statement that prints, and every statement that may modify a name on which it depends."""
    statements = list(_flatten_statements(tree.body))
    output_slice = [statement for statement in statements if _calls_print(statement)][-1:]
    required_names = {
        name for statement in output_slice for name in _get_names(statement) | _get_modified_names(statement)
    } - {"print"}
    modified_names = {
        statement: _get_modified_names(statement) for statement in statements if statement not in output_slice
    }
    while dependencies := [statement for statement, names in modified_names.items() if names & required_names]:
        for statement in dependencies:
            del modified_names[statement]
            required_names |= _get_names(statement)
        output_slice += dependencies
    return output_slice


def _get_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _calls_print(tree: ast.AST) -> bool:
    return "print" in _get_names(tree)


def _get_modified_names(statement: ast.stmt) -> set[str]:
    """Return the names that `statement` binds or may mutate in place."""
    names = set()
    for node in ast.walk(statement):
        is_assignment_target = isinstance(getattr(node, "ctx", None), ast.Store)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.add(node.name)
        elif is_assignment_target or (isinstance(node, ast.Expr) and not _calls_print(node)):
            names |= _get_names(node)
    return names


class _AssertionRemover(ast.NodeTransformer):
    """Removes assertions, which can fail in a mutant even if the printed answer does not depend on the mutation."""

    def visit_Assert(self, node: ast.Assert) -> ast.Pass:
        return ast.Pass()


def _mutate_given(tree: ast.Module, nodes: list[ast.Constant], given: LiteralValue) -> str | None:
    """Return the source of `tree` with another value in `nodes`, or None if it cannot be unparsed.

    The new value is smaller than `given` where possible, so that a search in the program does not take longer.
    """
    mutated_value = given[:-1] if isinstance(given, str) else given - 1 if given > 2 else given + 1
    for node in nodes:
        node.value = mutated_value
    try:
        return ast.unparse(_AssertionRemover().visit(tree))
    except RecursionError, ValueError:
        return None
    finally:
        for node in nodes:
            node.value = given
