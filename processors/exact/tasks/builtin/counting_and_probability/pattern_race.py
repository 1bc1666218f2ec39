"""The probability that one pattern appears before its rivals, by a fair betting argument."""

from fractions import Fraction
from math import lcm, prod
from random import Random

from ......schemas.problem import Subject
from ...formatting import format_count, format_linear_combination, format_list, format_number, resolve_choices
from ...mathematics.elimination import solve_for_last_variable
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    letters = "ABC" if size < 2 else rng.choice(("AB", "ABC")) if size < 8 else "AB"
    weights = {letter: rng.randint(1, 9 if size < 2 else 4) for letter in letters}
    length, pattern_count = min(1 + (size + 1) // 3, 6 + complexity // 33), 2 + size // 5 + complexity // 14
    patterns = ["".join(rng.choices(letters, k=length)) for _ in range(pattern_count)]
    if len(set(patterns)) < pattern_count or (size >= 8 and weights["A"] == weights["B"]):
        return None
    probabilities = {letter: Fraction(weight, sum(weights.values())) for letter, weight in weights.items()}
    steps: list[str] = []
    if length == 1:
        first, second = (weights[pattern] for pattern in patterns)
        answer = Fraction(first, first + second)
        steps.append(
            f"Only the first draw of {patterns[0]} or {patterns[1]} matters, and {first + second} of the items show "
            "one of these letters."
        )
        steps.append(f"Of those, {patterns[0]} accounts for {first}, so the probability is ${format_number(answer)}$.")
    else:
        answer = _solve_race(patterns, probabilities, steps)
    if is_too_long(steps):
        return None
    item = rng.choice(("tile", "card", "token"))
    contents = format_list(f"{format_count(weight, item)} marked {letter}" for letter, weight in weights.items())
    statement = (
        f"A [[bag|box]] holds {contents}. {item.title()}s are drawn at random, one at a time with replacement, until "
        f"{'a draw shows' if length == 1 else f'the last {length} draws spell'} {format_list(patterns, 'or')}. "
        f"[[Find|Compute]] the probability that the [[process|game]] ends with {patterns[0]}, as a fraction in lowest "
        "terms."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=answer,
        steps=steps,
        parameters={"weights": weights, "patterns": patterns},
    )


def _solve_race(patterns: list[str], probabilities: dict[str, Fraction], steps: list[str]) -> Fraction:
    variables = [rf"p_{{\text{{{pattern}}}}}" for pattern in reversed(patterns)]
    steps.append(
        "Let $p_X$ be the probability of ending with $X$, and $E$ the expected number of draws. Fix a pattern $Y$. "
        "Before each draw a new gambler stakes 1 at fair odds on the letters of $Y$ in turn, staking all winnings "
        "again."
    )
    steps.append(
        "If the game ends with $X$, the gamblers hold the sum of $1/P(w)$ over the words $w$ that both end $X$ and "
        "begin $Y$. The bets are fair, so their expected holding equals the expected total stake $E$."
    )
    equations = []
    for pattern in patterns:
        prefixes = {
            pattern[:end]: 1 / prod(probabilities[letter] for letter in pattern[:end])
            for end in range(1, len(pattern) + 1)
        }
        payouts = [
            sum((Fraction(value) for prefix, value in prefixes.items() if final.endswith(prefix)), Fraction())
            for final in reversed(patterns)
        ]
        scale = lcm(*(payout.denominator for payout in payouts))
        equations.append([-scale, *(int(scale * payout) for payout in payouts), 0])
        steps.append(
            f"Betting on {pattern} gives $E = {format_linear_combination(zip(payouts, variables, strict=True))}$."
        )
    steps.append(f"Some pattern appears eventually, so ${' + '.join(variables)} = 1$.")
    equations.append([0, *[1] * len(patterns), 1])
    return solve_for_last_variable(equations, ["E", *variables], steps)


TASK = Task(
    name="pattern_race",
    subject=Subject.COUNTING_AND_PROBABILITY,
    skills=("martingales", "pattern_waiting_times"),
    levels=(0.6, 4.8),
    generate=generate_instance,
    related=("random_walk_duration",),
)
