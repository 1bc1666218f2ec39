"""Parses the question that ends a seed's statement, so that a child can state its answer or refer to it."""

import re
from dataclasses import dataclass

from .arithmetic import Number, format_dollars, format_number
from .clauses import AUXILIARY, PREPOSITION, Clause, parse_clause
from .lexicon import PAST_BY_VERB

_SENTENCE_END = re.compile(r"(?<=[.!])(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.) (?=[A-Z\d$])")
_QUESTION = re.compile(
    r"(?P<prefix>.*?)(?:then )?\b(?P<interrogative>[Hh]ow (?:many|much|long|far|old|tall)|[Ww]hat(?= d| will (?!be))"
    r"|[Ww]hat(?: is| was|'s| will be)) (?P<query>[^?]+?)\?"
)
_FINITE_VERB = "|".join(["remain|live|attend|play|like|go|get|fit|work|own|prefer|\\w{3,}ed", *PAST_BY_VERB.values()])
_INVERTED_QUERY = re.compile(rf"(?P<noun>(?:[\w'-]+ ){{0,5}}?)(?P<clause>(?:{AUXILIARY}) .+)")
_UNINVERTED_QUERY = re.compile(
    rf"(?P<noun>(?:[\w'-]+ ){{0,3}}?(?:\w+s|people|\w*men|children) )(?P<clause>(?:{_FINITE_VERB})\b.*)"
)
_UNSUPPORTED_QUALIFIER = re.compile(
    r"[,:;()]|\b(?:assuming|given|so|percent\w*|round\w*|average|or|while|now that|knowing|since|\w+er than)\b"
)
_NON_NOUN = re.compile(
    rf"\b(?:{PREPOSITION}|times|fewer|less|that|who|than|\w{{3,}}(?<!hundr)ed|farther|\w+'|worth)(?: |$)"
)
_PAYMENT_VERB = re.compile(
    r"\b(?:pa(?:y|id)|spen[dt]|earn|ma[kd]e|sav|cost|ha[vsd]|owe|charg|g[eo]t|need|receiv|rais|left|giv|gave|los[et]|take"
    r"|borrow|contribut|donat|collect)"
)
_MONEY_NOUN = re.compile(
    r"\b(?:cost|price|money|profit|bill|value|earnings|income|salary|revenue|savings|expenses|change)\b"
)
TIME_UNITS = "seconds|minutes|hours|days|weeks|months|years"
_LENGTH_UNITS = "miles|kilometers|meters|feet|yards|inches|centimeters"
_MASS_AND_VOLUME_UNITS = "pounds|ounces|kilograms|grams|tons|gallons|liters|cups|quarts|pints"
_UNITS_BY_QUANTITY = {
    "weight": _MASS_AND_VOLUME_UNITS,
    "distance": _LENGTH_UNITS,
    "length": _LENGTH_UNITS,
    "height": _LENGTH_UNITS,
    "time": TIME_UNITS,
}
_EXPLICIT_UNIT = re.compile(
    rf",? in (dollars|cents|{TIME_UNITS}|{_LENGTH_UNITS}|{_MASS_AND_VOLUME_UNITS})(?:,| (?=(?:{AUXILIARY}) )|$)"
)
_ABBREVIATED_UNIT = re.compile(r"\b(?:kgs?|g|km|m|cm|mm|ml|mL|L|lbs?|oz|ft|mph|min|mins|hrs?|foot|inch)\b|\d[a-z]+\b")


@dataclass(frozen=True)
class Question:
    """A parsed question. The examples are for "How many pages did Tom read today?"."""

    body: str  # the statement without its question
    noun: str  # "pages"; "dollars" for money
    indirect_form: str  # "how many pages Tom read today"
    noun_phrase: str  # "the number of pages Tom read today"; empty for "how many more", or if the noun is omitted
    clause: Clause

    def format_answer(self, value: Number) -> str:
        """Return a clause that states `value` as the answer, with no initial capital or final period."""
        number = format_dollars(value) if self.noun.endswith("dollars") else format_number(value, use_commas=True)
        if self.clause.answer_template:
            return self.clause.answer_template.replace("{}", f"{number} {self.noun.removesuffix('dollars')}".strip())
        return f"{self.noun_phrase} is {number}"


