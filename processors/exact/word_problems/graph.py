"""The graph of a word problem: its stored form, its difficulty and its skills."""

import math

import msgspec
from msgspec import Struct, field

from .arithmetic import Expression, Leaf, Number, count_operations, evaluate_tree, get_leaves, iterate_operations
from .equations import get_solving_operation
from .seed_text import SeedText
from .template_sequences import TemplateSequence

GRAPH_TYPE = "story"

_SKILL_BY_SYMBOL = {"+": "addition", "-": "subtraction", "*": "multiplication", "/": "division"}


class WordProblemGraph(Struct, frozen=True, omit_defaults=True, tag=GRAPH_TYPE):
    """A seed's text, a template sequence, or a seed's text that a template sequence extends.

    If `hidden_leaf` is set, this is an inverse problem: it states the result, and asks for the value of that leaf.
    Each `field(name=...)` is the key that is stored in the `graph` column.
    """

    seed_text: SeedText | None = field(default=None, name="passage")
    sequence: TemplateSequence | None = field(default=None, name="plot")
    hidden_leaf: str = field(default="", name="hidden")

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def initial_amount(self) -> Number:
        """The answer of `seed_text`, from which `sequence` starts, or 0 if there is no seed text."""
        return self.seed_text.trace.answer if self.seed_text and self.seed_text.trace else 0

    @property
    def tree(self) -> Expression:
        tree = self.seed_text.trace.tree if self.seed_text and self.seed_text.trace else Leaf(0)
        return self.sequence.build_tree(tree) if self.sequence else tree

    @property
    def missing_step_count(self) -> int:
        """The estimated number of steps that the seed's solution takes and `tree` lacks."""
        return self.seed_text.trace.missing_step_count if self.seed_text and self.seed_text.trace else 0

    @property
    def is_seed(self) -> bool:
        return bool(self.seed_text and not (self.seed_text.has_new_values or self.sequence or self.hidden_leaf))

    def count_steps(self) -> int:
        return count_operations(self.tree) + self.missing_step_count

    def estimate_difficulty(self) -> float:
        """Return about 0.1 for one easy step and 0.9 for eight, with small terms for magnitude and operator type."""
        tree = self.tree
        operations = set(iterate_operations(tree))
        step_count = len(operations) + self.missing_step_count
        symbols = {operation.symbol for operation in operations}
        magnitude = sum(leaf.value for leaf in set(get_leaves(tree))) + abs(evaluate_tree(tree))
        length_term = 0.055 + 0.1 * (min(step_count, 8) - 1) + 0.04 * max(0, step_count - 8)
        operator_term = 0.03 if "/" in symbols else 0.02 if "*" in symbols else 0.005 * ("-" in symbols)
        return length_term + operator_term + min(0.15, 0.03 * math.log10(1 + int(magnitude)))

    def list_skills(self) -> tuple[str, ...]:
        """Return the skills that a solver needs. For example, an inverse multiplication needs `division`."""
        operations = set(iterate_operations(self.tree))
        symbols = {get_solving_operation(operation, self.hidden_leaf).symbol for operation in operations}
        skills = [skill for symbol, skill in _SKILL_BY_SYMBOL.items() if symbol in symbols]
        if len(operations) + self.missing_step_count > 1:
            skills.append("multi_step")
        if self.hidden_leaf:
            skills.append("working_backward")
        return tuple(skills)
