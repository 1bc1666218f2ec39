"""Independent oracles that share no code with the engine: they solve a statement, or re-evaluate a solution."""

import re
from fractions import Fraction

MULTIPLIERS = {"twice": 2, "three times": 3, "four times": 4, "five times": 5}
DIVISORS = {"half": 2, "a third": 3, "a quarter": 4, "a fifth": 5, "a sixth": 6}
NUMBER = re.compile("|".join([r"\d[\d,]*\d|\d", *MULTIPLIERS, *DIVISORS]), re.IGNORECASE)

# Each rule maps the amount x and a sentence's numbers to the new amount. The first matching pattern applies.
RULES = [
    (r"% more", lambda x, n: x + x * n / 100),
    (r"% as (many|much)", lambda x, n: x * n / 100),
    (r"Between them", lambda x, n: n - x),
    (r"equal shares", lambda x, n: x / n),
    (r"keeps? \d+%|kept \d+%", lambda x, n: x * n / 100),
    (r"%", lambda x, n: x - x * n / 100),
    (r"(twice|times) as (many|much|old)|(twice|times) as \w+ as before", lambda x, n: x * n),
    (r"(half|a \w+) as (many|much|old)|(keeps|kept) (half|a )|stay(ed)?, and", lambda x, n: x / n),
    (r"(donate[sd]|passe[sd]) (a|half)|of all the", lambda x, n: x - x / n),
    (r"(more|older) .*than", lambda x, n: x + n),
    (r"(fewer|less|younger) .*than", lambda x, n: x - n),
    (
        r"to each of|(goes|went) through|a week for (swim|bus|a gym|piano)|vans|(orders|ordered) \d+ (?!extra)",
        lambda x, n, m: x - n * m,
    ),
    (r"another .* each (day|week)|\d new |\d extra |(sells|sold) \d+ [a-z ]+ for", lambda x, n, m: x + n * m),
    (r" more\b|another|(earn|receive)[sd]+ ", lambda x, n: x + n),
    (
        r"\b(hand|gives?|gave|sells|sold|los|eat|ate|use|thr[oe]w|spen|pays|paid|leave\b|left|away|out)",
        lambda x, n: x - n,
    ),
]
DIRECT_QUESTION = re.compile(r"How (many [\w -]+|much money) (does|did) \w+ have( now| left)?\?|How old is \w+\?")
EQUATION = re.compile(r"(?<![\w)] [-+×/] )\b(\d+(?: [-+×/] \d+)+) = (\d+)\b(?![./]\d| [-+×/])")


def find_numbers(text):
    matches = (match.lower() for match in NUMBER.findall(text))
    return [Fraction((MULTIPLIERS | DIVISORS).get(match) or match.replace(",", "")) for match in matches]


def solve_statement(statement):
    """Return the answer to a forward problem that tracks one amount and asks for it directly, or else None."""
    first_sentence, *sentences, question = re.split(r"(?<=\.) ", statement)
    initial_numbers = find_numbers(first_sentence)
    has_unknown_amount = " some " in statement or " several " in statement
    if not DIRECT_QUESTION.fullmatch(question) or len(initial_numbers) != 1 or has_unknown_amount:
        return None
    queried_name = re.findall(r"[A-Z]\w+", question)[-1]
    if sentences and re.search(rf"(than|as) {queried_name}\b", sentences[-1]):
        return None  # the question asks for the baseline of the last comparison
    [amount] = initial_numbers
    for sentence in sentences:
        rule = next((rule for pattern, rule in RULES if re.search(pattern, sentence)), None)
        if rule is None or rule.__code__.co_argcount != 1 + len(find_numbers(sentence)):
            return None
        amount = rule(amount, *find_numbers(sentence))
    return amount


def evaluate_equations(solution):
    """Return the computed left side and the stated right side of each equation such as `a × b = c` in `solution`."""
    return [(evaluate_expression(left), int(right)) for left, right in EQUATION.findall(solution)]


def evaluate_expression(expression):
    terms = []
    for symbol, number in re.findall(r"([-+×/]) (\d+)", f"+ {expression}"):
        if symbol in "+-":
            terms.append(Fraction(symbol + number))
        else:
            terms[-1] = terms[-1] * int(number) if symbol == "×" else terms[-1] / int(number)
    return sum(terms)
