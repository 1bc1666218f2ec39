"""Template sequences: generated word problems, represented as step templates with their operands."""

import random
from collections.abc import Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from .arithmetic import Expression, Leaf, Number, Operation, apply_operator, replace_leaves
from .lexicon import Person, Tense, sample_person
from .step_templates import TEMPLATES, Role, StepTemplate, find_templates
from .topics import Topic

WORDING_SEED_BITS = 20

_PERCENTAGES = (10, 20, 25, 30, 40, 50, 60, 75)
_BANKNOTE_AMOUNTS = (10, 20, 40, 50, 60, 80, 100, 150, 200)
_N_MINUS_X = Operation("-", Leaf(0, "n"), Leaf(0, "x"))
_N_OVER_X = Operation("/", Leaf(0, "n"), Leaf(0, "x"))


class TemplateStep(Struct, frozen=True, array_like=True):
    """An instance of a step template. The operands `n` and `m` are 0 until they are assigned."""

    template_name: str
    other_person: Person  # fills the slot {B}, if the template has it
    wording_seed: int  # random seed for the choices among alternative wordings
    n: int = 0
    m: int = 0

    @property
    def template(self) -> StepTemplate:
        return TEMPLATES[self.template_name]


class TemplateSequence(Struct, frozen=True, omit_defaults=True):
    """Steps that end with a question. The first sets the initial amount, unless the sequence extends a seed's text.

    Each `field(name=...)` is the key that is stored in the `graph` column.
    """

    topic: Topic
    main_person: Person = field(name="hero")
    steps: tuple[TemplateStep, ...] = field(name="moves")
    tense: Tense = "present"

    @property
    def person_names(self) -> str:
        """The names of all its people, separated by spaces."""
        return " ".join([self.main_person.name, *(step.other_person.name for step in self.steps)])

    @property
    def templates(self) -> list[StepTemplate]:
        return [step.template for step in self.steps]

    def build_tree(self, initial_tree: Expression) -> Expression:
        """Apply the steps to `initial_tree`. The leaf named `2n` in the result is the operand n of step 2."""
        tree = initial_tree
        for index, step in enumerate(self.steps):
            bindings = {"x": tree, "n": Leaf(step.n, f"{index}n"), "m": Leaf(step.m, f"{index}m")}
            tree = replace_leaves(step.template.formula, lambda leaf, bindings=bindings: bindings.get(leaf.name, leaf))
        return tree


def instantiate_templates(
    templates: Sequence[StepTemplate], existing_text: str, rng: random.Random, preferred_people: Sequence[Person] = ()
) -> tuple[TemplateStep, ...]:
    """Return steps with no operands. They introduce `preferred_people`, then people not named in `existing_text`."""
    unused_people, steps = list(preferred_people), []
    for template in templates:
        uses_preferred_person = unused_people and "{B}" in template.statement
        person = unused_people.pop(0) if uses_preferred_person else sample_person(existing_text, rng)
        existing_text += f" {person.name}"
        steps.append(TemplateStep(template.name, person, rng.getrandbits(WORDING_SEED_BITS)))
    return tuple(steps)


def has_repetition(templates: Sequence[StepTemplate]) -> bool:
    """Return whether `templates` use the same template or action verb twice for one person."""
    used_keys: set[str] = set()
    for template in templates:
        keys = template.action_verbs | {template.name}
        if not used_keys.isdisjoint(keys):
            return True
        used_keys = {template.name} if template.role in (Role.COMPARISON, Role.EXTENSION) else used_keys | keys
    return False


def get_direct_question(topic: Topic) -> StepTemplate:
    """Return the question template that asks for the current amount, with no further operation."""
    return next(template for template in find_templates(topic.tags, Role.QUESTION) if not template.operation_count)


def clear_operands(sequence: TemplateSequence) -> TemplateSequence:
    return replace(sequence, steps=tuple(replace(step, n=0, m=0) for step in sequence.steps))


