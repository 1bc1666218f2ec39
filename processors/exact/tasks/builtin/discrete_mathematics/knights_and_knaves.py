"""A truth-teller puzzle with counting claims and one solution, by deduction and case analysis."""

from collections import Counter
from functools import cache
from random import Random

from ......schemas.problem import Subject
from ...formatting import (
    format_list,
    format_sum,
    resolve_choices,
)
from ...mathematics.scaling import taper_complexity
from ...mathematics.state_tables import compute_state_budget, is_too_long
from ...protocol import Instance, Task

type Claim = tuple[list[int], list[int]]  # a group, and the numbers of knights in it that make the claim true


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    size = taper_complexity(complexity)
    people = range(1, rng.randint(3, 4) + min(size, 2 + size // 2) + complexity // 55 + 1)
    knights = [person for person in people if rng.random() < 0.5]
    claims, sentences = {}, []
    for speaker in people:
        if complexity >= 20:
            group_size = 4 + (rng.randrange(40) < complexity - 20)
        else:
            group_size = rng.randint(2 + size // 8, 3 + size // 12) if size else 1
        group = sorted(rng.sample([person for person in people if person != speaker], group_size))
        knight_count = sum(person in knights for person in group)
        options = [
            option for option in _list_claim_options(group_size) if (knight_count in option[1]) == (speaker in knights)
        ]
        if complexity >= 20:  # bounds are decided by a few members, which shortens the case tree
            options = [option for option in options if " at " not in option[0]]
        template, counts = rng.choice(options)
        claims[speaker] = group, counts
        if complexity >= 20:
            sentences.append(f"{speaker}: “$K({','.join(map(str, group))})$ is {template.rpartition(' is ')[2]}.”")
        else:
            sentences.append(f"{speaker}: “{template.format(', '.join(map(str, group)))}.”")
    known = {1: 1 in knights} if size < 2 else {}
    steps = [
        "A claim must be true if its speaker is a knight and false otherwise. Apply this wherever it forces a type, "
        "and split into cases when nothing is forced."
    ]
    max_step_count = 60 + compute_state_budget(complexity)
    min_step_count = max(2 + min(size, 24) // 2, compute_state_budget(complexity) // 4 - 15)
    if not knights or _count_solutions(claims, dict(known), steps, max_step_count) != 1:
        return None
    if len(steps) < min_step_count or is_too_long(steps):
        return None
    steps.append(f"Only one assignment is consistent, and its knights' numbers add up to ${format_sum(knights)}$.")
    notation = "Write $K$ for the number of knights among the people listed. " * (complexity >= 20)
    statement = (
        f"Each of the [[islanders|villagers|guests]] 1 to {len(people)} is either a knight, who always tells the "
        f"truth, or a knave, who always lies. {f'Number 1 is a {_format_type(known[1])}. ' if known else ''}"
        f"{notation}They "
        f"[[speak as follows|make these statements]]. {' '.join(sentences)} [[Find|Compute]] the sum of the numbers "
        "of all the knights."
    )
    return Instance(
        statement=resolve_choices(statement, rng),
        answer=sum(knights),
        steps=steps,
        parameters={"claims": list(claims.values()), "is_first_knight": known.get(1)},
    )


@cache
def _list_claim_options(group_size: int) -> list[tuple[str, list[int]]]:
    if group_size == 1:
        return [("Number {} is a knight", [1]), ("Number {} is a knave", [0])]
    counts = list(range(group_size + 1))
    options = [("The knight count among {} is even", counts[::2]), ("The knight count among {} is odd", counts[1::2])]
    for bound in range(1, group_size):
        for relation, allowed in (("exactly", [bound]), ("at least", counts[bound:]), ("at most", counts[: bound + 1])):
            options.append((f"The knight count among {{}} is {relation} {bound}", allowed))
    return options


def _count_solutions(
    claims: dict[int, Claim], known: dict[int, bool], steps: list[str], max_step_count: int, case: str = ""
) -> int:
    """Return the number of consistent extensions of `known`, or above 1 for several or too many `steps`."""
    if len(steps) > max_step_count:
        return 2
    deductions, conflict = _propagate_claims(claims, known)
    if deductions:
        steps.append(f"Then {'; '.join(deductions)}.")
    if conflict or len(known) == len(claims):
        steps.append(
            f"Now claim {conflict} contradicts its speaker's type." if conflict else "Every claim now fits its speaker."
        )
        return int(not conflict)
    scores: Counter[int] = Counter()
    for speaker, (group, _) in claims.items():
        unknown = [person for person in (speaker, *group) if person not in known]
        for person in unknown:
            scores[person] += 3 ** (6 - len(unknown))  # prefer people in nearly decided claims
    ((person, _),) = scores.most_common(1)
    solution_count = 0
    for label, is_knight in (("a", True), ("b", False)):
        if solution_count < 2:
            steps.append(f"Case {case}{label}: {person} is a {_format_type(is_knight)}.")
            solution_count += _count_solutions(
                claims, known | {person: is_knight}, steps, max_step_count, f"{case}{label}"
            )
    return solution_count


def _propagate_claims(claims: dict[int, Claim], known: dict[int, bool]) -> tuple[list[str], int | None]:
    """Add the forced types to `known`, and return the deductions and the speaker of a violated claim, if any."""
    deductions, previous_count = [], -1
    while len(known) > previous_count:
        previous_count = len(known)
        for speaker, (group, counts) in claims.items():
            unknown = [person for person in group if person not in known]
            minimum = sum(filter(None, map(known.get, group)))
            truths = [count in counts for count in range(minimum, minimum + len(unknown) + 1)]
            if speaker not in known:
                forced, is_knight = [speaker] * (len(set(truths)) == 1), truths[0]
            elif known[speaker] not in truths:
                return deductions, speaker
            else:
                is_knight = truths[-1] == known[speaker]
                forced = unknown * (truths.count(known[speaker]) == 1 and truths[0] != truths[-1])
            if forced:
                known.update(dict.fromkeys(forced, is_knight))
                role = f"{_format_type(is_knight)}s" if len(forced) > 1 else f"a {_format_type(is_knight)}"
                deductions.append(f"claim {speaker} makes {format_list(forced)} {role}")
    return deductions, None


def _format_type(is_knight: bool) -> str:
    return "knight" if is_knight else "knave"


TASK = Task(
    name="knights_and_knaves",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("logic", "casework"),
    levels=(0.4, 4.4),
    generate=generate_instance,
    related=("switch_settings",),
)
