"""Assembles the statement, the answer and the solution of a word-problem graph."""

import re
from typing import NamedTuple

from .arithmetic import Expression, Leaf, Number, Operation, evaluate_tree, format_equation, format_number, get_leaves
from .equations import get_solving_operation, solve_equation, substitute_variable
from .extension import format_seed_reference
from .graph import WordProblemGraph
from .questions import Question, parse_question
from .rendering import TextParts, render_sequence
from .seed_text import SeedText, find_replaceable_givens, replace_numeral_with_variable
from .solution_trace import strip_annotations

_MODAL_VERB = re.compile(r"\b(?:can|could|should|must|need\w*|ha(?:s|ve|d) to|able|fit)\b")


class RenderedProblem(NamedTuple):
    statement: str
    answer: str
    solution: str


def render_problem(graph: WordProblemGraph) -> RenderedProblem | None:
    """Return the text of `graph`, or None if its hidden leaf cannot be asked for or has no unique solution."""
    tree, seed_text = graph.tree, graph.seed_text
    variable = "n" if seed_text and re.search(r"\b[xX]\b", seed_text.statement) else "x"
    parts = _render_parts(graph, variable)
    if parts is None:
        return None
    # The solution of a one-step template sequence, forward or inverse, is only its calculation. Training a small
    # student model on additional prose, or on a second format such as "Let x be", lowers its pass rate.
    short_solution = [] if seed_text else _format_one_step_solution(tree, graph.hidden_leaf)
    if not graph.hidden_leaf:
        solution_lines = short_solution or parts.solution_lines
        return _assemble_problem([*parts.sentences, parts.question], solution_lines, evaluate_tree(tree))

    expression, equations = substitute_variable(tree, graph.hidden_leaf, variable)
    algebra_lines = solve_equation(expression, variable)
    if algebra_lines is None or not parts.answer_sentence:
        return None
    if short_solution:
        solution_lines = short_solution
    elif not seed_text:
        solution_lines = [f"Let {variable} be the number that we want.", *parts.solution_lines, *algebra_lines]
    elif equations:
        solution_lines = [f"First work out what does not depend on {variable}: {'; '.join(equations)}.", *algebra_lines]
    else:
        solution_lines = algebra_lines
    if graph.sequence:
        ending = [parts.answer_sentence, parts.inverse_question or f"What is the value of {variable}?"]
    else:
        ending = [f"If {parts.answer_sentence}, what is the value of {variable}?"]
    answer = next(leaf.value for leaf in get_leaves(expression) if leaf.name)
    return _assemble_problem([*parts.sentences, *ending], solution_lines, answer)


def _render_parts(graph: WordProblemGraph, variable: str) -> TextParts | None:
    seed_text, sequence, hidden_leaf = graph.seed_text, graph.sequence, graph.hidden_leaf
    if seed_text is None:
        return sequence and render_sequence(sequence, hidden_leaf, variable, Leaf(0))
    seed_lines = [_punctuate_line(line) for line in strip_annotations(seed_text.solution).splitlines() if line.strip()]
    if not sequence and not hidden_leaf:
        return TextParts(solution_lines=seed_lines, question=seed_text.statement)
    is_seed_given_hidden = hidden_leaf.startswith("g")
    question = _hide_given(seed_text, hidden_leaf, variable) if is_seed_given_hidden else seed_text.question
    if question is None:
        return None
    if sequence is None:
        answer = graph.initial_amount
        can_state_answer = answer != 1 and question.clause.answer_template  # 1 would need the singular noun
        return TextParts([question.body], answer_sentence=question.format_answer(answer) if can_state_answer else "")
    seed_reference = format_seed_reference(question, sequence.topic)
    parts = render_sequence(sequence, hidden_leaf, variable, WordProblemGraph(seed_text).tree, seed_reference)
    parts.sentences.insert(0, question.body)
    parts.solution_lines[:0] = seed_lines
    return parts


def _format_one_step_solution(tree: Expression, hidden_leaf: str) -> list[str]:
    """Return the solution line of a tree with one operation, or an empty list for any other tree."""
    if not (isinstance(tree, Operation) and isinstance(tree.left, Leaf) and isinstance(tree.right, Leaf)):
        return []
    symbol, left, right = get_solving_operation(tree, hidden_leaf)
    return [f"That comes to {format_equation(symbol, evaluate_tree(left), evaluate_tree(right))}."]


def _hide_given(seed_text: SeedText, hidden_leaf: str, variable: str) -> Question | None:
    """Return the parsed question of `seed_text`, with `variable` instead of the given `hidden_leaf`."""
    numeral = find_replaceable_givens(seed_text).get(hidden_leaf)
    statement = numeral and replace_numeral_with_variable(seed_text.statement, numeral, variable)
    question = parse_question(statement, seed_text.solution) if statement else None
    if question is None or re.search(rf"(?:^|\. ){variable.upper()} ", question.body):
        return None
    return None if _is_possibly_rounded(seed_text, question) else question


def _is_possibly_rounded(seed_text: SeedText, question: Question) -> bool:
    """Return whether the answer may hide a remainder: "she can fill 3 boxes" does not determine the dividend."""
    trace = seed_text.trace
    is_quotient = trace and isinstance(trace.tree, Operation) and trace.tree.symbol == "/"
    return bool(is_quotient and _MODAL_VERB.search(question.indirect_form))


def _punctuate_line(line: str) -> str:
    line = line.strip()
    return line if line.endswith((".", "!", ":", ",")) else f"{line}."


def _assemble_problem(sentences: list[str], solution_lines: list[str], answer: Number) -> RenderedProblem:
    answer_text = format_number(answer)
    solution = "\n".join([*solution_lines, f"The answer is {answer_text}."])
    return RenderedProblem(" ".join(sentences), answer_text, solution)