@dataclass(frozen=True)
class _UnitResolver:
    """Determines the unit of an answer whose question has no counted noun."""

    statement: str
    solution: str
    explicit_unit: str  # from a phrase such as "in hours", or empty

    def is_in_dollars(self) -> bool:
        has_other_currency = re.search(r"\bcents?\b|[£€¢]|euro|peso|yen", self.statement)
        is_default_unit = not (self.explicit_unit or has_other_currency)
        return "$" in self.statement and (self.explicit_unit == "dollars" or is_default_unit)

    def select_unit(self, units: str) -> str:
        """Return the answer's unit among the `|`-separated `units`, or an empty string if it is uncertain.

        Without an explicit unit, it must be the only one in the statement, and the last one in the solution.
        """
        if self.explicit_unit:
            return self.explicit_unit if re.fullmatch(units, self.explicit_unit) else ""
        mentioned_units = [
            unit for unit in units.split("|") if re.search(rf"\b(?:{unit}|{unit[:-1]})\b", self.statement)
        ]
        final_unit = re.search(r"\d ([a-z]+)[^\d]*$", self.solution)
        is_certain = final_unit and mentioned_units == [final_unit[1]] and not _ABBREVIATED_UNIT.search(self.statement)
        return mentioned_units[0] if is_certain else ""


