"""Detection of questions for which the order of a list matters, such as "find the quotient and the remainder"."""

import re
from functools import lru_cache

from .lexicon import get_stem
from .question import Question

_VARIABLE = r"\$?[a-z](?:\(\w+\)|_\{?\d\}?)?\$?"
_COUNT = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|few)"
_STATED_ORDER = (
    r"(?:increasing|decreasing|ascending|descending|reversed?|alphabetical) order|order of \w+creasing|"
    r"(?:least|est|low|high|first|left) to (?:\w+est|least|most|low|high|last|right)|(?:est|least) first|"
    r"(?:^|[,:] |and |then )(?:reverse|sort|arrange|order|rank|rotate)\b"
)
_IMPLIED_ORDER = "|".join(
    [
        r"\bin (?:that |this |the (?:same )?)?order\b(?! to| for)|respectively|followed by the|, then the",
        r"\d(?:st|nd|rd|th) and (?:the )?\d+(?:st|nd|rd|th) terms",
        r"\brow \d+ of|^(?:write|list|give)(?: out| down)? the sequence",
        rf"(?<![$\d] are the )\b(?:first|next|last|missing) (?:{_COUNT} [a-z]|terms|numbers)",
        r"solve the (?:\w+ )?(?:system|simultaneous)|\b[xyz]\$?- and \$?[xyz]\$?-",
        r"(?<!-)\b(?:coordinates|components|coefficients|permutation) of (?!all\b|the (?:\w+ )?points\b)",
        rf"\b(?:values of|find|determine|compute|solve for|what are) {_VARIABLE}(?:, {_VARIABLE})*(?:,?\$? and|,) "
        rf"{_VARIABLE}(?!\w)",
    ]
)
_SUBQUESTION = re.compile(r"\?|\((?:\d|[a-e]|i+)\) (?:Find|Compute|Determine|Calculate|Evaluate|Give)\b")
_EXTREMUM = re.compile(r"\b(?:m(?:in|ax)(?:imum|imal)?|least(?! common)|(?:great|larg|small|high|low)est(?! common))\b")
_REQUESTED_OBJECTS = re.compile(
    r"\b(?:find|determine|compute|calculate|giv(?:e|ing)|stat(?:e|ing)|report|identify|work out|what (?:is|are|were)"
    r"|how (?:many|much)) (?!all\b)(.*?)(?:[.?:](?!\d)|\b(?:such|that|which|whose|where|when|if|given|between|so)\b|$)"
)
# A list ends with the item after its last "and", so a later comma starts an instruction such as "respectively".
_OBJECT_SEPARATOR = re.compile(r",? and (?:then )?(?:how (?:many|much) )?|, (?=[a-z]{3}.* and )")
_NOUN_PHRASE = re.compile(
    r"(?:(?:the|its|their|his|her) )?(?:number of )?((?:\$?[a-z]\$?-)?[a-z]{3,}(?: [a-z]{3,}){0,2}?)"
    r"( (?:of|in|on|for|from|to|at|by|are|is|were|was|do|does|did|will)\b.*|,.*| ?)"
)
# A single value that is computed from several, as in "the sum of the mean and the mode".
_AGGREGATE = re.compile(
    r"(?:the )?(?:\w+ )?(?:ways\b.*|(?:sum|product|difference|ratio|average|total number) of .* and (?!.* of ).*)"
)
_TWO_PEOPLE = re.compile(r"\b(?:of|are|did|do) ([A-Z][a-z]+) and ([A-Z][a-z]+)")


def requires_order(question: Question) -> bool:
    """Return whether `question` specifies an order, or requests several different quantities."""
    if question.matches_text("(?:any|either) order|order does(?: not|n't) matter"):
        return False
    if question.matches_request(_STATED_ORDER):
        return True
    # A minimum and a maximum are distinguishable by size, and data sets list them in either order.
    if any(not _EXTREMUM.search(name) for name in get_requested_names(question)):
        return True
    if question.matches_request(r"\ball\b|possible values|solutions|\bwhich of\b") or question.options:
        return False
    has_subquestions = len(_SUBQUESTION.findall(question.text)) > 1
    is_multipart = has_subquestions and not question.matches_request(r"solve|roots|values|letters")
    return is_multipart or question.matches_request(_IMPLIED_ORDER)


@lru_cache(maxsize=64)
def get_requested_names(question: Question) -> tuple[str, ...]:
    """Return the names of the requested values, such as `("mean", "variance")`, or `()` unless there are several."""
    if " and " not in question.request or question.matches_request(
        r"\b(?:in total|in all|altogether|together|combined|(?<!, )both)\b"
    ):
        return ()
    objects = _REQUESTED_OBJECTS.search(question.request)
    names: list[str] = []
    is_list = objects is not None and " and " in objects[1] and not _AGGREGATE.fullmatch(objects[1])
    for text in _OBJECT_SEPARATOR.split(objects[1]) if objects and is_list else ():
        if phrase := _NOUN_PHRASE.fullmatch(text):
            names.append(phrase[1])
            # In "the intersections of the line and the circle", all later nouns modify the first, plural one.
            if re.search(r"[^su]s$", phrase[1]) and phrase[2].startswith((" of", " in", " on", " for")):
                break
    if len(names) < 2 and (people := _TWO_PEOPLE.search(question.text)):
        names = [name.lower() for name in people.groups() if name.lower() in question.request]
    if len(set(names)) != len(names) or len(names) < 2:
        return ()
    return () if re.search(r"\b(?:solutions|roots|zeros|integers|numbers)$", names[-1]) else tuple(names)


def find_label_order(labels: list[str], question: Question) -> list[int] | None:
    """Return the index in `labels` of each requested name, or None unless labels and names match one to one."""
    names = [{get_stem(word) for word in re.findall("[a-z]+", name)} for name in get_requested_names(question)]
    if len(names) != len(labels) or not names:
        return None
    shared_words = set.intersection(*names)
    order = []
    for words in names:
        prefixes = [word[:3] if word[:5] in ("minim", "maxim") else word for word in words - shared_words]
        # A label may also be an initial, as in `q = 9` for the quotient.
        pattern = "|".join(rf"\b{prefix}|^{prefix[0]}$" for prefix in prefixes)
        order += [index for index, label in enumerate(labels) if re.search(pattern, label.lower())][-1:]
    return order if len(set(order)) == len(names) else None
