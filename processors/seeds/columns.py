"""Assign the columns of a record to roles (statement, answer, solution and so on) by name."""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import astuple

from ...schemas.records import Cells
from ...schemas.settings.seeds import SeedSettings

# The common names of each role, in order of priority, as `normalize_name` returns them.
_NAMES_BY_ROLE = {
    "statement": "statement problem question problemstatement problemtext questiontext questioncontent prompt messages "
    "conversations conversation instruction query input text exercise task description stem content problems "
    "questions q",
    "input": "input",
    "question": "question",
    "table": "table",
    "choices": "options choices answerchoices answeroptions answeroptionlist possibleanswers candidates endings",
    "answer": "finalanswer groundtruth groundtruthanswer expectedanswer correctanswer referenceanswer goldanswer "
    "goldenanswer shortanswer answernumber answer answers answerkey answervalue answerletter answerindex answeridx "
    "correctoption correctchoice correctindex gt gtanswer gold golden target targets reference correct expected "
    "result ans label a",
    "solution": "solution workedsolution solutions rationale reasoning explanation response completion output "
    "generatedsolution r1solution1 formula equation answer",
    "program": "canonicalsolution code referencesolution program",
    "tests": "tests testlist test unittests testcode testcases",
    "full_tests": "test",
    "io_tests": "inputoutput publictests publictestcases privatetests privatetestcases officialtests generatedtests",
    "test_setup": "testimports testsetupcode",
    "entry_point": "entrypoint",
    "subject": "subject subfield topic type category problemtype domain",
    "level": "difficulty level",
    "ability": "ability",
    "graph": "graph",
    "skills": "skills",
    "root_id": "rootid",
}
_SINGLE_CELL_NAMES = frozenset(" ".join(_NAMES_BY_ROLE.values()).split()) - {"problems", "questions", "test", "content"}
IO_TESTS_NAMES = frozenset(_NAMES_BY_ROLE["io_tests"].split())
_UNAMBIGUOUS_STATEMENT_NAMES = frozenset({"statement", "problem", "question", "prompt", "messages"})
# An object under one of these names is one value, not a group of columns.
_OBJECT_NAMES = frozenset(" ".join(_NAMES_BY_ROLE[role] for role in ("table", "choices", "io_tests")).split()) | {
    "tests"
}
_IO_KEYS = {"inputs", "outputs"}
_CONTEXT_NAMES = ("body", "context", "passage", "story", "pretext", "posttext", "context.text", "passage.text")
# If one of these columns exists, `answers` and `answer_1`, `answer_2` are options.
_ANSWER_KEY_NAMES = frozenset({"correctanswer", "correctoption", "correctchoice", "correctindex", "answerindex"})
_OPTION_NAME = re.compile(r"(option|opt|op|choice|answer|)([a-j]|\d)")
_IMAGE_NAME = re.compile(
    r"(?:has|decoded|question|problem)?(?:image|img|picture|figure|diagram)s?\d*"
    r"(?:\.?(?:url|path|file|filename|name|bytes|base64|src)s?)?"
)
_VALIDITY_FLAG_NAME = re.compile(
    r"(?:problem|question|solution|answer)?(?:is)?(?:in)?valid|questiontype|cleaningstatus|errortype"
)
_CORRECTNESS_FLAG_NAMES = ("iscorrect", "correct", "correctness", "finalanswercorrect", "label")
_IGNORED_IN_NAME = re.compile(r"\([^()]*\)|[^\w.#]|_")


