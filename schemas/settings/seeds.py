"""Settings for reading seed files."""

from typing import Annotated, Literal

from ..problem import describe_field
from .section import SettingsSection


class SeedSettings(SettingsSection, frozen=True, kw_only=True):
    """An unset column is detected by its common names. A dotted name selects a nested field: `reward.ground_truth`."""

    statement_column: Annotated[
        str | None, describe_field("The column with the problem, as text or as chat messages")
    ] = None
    answer_column: Annotated[
        str | None, describe_field("The column with the final answer, or the reference program")
    ] = None
    solution_column: Annotated[str | None, describe_field("The column with the worked solution")] = None
    tests_column: Annotated[str | None, describe_field("The column with the Python tests of a code problem")] = None
    subject_column: Annotated[str | None, describe_field("The column with the subject")] = None
    level_column: Annotated[str | None, describe_field("The column with the level or difficulty")] = None
    level_scale: Annotated[
        Literal["auto", "math", "ten"],
        describe_field("The scale of given levels: math (MATH's 1 to 5), ten (1 to 10) or auto"),
    ] = "auto"
    decimal_mark: Annotated[
        Literal["auto", "point", "comma"],
        describe_field("The decimal mark of answers in CSV and xlsx: point, comma or auto"),
    ] = "auto"
    option_index: Annotated[
        Literal["auto", "zero", "one", "value"],
        describe_field(
            "How a whole-number answer selects an option: as an index from zero, from one, by value, or auto"
        ),
    ] = "auto"
    encoding: Annotated[str, describe_field("The encoding of text files, such as utf-16 or cp1252")] = "utf-8-sig"