def assign_operands(
    sequence: TemplateSequence, scale: int, rng: random.Random, initial_amount: Number = 0
) -> TemplateSequence | None:
    """Return `sequence` with operands for which every result is valid, or None if no attempt finds any.

    Valid operands are kept. The others are sampled, with amounts of up to about `scale`.
    """
    topic = sequence.topic
    scale = min(scale, max(topic.max_amount, int(initial_amount)))
    max_result = 90 if "age" in topic.tags else max(4 * topic.max_amount, 5 * initial_amount)
    for _ in range(1 if sequence.steps[0].n else 6):
        previous_amount, amount, steps = 0, initial_amount, []
        for index, step in enumerate(sequence.steps):
            precedes_division = index == 0 and "/" in sequence.steps[1].template.solution
            step_scale = scale * 3 if precedes_division and scale < 20 else scale
            assignment = _assign_step_operands(step, amount, previous_amount, step_scale, max_result, rng)
            if assignment is None:
                break
            steps.append(assignment[0])
            previous_amount, amount = amount, assignment[1]
        else:
            return replace(sequence, steps=tuple(steps))
    return None


def _assign_step_operands(
    step: TemplateStep, amount: Number, previous_amount: Number, scale: int, max_result: Number, rng: random.Random
) -> tuple[TemplateStep, Number] | None:
    """Return `step` with operands that are valid for `amount`, and its result, or None if no attempt finds any.

    An operation's result must differ from `previous_amount`, so that the step does not undo the previous one.
    """
    template = step.template
    for attempt in range(8):
        if attempt or not step.n:
            operands = {
                name: _sample_operand(template, name, int(amount), scale, rng) for name in template.operand_ranges
            }
            step = replace(step, **operands)
        result = _evaluate_step(step, amount, max_result) if max(step.n, step.m) <= template.max_operand else None
        if result is None or result > template.max_result:
            continue
        if result != previous_amount or not template.operation_count:
            return step, result
    return None


def _evaluate_step(step: TemplateStep, amount: Number, max_result: Number) -> Number | None:
    """Return the amount after `step`, or None unless each operation gives an integer from 2 to `max_result`."""
    template = step.template
    return _evaluate_formula(template.formula, {"x": amount, "n": step.n, "m": step.m}, template, max_result)


def _evaluate_formula(
    tree: Expression, values: dict[str, Number], template: StepTemplate, max_result: Number
) -> Number | None:
    # This is not a nested function, because a recursive closure is a reference cycle, and this one is called often.
    if isinstance(tree, Leaf):
        return values.get(tree.name, tree.value)
    left = _evaluate_formula(tree.left, values, template, max_result)
    right = _evaluate_formula(tree.right, values, template, max_result)
    if left is None or right is None:
        return None
    value = apply_operator(tree.symbol, left, right)
    is_percentage_numerator = template.is_percentage and tree.symbol == "*"
    return value if is_percentage_numerator or (isinstance(value, int) and 2 <= value <= max_result) else None


def _sample_operand(template: StepTemplate, name: str, amount: int, scale: int, rng: random.Random) -> int:
    if template.is_percentage:
        return rng.choice(_PERCENTAGES)
    if template.is_banknote:
        return rng.choice([payment for payment in _BANKNOTE_AMOUNTS if payment > amount][:2] or _BANKNOTE_AMOUNTS)
    if bounds := template.operand_ranges[name]:
        low, high = bounds
        return rng.randint(low, min(high, max(low + 2, scale // 2)))
    if template.formula == _N_OVER_X:
        return amount * rng.randint(2, 6)
    scale = int(min(scale, template.max_operand))
    operand = rng.randint(max(2, scale // 6), max(3, scale))
    if template.formula == _N_MINUS_X:
        operand += amount
    return round(operand, 2 - len(str(operand))) if operand > 100 else operand  # two significant digits
