"""Build a seed problem from one row."""

import logging
import re
from typing import Any

from msgspec.structs import replace

from ...schemas.contest import get_max_chars, is_contest
from ...schemas.problem import Domain, Problem, Subject
from ...schemas.records import Cells
from ...schemas.text import MAX_SOLUTION_CHARS, MAX_STATEMENT_CHARS, sanitize_text
from .answers import EquivalenceCheck, check_answer, read_answer
from .cells import decode_bytes_literal, parse_container, read_question_and_reply, read_text, read_texts
from .columns import Layout
from .contests import build_contest_problem
from .conventions import FileConventions, Row
from .errors import UnusableRowError
from .final_answers import extract_answer_and_solution, select_solution
from .io_cases import read_io_cases
from .numbers import normalize_number
from .options import (
    append_options,
    check_answer_is_not_options,
    check_options_are_present,
    is_multiple_choice,
    read_options,
    resolve_answer,
)
from .programs import build_code_problem, check_not_code, has_assertions, read_tests
from .ratings import convert_level_to_difficulty, parse_level, parse_subject
from .statements import build_statement
from .validity import check_images, check_validity_flags, read_correctness_flags

log = logging.getLogger(__name__)

_PROBLEM_ID = re.compile(r"[0-9a-f]{32}")


def build_statement_seed(row: Row, source: str) -> Problem:
    """Return a seed with only the statement. A row without a usable answer can still be a holdout."""
    return _create_seed(_read_statement(row)[0], "", source=source)


class SeedBuilder:
    """Builds the seeds of one file."""

    def __init__(self, path: str, conventions: FileConventions, is_equivalent: EquivalenceCheck) -> None:
        self._path = path
        self._conventions = conventions
        self._is_equivalent = is_equivalent
        self._has_warned = False

    def build_seed(self, row: Row, source: str) -> Problem:
        """Return the seed for `row`, or raise `UnusableRowError`."""
        problem = self._build_unrated_seed(row, source)
        is_index = "cf_rating" in row.cells  # the `difficulty` of CodeContests is an index into a list of labels
        if is_index or (level := parse_level(row.cells.get(row.layout.level))) is None:
            return problem
        difficulty = convert_level_to_difficulty(level, self._conventions.get_level_scale(row.layout, self._is_usable))
        return problem.with_difficulty(difficulty) if difficulty else problem

    def _is_usable(self, row: Row) -> bool:
        try:
            self._build_unrated_seed(row, "")
        except UnusableRowError:
            return False
        return True

    def _build_unrated_seed(self, row: Row, source: str) -> Problem:
        statement, reply = _read_statement(row)
        if not row.layout.root_id and (io_cases := read_io_cases(row)):
            check_validity_flags(row.cells, row.layout)
            check_images(row.cells, row.layout, statement)
            return _create_code_seed(*build_contest_problem(row, statement, reply, io_cases), source)
        tests = read_tests(row.cells[row.layout.tests]) if row.layout.tests else ""
        if row.layout.root_id:
            return _build_exported_seed(row, statement, reply, tests, source)
        check_validity_flags(row.cells, row.layout)
        if tests and has_assertions(tests):
            return self._build_code_seed(row, statement, reply, tests, source)
        return self._build_maths_seed(row, statement, reply, source)

    def _build_maths_seed(self, row: Row, statement: str, reply: str, source: str) -> Problem:
        cells, layout = row.cells, row.layout
        check_images(cells, layout, statement)
        if layout.fallback_answers:
            check_answer_is_not_options(cells, layout)
        answer, solution = self._read_answer_and_solution(row, statement, reply)
        options = read_options(cells, layout) if layout.choices or layout.options else None
        if not (options and answer in options.texts):  # "None" can be an option
            check_answer(answer, statement)
        if options and is_multiple_choice(options, layout, answer):
            answer = resolve_answer(options, answer, lambda: self._conventions.option_indexing)
            statement = append_options(statement, options)
        else:
            check_options_are_present(statement, answer)
        subject, graph = _read_subject(cells, layout), _read_graph(cells, layout)
        return _create_seed(statement, answer, solution=solution, subject=subject, graph=graph, source=source)

    def _read_answer_and_solution(self, row: Row, statement: str, reply: str) -> tuple[str, str | None]:
        cells, layout = row.cells, row.layout
        correctness_flags = read_correctness_flags(cells, layout) if layout.correctness_flags else {}
        column = self._conventions.find_answer_column(row)
        cell = None if column in correctness_flags else cells.get(column)
        solution = select_solution(cells.get(layout.solution), reply)
        check_not_code(cells, layout, cell, solution)
        cell = normalize_number(cell, statement, row.file_kind, lambda: self._conventions.decimal_mark)
        answer = read_answer(cell, statement, self._is_equivalent)
        # Unless the statement is a bytes literal too, the literal may be the intended answer.
        if answer.startswith("b") and _has_bytes_statement(row):
            answer = decode_bytes_literal(answer)
        if all(correctness_flags.values()):
            return extract_answer_and_solution(answer, solution)
        if not (answer and solution):  # the flagged cell is the row's only source of an answer
            flag_column = min(correctness_flags, key=correctness_flags.__getitem__)
            raise UnusableRowError(f"the data set flags it as incorrect in column {flag_column!r}")
        return extract_answer_and_solution(answer, "")

    def _build_code_seed(self, row: Row, prompt: str, reply: str, tests: str, source: str) -> Problem:
        cells, layout = row.cells, row.layout
        code = read_text(cells.get(layout.program or layout.answer or layout.solution)) or reply
        _check_size("program", code, MAX_SOLUTION_CHARS)
        tests = "\n".join([*read_texts(parse_container(cells.get(layout.test_setup))), tests])
        entry_point = read_text(cells.get(layout.entry_point)).strip()

        def build_with_tests(suite: str) -> Problem:
            _check_size("tests", suite, MAX_SOLUTION_CHARS)
            return _create_code_seed(*build_code_problem(prompt, code, suite, entry_point), source)

        seed = build_with_tests(tests)
        full_tests = cells.get(layout.full_tests)
        if isinstance(full_tests, str) and has_assertions(full_tests):
            try:
                return build_with_tests(f"{tests}\n\n{read_text(full_tests)}")
            except UnusableRowError as cause:
                if not self._has_warned:
                    message = "%s: the full test suite in column %r is omitted, and only %r is used: %s"
                    log.warning(message, self._path, layout.full_tests, layout.tests, cause)
                self._has_warned = True
        return seed


