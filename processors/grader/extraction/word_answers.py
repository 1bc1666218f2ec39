"""Extraction of an answer that is a word: an option letter, yes or no, a name, or an alternative from the question."""

import re

from ...text.number_words import ORDINALS
from ..lexicon import FUNCTION_WORD, compile_phrases, get_content_words
from ..question import Question
from .cue_phrases import is_negated

# Patterns for `Question.request`.
_YES_NO_QUESTION = (
    r"(?:^|, )(?:is|are|was|were|do|does|did|can|could|will|would|has|have|should)\b"
    r"(?!.* or (?!no))(?!.*\b(?:what|how|who|which)\b)|true or false|yes or no"
)
_WHICH_QUESTION = r"(?:^|, )(?:(?:on|in|for|at|to|so|then) )?(?:who|whose|which)\b"
_DAY_QUESTION = r"\b(?:what|which) (?:is the )?day"
_ORDINAL_QUESTION = r"\b(?:what|which) (?:place|position|grade|floor)"
_ALTERNATIVES_QUESTION = r"\b((?:[a-z]+, ){0,5}[a-z]+),? or (?:an? |the )?([a-z]+)\W*$"
_WORD_QUESTION = "|".join([_YES_NO_QUESTION, _WHICH_QUESTION, _DAY_QUESTION, _ORDINAL_QUESTION, _ALTERNATIVES_QUESTION])

_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_LETTER = re.compile(r"\(([A-Ja-j])\)|(?<![\w'\\(])([A-J])(?![\w'(])")
_LETTER_RUN = re.compile(r"\b(?=[A-J]{2,}\W*$)A?B?C?D?E?F?G?H?I?J?\b(?=\W*$)")
_EXCLUDED_OPTIONS = re.compile(
    r"(?:[,;]|, but|,? while) (?:options )?[A-J](?:,? (?:and )?[A-J])+ are (?:not|incorrect|wrong|false).*"
)
_SELECTION_PREFIX = re.compile(
    r"(?i)(?:^|\b(?:is|be|are|both|options?|choices?|choose|pick|select|with|or|and)|[:,/&]|\*\*|\b(?-i:[A-J]))[ *]*$"
)
_FOLLOWING_PROSE = re.compile(
    r" (?!or\b|and\b|because\b|are (?!not|incorrect|wrong|false)"
    r"|is (?:the )?(?:\w+ly )?(?:correct|right|answer|best|one))[a-z]"
)
_NAMED_OPTION = re.compile(
    r"\b(?i:option|choice|(I (?:pick|choose|select))) \(?([A-J])\b\)?(?(1)\.?$| is (?:the )?(?:correct|right))"
)
_YES_OR_NO = compile_phrases("(yes|no|true|false)", before=r"(?:^|[,:] |\bis |\*\*)", after=r"(?:\*\*)?(?:[,.!:;]|$)")
_NAME = re.compile(r"\b(?:(?:Mrs?|Ms|Dr)\.? )?(?!(?:The|In|At|On|If) )[A-Z][a-z]+(?: [A-Z][a-z]+)*(?: [A-Z]\b)?")
_SOLUTION_SET_PHRASE = compile_phrases(
    "(no (?:real )?(?:solution|root)s?|infinitely many|all real numbers)", before=r"\b(?:has|have|is|are|for) "
)
_PREDICATE = re.compile(r"(?i)\b(?:is|are|was|be)(?: on)? (?:an? |the )?\**([a-z]+(?: [a-z]+)?)\**[.!]?$")
_NON_ANSWER_PREDICATE = compile_phrases(
    r"correct|right|valid|answer|result|solution|done|complete|met|given|follows?|below|above|(?!undefined)\w{3,}ed",
    r"it|this|that|all|there|not|same|helpful|clear|simple|easy|left|used|sold",
)
_COMPARISON = compile_phrases(r"(\w+er|more|less)\b\**(?: \w+){0,4}\** than")
# `_DECREASING_COMPARATIVE` and `_COMPARATIVE` also match superlatives.
_DECREASING_COMPARATIVE = compile_phrases(
    "less|least|worse|worst|(?:few|low|small|short|slow|young|cheap|light|earli|cold|clos|near)e(?:r|st)"
)
_COMPARATIVE = compile_phrases(
    _DECREASING_COMPARATIVE.pattern,
    "more|most|better|best",
    "(?:great|larg|bigg|high|tall|long|fast|quick|old|heavi|f[au]rth|warm|hott|deep|wid|rich|strong|lat)e(?:r|st)",
)
# The other side of a comparison, as in "compared to Karl's 75".
_CONTRAST = compile_phrases(
    r"compared (?:to|with)|versus|vs\.?|against|as opposed to|ahead of|unlike|beating|out\w+ing|(?<=\d )to(?= \w+'s)",
    after=r"\b(?:[^,;]|,\d)*",
)
_WITH_PHRASE = re.compile(r", (?:with|at) (?:[^,;]|,\d)*,?")
_CLAUSE_BOUNDARY = re.compile(
    r"[,;:(—](?!\d)(?! ?or\b)| (?:while|whereas|but|so|with|by|at) | and (?=[A-Z]\w+ (?!(?:both|are|were)\b))"
)


def expects_word(question: Question) -> bool:
    """Return whether the answer to `question` is an option letter or a word, and not a number."""
    return bool(question.options) or (not question.expects_number and question.matches_request(_WORD_QUESTION))


def is_yes_no_question(question: Question) -> bool:
    return not question.expects_number and question.matches_request(_YES_NO_QUESTION)


