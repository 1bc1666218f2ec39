"""Solves an expression tree for its hidden leaf (the unknown), and proves that the solution is unique."""

from .arithmetic import (
    Expression,
    Leaf,
    Number,
    Operation,
    apply_operator,
    evaluate_tree,
    format_equation,
    format_expression,
    format_number,
    get_leaves,
    replace_leaves,
)

_INVERSE_SYMBOLS = {"+": "-", "-": "+", "*": "/", "/": "*"}


def substitute_variable(tree: Expression, hidden_leaf: str, variable: str) -> tuple[Expression, list[str]]:
    """Rename the leaf `hidden_leaf` to `variable`, and evaluate every subtree that does not contain it.

    Return the simplified tree, and the formatted equation of each evaluated operation.
    """
    equations: list[str] = []
    renamed_tree = replace_leaves(
        tree, lambda leaf: Leaf(leaf.value, variable if hidden_leaf and leaf.name == hidden_leaf else "")
    )
    return _fold_constants(renamed_tree, equations), list(dict.fromkeys(equations))


def solve_equation(expression: Expression, variable: str) -> list[str] | None:
    """Return the solution lines that compute `variable` from the value of `expression` (see `substitute_variable`).

    Return None unless the solution is unique: either `variable` occurs once and every operation is invertible,
    or `expression` is linear in it with a nonzero slope.
    """
    result = evaluate_tree(expression)
    lines = [f"The problem tells us that {format_expression(expression)} = {format_number(result)}."]
    if _count_variables(expression) > 1:
        coefficients = _compute_linear_coefficients(expression)
        if coefficients is None or coefficients[0] == 0:
            return None
        simplified_expression = _build_linear_expression(*coefficients, Leaf(0, variable))
        if format_expression(simplified_expression) != format_expression(expression):
            lines.append(
                f"Collecting terms gives {format_expression(simplified_expression)} = {format_number(result)}."
            )
        expression = simplified_expression
    if not _count_variables(expression):
        return None
    while isinstance(expression, Operation):
        is_left_unknown = _count_variables(expression.left) > 0
        unknown_operand = expression.left if is_left_unknown else expression.right
        inverse_operation = _invert_operation(expression, Leaf(result), is_left_unknown)
        left, right = evaluate_tree(inverse_operation.left), evaluate_tree(inverse_operation.right)
        if inverse_operation.symbol in "*/" and 0 in (left, right):
            return None
        lines.append(
            f"So {format_expression(unknown_operand)} = {format_equation(inverse_operation.symbol, left, right)}."
        )
        expression, result = unknown_operand, apply_operator(inverse_operation.symbol, left, right)
    return lines


def get_solving_operation(operation: Operation, hidden_leaf: str) -> Operation:
    """Return the operation that a solver performs: the inverse if `operation` contains `hidden_leaf`, else itself."""
    is_left_unknown, is_right_unknown = (
        bool(hidden_leaf) and any(leaf.name == hidden_leaf for leaf in get_leaves(operand))
        for operand in (operation.left, operation.right)
    )
    if is_left_unknown or is_right_unknown:
        return _invert_operation(operation, operation, is_left_unknown)
    return operation


def _invert_operation(operation: Operation, result: Expression, is_left_unknown: bool) -> Operation:
    """Return the operation that computes the unknown operand of `operation` from `result` and the known operand."""
    known_operand = operation.right if is_left_unknown else operation.left
    if is_left_unknown or operation.symbol in "+*":
        return Operation(_INVERSE_SYMBOLS[operation.symbol], result, known_operand)
    return Operation(operation.symbol, known_operand, result)


def _count_variables(tree: Expression) -> int:
    return sum(bool(leaf.name) for leaf in get_leaves(tree))


def _fold_constants(tree: Expression, equations: list[str]) -> Expression:
    """Evaluate every subtree that has no named leaf, and append each evaluated operation to `equations`."""
    if isinstance(tree, Leaf):
        return tree
    left, right = _fold_constants(tree.left, equations), _fold_constants(tree.right, equations)
    if isinstance(left, Operation) or isinstance(right, Operation) or left.name or right.name:
        return Operation(tree.symbol, left, right)
    equations.append(format_equation(tree.symbol, left.value, right.value))
    return Leaf(apply_operator(tree.symbol, left.value, right.value))


def _compute_linear_coefficients(tree: Expression) -> tuple[Number, Number] | None:
    """Return the slope and the intercept of `tree`, or None if it is not linear in its variable."""
    if isinstance(tree, Leaf):
        return (1, 0) if tree.name else (0, tree.value)
    left, right = _compute_linear_coefficients(tree.left), _compute_linear_coefficients(tree.right)
    if left is None or right is None:
        return None
    if tree.symbol in "+-":
        return apply_operator(tree.symbol, left[0], right[0]), apply_operator(tree.symbol, left[1], right[1])
    if tree.symbol == "*" and left[0] == 0:
        left, right = right, left
    if right[0] != 0:
        return None
    return apply_operator(tree.symbol, left[0], right[1]), apply_operator(tree.symbol, left[1], right[1])


def _build_linear_expression(slope: Number, intercept: Number, variable: Leaf) -> Expression:
    term = variable if abs(slope) == 1 else Operation("*", Leaf(abs(slope)), variable)
    if slope < 0:
        return Operation("-", Leaf(intercept), term)
    return Operation("+" if intercept > 0 else "-", term, Leaf(abs(intercept))) if intercept else term
