"""Line charts as SVG: the loss curve and the threshold curves."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

COLOURS = ("#2563eb", "#ea580c", "#16a34a", "#9333ea", "#db2777", "#57534e")
WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 560, 340, 60, 20, 16, 48
MOST_POINTS = 500

Points = Sequence[tuple[float, float]]


def _ticks(high: float) -> list[float]:
    """About five round numbers from 0 to `high` or just over."""
    rough = max(high, 1e-9) / 5
    step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    return [i * step for i in range(max(1, math.ceil(high / step - 1e-9)) + 1)]


def line_chart(lines: Mapping[str, Points], x_label: str, y_label: str) -> str:
    xs, ys = (_ticks(max(point[axis] for points in lines.values() for point in points)) for axis in (0, 1))

    def x(value: float) -> float:
        return round(LEFT + value / xs[-1] * (WIDTH - LEFT - RIGHT), 1)

    def y(value: float) -> float:
        return round(HEIGHT - BOTTOM - value / ys[-1] * (HEIGHT - TOP - BOTTOM), 1)

    height = HEIGHT + 18 * len(lines)
    parts = [f'<rect width="{WIDTH}" height="{height}" fill="white"/>']
    for tick in ys:
        parts.append(
            f'<path d="M{LEFT} {y(tick)}H{WIDTH - RIGHT}" stroke="#ddd"/>'
            f'<text x="{LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>'
        )
    parts += [f'<text x="{x(tick)}" y="{HEIGHT - BOTTOM + 18}" text-anchor="middle">{tick:g}</text>' for tick in xs]
    parts.append(f'<text x="{x(xs[-1] / 2)}" y="{HEIGHT - 12}" text-anchor="middle">{html.escape(x_label)}</text>')
    parts.append(
        f'<text transform="translate(16 {y(ys[-1] / 2)}) rotate(-90)" text-anchor="middle">'
        f"{html.escape(y_label)}</text>"
    )
    for number, (name, points) in enumerate(lines.items()):
        colour = COLOURS[number % len(COLOURS)]
        path = " ".join(f"{x(a)},{y(b)}" for a, b in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x(a)}" cy="{y(b)}" r="3" fill="{colour}"/>' for a, b in points if len(points) < 30]
        parts.append(f'<text x="{LEFT}" y="{HEIGHT + 18 * number + 8}" fill="{colour}">● {html.escape(name)}</text>')
    style = f'width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {style}>{"".join(parts)}</svg>\n'


def loss_chart(log: Sequence[dict[str, Any]]) -> str:
    """Training and validation loss by step, like Figure 1 of Megela et al. Long runs are averaged in groups."""
    size = math.ceil(len(log) / MOST_POINTS)
    groups = [log[at : at + size] for at in range(0, len(log), size)]
    lines = {
        "training": [(group[-1]["step"], sum(record["loss"] for record in group) / len(group)) for group in groups]
    }
    if validated := [(record["step"], record["validation_loss"]) for record in log if "validation_loss" in record]:
        lines["validation"] = validated
    return line_chart(lines, "step", "loss")
