"""Parsing of model replies. They use XML-style tags, because models corrupt LaTeX and code when escaping JSON."""

import re

from ...schemas.protocols import Completion, FinishReason
from ...schemas.reasoning import THINK_START_TAG
from ..text.reasoning import strip_think_block

_TAG_NAMES = (
    "plan|program|statement|working|answer|tests|reason|missing|verdict|confidence|order|ratings"
    "|problem|original|earlier|attempt|similar|reference|solution|name|subject|levels"
    "|example_input|example_output|generator|validator|checker|wrong|slow"
    f"|{THINK_START_TAG.strip('<>')}"
)
_TAG_START = re.compile(rf"<(?=/?(?:{_TAG_NAMES})>)", re.IGNORECASE)
_CODE_BLOCK = re.compile(r"^[ \t]*```\w*[ \t]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE)


def get_finished_text(completion: Completion) -> str:
    """Return the text after any reasoning, or "" if `completion` is unfinished: truncated text can look complete."""
    return strip_think_block(completion.text).strip() if completion.finish == FinishReason.STOP else ""


def extract_section(text: str, tag: str) -> str:
    """Return the content of the last `tag` section, or "". If none is closed, the last ends at the next tag."""
    segments = re.split(f"<{tag}>", text, flags=re.IGNORECASE)[1:]
    closing_tag = re.compile(f"</{tag}>", re.IGNORECASE)
    for segment in reversed(segments):
        if match := closing_tag.search(segment):
            return segment[: match.start()].strip()
    return _TAG_START.split(segments[-1])[0].strip().removesuffix("```").strip() if segments else ""


def extract_code_section(text: str, tag: str) -> str:
    """Return the source code in the `tag` section, without any Markdown code fence."""
    source = extract_section(text, tag)
    match = _CODE_BLOCK.search(source + "\n```")
    return match[1].strip() if match else source


def extract_word_section(text: str, tag: str) -> str:
    """Return the word in the `tag` section in lower case, without quotes, emphasis or a full stop."""
    return extract_section(text, tag).strip("*`\"' \n").rstrip(".*").lower()


def escape_tags(text: str) -> str:
    """Escape the known tags in `text`, so that a statement or an attempt cannot end its section or inject a verdict."""
    return _TAG_START.sub("&lt;", text)


def wrap_in_tag(tag: str, text: str) -> str:
    return f"<{tag}>\n{escape_tags(text)}\n</{tag}>"
