"""Searches for a template sequence that performs the same operations as a given expression tree."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from .arithmetic import Expression, Leaf, Number, Operation, evaluate_tree, get_leaves, iterate_operations
from .lexicon import Person
from .step_templates import Role, StepTemplate, find_templates
from .template_sequences import (
    TemplateSequence,
    assign_operands,
    get_direct_question,
    has_repetition,
    instantiate_templates,
)
from .topics import Topic

Binding = dict[str, Expression]  # maps the variables of a template's formula to subtrees

_STATEMENT_ROLES = (Role.INITIAL_AMOUNT, Role.CHANGE, Role.COMPARISON)
_DIVISOR_BY_FRACTION: dict[Number, int] = {Fraction(1, divisor): divisor for divisor in (2, 3, 4, 5, 6, 100)}


class _Match(NamedTuple):
    template: StepTemplate
    operands: dict[str, int]


def match_templates(
    tree: Expression, topic: Topic, people: Sequence[Person], scale: int | None, rng: random.Random
) -> TemplateSequence | None:
    """Return a sequence about `topic` and `people` with the structure of `tree`, or None if the search finds none.

    Its operands are sampled up to about `scale`. If `scale` is None, they are the numbers of `tree` itself.
    """
    if scale is None and topic.is_state:
        # A seed's numbers may raise the topic's limit, up to a cap that keeps one person's amount plausible.
        max_value = max(evaluate_tree(node) for node in (*iterate_operations(tree), *get_leaves(tree)))
        upper_bound = 10**5 if "money" in topic.tags else 3 * topic.max_amount
        topic = replace(topic, max_amount=max(topic.max_amount, min(upper_bound, int(max_value) // 4 + 1)))
    search = _TemplateSearch(topic, scale is None, rng)
    for matches in islice(search.find_matches(_normalize_tree(tree), (*_STATEMENT_ROLES, Role.QUESTION)), 2):
        if matches[-1].template.role is not Role.QUESTION:
            matches.append(_Match(get_direct_question(topic), {}))
        names = " ".join(person.name for person in people)
        unassigned_steps = instantiate_templates([match.template for match in matches], names, rng, people[1:])
        steps = tuple(replace(step, **match.operands) for step, match in zip(unassigned_steps, matches, strict=True))
        tense = rng.choice(("present", "past"))
        sequence = assign_operands(TemplateSequence(topic, people[0], steps, tense), scale or 0, rng)
        if sequence is None:
            continue
        if scale or (sequence.steps == steps and evaluate_tree(sequence.build_tree(Leaf(0))) == evaluate_tree(tree)):
            return sequence
    return None


def extract_subchains(tree: Expression, length: int) -> list[Expression]:
    """Return each chain of `length` consecutive operations in `tree`, with its inputs evaluated to constants."""
    operations = iterate_operations(_normalize_tree(tree))
    return list(dict.fromkeys(chain for operation in operations for chain in _iterate_chains(operation, length)))


def linearize_tree(tree: Expression, extra_addition_count: int = 0) -> Expression:
    """Return one chain with the extra additions and then the operators of `tree`, on placeholder operands.

    This is the fallback for a tree whose branching no template sequence can match.
    """
    symbols = ["+"] * extra_addition_count + [operation.symbol for operation in dict.fromkeys(iterate_operations(tree))]
    chain: Expression = Leaf(2)
    for symbol in symbols:
        chain = Operation(symbol, chain, Leaf(2))
    return chain


def _iterate_chains(tree: Expression, length: int) -> Iterator[Expression]:
    """Yield the chains of `length` operations that end at the root of `tree`."""
    if length == 0:
        yield Leaf(evaluate_tree(tree))
    elif isinstance(tree, Operation):
        for chain in _iterate_chains(tree.left, length - 1):
            yield Operation(tree.symbol, chain, Leaf(evaluate_tree(tree.right)))
        if length > 1:
            for chain in _iterate_chains(tree.right, length - 1):
                yield Operation(tree.symbol, Leaf(evaluate_tree(tree.left)), chain)


def _normalize_tree(tree: Expression) -> Expression:
    """Return an equal tree in the form that templates use: a - b - c for a - (b + c), a / 2 for a * 0.5, and so on."""
    if isinstance(tree, Leaf):
        return tree
    symbol, left, right = tree
    if (
        symbol in "+-"
        and isinstance(right, Operation)
        and right.symbol == "+"
        and left not in (right.left, right.right)
    ):
        return _normalize_tree(Operation(symbol, Operation(symbol, left, right.left), right.right))
    for base, factor in ((left, right), (right, left)) if symbol == "*" else ():
        if isinstance(factor, Leaf) and factor.value == 1:
            return _normalize_tree(base)
        if len(get_leaves(factor)) <= 2 and 0 < (fraction := evaluate_tree(factor)) < 1:
            if fraction in _DIVISOR_BY_FRACTION:
                return Operation("/", _normalize_tree(base), Leaf(_DIVISOR_BY_FRACTION[fraction]))
            if (fraction * 100).denominator == 1:
                return Operation("/", Operation("*", _normalize_tree(base), Leaf(int(fraction * 100))), Leaf(100))
    return Operation(symbol, _normalize_tree(left), _normalize_tree(right))


def _get_root_symbol(tree: Expression) -> str:
    return tree.symbol if isinstance(tree, Operation) else ""


@cache
def _group_templates_by_formula(
    topic_tags: tuple[str, ...], roles: tuple[Role, ...], root_symbol: str
) -> dict[Expression, list[StepTemplate]]:
    groups: dict[Expression, list[StepTemplate]] = {}
    for template in find_templates(topic_tags, *roles):
        affects_amount = template.operation_count or template.role is Role.INITIAL_AMOUNT
        if affects_amount and _get_root_symbol(template.formula) == root_symbol:
            groups.setdefault(template.formula, []).append(template)
    return groups


@dataclass
class _TemplateSearch:
    """A randomized depth-first search from the root of a tree, with a limit on the number of visited nodes."""

    topic: Topic
    keep_operands: bool
    rng: random.Random
    unmatched_trees: set[Expression] = field(default_factory=set)
    remaining_visits: int = 200

    def find_matches(self, tree: Expression, roles: tuple[Role, ...]) -> Iterator[list[_Match]]:
        """Yield, in weighted random order, template lists that compute `tree` and end with one of `roles`."""
        self.remaining_visits -= 1
        groups = _group_templates_by_formula(self.topic.tags, roles, _get_root_symbol(tree))
        candidates = [
            (template, binding)
            for formula, templates in groups.items()
            for binding in _find_bindings(formula, tree, {})
            for template in templates
        ]
        candidates.sort(key=lambda candidate: self.rng.expovariate(candidate[0].weight))
        for template, binding in candidates:
            operands, input_tree = self._extract_operands(template, binding), binding.get("x")
            if operands is None or input_tree in self.unmatched_trees or self.remaining_visits < 0:
                continue
            prefix = [] if input_tree is None else next(self.find_matches(input_tree, _STATEMENT_ROLES), None)
            if prefix is None:
                self.unmatched_trees.add(binding["x"])
            elif not has_repetition([*(match.template for match in prefix), template]):
                yield [*prefix, _Match(template, operands)]

    def _extract_operands(self, template: StepTemplate, binding: Binding) -> dict[str, int] | None:
        """Return the operands to keep from `binding`, or None if they are outside the limits of `template`."""
        if template.is_percentage and isinstance(binding["n"], Leaf) and binding["n"].value >= 100:
            return None
        operands = {}
        for name, bounds in template.operand_ranges.items() if self.keep_operands else ():
            value = evaluate_tree(binding[name])
            low, high = bounds or (1 if template.allows_one else 2, 4 * self.topic.max_amount)
            if bounds and not template.is_spelled_out and not template.has_strict_range:
                high *= 3
            if (
                template.is_banknote
                or not isinstance(value, int)
                or not low <= value <= min(high, template.max_operand)
            ):
                return None
            operands[name] = value
        return operands


def _find_bindings(formula: Expression, tree: Expression, binding: Binding) -> Iterator[Binding]:
    """Yield each extension of `binding` that matches `formula` to `tree`.

    The variable x matches any subtree. The variables n and m match only a leaf.
    """
    if isinstance(formula, Leaf):
        if not formula.name:
            if isinstance(tree, Leaf) and tree.value == formula.value:
                yield binding
        elif binding.get(formula.name, tree) == tree and (formula.name == "x" or isinstance(tree, Leaf)):
            yield binding | {formula.name: tree}
    elif isinstance(tree, Operation) and tree.symbol == formula.symbol:
        operand_orders = [(tree.left, tree.right), (tree.right, tree.left)]
        for left, right in operand_orders if tree.symbol in "+*" else operand_orders[:1]:
            for left_binding in _find_bindings(formula.left, left, binding):
                yield from _find_bindings(formula.right, right, left_binding)
