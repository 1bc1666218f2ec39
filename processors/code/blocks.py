"""Splits a response into Python blocks, and infers each block's role from the surrounding text."""

import re
import textwrap
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from .syntax import parse_python

MAX_BLOCKS = 50
MAX_PROSE_OFFSETS = 20
MAX_CONTEXT_CHARS = 1000

DEFINITION = re.compile(r"^[ \t]*+(?:(?:async )?def \w+ ?[(\[]|class \w+[(:\[]|\w+ ?= ?lambda\b)", re.MULTILINE)

_OPENING_FENCE = re.compile(r"(?:```+|~~~+)[ \t]*+([\w+#-]*+)[ \t]*+$")
_CLOSING_FENCE = re.compile(r"^[ \t]*+(?:```|~~~)")
_PYTHON_LANGUAGE_TAGS = ("", "py", "python", "python3", "py3")
_CODE_START = re.compile(r"^(?:import \w|from [\w.]+ import |@\w|(?:async )?def \w|class \w|\w+ = )", re.MULTILINE)
_PROSE_START = re.compile(r"^(?!(?:def|class|async|import|from) )[A-Za-z*<`]", re.MULTILINE)
_COMMENTED_DEFINITION = re.compile(r"(?<=[^\n])\n+(?=(?:#.*+\n++){1,5}+(?:@|(?:async )?def |class ))")
_LEADING_COMMENTS = re.compile(r"(?:\s*+#.*+)*+")
_COMMENT_LABEL = re.compile(r"#\W{0,4}(?:wrong|incorrect|buggy|bad|mistake)\b(?! [a-z])|#.{0,60}[❌✗✘]", re.I)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


class Role(IntEnum):
    """How a response presents a block. If two blocks define the same name, the higher role takes precedence."""

    COUNTEREXAMPLE = 0
    ASIDE = 1  # an alternative, a usage example or a test
    SOLUTION = 2


class Block(NamedTuple):
    code: str
    role: Role


_DEFECT = (
    r"\b(?:mistakes?|wrong|incorrect(?:ly)?|bug(?:s|gy)?|broken|flawed|faulty|fails?|breaks|crash(?:es)?|too slow"
    r"|erroneous"
    r"|(?:does|do|will|would|wo)(?: not|n[’']t) (?:work|handle|pass)|not (?:right|correct))\b"
)
# A cue is a phrase that indicates a block's role. Each group is named after a member of `Role`.
_CUES = re.compile(
    rf"(?P<COUNTEREXAMPLE>{_DEFECT}|[❌✗✘🚫]|常见错误|错误的?(?:写法|示例|代码)|\b(?:pitfalls?|gotchas?|traps?|anti-?patterns?|tempt\w+|naive(?:ly)?|bad"
    r"|(?:common|typical|frequent|classic|subtle) (?:errors?|slips?)|counter-?examples?|misconceptions?|why not"
    r"|not to (?:do|write)|(?:do not|don[’']t|never) (?:do|write|use)"
    r"|avoid(?: this| doing| writing|(?=:))|watch out|beware|(?:often|sometimes|might|may) (?:write|try))\b)"
    r"|(?P<ASIDE>\b(?:alternat\w+|another|variants?|variations?|equivalent(?:ly)?|compar(?:e|ison)|contrast|bonus"
    r"|optional(?:ly)?|(?:could|can) also|if you(?:[^,]* instead)?|usage|examples?|demo\w*|unit tests?|to test"
    r"|testing|original|for reference)\b)"
    r"|(?P<SOLUTION>[✅✓✔]|正确|修正|修复|\b(?:correct(?:ed|ion)?|fix(?:ed|es|ing)?|final|revised|updated"
    r"|improved|recommended|better|instead(?! of)|again|rewrit\w+|right (?:way|version|one)|should be(?=:)"
    r"|here(?: is|[’']s) (?:the|my) (?:(?:full|complete) \w+|solution|answer))\b)",
    re.I,
)
# A mention of a defect that is negated or described as fixed, as in "this avoids the common mistake".
_NEGATED_DEFECT = re.compile(
    r"\b(?:avoid(?:s|ing)|to avoid|without|no|never|prevents?|fix(?:es|ed|ing)?|than|unlike|does not|doesn[’']t)"
    rf"(?: \w+){{0,3}} (?:{_DEFECT}|naive|pitfalls?)",
    re.I,
)
_BACK_REFERENCE = re.compile(
    r"\W*(?:this|that|it|but|however|unfortunately|the (?:above|last|latter)|the (?:\w+ )?\w+ above)\b", re.I
)
_ORDINALS = ("first", "second", "third")
_HEADING = re.compile(r"^(#{1,6}) (.{1,200})", re.MULTILINE)
_COUNTEREXAMPLE_HEADING = re.compile(r"\b(?:pitfalls|gotchas|common (?:mistakes|errors)|not to do)\b", re.I)
_RETRACTION = re.compile(r"\W*(?:wait|oops|hmm+|sorry|actually|no|on second thought)\b|\W*that\b", re.I)


