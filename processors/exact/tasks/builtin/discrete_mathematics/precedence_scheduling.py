"""A job order with the least weighted penalty: a construction by merging blocks, or by a table over downsets."""

from fractions import Fraction
from itertools import accumulate, product
from random import Random

from ......schemas.problem import Subject
from ...constructions import parse_integers
from ...formatting import format_count, format_list, format_number, format_sum, format_tuple, resolve_choices
from ...mathematics.graphs import sample_tree
from ...mathematics.posets import sample_chain_poset
from ...mathematics.state_tables import format_table, format_vector, is_too_long
from ...protocol import Instance, Parameters, Task


def generate_instance(complexity: int, rng: Random) -> Instance | None:
    if complexity >= 12:
        return _generate_with_due_times(complexity, rng)
    job_count = 2 + complexity * 5 // 4
    durations, weights = ([rng.randint(1, 9 + complexity) for _ in range(job_count)] for _ in range(2))
    labels = [0, *rng.sample(range(1, job_count + 1), job_count)]  # 0 stands for the start of the schedule
    tree = sample_tree(job_count + 1, rng, 3 + complexity // 4) if complexity >= 2 else []
    prerequisites = [0] * job_count
    for parent, child in tree:
        prerequisites[labels[child - 1] - 1] = labels[parent - 1]
    steps = [
        "Swapping two adjacent blocks of jobs shows that the one with the larger ratio of total weight to total "
        "duration should come first, if it may."
    ]
    if tree:
        steps.append(
            "So the block with the largest ratio can be placed directly after the block that holds its prerequisite, "
            "or next in the schedule if that is already placed or absent. Start with single jobs, and merge "
            "repeatedly."
        )
    blocks = {job: [job] for job in range(job_count + 1)}
    ratios = {job: Fraction(weights[job - 1], durations[job - 1]) for job in range(1, job_count + 1)}
    while ratios:
        head = max(ratios, key=ratios.__getitem__)
        block, ratio = blocks.pop(head), ratios.pop(head)
        target = next(key for key, jobs in blocks.items() if prerequisites[head - 1] in jobs)
        blocks[target] += block
        outcome = "it goes next in the schedule"
        if target:
            ratios[target] = Fraction(
                *(sum(values[job - 1] for job in blocks[target]) for values in (weights, durations))
            )
            outcome = f"form ${format_tuple(blocks[target])}$, with the ratio ${format_number(ratios[target])}$"
        steps.append(
            f"The block ${format_tuple(block)}$ has the largest ratio, ${format_number(ratio)}$, so {outcome}."
        )
    order = blocks[0][1:]
    constraints = [(prerequisite, job) for job, prerequisite in enumerate(prerequisites, 1) if prerequisite]
    givens = {"durations": durations, "weights": weights, "due_times": [0] * job_count, "constraints": constraints}
    return _create_instance(givens, order, steps, rng)


def _generate_with_due_times(complexity: int, rng: Random) -> Instance | None:
    job_count = rng.randint(11, 12) + complexity // 7
    if not (poset := sample_chain_poset(job_count, complexity, rng)):
        return None
    durations, weights = ([rng.randint(1, 12) for _ in range(job_count)] for _ in range(2))
    # Due times near a feasible schedule make earliness and lateness conflict, so no priority rule is optimal.
    due_times = [0] * job_count
    for chain in poset.chains:
        for depth, job in enumerate(chain, 1):
            due_times[job - 1] = max(1, sum(durations) * depth // (len(chain) + 1) + rng.randint(-job_count, job_count))
    steps = [
        poset.explain_chains(),
        "Such a start ends at the same time in any order, so only its least penalty matters. Find that by trying "
        "each possible last job, and adding its penalty to the least for the others.",
    ]
    best: dict[tuple[int, ...], tuple[int, int, list[int]]] = {(0,) * len(poset.chains): (0, 0, [])}
    for number, layer in enumerate(poset.layers, 1):
        previous, best = best, {}  # the least penalty, the finishing time and the order, by downset
        for vector, (index, chain) in product(layer, enumerate(poset.chains)):
            if entry := previous.get((*vector[:index], vector[index] - 1, *vector[index + 1 :])):
                job = chain[vector[index] - 1]
                time = entry[1] + durations[job - 1]
                option = entry[0] + weights[job - 1] * abs(time - due_times[job - 1]), time, [*entry[2], job]
                best[vector] = min(option, best.get(vector, option))
        entries = {vector: f"{penalty} by job {order[-1]}" for vector, (penalty, _, order) in best.items()}
        steps.append(f"After {format_count(number, 'job')}: {format_table(entries, format_vector)}.")
    ((_, _, order),) = best.values()
    steps.append("Following the best last jobs backward gives the order.")
    givens = {
        "durations": durations,
        "weights": weights,
        "due_times": due_times,
        "constraints": poset.list_constraints(),
    }
    return None if is_too_long(steps) else _create_instance(givens, order, steps, rng)


def _create_instance(givens: Parameters, order: list[int], steps: list[str], rng: Random) -> Instance:
    penalties = _list_penalties(order, givens)
    steps.append(f"The penalties in this order are ${format_sum(penalties)} = {sum(penalties)}$.")
    pairs = [f"{first} before {second}" for first, second in givens["constraints"]]
    precedence = f"It must do {format_list(pairs)}, not necessarily consecutively. " if pairs else ""
    due_clause, measure = "", "its finishing time"
    if any(givens["due_times"]):
        due_clause = f" their due times are {format_list(givens['due_times'])},"
        measure = "the absolute difference between its finishing time and its due time"
    statement = (
        f"[[A machine|A workshop|A printer]] does jobs 1 to {len(order)} one at a time, from time 0 and without "
        f"pauses. Their durations are {format_list(givens['durations'])},{due_clause} and their weights are "
        f"{format_list(givens['weights'])}, respectively. {precedence}A job's penalty is its weight times {measure}. "
        f"[[Find|Give]] an order with a total penalty of at most {sum(penalties)}. [[List|Answer with]] the job "
        "numbers in order, separated by commas."
    )
    parameters = {**givens, "max_penalty": sum(penalties)}
    return Instance(
        statement=resolve_choices(statement, rng), answer=format_tuple(order), steps=steps, parameters=parameters
    )


def check_answer(parameters: Parameters, answer: str) -> bool:
    order = parse_integers(answer)
    if sorted(order) != list(range(1, len(parameters["durations"]) + 1)):
        return False
    is_feasible = all(order.index(first) < order.index(second) for first, second in parameters["constraints"])
    return is_feasible and sum(_list_penalties(order, parameters)) <= parameters["max_penalty"]


def _list_penalties(order: list[int], givens: Parameters) -> list[int]:
    finishing_times = accumulate(givens["durations"][job - 1] for job in order)
    return [
        givens["weights"][job - 1] * abs(time - givens["due_times"][job - 1])
        for job, time in zip(order, finishing_times, strict=True)
    ]


TASK = Task(
    name="precedence_scheduling",
    subject=Subject.DISCRETE_MATHEMATICS,
    skills=("exchange_arguments", "scheduling"),
    levels=(0.5, 4.0),
    generate=generate_instance,
    check=check_answer,
)
