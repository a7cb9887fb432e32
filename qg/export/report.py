"""Evaluation results for people: the same tables as text and as a web page, which adds curves and examples."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from qg.evaluation.comparison import Figure, System
from qg.evaluation.metrics.judged import CONFIDENCES, share_above
from qg.evaluation.metrics.rouge import best_rouge
from qg.evaluation.metrics.tokens import Tokens
from qg.export import pages
from qg.export.charts import line_chart
from qg.export.quizzes import one_line
from qg.text import Span, neighbourhood

EXAMPLES = 5
CIRCULAR = "circular: this judge also filtered the questions, so it favours them. Score them with another `judge`."


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(systems: Sequence[System]) -> list[Table]:
    names = list(dict.fromkeys(name for system in systems for name in system.figures))
    found = []
    for kind, sign in (("product", "×"), ("sum", "+")):
        if own := [name for name in names if name.startswith(f"{kind}>")]:
            rows = [
                [
                    _marked(system.name, system.figures[own[0]]),
                    *(_cell(system.figures[name], "%") for name in own),
                ]
                for system in systems
            ]
            title = f"Questions above each threshold, by {kind} (start {sign} end probability)"
            found.append(Table(title, ["threshold", *(name.split(">")[1] for name in own)], rows))
    if metrics := [name for name in names if ">" not in name]:
        figures = {name: [system.figures.get(name) for system in systems] for name in metrics}
        rows = [[name, *(_marked(_cell(f), f) if f else "-" for f in own)] for name, own in figures.items()]
        found.append(Table("Metrics", ["metric", *(system.name for system in systems)], rows))
    return found


def _marked(text: str, figure: Figure) -> str:
    return f"{text} (circular)" if figure.circular else text


def _cell(figure: Figure, unit: str = "") -> str:
    interval = f" [{figure.interval[0]:.1f}, {figure.interval[1]:.1f}]" if figure.interval else ""
    return f"{figure.value:.2f}{unit}{interval}" + ("" if figure.p_value is None else f" p={figure.p_value:.3f}")


def notes(systems: Sequence[System]) -> list[str]:
    figures = [(name.split(">")[0], figure) for system in systems for name, figure in system.figures.items()]
    found = [system.matching.words for system in systems if system.matching]
    if any(figure.circular for _, figure in figures):
        found.append(CIRCULAR)
    if any(figure.interval for _, figure in figures):
        paired = f"; p is paired, against {systems[0].name}" if any(f.p_value for _, f in figures) else ""
        found.append(f"[..] is a 95% bootstrap interval{paired}")
    return found + list(dict.fromkeys(f"{name}: {figure.signature}" for name, figure in figures))


def as_text(found: Sequence[Table], remarks: Sequence[str]) -> str:
    lines = []
    for title, header, rows in found:
        cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += [
            title,
            *("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells),
            "",
        ]
    return "\n".join([*lines, *map(one_line, remarks)]) + "\n"


def as_page(systems: Sequence[System], tokens: Tokens) -> str:
    parts = [f"<h2>{html.escape(title)}</h2>{pages.table(header, rows)}" for title, header, rows in tables(systems)]
    parts += [f"<p class=note>{html.escape(note)}</p>" for note in notes(systems)]
    if judged := [system for system in systems if system.answers]:
        parts.append("<h2>Threshold curves</h2>")
        for kind, top in zip(CONFIDENCES, (1, 2), strict=True):
            thresholds = [top * i / 40 for i in range(41)]
            lines = {s.name: [(t, share_above(s.answers, kind, t, "").value) for t in thresholds] for s in judged}
            parts.append(line_chart(lines, f"threshold on the {kind}", "% of questions above it"))
    for system in systems:
        by, examples = _by_confidence(system) if system.answers else _by_rouge(system, tokens)
        examples.sort(key=lambda example: -example.score)
        count = min(EXAMPLES, (len(examples) + 1) // 2)
        for title, shown in (("best", examples[:count]), ("worst", examples[count:][: -count - 1 : -1])):
            parts.append(
                f"<h2>{html.escape(system.name)}: {title} by {by}</h2><table>{''.join(map(_row, shown))}</table>"
            )
    return pages.page("Question generation report", "\n".join(parts))


class Example(NamedTuple):
    score: float
    question: str
    remark: str
    context: str
    answer: Span | None


def _by_confidence(system: System) -> tuple[str, list[Example]]:
    return "the judge's confidence", [
        Example(
            answer.confidence,
            question.question,
            f"intended answer: {question.answer}" if question.answer else "",
            passage.context,
            answer.span,
        )
        for passage, answers in zip(system.passages, system.answers, strict=True)
        for question, answer in zip(passage.questions, answers, strict=True)
    ]


def _by_rouge(system: System, tokens: Tokens) -> tuple[str, list[Example]]:
    best = best_rouge(
        "L", [m.prediction.question for m in system.matches], [m.references for m in system.matches], tokens
    )
    return "ROUGE-L", [
        Example(
            score,
            m.prediction.question,
            f"reference: {m.references[scoring]}",
            m.passage.context,
            None if m.question.answer_start is None else m.question.span,
        )
        for (score, scoring), m in zip(best, system.matches, strict=True)
    ]


def _row(example: Example) -> str:
    span = example.answer or (0, 0)
    text = pages.marked(example.context, neighbourhood(example.context, span, 1200), span)
    question = f"<b>{html.escape(example.question)}</b><br><small>{html.escape(example.remark)}</small>"
    return f"<tr><td>{example.score:.2f}</td><td class=question>{question}</td><td class=passage>{text}</td></tr>"
