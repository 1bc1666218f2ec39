"""Divides two evidence probabilities, each computed by recursion over the urn's contents."""

from functools import cache

MAX_COMPLEXITY = 12


def compute_answer(ball_count, minimum, maximum, max_green_count, draws, truth_odds):
    next_colors = {"red": "blue", "blue": "green" if max_green_count else "red", "green": "red"}

    @cache
    def compute_likelihood(events, red, blue, green):
        if not events:
            return 1.0
        (kind, stated_color), total = events[0], 0.0
        for color, count in (("red", red), ("blue", blue), ("green", green)):
            if count == 0 or (kind in ("remove", "observe") and color != stated_color):
                continue
            urn = {"red": red, "blue": blue, "green": green}
            urn[color] += {"observe": 0, "duplicate": 1}.get(kind, -1)
            urn[next_colors[color]] += kind == "swap"
            factor = (
                (truth_odds if color == stated_color else 1) / (truth_odds + 1 + bool(max_green_count))
                if kind == "report"
                else 1
            )
            total += count / (red + blue + green) * factor * compute_likelihood(events[1:], **urn)
        return total

    evidence = tuple(map(tuple, draws))
    joint, marginal = (
        sum(
            compute_likelihood(events, red, ball_count - red - green, green)
            for red in range(minimum, maximum + 1)
            for green in range(1, max_green_count + 1) or [0]
        )
        for events in ((*evidence, ("observe", "red")), evidence)
    )
    return joint / marginal