def extract_word_answer(sentence: str, question: Question) -> str | None:
    """Return the word in `sentence` of the kind that `question` expects. Several matches are joined into one string."""
    if question.options:
        return extract_option_letters(sentence)
    if is_yes_no_question(question):
        return match[1] if (match := _YES_OR_NO.search(sentence)) else _infer_yes_or_no(sentence, question)
    alternatives = re.search(_ALTERNATIVES_QUESTION, question.request)
    if alternatives and (word := _select_words([*alternatives[1].split(", "), alternatives[2]], sentence, question)):
        return word
    if question.matches_request(f"{_DAY_QUESTION}|{_ORDINAL_QUESTION}"):
        complement = re.split(r"\b(?:is|was|be|came)\b(?=.*(?:day|st|nd|rd|th)\b)", sentence)[-1]
        candidates = _WEEKDAYS if question.matches_request(_DAY_QUESTION) else list(ORDINALS)
        return _select_words(candidates, complement, question)
    return _extract_name(sentence, question) if question.matches_request(_WHICH_QUESTION) else None


def extract_option_letters(sentence: str) -> str | None:
    """Return the option letters that `sentence` selects, joined with commas or with "or"."""
    clause, letters = _get_main_clause(sentence), []
    clause = _EXCLUDED_OPTIONS.sub("", _LETTER_RUN.sub(lambda run: ", ".join(run[0]), clause))
    for match in _LETTER.finditer(clause):
        before, after = clause[: match.start()][-60:], clause[match.end() :]
        is_selected = match[1] or (
            _SELECTION_PREFIX.search(before) and (before.strip() or not _FOLLOWING_PROSE.match(after))
        )
        is_english_word = match[2] in ("A", "I") and _FOLLOWING_PROSE.match(after)
        if is_selected and not is_english_word and not is_negated(before.removesuffix("option "), after):
            letters.append((match[1] or match[2]).upper())
    return (" or " if re.search(r"\bor\b|/", clause) else ", ").join(dict.fromkeys(letters)) or None


def extract_predicate(sentence: str, question: Question) -> str | None:
    """Return the phrase that `sentence` asserts of its subject: `odd` in `The function is odd.`"""
    if match := _SOLUTION_SET_PHRASE.search(sentence) or _NAMED_OPTION.search(sentence):
        return match.groups()[-1]
    match = None if question.expects_number else _PREDICATE.search(sentence)
    return match[1] if match and not _NON_ANSWER_PREDICATE.search(match[1]) else None


def _get_main_clause(sentence: str) -> str:
    return re.sub(r"(?i)^(?:since|because|as)\b[^,]*,|,? (?:because|since)\b.*", "", sentence)


def _infer_yes_or_no(sentence: str, question: Question) -> str | None:
    """Infer the answer from a restatement of the question: `She does not have enough` means no."""
    clause = re.split(r"\b(?:so|thus|therefore)\b", _get_main_clause(sentence))[-1]
    request_words = get_content_words(question.request.rpartition(", ")[2])
    if (
        not request_words
        or not request_words <= get_content_words(clause)
        or re.search(r"(?i)\b(?:if|whether|than|needs?|would)\b", clause)
    ):
        return None
    return "no" if re.search(r"\b(?:not|no|never|cannot)\b|n't", clause) else "yes"


def _extract_name(sentence: str, question: Question) -> str | None:
    """Return the name in `sentence` whose predicate matches `question`: `Ivy won`, not `Ivy lost`, for `Who won?`."""
    names = [name for name in dict.fromkeys(_NAME.findall(question.text)) if not FUNCTION_WORD.fullmatch(name)]
    sentence = _CONTRAST.sub("", _WITH_PHRASE.sub("", _get_main_clause(sentence)))
    if comparative := _COMPARATIVE.search(question.request):
        # Neither "Karl scored 75" nor "Karl scored less" answers "Who scored more?".
        clauses = [clause for clause in _CLAUSE_BOUNDARY.split(sentence) if _COMPARATIVE.search(clause)]
        for clause in reversed(clauses):
            if _has_same_direction(clause, comparative[0]) and (name := _select_words(names, clause, question)):
                return name
        if clauses or re.search(r"\d", sentence):
            return None
    sentence = max(re.split(r",? (?:while|whereas) |; ", sentence), key=question.count_shared_words)
    other_words = get_content_words(sentence) - get_content_words(" ".join(names))
    is_relevant = not other_words or other_words & get_content_words(question.request)
    return _select_words(names, sentence, question) if is_relevant else None


def _has_same_direction(clause: str, comparative: str) -> bool:
    """Return whether the comparative or superlative in `clause` has the same direction as the word `comparative`."""
    if (match := _COMPARATIVE.search(clause)) is None:
        return False
    return bool(_DECREASING_COMPARATIVE.fullmatch(match[0])) == bool(_DECREASING_COMPARATIVE.fullmatch(comparative))


def _select_words(candidates: list[str], sentence: str, question: Question) -> str | None:
    """Return the `candidates` that occur without negation in the main clause of `sentence`, joined with "or"."""
    clause = _get_main_clause(sentence)
    if comparison := _COMPARISON.search(clause):  # "Ann is older than Bo" selects Ann, and only for "Who is older?"
        comparative = _COMPARATIVE.search(question.request)
        is_requested = question.matches_request(rf"\b{comparison[1].lower().removesuffix('er')}")
        if not is_requested and not (comparative and _has_same_direction(clause[comparison.start() :], comparative[0])):
            return None
        clause = clause[: comparison.end()]
    selected_words = []
    for word in candidates:
        for match in re.finditer(rf"\b{re.escape(word)}\b", clause, re.I):
            after = clause[match.end() :]
            if not is_negated(clause[: match.start()], after) and not re.match(r" \w+(?: not|n't)\b", after):
                selected_words.append(word)
    return " or ".join(dict.fromkeys(selected_words)) or None
