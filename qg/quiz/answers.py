"""What a sentence offers to ask about: the answers that a model picks, and then those that stand out by their look."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from qg.quiz.mentions import mentions
from qg.records import Task
from qg.roles.writer import Writer
from qg.text import Span, occurrences, overlap

QUESTIONS_PER_SENTENCE = 5  # from a model that takes no answers


class Subject(NamedTuple):
    """An answer to ask for or, from a model that takes no answers, a question."""

    span: Span | None
    question: str = ""
    look: str = ""  # "figure", "name" or "phrase"; empty if a model chose it


def subjects(sentences: list[tuple[str, Span]], writer: Writer, decoding: Mapping[str, Any]) -> list[list[Subject]]:
    if Task.ANSWER_AWARE not in writer.prompts:
        texts = [text[slice(*span)] for text, span in sentences]
        written = writer.questions_about(texts, QUESTIONS_PER_SENTENCE, decoding)
        return [[Subject(None, question.question) for question in questions] for questions in written]
    found, prompter = [], writer.prompter(Task.ANSWER_AWARE)
    for picked, (text, sentence) in zip(_picked(sentences, writer), sentences, strict=True):
        looks = {mention.span: mention.look for mention in mentions(text, sentence) if mention.span not in picked}
        spans = [span for span in _different([*picked, *looks]) if prompter.fits(text, span)]
        found.append([Subject(span, look=looks.get(span, "")) for span in spans])
    return found


def _picked(sentences: list[tuple[str, Span]], writer: Writer) -> list[list[Span]]:
    """The answers that the model itself picks from each sentence, as far as they are really in it."""
    if Task.ANSWERS not in writer.prompts:
        return [[] for _ in sentences]
    starts = [(text, (start, start + 1)) for text, (start, _) in sentences]  # a whole sentence may not fit the window
    written = writer.write(Task.ANSWERS, starts, writer.options(Task.ANSWERS, {}, returns=3))
    return [
        [
            (start + at, start + at + len(item["answer"]))
            for item in items
            for at in occurrences(text[start:end], item["answer"])[:1]
        ]
        for (text, (start, end)), items in zip(sentences, written, strict=True)
    ]


def _different(spans: list[Span]) -> list[Span]:
    """Spans that differ only at their edges would get the same question, so the first stands for them all."""
    kept: list[Span] = []
    for span in spans:
        if all(3 * overlap(span, other) < max(span[1] - span[0], other[1] - other[0]) for other in kept):
            kept.append(span)
    return kept
