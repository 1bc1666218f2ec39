"""Heuristic scoring of how likely a mention is to be the answer that its sentence asserts."""

import re

from ..lexicon import compile_phrases
from ..question import Question
from .cue_phrases import CONCLUSION, RESULT_CLAUSE
from .mentions import Mention

FILLER_WORDS = (
    r"(?:(?:approximately|about|around|roughly|exactly|only|just|now|still|then|therefore|thus|indeed|simply|also|"
    r"a total of|equal to|at|at least|at most|either|both|the point|the interval),? )*"
)
_COPULA = compile_phrases(
    r"is|are|was|were|be|(?<=[ie]t')s|(?<=re')s|equals?|gets?|gives(?: us)?|makes|costs?|obtain|becomes",
    r"total of|totals?|(?:comes|simplifies|evaluates|amounts) to|leaves|leaving|(?<=\w):",
    after=rf",? ?{FILLER_WORDS}$",
)
PREPOSITION = compile_phrases(
    r"in|for|after|than|by|with|on|at|from|over|to|per|into|among|within|during|between|of",
    r"the|an?|every|each|all|first|last|next|these|those|her|his|their|\w+'s|remaining|other|same|original|initial",
    r"day|week|number|giving|buying|using|spending|selling",
    after=" $",
)
SUBORDINATE_CLAUSE = compile_phrases(
    r"since|because|if|when|whenever|where|after|before|given|assuming|although|while|as(?! many| much| well)",
    r"occurring|considering|including|such that|provided",
    after=r"\b(?:(?!\b(?:then|so)\b)[^,;:])*$",
)
_PARENTHETICAL = re.compile(r"(?i)\b(?:since|because)\b[^,]*$|, (?:as|if|when|where|while)\b[^,]*$|\w \([^()]*$")
_RELATIVE_CLAUSE = compile_phrases(r"which|that is|with|making|leaving|meaning", before=", ", after=r"\b[^,]*$")
_RESULT_NOUN = compile_phrases("answer|result|total|count")
# A clause whose only content is a new value: ", so 20 remain", ", but the total is 23", "and losing one leaves 20".
_UPDATE_BEFORE = compile_phrases(
    r"(?:mak|giv|leav|becom)(?:es|ing)(?: us| it)?|resulting in|bring\w* (?:it|that|this) to",
    r"(?:so|but)(?: there (?:are|is)| (?:it|the (?:\w+ )?(?:total|count|result)) is(?: really| actually)?)|so",
    after=rf" {FILLER_WORDS}$",
)
_UPDATE_AFTER = re.compile(r"(?: (?:solutions|values|ways|are|in total|in all|altogether|remain|left))*[*.! ]*")
_LATER_CONCLUSION = compile_phrases("so(?! far| that)|therefore|thus|hence")
_INITIAL_STATE = compile_phrases(
    r"start(?:s|ed|ing)? (?:out |off )?with|beg[ia]ns? with|initially|originally|at first",
    r"are (?:told|given)|we know|problem (?:says|states)",
)
_FINAL_STATE = compile_phrases(r"now|left|still|again|each|more|remain\w*")

# A mention with this score or less is an operand, or part of a condition or a parenthetical.
_MAX_INCIDENTAL_SCORE = -6


def score_mention(mention: Mention, question: Question) -> int:
    """Return the sum of the weights of the features that `mention` has. A higher score is more likely the answer."""
    context, follows_copula = mention.left_context, is_predicate(mention)
    # A subordinate clause often ends without a comma, as in "the cost when she buys 3 is 12", so a value after
    # a copula is not treated as part of one.
    is_subordinate = _PARENTHETICAL.search(context) or (not follows_copula and SUBORDINATE_CLAUSE.search(context))
    weighted_features = [
        (8, mention.is_bold),
        (20, _is_derived_result(mention, question)),
        (7, mention.is_result),
        (5, mention.has_counted_noun(question)),
        (4, follows_copula),
        (3, question.requested_unit and mention.unit == question.requested_unit),
        (2, mention.text.startswith(("$", "\\$")) and question.matches_request("how much|dollars|cost|price")),
        (-2, not follows_copula and PREPOSITION.search(context[-12:]) and not re.search(r"\ban? \w+ of $", context)),
        (-2, _RELATIVE_CLAUSE.search(context)),
        (-3, mention.is_given_number(question)),
        (-3, not re.search(r"\d|pi|π|infty|∞", mention.text)),
        (-4, re.search(r"\d(?:st|nd|rd|th)$|\d-[a-z]{3}", mention.text)),  # an adjective: "3rd", "5-day"
        (-5, _LATER_CONCLUSION.search(mention.after)),
        (-6, re.match(r"[ *]*(?:is(?! the\b)|are|equals)\b", mention.after)),  # the subject of the sentence
        (-6, re.search(r"\d (?:out )?of (?:the |her |his |their )?$", context[-20:])),  # the 8 in "5 of the 8"
        (-7, mention.is_operand),
        (-11, is_subordinate),
    ]
    return sum(weight for weight, is_present in weighted_features if is_present)