def split_sentences(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def parse_question(statement: str, solution: str) -> Question | None:
    """Return the final question of `statement`, or None unless it is the only one, in a known form and unit."""
    *sentences, last_sentence = split_sentences(statement)
    match = _QUESTION.fullmatch(last_sentence)
    if not match or "?" in "".join(sentences):
        return None
    query, _, condition = match["query"].partition(" if ")
    if re.match(r"(?:one|it|each (?:one|is|of them))\b", condition):
        return None
    prefix, conditions = match["prefix"].strip(" ,"), [condition] if condition else []
    if prefix.startswith("If ") and not re.search(r", (?:\w+$|(?:after|in|on|at|by|for) )", prefix):
        conditions.insert(0, prefix[3:])
    elif re.fullmatch(r"(?:After|In|At|On|Over|By) [^,]+|Altogether|Together|Combined", prefix):
        query = f"{query.strip(',')} {prefix[0].lower()}{prefix[1:]}"
    elif prefix:
        return None
    is_hypothetical = bool(re.search(r"\b(?:would|could|instead|(?:were|was) to)\b", match[0]))
    sentences += [f"Suppose {text}." if is_hypothetical else f"{text[0].upper()}{text[1:]}." for text in conditions]
    body = " ".join(sentences)
    unit_match = _EXPLICIT_UNIT.search(f" {query}")
    query = " ".join(_EXPLICIT_UNIT.sub(" ", f" {query}").split()).strip(",")
    has_unclear_pronoun = conditions and re.search(r"\bit (?:take|cost)(?: \w+)?$", query)
    if not body or _UNSUPPORTED_QUALIFIER.search(query) or has_unclear_pronoun:
        return None
    resolver = _UnitResolver(statement, solution, unit_match[1] if unit_match else "")
    return _parse_query(body, match["interrogative"].lower(), query, resolver)


def _parse_query(body: str, interrogative: str, query: str, resolver: _UnitResolver) -> Question | None:
    """Parse `query`, the words after an `interrogative` such as "how many"."""
    if interrogative in ("how old", "how tall"):
        unit = "years" if interrogative == "how old" else resolver.select_unit(_LENGTH_UNITS)
        return _parse_adjective_query(body, interrogative.removeprefix("how "), query, unit)
    if interrogative == "how much" and re.match(r"(?:is|was) (?:the|his|her|their|\w+'s) ", query):
        interrogative, query = "what is", query.partition(" ")[2]
    if interrogative != "what" and not interrogative.startswith("how"):
        return _parse_noun_phrase_query(body, query, "was" if interrogative == "what was" else "is", resolver)
    match = _INVERTED_QUERY.fullmatch(query) or _UNINVERTED_QUERY.fullmatch(query)
    clause = match and parse_clause(match["clause"])
    if not match or not clause:
        return None
    noun = re.sub(r"^total |(?:in )?total $|altogether $", "", match["noun"]).strip()
    if interrogative == "how many":
        return None if resolver.explicit_unit or _NON_NOUN.search(noun) else _build_count_question(body, noun, clause)
    asks_for_balance = interrogative in ("how much", "what") and noun in ("change", "profit")
    if asks_for_balance and resolver.is_in_dollars() and clause.answer_template:
        answer_template = clause.answer_template.replace("{}", f"{{}} in {noun}")
        clause = Clause(answer_template.replace("{} ", ""), answer_template, clause.subject)
        return _build_count_question(body, "dollars", clause)
    unit = _infer_unit(interrogative, noun, clause, resolver)
    return _build_count_question(body, unit, clause) if unit else None


def _infer_unit(interrogative: str, noun: str, clause: Clause, resolver: _UnitResolver) -> str:
    if interrogative == "how long" or noun == "time":
        has_duration_verb = clause.verb in ("take", "spend", "last", "need", "work", "wait", "sleep")
        return resolver.select_unit(TIME_UNITS) if noun in ("", "time") and has_duration_verb else ""
    if interrogative == "how far" or noun == "distance":
        return resolver.select_unit(_LENGTH_UNITS) if noun in ("", "distance") and clause.verb else ""
    if noun in ("", "weight") and clause.verb in ("weigh", "lift", "carry", "gain"):
        return resolver.select_unit(_MASS_AND_VOLUME_UNITS)
    if noun in ("", "money", "more", "more money"):
        is_money = resolver.is_in_dollars() and ("money" in noun or _PAYMENT_VERB.search(clause.verb or clause.text))
        return "more " * noun.startswith("more") + "dollars" if is_money else ""
    is_mass_noun = re.fullmatch(r"(?!weight|\w+er$|less)[a-z]+|water", noun)
    unit = resolver.select_unit(f"{_MASS_AND_VOLUME_UNITS}|{_LENGTH_UNITS}") if is_mass_noun else ""
    return unit and f"{unit} of {noun}"


def _parse_adjective_query(body: str, adjective: str, query: str, unit: str) -> Question | None:
    """Parse a question such as "How old is Zoe now?"."""
    subject_pattern = r"(?:[A-Z][a-z]+|he|she|(?:[A-Z][a-z]+'s|the|his|her) [a-z]+)"
    match = re.fullmatch(rf"(?:is ({subject_pattern})( now| today)?|will ({subject_pattern}) be( in \w+ years))", query)
    if not match or not unit:
        return None
    subject, verb, complement = match[1] or match[3], "is" if match[1] else "will be", match[2] or match[4] or ""
    clause = Clause(f"{subject} {verb}{complement}", f"{subject} {verb} {{}} {adjective}{complement}", subject, "be")
    return Question(body, unit, f"how many {unit} {adjective} {clause.text}", "", clause)


def _parse_noun_phrase_query(body: str, query: str, verb: str, resolver: _UnitResolver) -> Question | None:
    """Parse a question such as "What is the total cost?"."""
    match = re.match(r"(?:the|his|her|their|\w+'s) (?:total |combined |final |new |\w+ly )?(\w+)(?: of (\w+))?", query)
    if not match or re.search(r"\b(?:be|would|will be)\b", query):
        return None
    head_noun = match[1]
    if head_noun == "number" and match[2]:
        return Question(body, match[2], query, query, Clause(""))
    units = _UNITS_BY_QUANTITY.get(head_noun)
    is_money = resolver.is_in_dollars() and (_MONEY_NOUN.search(match[0]) or head_noun == "amount")
    unit = resolver.select_unit(units) if units else "dollars" if is_money else ""
    if not unit:
        return None
    verb = {"is": "are", "was": "were"}[verb] if head_noun.endswith("s") else verb
    return Question(body, unit, f"{query} (in {unit})" if units else query, query, Clause("", f"{query} {verb} {{}}"))


def _build_count_question(body: str, noun: str, clause: Clause) -> Question | None:
    """Build a question that asks for an amount of `noun`, or return None if its answer cannot be stated."""
    is_comparative, is_noun_omitted = "more" in noun.split(), not noun or noun.startswith("of ")
    if (is_comparative or is_noun_omitted) and not clause.answer_template:
        return None
    if not noun.startswith("more") and (is_comparative or " than " in clause.text):
        return None
    if is_comparative and not re.search(r"\b(?:than|need\w*|must|should|left|ha(?:s|ve) to)\b", clause.text):
        return None
    relative_clause = clause.text if clause.subject else f"that {clause.text}"
    if noun.endswith("dollars"):
        if not clause.subject and not re.search(r"\b(?:left|\w+ed|spent|paid)\b", clause.text):
            return None
        quantity, noun_phrase = f"much {noun.replace('dollars', 'money')}", f"the amount {relative_clause}"
    else:
        quantity, noun_phrase = f"many {noun}".strip(), f"the number of {noun} {relative_clause}"
    if is_comparative or is_noun_omitted:
        noun_phrase = ""
    return Question(body, noun, f"how {quantity} {clause.text}", noun_phrase, clause)
