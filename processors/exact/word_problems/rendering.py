"""Renders a template sequence as English text."""

import random
import re
from dataclasses import dataclass, field

from .arithmetic import Expression, Leaf, evaluate_tree, format_expression, replace_leaves
from .equations import substitute_variable
from .lexicon import Tense, conjugate_verb
from .slots import build_number_slots, build_word_slots
from .step_templates import VERB_MARKUP, Role, StepTemplate
from .template_sequences import TemplateSequence

_CHOICE_MARKUP = re.compile(r"\(([^()|]*\|[^()]*)\)")
_SLOT_MARKUP = re.compile(r"\{(.+?)\}")


@dataclass
class TextParts:
    """The parts from which a forward or an inverse problem is assembled."""

    sentences: list[str] = field(default_factory=list)
    solution_lines: list[str] = field(default_factory=list)
    question: str = ""
    answer_sentence: str = ""  # states the answer to `question`
    inverse_question: str = ""  # asks for the hidden leaf, if there is one


def find_hideable_leaves(sequence: TemplateSequence) -> list[str]:
    """Return the names of the leaves that an inverse question can identify unambiguously."""
    templates = sequence.templates
    change_signs = [_get_change_sign(template) for template in templates if template.role is Role.CHANGE]
    has_one_calculation = sum(bool(template.operation_count) for template in templates) == 1
    is_weekly = "every week" in templates[-1].statement
    leaf_names = []
    for index, template in enumerate(templates):
        if template.role is Role.CHANGE and change_signs.count(_get_change_sign(template)) > 1:
            continue
        if template.role is Role.COMPARISON and change_signs:
            continue
        for operand, (_, question) in template.inverse_wordings.items():
            # "That" needs a single antecedent, and "how many does she buy" could mean per week or in total.
            has_clear_antecedent = has_one_calculation or " that" not in question
            if has_clear_antecedent and (not is_weekly or "cost" in question or "price" in question):
                leaf_names.append(f"{index}{operand}")
    return leaf_names


def render_sequence(
    sequence: TemplateSequence, hidden_leaf: str, variable: str, initial_tree: Expression, seed_reference: str = ""
) -> TextParts:
    """Render `sequence`. The solution uses `variable` for the leaf named `hidden_leaf`.

    A sequence that extends a seed's text starts from `initial_tree`, and refers to it with the words `seed_reference`.
    Its statement then uses `variable` too, where a standalone sequence says "some".
    """
    parts, tense, topic = TextParts(), _choose_tense(sequence), sequence.topic
    owner, last_change_sign = sequence.main_person, ""
    amount = substitute_variable(initial_tree, hidden_leaf, variable)[0]
    for index, step in enumerate(sequence.steps):
        template, rng = step.template, random.Random(step.wording_seed)
        hidden_operand = hidden_leaf[-1] if hidden_leaf[:-1] == str(index) else ""
        bindings = {
            "x": amount,
            "n": Leaf(step.n, variable if hidden_operand == "n" else ""),
            "m": Leaf(step.m, variable if hidden_operand == "m" else ""),
        }
        slots = build_word_slots(sequence, index, owner, tense, last_change_sign, rng)
        slots |= {"seed_reference": seed_reference, "x": _format_term(amount)}
        solution, amount = _expand_calculations(template, bindings, variable)
        hidden_value = variable if seed_reference else ""
        for name, value in (("n", step.n), ("m", step.m), ("r", evaluate_tree(amount))):
            slots |= build_number_slots(name, hidden_value if name == hidden_operand else value, topic)
        statement, inverse_question = template.statement, ""
        if hidden_operand and not seed_reference:
            statement, inverse_question = template.inverse_wordings[hidden_operand]

        # The first solution line omits the restatement, because training on it lowers the student's pass rate.
        solution_slots, restatement = slots | build_number_slots(hidden_operand, variable, topic), ""
        if parts.solution_lines or seed_reference:
            restatement = _expand_markup(statement, solution_slots, tense, random.Random(step.wording_seed))
        if restatement and solution.startswith(("{A}", "{B}")):
            solution = f"So {solution}"
        solution = _expand_markup(solution, solution_slots, tense, rng)
        if restatement or solution:
            parts.solution_lines.append(f"{restatement} {solution}".strip())

        statement = _expand_markup(statement, slots, tense, random.Random(step.wording_seed))
        parts.question = _expand_markup(template.question, slots, tense, rng)
        parts.answer_sentence = _expand_markup(template.answer_sentence, slots, tense, rng)
        parts.inverse_question += _expand_markup(inverse_question, slots, tense, rng)
        # If an inverse problem states both compared amounts, "Al has more than Bo" adds no information.
        is_redundant = (
            inverse_question
            and template.role is Role.COMPARISON
            and not any(later_template.operation_count for later_template in sequence.templates[index + 1 :])
        )
        if statement and not is_redundant:
            parts.sentences.append(statement)

        if template.role in (Role.COMPARISON, Role.EXTENSION):
            owner, last_change_sign = step.other_person, ""
        elif template.role is Role.CHANGE:
            last_change_sign = _get_change_sign(template)
    return parts