def find_blocks(text: str, script_pattern: re.Pattern[str] | None = None) -> list[Block]:
    """Return the fenced Python blocks of `text`, or its unfenced code if none of them defines anything.

    If the response is a script, `script_pattern` replaces `DEFINITION`, and blocks are not split.
    """
    parts = list(_split_fences(text))[-2 * MAX_BLOCKS - 1 :]
    if not any((script_pattern or DEFINITION).search(code) for code in parts[1::2]):
        parts = ["", _find_unfenced_code(text), ""]
    blocks = []
    is_previous_rejected = False
    section_level = 0  # the level of the enclosing Markdown heading about counterexamples, or 0 if there is none
    for index, (preceding_prose, code, following_prose) in enumerate(
        zip(parts[::2], parts[1::2], parts[2::2], strict=False)
    ):
        introduction = preceding_prose[-MAX_CONTEXT_CHARS:]
        for heading in _HEADING.finditer(introduction):
            if not 0 < section_level < len(heading[1]):
                section_level = len(heading[1]) if _COUNTEREXAMPLE_HEADING.search(heading[2]) else 0
            introduction, is_previous_rejected = heading.string[heading.start() :], False
        role = _infer_role_from_introduction(
            introduction, is_previous_rejected, Role.COUNTEREXAMPLE if section_level else Role.SOLUTION
        )
        is_previous_rejected = _is_rejection(following_prose[:MAX_CONTEXT_CHARS], index)
        role = Role.COUNTEREXAMPLE if is_previous_rejected else role
        blocks += [Block(code, role)] if script_pattern else _split_at_comments(code, role)
    return blocks[-MAX_BLOCKS:]


def _split_sentences(prose: str) -> list[str]:
    prose = _NEGATED_DEFECT.sub("fixed", prose.replace("*", ""))
    return [sentence for sentence in _SENTENCE_END.split(prose) if sentence.strip()]


def _infer_role(sentence: str) -> Role | None:
    """Return the role of the last cue in `sentence`. `ASIDE` does not override `COUNTEREXAMPLE` ("a bad example")."""
    roles = [Role[str(cue.lastgroup)] for cue in _CUES.finditer(sentence)]
    if Role.COUNTEREXAMPLE in roles:
        return next(role for role in reversed(roles) if role is not Role.ASIDE)
    return roles[-1] if roles else None


def _infer_role_from_introduction(prose: str, is_previous_rejected: bool, default: Role) -> Role:
    """Return the role that the nearest sentence with a cue gives to the block after `prose`, or else `default`."""
    sentences = _split_sentences(prose)[is_previous_rejected:]  # the first sentence is then about the previous block
    roles = (_infer_role(sentence) for sentence in reversed(sentences[-3:]))
    return next((role for role in roles if role is not None), default)


def _is_rejection(prose: str, index: int) -> bool:
    """Return whether the first sentence of `prose`, which follows block `index`, says that the block is wrong."""
    sentence = next(iter(_split_sentences(prose)), "")
    introduces_block = sentence.rstrip().endswith(":")
    names_block = index < len(_ORDINALS) and re.search(
        rf"(?i)\bthe {_ORDINALS[index]} (?:version|one|attempt|snippet|function|solution)\b(?! below)", sentence
    )
    refers_back = (
        names_block or _RETRACTION.match(sentence) or (_BACK_REFERENCE.match(sentence) and not introduces_block)
    )
    is_counterexample = re.search(r"\b(?:common|typical|frequent|classic|easy|if)\b", sentence, re.I)
    return bool(refers_back and not is_counterexample and re.search(_DEFECT, sentence, re.I))


def _split_at_comments(code: str, role: Role) -> Iterator[Block]:
    """Split `code` before each top-level definition whose comment gives it another role."""
    start = 0
    starts = [0, *(match.end() for match in _COMMENTED_DEFINITION.finditer(code))][:MAX_BLOCKS]
    for index in starts:
        comments = _LEADING_COMMENTS.match(code, index)
        commented_role = _infer_role(" ".join(_split_sentences(comments[0][:MAX_CONTEXT_CHARS]))) if comments else None
        if commented_role in (None, role) or (index and parse_python(code[start:index]) is None):
            continue
        if index:
            yield Block(code[start:index], role)
        start, role = index, commented_role
    yield Block(code[start:], Role.COUNTEREXAMPLE if _COMMENT_LABEL.search(code, start) else role)


def _split_fences(text: str) -> Iterator[str]:
    """Yield prose and Python blocks alternately, with prose first and last. The last block may be unclosed."""
    language: str | None = None
    prose: list[str] = []
    lines: list[str] = []
    for line in [*text.split("\n"), "```"]:
        if language is None:
            fence = _OPENING_FENCE.search(line[-40:])
            prose.append(line.removesuffix(fence[0]) if fence else line)
            if fence:
                language, lines = fence[1].lower(), []
        elif _CLOSING_FENCE.match(line) or line.endswith("```"):
            if language in _PYTHON_LANGUAGE_TAGS:
                yield "\n".join(prose)
                yield textwrap.dedent("\n".join([*lines, "" if _CLOSING_FENCE.match(line) else line.rstrip("`")]))
                prose = []
            language = None
        else:
            lines.append(line)
    yield "\n".join(prose)


def _find_unfenced_code(text: str) -> str:
    """Return unfenced code without the prose before and after it."""
    text = textwrap.dedent(text)
    start = _CODE_START.search(text)
    if start is None or parse_python(text):
        return text
    code = text[start.start() :]
    prose_offsets = [prose.start() for prose in _PROSE_START.finditer(code)][:MAX_PROSE_OFFSETS]
    return next((code[:end] for end in [len(code), *reversed(prose_offsets)] if end and parse_python(code[:end])), code)
