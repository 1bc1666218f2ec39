from math import isqrt

MAX_COMPLEXITY = 12


def compute_answer(radicand, norm, solution_count=None, bound=None):
    if bound:
        squares = ((y, norm + radicand * y * y) for y in range(1, bound + 1))
        return sum(y for y, square in squares if square > 0 and isqrt(square) ** 2 == square)
    # Descend the Stern-Brocot tree toward the square root. The path visits every convergent, in order.
    lower, upper, values = (isqrt(radicand) - 1, 1), (1, 0), []
    while True:
        x, y = lower[0] + upper[0], lower[1] + upper[1]
        if len(values) >= solution_count and y > sorted(values)[solution_count - 1]:
            return sum(sorted(values)[:solution_count])
        value = x * x - radicand * y * y
        values += [scale * y for scale in range(1, isqrt(abs(norm)) + 1) if value * scale**2 == norm]
        lower, upper = ((x, y), upper) if value < 0 else (lower, (x, y))
