"""Patterns for the phrases with which a reply concludes, hedges, negates or retracts a statement."""

from ..lexicon import compile_phrases

# Faster than `\b` on long text, because `\b` also tries every alternative at the end of each word.
_WORD_START = r"\b(?=[a-z])"

CONCLUSION = compile_phrases("so|thus|therefore|hence|finally|final|in all|in total|in conclusion|altogether")
HEDGE = compile_phrases(
    r"(?:may|could) (?:also |well |just |instead )?(?:be|equal)(?! (?:the|an?|\w+ed)\b)",
    r"might|maybe|perhaps|possibly|somewhere|otherwise|depending on",
    r"(?:not|\w+n't) (?:\w+ )?(?:sure|certain)|unsure|uncertain|no idea",
    r"(?:a|my|just|to|I|I'd|I'll|wild|best) guess(?! was)|guessing",
    r"one possib\w+|a possible answer",
)
UNCERTAINTY = compile_phrases(
    r"I(?:'m| am)? (?:\w+ly )?(?:not (?:\w+ )?(?:sure|certain)|unsure|(?:just )?guess(?:ing)?)",
    r"I (?:can(?:no|')t (?:decide|tell)|(?:don't|do not) know)",
    r"just a guess",
    before=_WORD_START,
)
REFUSAL = compile_phrases(
    r"(?:can ?not|can't|unable to|impossible to|not possible to|no way to|don't|do not) (?:be )?(?:\w+ly )?"
    r"(?:decide|determine|tell|say|know|solve|answer|calculate|find|choose|finish)\w*",
    r"(?:not enough|insufficient) information|give up",
)
RETRACTION = compile_phrases(
    r"(?<!if )(?:that|this|it|answer|result|above)(?:'s| is| was| seems| looks| must be| would be) (?:\w+ly )?"
    r"(?:wrong|incorrect|not (?:right|correct|the answer)|a mistake|an error|a typo)(?! to\b)",
    r"(?:that|this|it) (?:isn't|can't be|cannot be|doesn't seem) (?:right|correct)",
    r"but (?:that|this|it) (?:fails|misses|ignores|(?:double[- ]|over)counts)",
    r"I (?:withdraw|retract|take (?:\w+ ){0,2}back|was wrong|made an? (?:\w+ )?(?:mistake|error))",
    r"I (?:misread|miscounted|miscalculated|missed|forgot|overlooked|meant)",
    r"scratch that|(?:ignore|disregard|forget) (?:that|this|it|the above)|my mistake|oops|(?:correction|edit)(?=:)",
    r"no[,.!— ]+(?:wait|sorry|actually)|I mean(?=[,:]? [-$\\*\d])|or rather|make that(?= [-$\\*\d])",
    r"(?:wait|hmm|actually|sorry)[,.!— ]+no|(?<=[.?!] )no(?=[,.])(?!, there)",
    before=_WORD_START,
)
RECONSIDERATION = compile_phrases(
    r"wait(?=[,.!:—…]| [-—–])|actually(?=,)|hold on|on second thoughts?|on reflection",
    r"let me (?:re\w+|try again|start)",
    before=_WORD_START,
)
CONFIRMATION = compile_phrases(
    r"yes|confirm\w*|checks out|holds|agrees|matches|(?:is|'s|was) (?:indeed )?(?:right|correct)"
)
# A clause that derives the result from the previous clause, as in ", making the total 12".
RESULT_CLAUSE = compile_phrases(
    r"(?:(?:mak|giv|bring|yield|leav|putt)ing|which (?:makes|gives|brings|yields|puts)|for(?= a (?:\w+ )?total)"
    r"|resulting in|meaning|which rounds|rounding)",
    before=r"[,—] ?(?:(?:thus|thereby) )?\b",
)

# `DISCLAIMER` and `_NEGATION_BEFORE` match the text before a value. A disclaimer mentions the value without asserting
# it, as in "some would say 9".
DISCLAIMER = compile_phrases(
    r"(?:not|\w+n't) (?:\w+ ){0,2}(?:think|believe|say|claim)|doubt|no way|rules? out|(?:wrong|incorrect) to",
    r"(?:some|many|others)(?: \w+)? (?:say|think|get|claim)|tempt\w+ to|at first (?:glance|sight)",
    after=r"\b[^,;]*$",
)
_NEGATION_BEFORE = compile_phrases(
    r"(?:not|\w+n't|cannot)(?: (?:be|equal|to|have|has|get|exactly|just|simply|really|the answer))*",
    r"never|neither|nor|no longer|instead of|rather than|other than|except|anything but|far from",
    after=r"[ :*$\\(\[]*$",
)
# Matches the text after a value that rejects it, as in "9 is wrong".
NEGATION_AFTER = compile_phrases(
    r"(?:,? (?:which|but (?:that|this|it)) )?(?:is|was|would be|seems) (?:\w+ly )?"
    r"(?:wrong|incorrect|impossible|too |extraneous|not (?:right|correct|possible|valid|it|\w+ (?:\w+ )?answer))",
    r"is not a solution|(?:isn't|cannot be|can't be) (?:right|correct|the)|(?:does not|doesn't) work|\?",
    r"(?:[a-z]+ )?if [^,.]*, but\b",
    before=r"[ $*\\)\]]*",
    after="",
)


def is_negated(before: str, after: str) -> bool:
    """Return whether the sentence rejects the value that is between the texts `before` and `after`."""
    return bool(
        _NEGATION_BEFORE.search(before[-60:]) or DISCLAIMER.search(before[-100:]) or NEGATION_AFTER.match(after)
    )
