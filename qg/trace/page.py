"""The page that `--trace` writes: the beam tree, the length penalty, cross-attention and the judge."""

import html
from collections.abc import Iterable, Sequence

from qg.export import pages
from qg.trace.recording import Node, Trace

COLUMN, ROW, BOX = 124, 22, 100
LEAST_DROPPED = 3  # dropped candidates that are drawn in each step; a wide search has too many to show
FATES = {
    "kept": "goes on as a beam",
    "finished": "ends, and joins the finished",
    "dropped": "is not among the best",
    "banned": "would have been kept, but repeats an n-gram",
}


def as_page(trace: Trace) -> str:
    options, answer = trace.options, trace.answer
    legend = " ".join(f'<span class="key {fate}">{fate}</span> {meaning}.' for fate, meaning in FATES.items())
    by_sum = sorted(trace.finished, key=lambda one: -one.log_probability)
    ranking = [
        [
            str(rank),
            str(by_sum.index(one) + 1),
            f"{one.score:.3f}",
            f"{one.log_probability:.3f}",
            str(one.length),
            one.text,
        ]
        for rank, one in enumerate(trace.finished, 1)
    ]
    looks = "".join(
        f'<button data-weights="{" ".join(f"{weight:.4f}" for weight in weights)}">'
        f"{html.escape(token.strip() or '␣')}</button>"
        for token, weights in trace.attention
    )
    body = f"""<p class=passage>{html.escape(trace.context)}</p>
<h2>1. The search, with {options.beams} beams</h2>
<p>Each column is a step (scroll right for more), and a number is a whole path's log-probability.
The winner is bold.
Point at a token to follow its path. {legend}</p>
<p><label>Steps shown <input id=steps type=range min=1 max={len(trace.steps)} value={len(trace.steps)}></label>
<output id=path></output></p>
<div class=scroll>{_tree(trace)}</div>
<h2>2. The length penalty reorders the finished</h2>
<p>Every token lowers the log-probability, so short questions would always win.
The score divides it by length<sup>{options.length_penalty:g}</sup>.</p>
{pages.table(["rank", "rank without penalty", "score", "log-probability", "length", "text"], ranking)}
<h2>3. Where the decoder looks</h2>
<p>Point at a token of the question to see its cross-attention over the prompt, as a mean over layers and heads.</p>
<p id=looks>{looks}</p>
<p id=source class=passage>{"".join(f"<span>{html.escape(token)}</span>" for token in trace.source)}</p>
<h2>4. What the judge answers</h2>
<p><b>{html.escape(trace.question)}</b> <mark>{html.escape(answer.text)}</mark>
Start {answer.start_probability:.2f} × end {answer.end_probability:.2f} = {answer.confidence:.2f};
"no answer" has {answer.no_answer:.2f}.</p>
<h3>The answer starts here</h3>{_shaded((text, start) for text, start, _ in trace.judged)}
<h3>The answer ends here</h3>{_shaded((text, end) for text, _, end in trace.judged)}"""
    return pages.page("How one question was found", body, script="trace.js")


def _shaded(tokens: Iterable[tuple[str, float]]) -> str:
    spans = (
        f'<span title="{p:.3f}" style="background:rgba(234,88,12,{p**0.5:.2f})">{html.escape(text)}</span>'
        for text, p in tokens
    )
    return f"<p class=passage>{''.join(spans)}</p>"


def _shown(nodes: Sequence[Node], beams: int) -> list[Node]:
    dropped = [node for node in nodes if node.fate == "dropped"][: max(LEAST_DROPPED, 8 - beams)]
    return [node for node in nodes if node.fate != "dropped"] + dropped


def _tree(trace: Trace) -> str:
    columns = [_shown(nodes, trace.options.beams) for nodes in trace.steps]
    best = trace.finished[0]
    row = next(
        i
        for i, node in enumerate(columns[best.length - 1])
        if (node.fate, node.score) == ("finished", best.log_probability)
    )
    winner = set()
    for step in reversed(range(best.length)):
        winner.add((step, row))
        row = columns[step][row].parent
    parts = []
    for step, nodes in enumerate(columns):
        x = step * COLUMN + 2
        parts.append(f'<text x="{x}" y="14" class="step">step {step + 1}</text>')
        for row, node in enumerate(nodes):
            y, parent_y, bend = (row + 1) * ROW, (node.parent + 1.5) * ROW - 2, x - (COLUMN - BOX) / 2
            middle = y + ROW / 2 - 2
            curve = f"M{x - COLUMN + BOX} {parent_y}C{bend} {parent_y} {bend} {middle} {x} {middle}"
            edge = f'<path d="{curve}"/>' if step else ""
            parts.append(
                f'<g id="n{step}-{row}" class="{node.fate}{" winner" if (step, row) in winner else ""}" '
                f'data-step="{step + 1}" data-parent="n{step - 1}-{node.parent}" '
                f'data-token="{html.escape(node.token)}">{edge}'
                f'<rect x="{x}" y="{y}" width="{BOX}" height="{ROW - 4}" rx="4"/>'
                f'<text x="{x + 4}" y="{y + 13}">{html.escape(node.token.strip()[:9] or "␣")}</text>'
                f'<text x="{x + BOX - 3}" y="{y + 13}" class="score">{node.score:.1f}</text></g>'
            )
    width, height = len(columns) * COLUMN, (max(map(len, columns)) + 1) * ROW
    return f'<svg id="tree" width="{width}" height="{height}">{"".join(parts)}</svg>'
