"""Quizzes: readable text, a spreadsheet to edit, Moodle's GIFT, Anki cards and a web page.

Each format gives some characters a meaning. Each writer escapes those, so a user's text stays text.
"""

import csv
import html
import itertools
import re
import string
import textwrap
from collections.abc import Iterable, Iterator
from typing import TextIO

from qg.defaults import MAX_CHOICES
from qg.errors import require
from qg.export.pages import marked, page
from qg.reading.spreadsheet import protect
from qg.records import Passage, Question
from qg.text import neighbourhood, sentence_around

LONGEST_CELL = 30_000  # Excel cuts a cell off at 32,767 characters
LAST_COLUMNS = "confidence answer_start context passage_id title source judge question_id headings page".split()
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def one_line(text: str) -> str:
    return _CONTROL.sub("", " ".join(text.split()))  # a terminal would obey control characters


def _items(passages: Iterable[Passage]) -> Iterator[tuple[Passage, Question]]:
    return ((passage, question) for passage in passages for question in passage.questions)


def _source_sentence(passage: Passage, question: Question) -> str:
    """As HTML, with the answer marked, and where it is from."""
    cited = html.escape(f" ({passage.citation})" if passage.citation else "")
    if question.answer_start is None:
        return cited.strip()
    return marked(passage.context, sentence_around(passage.context, question.span), question.span) + cited


def write_text(passages: Iterable[Passage], file: TextIO) -> None:
    numbers = itertools.count(1)
    for passage in (passage for passage in passages if passage.questions):
        opening = textwrap.shorten(one_line(passage.context[:400]), 90, placeholder=" ...")
        file.write(one_line(f"[{passage.id}] {opening} ({passage.citation})".removesuffix(" ()")) + "\n")
        for question in passage.questions:
            file.write(f"{next(numbers):4}. {one_line(question.question)}\n")
            for number, choice in enumerate(question.choices):
                letter = string.ascii_lowercase[number % 26] * (number // 26 + 1)
                file.write(f"        {letter}) {one_line(choice)}\n")
            if question.answer is not None:
                confidence = "" if question.confidence is None else f"  ({question.confidence:.2f})"
                file.write(f"      Answer: {one_line(question.answer)}{confidence}\n")
        file.write("\n")
        file.flush()


def write_csv(passages: Iterable[Passage], file: TextIO) -> None:
    """One question a row. `generate.py --convert` reads it back."""
    table = csv.writer(file)
    wrong_columns = [f"wrong {number}" for number in range(1, MAX_CHOICES)]
    table.writerow(["question", "answer", *wrong_columns, *LAST_COLUMNS])
    for passage, q in _items(passages):
        context, start = passage.context, q.answer_start
        if len(context) > LONGEST_CELL and start is not None:
            first, last = neighbourhood(context, q.span, LONGEST_CELL // 10)
            context, start = context[first:last], start - first
        require(
            len(q.choices) <= MAX_CHOICES,
            f"{passage.source}: a CSV has room for {MAX_CHOICES} choices, and {q.question[:50]!r} has {len(q.choices)}",
        )
        wrong = [choice for choice in q.choices if choice != q.answer]
        texts = [q.question, q.answer or "", *wrong, *[""] * (len(wrong_columns) - len(wrong))]
        confidence = "" if q.confidence is None else f"{q.confidence:.4f}"
        described = (context, passage.id, passage.title, passage.source, passage.judge, q.id or "")
        table.writerow(
            [
                *map(protect, texts),
                confidence,
                start,
                *map(protect, (*described, " > ".join(passage.headings))),
                passage.page,
            ]
        )


def _gift(text: str) -> str:
    return re.sub(r"[~=#{}:\\]", r"\\\g<0>", one_line(text))


def _gift_option(option: str, right: bool) -> str:
    """One that begins like a weight or a format gets a real format in front. Moodle reads no weight after "="."""
    text = _gift(option)
    return ("=" if right else "~") + (f"[plain]{text}" if text.startswith(("%", "[")) else text)


def _gift_typed(answer: str) -> str:
    """In a typed answer * is a wildcard, -> would make a matching question, and a weight is read, but no format."""
    text = _gift(answer).replace("*", r"\\*").replace("->", "-*>")
    return f"=%100%{text}" if text.startswith("%") else f"={text}"


def write_gift(passages: Iterable[Passage], file: TextIO) -> None:
    for number, (passage, question) in enumerate(_items(passages), 1):
        lines = [_gift_option(choice, choice == question.answer) for choice in question.choices]
        if question.answer and not question.choices:
            lines.append(_gift_typed(question.answer))
        feedback = [f"({passage.citation})"] if passage.citation else []
        if question.answer_start is not None:
            feedback.insert(0, passage.context[slice(*sentence_around(passage.context, question.span))])
        if feedback and lines:
            lines.append(f"####[plain]{_gift(' '.join(feedback))}")
        file.write(
            f"::Question {number}::[plain]{_gift(question.question)} {{"
            + "".join(f"\n{line}" for line in lines)
            + "\n}\n\n"
        )


def write_anki(passages: Iterable[Passage], file: TextIO) -> None:
    def field(markup: str) -> str:  # in a <div>, no line can begin like a comment or a formula
        return f"<div>{one_line(markup)}</div>".translate({ord(c): f"&#{ord(c)};" for c in "[{\\"})

    # No names for the columns: Anki would look for fields of those names, and each language has its own.
    file.write("#separator:tab\n#html:true\n")
    for passage, question in _items(passages):
        options = "".join(f"<li>{html.escape(choice)}</li>" for choice in question.choices)
        front = html.escape(question.question) + (f"<ol type=a>{options}</ol>" if options else "")
        back = f"{html.escape(question.answer or '')}<p><small>{_source_sentence(passage, question)}</small></p>"
        file.write(f"{field(front)}\t{field(back)}\n")


def write_html(passages: Iterable[Passage], file: TextIO) -> None:
    items, key = [], []
    for number, (passage, question) in enumerate(_items(passages), 1):
        answer, source = html.escape(question.answer or ""), _source_sentence(passage, question)
        inputs = [
            f'<label><input type="radio" name="q{number}" value="{html.escape(choice)}"> {html.escape(choice)}</label>'
            for choice in question.choices
        ] or [f'<input type="text" name="q{number}" aria-label="Answer {number}" autocomplete="off">']
        items.append(
            f'<li data-answer="{answer}"><fieldset><legend>{html.escape(question.question)}</legend>'
            f"{''.join(inputs)}</fieldset>"
            f'<p class="feedback"><b class="verdict"></b> {answer}<br><small>{source}</small></p></li>'
        )
        key.append(f"<li><b>{answer}</b><br><small>{source}</small></li>")
    body = (
        f'<form id="quiz"><ol>{"".join(items)}</ol><p class="controls"><button>Check answers</button> '
        '<button type="reset">Start again</button> <button type="button" id="print">Print with key</button> '
        f'<output id="score"></output></p></form><section id="key"><h2>Answer key</h2><ol>{"".join(key)}</ol></section>'
    )
    file.write(page("Quiz", body, script="quiz.js"))