class Layout(Struct, frozen=True, kw_only=True):
    """The name of the column that has each role, or None if no column has it."""

    statement: str | None
    input: str | None
    question: str | None  # the final question, if `statement` contains only the premises
    table: str | None
    choices: str | None
    answer: str | None
    solution: str | None
    program: str | None
    tests: str | None
    full_tests: str | None  # a larger suite in addition to `tests`
    io_tests: str | None  # pairs of input and expected output
    test_setup: str | None
    entry_point: str | None
    subject: str | None
    level: str | None
    ability: str | None  # "math" or "code", in files in verl's format
    graph: str | None
    skills: str | None
    root_id: str | None  # present only in rows that Funicular exported

    contexts: tuple[str, ...]  # text that precedes the statement
    options: tuple[str, ...]  # one column for each option
    fallback_answers: tuple[str, ...]  # used if `answer` is empty
    images: tuple[str, ...]
    validity_flags: tuple[str, ...]  # columns in which the data set marks a row as valid or invalid
    correctness_flags: tuple[str, ...]  # a Boolean value in these columns says whether the solution is correct

    def list_columns(self) -> list[str]:
        """Return the columns of the single-column roles."""
        return [column for column in astuple(self) if isinstance(column, str)]


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Remove case, spaces, underscores and a note in parentheses. `Question #` stays distinct from `Question`."""
    return _IGNORED_IN_NAME.sub("", name).casefold()


def may_contain_rows(name: str, earlier_names: Iterable[str] = ()) -> bool:
    """Return whether an array of objects under the JSON key `name` may be the rows of the file.

    Otherwise it is one cell of a row, such as a chat. `earlier_names` are the preceding keys of the same object.
    """
    if normalize_name(name) in _SINGLE_CELL_NAMES:
        return False
    return _UNAMBIGUOUS_STATEMENT_NAMES.isdisjoint(map(normalize_name, earlier_names))


def get_configured_columns(settings: SeedSettings) -> dict[str, str]:
    """Return the column names in `settings`, by role."""
    return {role: name for role in _NAMES_BY_ROLE if (name := getattr(settings, f"{role}_column", None))}


def flatten_cells(cells: Cells, max_depth: int = 3) -> Cells:
    """Convert each field of a nested object to a column, such as `reward_model.ground_truth`."""
    if not max_depth or dict not in map(type, cells.values()):
        return cells
    flat_cells = {}
    for name, value in cells.items():
        if isinstance(value, dict) and normalize_name(str(name)) not in _OBJECT_NAMES and not value.keys() >= _IO_KEYS:
            for inner_name, cell in flatten_cells(value, max_depth - 1).items():
                flat_cells[f"{name}.{inner_name}"] = cell
        else:
            flat_cells[name] = value
    return flat_cells


@lru_cache(maxsize=256)
def find_layout(columns: tuple[str, ...], settings: SeedSettings) -> Layout:
    """Match `columns` to roles by name. A column has one role, unless `settings` assigns it several."""
    configured_columns = get_configured_columns(settings)
    columns_by_name = {normalize_name(column): column for column in reversed(columns)}
    columns_by_role = {
        role: name if name in columns else columns_by_name.get(normalize_name(name))
        for role, name in configured_columns.items()
    }
    unassigned_columns = {
        name: column for name, column in columns_by_name.items() if column not in columns_by_role.values()
    }
    has_answer_key = not _ANSWER_KEY_NAMES.isdisjoint(columns_by_name)
    options = _find_option_columns(unassigned_columns, has_answer_key)
    has_configured_answer_key = normalize_name(configured_columns.get("answer", "")) in ("label", "correct")
    if (
        "answers" in unassigned_columns
        and (has_answer_key or has_configured_answer_key)
        and not _match_names(_NAMES_BY_ROLE["choices"].split(), unassigned_columns)
    ):
        columns_by_role["choices"] = unassigned_columns.pop("answers")
    if "b" in unassigned_columns:
        unassigned_columns.pop("a", None)  # an option or a parameter, not the answer of a `q`, `a` pair
    for role, names in _NAMES_BY_ROLE.items():
        if role not in columns_by_role:
            columns_by_role[role] = next(iter(_match_names(names.split(), unassigned_columns)), None)
            unassigned_columns = {
                name: column for name, column in unassigned_columns.items() if column != columns_by_role[role]
            }
    if normalize_name(columns_by_role["statement"] or "") != "instruction" or "statement" in configured_columns:
        columns_by_role["input"] = None
    if "statement" in configured_columns:
        columns_by_role["table"] = columns_by_role["question"] = None
    if "answer" in configured_columns:
        columns_by_role["program"] = None
    if "tests" in configured_columns:
        columns_by_role["full_tests"] = None
    return Layout(
        **columns_by_role,
        contexts=() if "statement" in configured_columns else _match_names(_CONTEXT_NAMES, unassigned_columns),
        options=options,
        fallback_answers=()
        if "answer" in configured_columns
        else _match_names(_NAMES_BY_ROLE["answer"].split(), unassigned_columns),
        images=tuple(column for name, column in unassigned_columns.items() if _IMAGE_NAME.fullmatch(name)),
        validity_flags=tuple(
            column
            for name, column in unassigned_columns.items()
            if _VALIDITY_FLAG_NAME.fullmatch(name.rpartition(".")[2])
        ),
        correctness_flags=tuple(
            columns_by_name[name]
            for name in _CORRECTNESS_FLAG_NAMES
            if name in columns_by_name and "answer" not in configured_columns
        ),
    )


def _match_names(names: Iterable[str], columns: dict[str, str]) -> tuple[str, ...]:
    """Return the columns with one of `names`, in that order, with top-level columns before nested ones."""
    nested_columns = {name.rpartition(".")[2]: column for name, column in columns.items() if "." in name}
    return tuple(candidates[name] for candidates in (columns, nested_columns) for name in names if name in candidates)


def _find_option_columns(columns: dict[str, str], has_answer_key: bool) -> tuple[str, ...]:
    """Return a series such as `A`, `B`, `C` or `option_1`, `option_2`, in order."""
    series: dict[str, dict[str, str]] = {}
    # `answer_1` may be one of several answers, and a bare digit is an unnamed column.
    excluded_prefixes = ("",) if has_answer_key else ("answer", "")
    for name, column in columns.items():
        if (match := _OPTION_NAME.fullmatch(name)) and (match[2].isalpha() or match[1] not in excluded_prefixes):
            series.setdefault(match[1], {})[match[2]] = column
    for members in series.values():
        if "".join(labels := sorted(members)).startswith(("ab", "01", "12")):
            return tuple(members[label] for label in labels)
    return ()
