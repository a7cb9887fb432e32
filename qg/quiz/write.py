"""Stage 2: a question for each candidate's answer."""

from collections.abc import Mapping
from typing import Any

from qg.quiz.candidate import Candidate
from qg.roles.writer import Writer
from qg.text import shifted


def write(candidates: list[Candidate], writer: Writer, decoding: Mapping[str, Any]) -> list[Candidate]:
    """A model that takes no answers has written its questions already."""
    answers = [(one.context, shifted(one.span, -one.window[0])) for one in candidates if one.span]
    titles = [one.title for one in candidates if one.span]
    questions = iter(writer.quiz_questions(answers, titles, decoding) if answers else ())
    written = [(one, next(questions) if one.span else one.question) for one in candidates]
    return [one.then(f"asked: {question}", question=question) for one, question in written]
