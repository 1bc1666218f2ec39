"""Draws learning curves, each a list of (rollouts, score) pairs, as SVG and as text."""

import math

WIDTH, HEIGHT, MARGIN, LEGEND_WIDTH = 640, 320, 48, 150
COLORS = ("#2563eb", "#6b7280", "#d97706", "#059669", "#9333ea", "#0891b2", "#dc2626")
BAR_WIDTH = 50


def render_svg(title, curves_by_label):
    points = [point for curve in curves_by_label.values() for point in curve]
    max_rollouts, scores = max(rollouts for rollouts, _ in points), [score for _, score in points]
    min_score, max_score = math.floor(min(scores)), math.floor(max(scores)) + 1
    right = WIDTH - MARGIN - LEGEND_WIDTH

    def get_x(rollouts):
        return round(MARGIN + (right - MARGIN) * rollouts / max_rollouts)

    def get_y(score):
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * (score - min_score) / (max_score - min_score))

    elements = [
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        f'<text x="{WIDTH // 2}" y="24">{title}</text>',
        f'<text x="{get_x(max_rollouts / 2)}" y="{HEIGHT - 10}">rollouts</text>',
    ]
    for score in range(min_score, max_score + 1):
        elements.append(f'<path d="M{MARGIN} {get_y(score)}H{right}" stroke="#ddd"/>')
        elements.append(f'<text x="{MARGIN // 2}" y="{get_y(score) + 4}">{score}</text>')
    for rollouts in (max_rollouts * index / 3 for index in range(4)):
        elements.append(f'<text x="{get_x(rollouts)}" y="{HEIGHT - MARGIN + 18}">{rollouts:,.0f}</text>')
    for index, (label, curve) in enumerate(curves_by_label.items()):
        coordinates, color = " ".join(f"{get_x(x)},{get_y(y)}" for x, y in curve), COLORS[index]
        elements.append(f'<polyline points="{coordinates}" fill="none" stroke="{color}" stroke-width="2"/>')
        y = MARGIN + 20 * index
        elements.append(f'<text x="{right + 16}" y="{y}" fill="{color}" text-anchor="start">{label}</text>')
    style = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    start_tag = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" {style}>'
    return "\n".join([start_tag, *elements, "</svg>\n"])


def render_bars(curves_by_label):
    """Return a bar per point. A full bar is the highest score."""
    max_score = max(score for curve in curves_by_label.values() for _, score in curve)
    lines = []
    for label, curve in curves_by_label.items():
        lines.append(label)
        for rollouts, score in curve:
            bar = "█" * round(BAR_WIDTH * score / max_score)
            lines.append(f"{rollouts:8,.0f} rollouts {bar:·<{BAR_WIDTH}} {score:.2f}")
    return "\n".join(lines)
