"""Parse `hf://datasets/OWNER/NAME[@REVISION][/PATH][?config=CONFIG&split=SPLIT]`."""

import re
from urllib.parse import parse_qsl, unquote

from msgspec import Struct

from ...schemas.errors import UserError

DATASET_PREFIX = "hf://datasets/"

_URI = re.compile(re.escape(DATASET_PREFIX) + r"([\w.-]+/[\w.-]+)(?:@([^/?]+))?(?:/([^?]*))?(?:\?(.*))?")


class DatasetReference(Struct, frozen=True):
    uri: str
    repository: str
    revision: str | None
    path: str  # a file, directory or glob pattern in the repository; "" selects by config and split
    config: str | None = None
    split: str | None = None


def parse_reference(uri: str) -> DatasetReference:
    match = _URI.fullmatch(uri)
    parameters = dict(parse_qsl(match[4] or "", keep_blank_values=True)) if match else {}
    if not match or parameters.keys() - {"config", "split"}:
        raise UserError(f"{uri} is not of the form {DATASET_PREFIX}OWNER/NAME?config=CONFIG&split=SPLIT.")
    return DatasetReference(uri, match[1], match[2] and unquote(match[2]), (match[3] or "").strip("/"), **parameters)
