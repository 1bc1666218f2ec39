"""Translation into English of the few phrases with which a reply states, negates or hedges its answer."""

import re

_ANSWER_MARKER = (
    r"(?:最终|最終|正确)?(?:答案|答え|结果|結果)(?:应该|应|就)?(?:是|为|為|は|:)(?!不是)|答:|故选|(?:정답|답)(?:은|:)|"
    r"\b(?:ответ|відповідь|respuesta|resposta|réponse|antwort|ergebnis|risposta|antwoord|odpowiedź|cevap|"
    r"jawaban(?:nya)?|đáp (?:án|số)|الإجابة|الجواب)(?: (?:final[e]?|correcta|correta|correcte|akhir))?\**"
    r"(?: ?:| (?:es|é|est|ist|lautet|è|is|to|adalah|là|هي|هو|—)(?= ))|उत्तर(?: है|:)|คำตอบคือ"
)
_TRANSLATIONS = {
    _ANSWER_MARKER: " the answer is ",
    r"不是|不等于|不为|\b(?:no es|não é|n'est pas|non è|nicht|не)(?= [-$\d])": " is not ",
    r"(?<=\d) ?(?:ではありません|ではない|[이가] 아닙니다|[이가] 아니다)": " is wrong ",
    r"或者|或|还是|または|또는|(?<=\d )(?:o|ou|oder|или|hoặc|atau)(?= [-$\d])": " or ",
    r"可能是|也许|大概|不确定|かもしれ|\b(?:quizás?|tal vez|talvez|peut-être|vielleicht|forse|возможно)\b": " maybe ",
    r"所以|因此|したがって|よって|따라서": " so ",
    r"是|等于|为": " is ",
    r"(?<=\d)(?:和|と)(?=[-\d])|(?<=\d )(?:y|et|und|и)(?= [-\d])": " and ",
    r"(?<=\d) ?[万萬만]": "e4 ",
    r"(?<=\d) ?[亿億억]": "e8 ",
}
# These patterns are slow to compile, so they remain strings until a reply needs them.
_FOREIGN_PHRASE = "(?i)" + "|".join(f"({pattern})" for pattern in _TRANSLATIONS)
_ENGLISH_PHRASES = list(_TRANSLATIONS.values())
_PUNCTUATION = str.maketrans(
    {"，": ", ", "、": ", ", "。": ". ", "：": ":", "；": "; ", "！": ". ", "？": "? "}
    | {"（": " (", "）": ") ", "＝": "="}
)
_UNSPACED_SCRIPT = r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]+"
_LATIN_SCRIPT_HINTS = ("espuesta", "sposta", "éponse", "ntwo", "rgebnis", "dpowied", "evap", "awaban", "áp ", " no es ")
# `1.250` and `1.234.567` have thousands separators. `3.142` may be a decimal.
_DOTTED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3}){2,6}|\.\d\d0)(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d,(\[])(\d+),(\d\d?|\d{4,}|(?<=\b0,)\d+)(?![\d)\]]|,\d)")


def translate_cue_phrases(text: str) -> str:
    """Translate the known phrases and number formats in `text`, and insert spaces around unspaced scripts."""
    if not any(hint in text for hint in _LATIN_SCRIPT_HINTS) and not _has_non_latin_letter(text):
        return text
    text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)
    if not re.search(_UNSPACED_SCRIPT, text):  # the supported languages that have spaces use a decimal comma
        text = _DECIMAL_COMMA.sub(r"\1.\2", _DOTTED_THOUSANDS.sub(lambda number: number[0].replace(".", ""), text))
    text = text.translate(_PUNCTUATION)
    text = re.sub(_FOREIGN_PHRASE, lambda match: _ENGLISH_PHRASES[(match.lastindex or 1) - 1], text)
    return re.sub(" {2,}", " ", re.sub(_UNSPACED_SCRIPT, r" \g<0> ", text))


def _has_non_latin_letter(text: str) -> bool:
    """Return whether `text` has a letter of a non-Latin script, other than a Greek or mathematical letter."""
    return not text.isascii() and any("\u0400" <= char < "\u1d00" or "\u3040" <= char < "\ud7b0" for char in set(text))
