"""Removal of the answer tags or JSON object that wrap a reply."""

import re

_ANSWER_NAME = r"(?:final[-_ ]?)?answer|ans|final(?:[-_ ]?result)?"
# These names also label intermediate steps or tool output, so they mark the answer only if no number follows.
_RESULT_NAME = r"solution|result|output|response|value"
_ANSWER_OR_RESULT_TAG = re.compile(
    rf"<(?P<closing>/)?(?:(?P<answer>{_ANSWER_NAME})|{_RESULT_NAME})(?: \w+=\"[^\"<>]*\")*>(?!`? ?tags?\b)", re.I
)
_ADJACENT_ANSWERS = re.compile(r"</(answer|final_answer|solution)>\s*<\1>", re.I)
QUOTED_STRING = r""""(?>(?:\\.|[^"\\])*)"|'(?>(?:\\.|[^'\\])*)'"""
_JSON_FIELD = re.compile(
    rf"""["'](?:(?P<answer>{_ANSWER_NAME})|{_RESULT_NAME})["'] ?:\s*"""
    rf"(?:(?P<string>{QUOTED_STRING})|\[(?P<array>[^{{}}]{{0,500}}?)\]|(?P<literal>[-\w./+]+))(?=\s*[,}}])",
    re.I,
)
_OBJECT_END = re.compile(rf"(?>(?:{QUOTED_STRING}|[^\"'}}])*)\}}")
_JSON_START = re.compile(r'\s*(?:```json\s*)?\{\s*"')
_ESCAPE = re.compile(r"""\\(?:u([\da-fA-F]{4})|(["'\\])|n(?!eq?\b))""")
_SEVERAL_SENTENCES = re.compile(r"[a-z\d$][.!?] +[A-Z]|[a-z]{3}.*\n")
_NEXT_PROBLEM = re.compile(r"\n(?:Question|Problem|Q|Human|User):")
_FINAL_ANSWER = re.compile(r"\\boxed|answer is|####|\nA: ")


def unwrap_answer(text: str) -> str | None:
    """Reduce `text` to the content of its answer tag or JSON field, if any. Return None if either is truncated."""
    if "<" in text and (tags := list(_ANSWER_OR_RESULT_TAG.finditer(text := _ADJACENT_ANSWERS.sub(" or ", text)))):
        *earlier_tags, last_tag = [tag for tag in tags if tag["answer"]] or tags
        if not last_tag["closing"]:
            return None if last_tag["answer"] or last_tag[0].lower() == "<solution>" else text
        while earlier_tags and earlier_tags[-1]["closing"]:  # find the innermost of nested tags
            last_tag = earlier_tags.pop()
        if earlier_tags and (last_tag["answer"] or not re.search(r"\d", text[last_tag.end() :])):
            return _add_answer_marker(_ANSWER_OR_RESULT_TAG.sub("", text[earlier_tags[-1].end() : last_tag.start()]))
        text = _ANSWER_OR_RESULT_TAG.sub(" ", text)
    if json_answer := _find_json_answer(text):
        return _add_answer_marker(json_answer)
    if _JSON_START.match(text) and "}" not in text:
        return None
    # A base model often answers and then generates another problem.
    if (next_problem := _NEXT_PROBLEM.search(text)) and _FINAL_ANSWER.search(text, 0, next_problem.start()):
        return text[: next_problem.start()]
    return text


def unquote_string(literal: str) -> str:
    """Decode a JSON or Python string literal. A backslash that starts a LaTeX command is kept."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else match[2] or "\n", literal[1:-1])


def _add_answer_marker(content: str) -> str:
    """Prefix `content` with `Answer:`, unless it is a worked solution of several sentences."""
    content = _find_json_answer(content) or content.strip()
    return content if _SEVERAL_SENTENCES.search(content[:2000]) and content[0] not in "\\$" else f"Answer: {content}"


def _find_json_answer(text: str) -> str | None:
    """Return the value of the last answer or result field, unless a later box or number supersedes it."""
    if '":' not in text and "':" not in text:
        return None
    fields = list(_JSON_FIELD.finditer(text))
    if not fields:
        return None
    answer_fields = [field for field in fields if field["answer"]]
    field = ([field for field in answer_fields if "final" in field["answer"].lower()] or answer_fields or fields)[-1]
    object_end = _OBJECT_END.match(text, field.end())
    if object_end is None or re.search(r"\\boxed" if answer_fields else r"\d", text[object_end.end() :]):
        return None
    if field["string"]:
        return unquote_string(field["string"])
    return field["literal"] or " ".join(
        re.sub(QUOTED_STRING, lambda item: unquote_string(item[0]), field["array"]).split()
    )