def _get_change_sign(template: StepTemplate) -> str:
    return "-" if "[x-" in template.solution or "[x/" in template.solution else "+"


def _choose_tense(sequence: TemplateSequence) -> Tense:
    """Return the sequence's tense, or the present where the past would be unclear.

    The past tense is clear for changes alone ("had, then bought, and has now"). It is unclear if a sequence also has a
    comparison, or a question with a calculation.
    """
    templates = sequence.templates
    is_change = [template.role is Role.CHANGE for template in templates]
    has_state_change = sequence.topic.is_state and any(is_change)
    has_other_steps = templates[-1].operation_count or not all(is_change[1:-1])
    asks_about_future = " will " in templates[-1].question or " can " in templates[-1].question
    return "present" if (has_state_change and has_other_steps) or asks_about_future else sequence.tense


def _expand_calculations(
    template: StepTemplate, bindings: dict[str, Expression], variable: str
) -> tuple[str, Expression]:
    """Return the template's solution with each calculation evaluated or in terms of `variable`, and the new amount."""
    solution, amount = template.solution, bindings["n" if template.role is Role.INITIAL_AMOUNT else "x"]
    for text, formula in template.calculations.items():
        tree = replace_leaves(
            formula,
            lambda leaf, previous_amount=amount: previous_amount if leaf.name == "y" else bindings.get(leaf.name, leaf),
        )
        amount = substitute_variable(tree, variable, variable)[0]
        expansion = format_expression(amount)
        if isinstance(amount, Leaf) and not amount.name:
            expansion = f"{format_expression(tree)} = {expansion}"
        solution = solution.replace(f"[{text}]", expansion)
    return solution, amount


def _format_term(amount: Expression) -> str:
    return format_expression(amount) if isinstance(amount, Leaf) else f"({format_expression(amount)})"


def _expand_markup(text: str, slots: dict[str, str], tense: Tense, rng: random.Random) -> str:
    """Expand choices, verbs and then slots. Slots are last so that text from a seed is never parsed as markup."""
    if not text:
        return text
    text = _CHOICE_MARKUP.sub(lambda match: rng.choice(match[1].split("|")), text)
    text = VERB_MARKUP.sub(lambda match: _inflect_verb(match[1], text[: match.start()], tense), text)
    text = _SLOT_MARKUP.sub(lambda match: slots[match[1]], text)
    return text[0].upper() + text[1:]


def _inflect_verb(verb: str, preceding_text: str, tense: Tense) -> str:
    is_question_auxiliary = verb in ("do", "does") and preceding_text.startswith("How")
    return "will" if is_question_auxiliary and tense == "future" else conjugate_verb(verb, tense)