def _read_statement(row: Row) -> tuple[str, str]:
    """Return the statement, and the reply to it if the cell is a chat."""
    question, reply = read_question_and_reply(row.cells.get(row.layout.statement))
    if row.layout.root_id and row.layout.statement == "statement" and question.strip():
        return question.strip(), reply  # any change would give an exported row another id
    return build_statement(row.cells, row.layout, decode_bytes_literal(question)), reply


def _has_bytes_statement(row: Row) -> bool:
    statement = row.cells.get(row.layout.statement)
    return isinstance(statement, str) and decode_bytes_literal(statement) != statement


def _read_subject(cells: Cells, layout: Layout) -> Subject:
    if not isinstance(labels := cells.get(layout.subject), list):
        return parse_subject(str(labels)[:200])
    subjects = (parse_subject(str(label)[:200]) for label in labels)
    return next((subject for subject in subjects if subject != Subject.OTHER), Subject.OTHER)


def _read_graph(cells: Cells, layout: Layout) -> str | None:
    graph = cells.get(layout.graph)
    return sanitize_text(graph) if graph and isinstance(graph, str) else None


def _build_exported_seed(row: Row, statement: str, reply: str, tests: str, source: str) -> Problem:
    """Build a seed from a row that Funicular exported, keeping its values and its `root_id` unchanged."""
    cells, layout = row.cells, row.layout
    answer = read_text(cells.get(layout.answer))
    if is_contest(tests):  # it may have no reference program
        answer = read_text(cells.get("extra_info.answer")) if answer.strip() == tests else answer
    elif not answer.strip():
        raise UnusableRowError("no answer")
    if answer.strip() == tests:  # the verl export format stores a code problem's tests as its answer
        raise UnusableRowError("the export has the tests of this code problem, but no reference program")
    solution = read_text(cells.get(layout.solution)) or reply
    if solution == f"```python\n{answer.strip()}\n```":  # the reply exported for a program without a solution
        solution = ""
    seed = _create_seed(
        statement,
        answer,
        solution=solution or None,
        tests=read_text(cells.get(layout.tests)) or None,
        domain=Domain.CODE if tests else Domain.MATH,
        subject=Subject.PROGRAMMING if tests else _read_subject(cells, layout),
        skills=tuple(read_texts(parse_container(cells.get(layout.skills)))),
        graph=_read_graph(cells, layout),
        task=read_text(cells.get("task")) or None,
        checker=read_text(cells.get("checker")) or None,
        source=source,
    )
    root_id = str(cells[layout.root_id])
    return replace(seed, root_id=root_id) if _PROBLEM_ID.fullmatch(root_id) else seed


def _create_code_seed(statement: str, program: str, tests: str, source: str) -> Problem:
    return _create_seed(statement, program, tests=tests, domain=Domain.CODE, subject=Subject.PROGRAMMING, source=source)


def _create_seed(statement: str, answer: str, **fields: Any) -> Problem:
    _check_size("statement", statement, MAX_STATEMENT_CHARS)
    _check_size("answer", answer, MAX_SOLUTION_CHARS)
    for field_name in ("solution", "tests", "graph", "checker"):
        if text := fields.get(field_name):
            _check_size(field_name, text, get_max_chars(field_name, text))
    return Problem.create_seed(statement, answer, **fields)


def _check_size(field_name: str, text: str, limit: int) -> None:
    if len(text) > limit:
        raise UnusableRowError(f"{len(text):,} characters of {field_name}, over the limit of {limit:,}")
