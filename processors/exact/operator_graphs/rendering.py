"""Rendering of an operator graph as a statement, an answer and a worked solution.

A wording has one of three forms:

- a noun phrase, optionally preceded by introductory sentences and `>>`;
- a complete question, which can only end a problem that is not reversed;
- a clause that states `@value`, for a reversed problem.

The wordings of an operator that builds an object are all sentences.
"""

from collections import ChainMap
from random import Random
from typing import Any, NamedTuple

from ....schemas.problem import Subject
from .graph import Node, Path, get_questions, get_value, recompute_with, walk_integer_arguments
from .inversion import Graph, HiddenGiven, UniquenessProof
from .operators import is_expression, is_result_clause, is_sentence
from .placeholder_names import NamePool, QuestionNames
from .templates import fill_placeholders, format_list, normalize_text, resolve_choices
from .values import Polynomial, SquareRoot, to_latex

_DISCRETE_SUBJECTS = (Subject.COUNTING_AND_PROBABILITY, Subject.NUMBER_THEORY)
_SUBJECTS_WITH_POSITIVE_GIVENS = (Subject.PREALGEBRA, Subject.COUNTING_AND_PROBABILITY, Subject.GEOMETRY)
_QUESTION_TEMPLATES = "[[Find|Compute|Determine|Calculate|Work out]] @phrase.", "What is @phrase?"
_EXPRESSION_QUESTION_TEMPLATES = (
    "[[Evaluate|Compute|Calculate|Work out|Find|Find the value of]] @phrase.",
    "What is [[|the value of ]]@phrase?",
)
_REVERSED_QUESTION_TEMPLATES = (
    "If @clause, [[what is @phrase?|find @phrase.|determine @phrase.]]",
    "Given that @clause, [[find|determine|compute|work out]] @phrase.",
    "Suppose [[|that ]]@clause. [[What is @phrase?|Find @phrase.]]",
)
_RANGE_TEMPLATE = (
    "Let $@k$ be [[an integer|a whole number]] "
    r"[[from @low to @high|with $@low \le @k \le @high$|between @low and @high, inclusive]]."
)


class RenderedProblem(NamedTuple):
    statement: str
    answer: str
    solution: str


def render_problem(graph: Graph, wording_seed: int) -> RenderedProblem:
    """Render `graph`. The same `graph` and `wording_seed` always give the same text."""
    return _Renderer(graph, Random(wording_seed)).render_graph()


