"""Removal of the special tokens and terminal escapes that a decoder leaves in a response."""

import re

_END_TOKEN = re.compile(
    r"<(?:[|｜]?(?:im_end|eot(?:_id)?|(?:seed:)?eos|return|end|end.?of.?(?:text|turn|sentence)(?:_token)?)[|｜]?"
    r"|/s|turn\|)>",
    re.I,
)
# An end token after one of these does not end the reply: it ends a tool call, or a prompt decoded with the reply.
_EARLIER_TURN = re.compile(r"tool_call|[>｜](?:system|user)\b")
_SPECIAL_TOKEN = re.compile(r"<(?:[|｜][\w▁]{1,40}[|｜]|s|bos|pad|unk|extra_id_\d+|SPECIAL_\d+|start_of_turn)>")
_TRAILING_TOKEN = re.compile(r"\[(?:(?:EOS|PAD|\|endofturn\|)\]|e~\[)")  # its literal prefix makes the search fast
_TRAILING_CHARS = 3000
_ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*m")
_ANSWER_TAG_ALIASES = {
    "[ANSWER]": "<answer>",
    "[/ANSWER]": "</answer>",
    "<|begin_of_box|>": "<answer>",
    "<|end_of_box|>": "</answer>",
}


def strip_special_tokens(text: str) -> str:
    """Truncate `text` at its end-of-turn token and remove other special tokens.

    The answer delimiters in `_ANSWER_TAG_ALIASES` are replaced with `<answer>` tags.
    """
    # The search for one character is ten times faster than a pattern's. An ANSI escape contains "[".
    if "<" not in text and "[" not in text and "\0" not in text:
        return text.rstrip()
    end_token = _END_TOKEN.search(text)
    if end_token and end_token.start() and not _EARLIER_TURN.search(text, 0, end_token.start()):
        text = text[: end_token.start()]
    for alias, tag in _ANSWER_TAG_ALIASES.items():
        text = text.replace(alias, tag)
    text = text[:-_TRAILING_CHARS] + _TRAILING_TOKEN.sub("", text[-_TRAILING_CHARS:]).replace("\0", "")
    return _ANSI_ESCAPE.sub("", _SPECIAL_TOKEN.sub("", _END_TOKEN.sub("\n", text) if end_token else text)).rstrip()
