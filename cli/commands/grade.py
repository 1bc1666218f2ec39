"""`funicular grade`: print a verdict for each line of a JSON Lines file."""

import argparse
import io
import json
import sys
from collections.abc import Iterator
from decimal import Decimal

from ...processors.grader import compare, final_answer
from ...schemas.errors import UserError
from ...schemas.outcomes import Verdict

_FORMAT_HINT = 'Each line must be an object such as {"reference": "42", "response": "The answer is 42."}'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        help="JSON Lines with reference, response and optionally question and id; - for standard input",
    )


def main(args: argparse.Namespace) -> int:
    for location, line in _read_lines(args.file):
        record = _parse_record(line, location)
        reference, response, question = (
            _convert_to_text(record.get(key), key, location) for key in ("reference", "response", "question")
        )
        answer = final_answer(response, question)
        verdict = Verdict.WRONG if answer is None else compare(reference, answer, question)
        id_field = {"id": record["id"]} if "id" in record else {}
        print(json.dumps(id_field | {"verdict": verdict, "answer": answer}, default=float), flush=args.file == "-")
    return 0


def _read_lines(path: str) -> Iterator[tuple[str, str]]:
    """Yield the location and text of each non-blank line. Invalid UTF-8 is kept for `_parse_record` to report."""
    source_name = "standard input" if path == "-" else path
    try:
        with sys.stdin.buffer if path == "-" else open(path, "rb") as source:
            for line_number, line in enumerate(io.TextIOWrapper(source, "utf-8-sig", "surrogateescape"), 1):
                if line.strip():
                    yield f"{source_name}, line {line_number}", line
    except OSError as error:
        raise UserError(
            f"cannot read {source_name}: {error.strerror}. Pass a JSON Lines file, or - for standard input."
        ) from None


def _parse_record(line: str, location: str) -> dict[str, object]:
    try:
        record = json.loads(line.encode(), parse_float=Decimal)  # a float would lose digits of a long number
    except UnicodeError:
        raise UserError(f"{location} is not UTF-8. Save the file as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{location} is not JSON ({getattr(error, 'msg', error)}). {_FORMAT_HINT}") from None
    if not isinstance(record, dict):
        raise UserError(f"{location} is not a JSON object. {_FORMAT_HINT}")
    for key in ("reference", "response"):
        if key not in record:
            raise UserError(f'{location} has no "{key}", only {json.dumps(list(record))}. {_FORMAT_HINT}')
    return record


def _convert_to_text(value: object, key: str, location: str) -> str:
    """Return the `value` of the field `key` as text. Only "reference" may be a flat list, which becomes JSON."""
    if value is None:
        return ""
    if key == "reference" and isinstance(value, list) and value and not any(isinstance(item, list) for item in value):
        return json.dumps([_convert_to_text(item, key, location) for item in value], ensure_ascii=False)
    if isinstance(value, list | dict | float):  # only NaN and Infinity are parsed as floats
        raise UserError(f'{location}: "{key}" must be text or a number. {_FORMAT_HINT}')
    return str(value)