class _Renderer:
    """Accumulates the sentences of one statement and the lines of its solution."""

    def __init__(self, graph: Graph, rng: Random) -> None:
        self._graph = graph
        self._rng = rng
        self._name_pool = NamePool(rng)
        self._sentences: list[str] = []
        self._solution_lines: list[str] = []
        self._unknown = Polynomial(self._name_pool.allocate_letter() if graph.hidden_given else "")

    def render_graph(self) -> RenderedProblem:
        root, hidden_given = self._graph
        if hidden_given:
            answer = str(hidden_given.value)
            self._add_reversed_question(root, hidden_given)
        else:
            answer = to_latex(root.value, root.operator.unit)
            self._add_question(root)
        self._solution_lines.append(rf"The answer is $\boxed{{{answer}}}$.")
        statement, solution = " ".join(self._sentences), "\n".join(self._solution_lines)
        return RenderedProblem(normalize_text(statement), answer, normalize_text(solution))

    def _render_template(self, template: str, **values: Any) -> str:
        return fill_placeholders(resolve_choices(template, self._rng), values)

    def _add_question(self, root: Node) -> None:
        phrase = self._render_node(root, (), QuestionNames(self._name_pool))
        if is_sentence(phrase):
            self._sentences.append(phrase)
            return
        templates = _EXPRESSION_QUESTION_TEMPLATES if is_expression(phrase) else _QUESTION_TEMPLATES
        self._sentences.append(self._render_template(self._rng.choices(templates, (2, 1))[0], phrase=phrase))
        if r"\frac" in to_latex(root.value) and not root.operator.unit and not isinstance(root.value, SquareRoot):
            self._sentences[-1] += self._render_template("[[|| Give your answer as a fraction in lowest terms.]]")

    def _add_reversed_question(self, root: Node, hidden_given: HiddenGiven) -> None:
        result = to_latex(root.value, root.operator.unit)
        if hidden_given.proof in (UniquenessProof.LINEAR, UniquenessProof.QUADRATIC):
            symbolic_root = recompute_with(root, hidden_given.path, self._unknown)
            phrase = self._render_node(symbolic_root, (), QuestionNames(self._name_pool))
            expression = to_latex(symbolic_root.value)
            if phrase.startswith(f"${expression} = ") or phrase == f"${expression}$":
                self._solution_lines.pop()  # the statement already shows the equation
            self._solution_lines.append(_render_equation_solution(symbolic_root, root, hidden_given))
        else:
            self._add_uniqueness_argument(root, hidden_given, result)
            phrase = self._render_node(root, (), QuestionNames(self._name_pool))
        if any(map(is_result_clause, root.operator.wordings)):
            clause = phrase
        else:
            clause = _render_result_clause(phrase, result, is_count=root.operator.subject in _DISCRETE_SUBJECTS)
        unknown_phrase = self._render_template(_get_unknown_template(root, hidden_given), k=self._unknown.variable)
        # The last template starts with "Suppose", which must not start two sentences of one statement.
        has_suppose = any(sentence.startswith("Suppose") for sentence in self._sentences)
        template = self._rng.choice(_REVERSED_QUESTION_TEMPLATES[:-1] if has_suppose else _REVERSED_QUESTION_TEMPLATES)
        self._sentences.append(self._render_template(template, clause=clause, phrase=unknown_phrase))

    def _add_uniqueness_argument(self, root: Node, hidden_given: HiddenGiven, result: str) -> None:
        """Add the text for a proof by exhaustive search or by monotonicity."""
        variable = self._unknown.variable
        if hidden_given.search_results:
            candidates, results = zip(*hidden_given.search_results, strict=True)
            self._sentences.append(
                self._render_template(_RANGE_TEMPLATE, k=variable, low=candidates[0], high=candidates[-1])
            )
            result_list = format_list([f"${to_latex(value, root.operator.unit)}$" for value in results])
            self._solution_lines += [
                f"Taking ${variable} = {', '.join(map(str, candidates))}$ in turn gives {result_list}.",
                f"Only ${variable} = {hidden_given.value}$ gives ${result}$. Here is the check for that value.",
            ]
        else:
            comparative = "larger" if hidden_given.proof is UniquenessProof.INCREASING else "smaller"
            self._solution_lines += [
                f"A larger ${variable}$ gives a {comparative} result, so at most one value fits.",
                f"Try ${variable} = {hidden_given.value}$.",
            ]

    def _render_node(self, node: Node, path: Path, names: QuestionNames) -> str:
        """Add the sentences and solution lines of `node`, and return the phrase that names its result."""
        operator, hidden_given = node.operator, self._graph.hidden_given
        wording = resolve_choices(self._rng.choice(self._get_wordings(node, path)), self._rng)
        introduction, _, phrase = wording.rpartition(" >> ")
        statement_values: dict[str, Any] = {}
        solution_values: dict[str, Any] = {}
        # Links are rendered before objects, so that an object is introduced next to the question about it.
        indexes = sorted(
            range(len(node.arguments)), key=lambda index: isinstance(operator.parameter_types[index], type)
        )
        for index in indexes:
            name, argument, argument_path = operator.parameter_names[index], node.arguments[index], (*path, index)
            statement_values[name] = solution_values[name] = get_value(argument)
            if hidden_given and argument_path == hidden_given.path:
                statement_values[name] = self._unknown
            elif isinstance(argument, Node) and argument.operator.object_type:
                self._sentences.append(self._render_node(argument, argument_path, names))
                solution_values |= argument.value._asdict()
            elif isinstance(argument, Node):
                can_inline = not introduction and phrase.endswith(f" of @{name}") and phrase.count("@") == 1
                statement_values[name] = self._render_link(argument, argument_path, can_inline)
        # A wording may use only the template values that follow from literal givens, since other givens can be hidden.
        values = ChainMap(statement_values, node.step.template_values, {"value": self._graph.root.value}, names)
        if introduction:
            self._sentences.append(fill_placeholders(introduction, values))
        phrase = fill_placeholders(phrase, values)
        if node.step.solution_template:
            result = to_latex(node.value, operator.unit) if operator.unit else node.value
            values = ChainMap(node.step.template_values, solution_values, {"value": result}, names)
            self._solution_lines.append(fill_placeholders(node.step.solution_template, values))
        return phrase

    def _get_wordings(self, node: Node, path: Path) -> tuple[str, ...] | list[str]:
        """Return the wordings that are usable for `node` at `path`."""
        operator = node.operator
        if operator.object_type:
            return operator.wordings
        if path:
            return operator.link_phrases
        if len(get_questions(node)) > 1:
            return operator.noun_phrases
        return operator.reversed_wordings if self._graph.hidden_given else operator.question_wordings

    def _render_link(self, node: Node, path: Path, can_inline: bool) -> Polynomial | str:
        """Return the reference to the linked question `node`: its expression if `can_inline`, or a new variable."""
        phrase = self._render_node(node, path, QuestionNames(self._name_pool))
        if can_inline and is_expression(phrase):
            return phrase
        variable = self._name_pool.allocate_letter()
        if is_expression(phrase):
            definition = f"Let ${variable} = {phrase[1:]}."
        else:
            definition = self._render_template("Let $@k$ [[be|be|denote|equal]] @phrase.", k=variable, phrase=phrase)
        self._sentences.append(definition)
        self._solution_lines[-1] += f" So ${variable} = {to_latex(node.value)}$."
        return Polynomial(variable)


