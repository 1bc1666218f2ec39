"""The sequences that satisfy a factored recurrence, whose branches merge or leave a range."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_linear_combination,
    format_math_list,
    format_product,
    format_sum,
)
from ...instances import FIND, create_instance
from ...mathematics.arithmetic import format_total
from ...mathematics.tables import State, advance_counts, format_state_counts
from ...protocol import Instance, Task

type Rule = tuple[int, int, int]  # (p, q, r) gives the next term p * a_n + q * a_{n-1} + r

_MAX_LENGTH = 30


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    return (_generate_unbounded if complexity < 7 else _generate_bounded)(complexity, rng)


def _generate_unbounded(complexity: int, rng: Random) -> Instance | None:
    slopes = rng.sample((2, 3, 4, 5) if complexity < 3 else (-2, -1, 1, 2, 3), 1 + (complexity >= 3))
    rules = [(slope, 0, rng.randint(1, 9)) for slope in slopes]
    start, length = rng.randint(1, 9), 2 + (complexity if complexity < 3 else complexity // 3)
    steps = [_format_branches(rules)] if len(rules) > 1 else []
    values = [start]
    for index in range(2, length + 1):
        calculations = [
            f"{format_product([p, value])} + {r} = {p * value + r}" for value in values for p, _, r in rules
        ]
        values = sorted({p * value + r for value in values for p, _, r in rules})
        steps.append(f"The term $a_{{{index}}}$ is {format_math_list(calculations, 'or')}.")
    question = f"$a_{{{length}}}$"
    if len(rules) > 1:
        question = f"the sum of all distinct possible values of {question}"
        steps.append(f"The distinct values add up to ${format_total(values)}$.")
    statement = (
        rf"A sequence [[has|starts with]] $a_1 = {start}$, and [[satisfies|obeys]] ${_format_relation(rules)}$ for "
        r"each "
        rf"$n \ge 1$. {FIND} {question}."
    )
    return create_instance(statement, rng, sum(values), steps, rules=rules, initial_terms=[start], length=length)


def _generate_bounded(complexity: int, rng: Random) -> Instance | None:
    order, bound = 1 + (complexity >= 12), 7 + complexity // 6
    lag_weights = (-1, 1) if order == 2 else (0,)
    slopes = rng.sample((-2, -1, 1, 2), 2 + (complexity >= 20))
    rules = [(slope, rng.choice(lag_weights), rng.randint(-5, 5)) for slope in slopes]
    initial_terms = [rng.randint(-4, 4) for _ in range(order)]

    def list_successors(state: State) -> list[State]:
        terms = {p * state[-1] + q * state[0] + r for p, q, r in rules}
        return [(*state[1:], term) for term in terms if abs(term) <= bound]

    steps = [
        _format_branches(rules),
        f"Count the sequences by their last {'two terms' if order == 2 else 'term'}. Discard a term outside the range, "
        "and count a term once if several factors give it.",
    ]
    counts, length, state_count = Counter({tuple(initial_terms): 1}), order, 0
    while state_count < complexity**2 // 3:
        counts, length = advance_counts(counts, list_successors), length + 1
        if not counts or length > min(_MAX_LENGTH, complexity):
            return None
        state_count += len(counts)
        steps.append(f"For length {length}, the counts are {format_state_counts(counts)}.")
    steps.append(f"The last counts add up to {counts.total()}.")
    conditions = format_math_list(f"a_{index} = {term}" for index, term in enumerate(initial_terms, 1))
    statement = (
        rf"{FIND} the number of [[sequences|lists]] $a_1, a_2, \ldots, a_{{{length}}}$ of integers from ${-bound}$ to "
        rf"${bound}$, inclusive, that have {conditions}, and [[satisfy|obey]] ${_format_relation(rules)}$ for "
        rf"${order} \le n < {length}$."
    )
    return create_instance(
        statement, rng, counts.total(), steps, rules=rules, initial_terms=initial_terms, length=length, bound=bound
    )


def _format_rule(rule: Rule) -> str:
    return format_linear_combination(zip(rule, ("a_n", "a_{n-1}", ""), strict=True))


def _format_branches(rules: Sequence[Rule]) -> str:
    return f"One of the factors is 0, so $a_{{n+1}}$ is {format_math_list(map(_format_rule, rules), 'or')}."


def _format_relation(rules: Sequence[Rule]) -> str:
    if len(rules) == 1:
        return f"a_{{n+1}} = {_format_rule(rules[0])}"
    return "".join(f"({format_sum(['a_{n+1}', _format_rule((-p, -q, -r))])})" for p, q, r in rules) + " = 0"


TASK = Task(
    name="branching_recurrence",
    subject=Subject.ALGEBRA,
    skills=("recursive_sequences", "zero_product_property", "casework"),
    levels=(0.25, 3.2),
    generate=generate_instance,
)
