"""The k-th multiple of a modulus that avoids given digit blocks, by counting with a pattern automaton."""

from itertools import accumulate, permutations, product
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_count,
    format_list,
    format_math_list,
    format_ordinal,
    format_sum,
    format_tuple,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import is_too_long
from ...protocol import Instance, Parameters, Task

type State = tuple[str, int]  # the relevant suffix and the remainder of a prefix

_START: State = "", 0


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    digits = "".join(sorted(rng.sample("123456789", 2 if size < 2 else 3)))
    length = min(2 + (size * 2 + 2) // 3, 11 + complexity // 10)
    blocks = sorted(
        {
            "".join(rng.choices(digits, k=rng.randint(2 + size // 10, 2 + (size + 2) // 8)))
            for _ in range((size + 3) // 4)
        }
    )
    if any(first in second for first, second in permutations(blocks, 2)):
        return None
    modulus = 1 if complexity < 8 else 3 if complexity < 16 else 7 if complexity < 50 else 13
    automaton = _Automaton(digits, blocks, length, modulus)
    if (word_count := automaton.counts[length][_START]) < 3 or (
        modulus == 3 and len({int(d) % 3 for d in digits}) == 1
    ):
        return None
    rank = rng.randint(2, word_count)
    word, steps = automaton.select_word(rank)
    if is_too_long(steps := automaton.explain_counts() + steps):
        return None
    question = f"[[Find|Determine]] the {format_ordinal(rank)} number in the list."
    parameters = {"digits": digits, "blocks": blocks, "length": length, "modulus": modulus, "rank": rank}
    return Instance(
        statement=_format_statement(parameters, question, rng),
        answer=int(word),
        steps=steps,
        parameters=parameters,
    )


def invert_instance(parameters: Parameters, rng: Random) -> Instance:
    givens = {name: parameters[name] for name in ("digits", "blocks", "length", "modulus")}
    automaton = _Automaton(**givens)
    word, _ = automaton.select_word(parameters["rank"])
    steps, state, skipped_counts = automaton.explain_counts(), _START, []
    for index, digit in enumerate(word):
        counts = automaton.count_completions(state, len(word) - index - 1)
        skipped_counts.append(sum(count for other, count in counts.items() if other < digit))
        steps.append(
            f"The count of listed numbers that first differ from it by a smaller {format_ordinal(index + 1)} digit is "
            f"{skipped_counts[-1]}."
        )
        state = automaton.advance_state(state, digit)
    steps.append(f"Its position is $1 + {format_sum(skipped_counts)} = {parameters['rank']}$.")
    statement = _format_statement(
        givens, f"[[Find|Determine]] the position of {word} in the list, counting from 1.", rng
    )
    return Instance(statement=statement, answer=parameters["rank"], steps=steps, parameters=givens | {"word": word})


class _Automaton:
    """The automaton whose state is the longest suffix that properly begins a forbidden block, and a remainder."""

    def __init__(self, digits: str, blocks: list[str], length: int, modulus: int) -> None:
        self.modulus = modulus
        states = sorted({""} | {block[:end] for block in blocks for end in range(len(block))})
        self.transitions = {
            state: {
                digit: max(filter((state + digit).endswith, states), key=len)
                for digit in digits
                if not (state + digit).endswith(tuple(blocks))
            }
            for state in states
        }
        # By the number of digits to append, then by state.
        self.counts = [{state: int(state[1] == 0) for state in product(states, range(modulus))}]
        successors = {
            state: [self.advance_state(state, digit) for digit in self.transitions[state[0]]]
            for state in self.counts[0]
        }
        for _ in range(length):
            self.counts.append({state: sum(map(self.counts[-1].__getitem__, row)) for state, row in successors.items()})

    def advance_state(self, state: State, digit: str) -> State:
        return self.transitions[state[0]][digit], (10 * state[1] + int(digit)) % self.modulus

    def count_completions(self, state: State, remaining: int) -> dict[str, int]:
        """Return, for each digit allowed in `state`, the number of ways to append `remaining` digits after it."""
        return {digit: self.counts[remaining][self.advance_state(state, digit)] for digit in self.transitions[state[0]]}

    def select_word(self, rank: int) -> tuple[str, list[str]]:
        """Return the word with the 1-based lexicographic `rank`, and the choice of each digit."""
        word, state, steps = "", _START, []
        for remaining in reversed(range(len(self.counts) - 1)):
            counts = self.count_completions(state, remaining)
            digit, cumulative = next(
                pair for pair in zip(counts, accumulate(counts.values()), strict=True) if pair[1] >= rank
            )
            options = format_list(f"{count} with {other}" for other, count in counts.items())
            steps.append(f"For digit {len(word) + 1}, the completions are {options}, so rank {rank} selects {digit}.")
            word, state, rank = word + digit, self.advance_state(state, digit), rank - cumulative + counts[digit]
        return word, steps

    def explain_counts(self) -> list[str]:
        """Return the steps that define the states and tabulate their counts."""
        if len(self.transitions) == 1:
            return ["Fix the digits from left to right, and subtract from the rank the numbers that are skipped."]
        names = {state: f"s_{{{state}}}" if state else "s" for state in self.transitions}
        if self.modulus > 1:
            return self._explain_remainder_counts(names)
        rules = (
            rf"{names[state]} \leftarrow {format_sum(names[other] for other in row.values())}"
            for state, row in self.transitions.items()
        )
        return [
            "What may follow a prefix depends only on its longest ending $w$ that begins a forbidden block. Let $s_w$ "
            "count the ways to append a given number of digits, and write $s$ when there is no such ending. With no "
            "digits to append, each count is 1.",
            f"Trying each allowed next digit shows how one more digit updates them: {format_math_list(rules)}.",
            *(
                f"For {format_count(remaining, 'digit')}, in that order: ${format_tuple(row.values())}$."
                for remaining, row in enumerate(self.counts[1:-1], 1)
            ),
        ]

    def _explain_remainder_counts(self, names: dict[str, str]) -> list[str]:
        rules = (
            f"from ${names[suffix]}$, "
            + format_list([f"{digit} leads to ${names[other]}$" for digit, other in row.items()] or ["none"])
            for suffix, row in self.transitions.items()
        )
        steps = [
            "What may follow a prefix depends only on its longest ending $w$ that begins a forbidden block, and on its "
            f"remainder $r$ modulo {self.modulus}. Let $s_w$ list, for $r$ from 0, the ways to append a given "
            "number of digits, and write $s$ when there is no such ending.",
            "With no digits to append, only $r = 0$ counts 1. Otherwise add over the allowed next digits $d$, each of "
            f"which turns $r$ into $10r + d$: {'; '.join(rules)}.",
        ]
        for remaining, row in enumerate(self.counts[1:-1], 1):
            lists = (
                f"{name} = {format_tuple(row[suffix, r] for r in range(self.modulus))}"
                for suffix, name in names.items()
            )
            steps.append(f"For {format_count(remaining, 'digit')}: {format_math_list(lists)}.")
        return steps


def _format_statement(parameters: Parameters, question: str, rng: Random) -> str:
    condition = (
        f" and do not contain {format_list(parameters['blocks'], 'or')} as consecutive digits"
        if parameters["blocks"]
        else ""
    )
    noun = "[[numbers|positive integers]]" if parameters["modulus"] == 1 else f"multiples of {parameters['modulus']}"
    statement = (
        f"All the {parameters['length']}-digit {noun} that use no digits other than "
        f"{format_list(parameters['digits'])} (with repetition allowed){condition} are [[listed|written]] in "
        f"increasing order. {question}"
    )
    return resolve_choices(statement, rng)


TASK = Task(
    name="ranked_words",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("finite_automata", "recursive_counting"),
    levels=(0.4, 4.4),
    generate=generate_instance,
    related=("synchronizing_word", "euler_trails"),
    invert=invert_instance,
)
