"""Carries out the operations in every order."""

MAX_COMPLEXITY = 20


def compute_answer(numbers, symbols):
    expressions = {(tuple(numbers), tuple(symbols))}
    for _ in symbols:
        expressions = {
            ((*values[:i], apply_operation(symbol, *values[i : i + 2]), *values[i + 2 :]), rest[:i] + rest[i + 1 :])
            for values, rest in expressions
            for i, symbol in enumerate(rest)
        }
    return sum(values[0] for values, _ in expressions)


def apply_operation(symbol, left, right):
    return {"+": left + right, "-": left - right}.get(symbol, left * right)