def is_predicate(mention: Mention) -> bool:
    """Return whether `mention` follows a copula or a similar verb, such as "is", "equals" or "costs"."""
    return _COPULA.search(mention.left_context[-70:]) is not None


def is_asserted(mention: Mention, question: Question) -> bool:
    """Return whether the sentence presents `mention` as a result, and not as a given or an intermediate value."""
    context, score = mention.left_context, score_mention(mention, question)
    starts_sentence = not re.search(r"[A-Za-z]", context)
    is_label = re.fullmatch(r"\(\d\)", mention.text) and not is_predicate(mention)
    if is_label and re.search(r"\w", context + mention.after):
        return False  # the number of a subquestion or an equation
    if mention.is_bold or mention.is_result or _is_derived_result(mention, question):
        return score > -4
    if not re.search(r"\d", mention.text) or re.search(r"\d-[a-z]{3}", mention.text):
        return (starts_sentence and not mention.after.strip(".")) or (is_predicate(mention) and score > 0)
    if _INITIAL_STATE.search(context + mention.after) and not CONCLUSION.search(context):
        requests_initial_state = question.matches_request("start|begin|initial|original|at first|before")
        return requests_initial_state and not mention.is_given_number(question)
    if not mention.is_given_number(question) or (starts_sentence and len(mention.after.split()) < 3):
        return score > _MAX_INCIDENTAL_SCORE or (starts_sentence and not _LATER_CONCLUSION.search(mention.after))
    if CONCLUSION.search(context):
        return score >= -3
    return (
        bool(is_predicate(mention) or _FINAL_STATE.search(context + mention.after))
        and score >= -3
        and not _is_copied_from_question(mention, question)
    )


def _is_derived_result(mention: Mention, question: Question) -> bool:
    """Return whether `mention` ends a clause that derives the requested value, such as `, making the total 12`."""
    context = mention.left_context
    if "**" in mention.before and not mention.is_bold:
        return False
    ends_sentence = _UPDATE_AFTER.fullmatch(mention.after) or (
        mention.has_counted_noun(question) and mention.after.count(" ") < 2
    )
    if ends_sentence and _UPDATE_BEFORE.search(context[-70:]) and not _PARENTHETICAL.search(context):
        return True
    clause = RESULT_CLAUSE.search(context)
    if clause is None or mention.is_given_number(question) or re.match(r"[ *]*[\d\ue000-\uf8ff]", mention.after):
        return False
    subject = context[clause.end() :]
    if "," in subject:
        return False
    if mention.is_bold or "round" in clause[0]:
        return mention.is_bold or question.matches_request("round|nearest")
    shared_word_count = question.count_shared_words(subject + mention.after)
    if question.count_shared_words(context[: clause.start()]) > shared_word_count + 1:
        return False
    is_requested = (
        _RESULT_NOUN.search(subject) or question.count_shared_words(subject) or mention.has_counted_noun(question)
    )
    return bool(is_requested) and not PREPOSITION.search(re.sub("(?:of|to) $", "", subject))


def _is_copied_from_question(mention: Mention, question: Question) -> bool:
    words = [*mention.left_context.split()[-2:], mention.text, *re.findall(r"\w+", mention.after)[:1]]
    return question.matches_text(re.escape(" ".join(words).lower()))