def _get_unknown_template(root: Node, hidden_given: HiddenGiven) -> str:
    """Return the template that names the unknown. It states the domain unless that is implied, as for a length."""
    parameter = next(parameter for path, parameter, _ in walk_integer_arguments(root) if path == hidden_given.path)
    subject = root.operator.subject
    is_implicitly_positive = subject in _SUBJECTS_WITH_POSITIVE_GIVENS and not parameter.is_signed
    if hidden_given.proof in (UniquenessProof.LINEAR, UniquenessProof.SEARCH) or is_implicitly_positive:
        return "[[|the value of ]]$@k$"
    if hidden_given.proof is UniquenessProof.QUADRATIC and subject is not Subject.NUMBER_THEORY:
        return "the positive [[value of|number]] $@k$"
    return "the positive integer $@k$"


def _render_result_clause(phrase: str, result: str, is_count: bool) -> str:
    """Return a clause which states that `phrase` equals `result`."""
    if is_expression(phrase):
        return f"{phrase[:-1]} = {result}$"
    result_text = result if result.isdigit() else f"${result}$"
    if is_count and phrase.startswith("the number of ") and result != "1":
        return f"there are exactly {result_text} {phrase.removeprefix('the number of ')}"
    return f"{phrase} {'equals' if ' is ' in phrase else 'is'} {result_text}"


def _render_equation_solution(symbolic_root: Node, root: Node, hidden_given: HiddenGiven) -> str:
    """Return the steps that solve `symbolic_root.value = root.value` for the unknown."""
    left, right = symbolic_root.value, root.value
    text = f"We need ${to_latex(left, root.operator.unit)} = {to_latex(right, root.operator.unit)}$."
    if isinstance(left, SquareRoot):
        left, right = left.square, right.square if isinstance(right, SquareRoot) else right * right
        text += f" Squaring gives ${to_latex(left)} = {to_latex(right)}$."
    solution = f"${left.variable} = {hidden_given.value}$"
    if hidden_given.proof is UniquenessProof.QUADRATIC:
        unknown, other_root = Polynomial(left.variable), hidden_given.other_root
        other_factor = f"({to_latex((unknown - other_root) * other_root.denominator)})" if other_root else left.variable
        product = f"{other_factor}({to_latex(unknown - hidden_given.value)})"
        return f"{text} This rearranges to ${product} = 0$, whose positive root is {solution}."
    if (denominator := left.denominator) > 1:
        left, right = left * denominator, right * denominator
        text += f" Multiplying both sides by {denominator} gives ${to_latex(left)} = {to_latex(right)}$."
    constant, slope = left.coefficients
    if constant != 0:
        operation = f"Subtracting {constant} from" if constant > 0 else f"Adding {-constant} to"
        text += f" {operation} both sides gives ${to_latex(left - constant)} = {to_latex(right - constant)}$."
    if slope != 1:
        text += f" Dividing by ${slope}$ gives {solution}."
    return text
