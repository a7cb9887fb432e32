"""A question and a context as input for span QA. A long context is read through windows that overlap."""

from dataclasses import dataclass
from typing import NamedTuple

from qg.errors import PassageError, require
from qg.tokenizers.tokenizer import Encoding, Tokenizer

LEAST_CONTEXT = 16  # tokens that a question must leave free


@dataclass(frozen=True)
class SpanSettings:
    window: int = 384
    overlap: int = 128
    longest_answer: int = 15  # all three count tokens


class Window(NamedTuple):
    ids: list[int]
    offset: int  # where the context's tokens start in `ids`
    tokens: range  # which of the context's tokens they are


def fits_window(tokenizer: Tokenizer, question: str, settings: SpanSettings) -> bool:
    return len(tokenizer.frame_pair(tokenizer.encode(question.strip()), [])[0]) + LEAST_CONTEXT <= settings.window


def windows(tokenizer: Tokenizer, question: str, context: Encoding, settings: SpanSettings) -> list[Window]:
    asked = tokenizer.encode(question.strip())
    room = settings.window - len(tokenizer.frame_pair(asked, [])[0])
    require(
        room >= LEAST_CONTEXT,
        f"the question {question[:40]!r}... is too long for the judge's window of {settings.window} tokens",
        PassageError,
    )
    overlap = min(settings.overlap, room * 2 // 3)  # so that the windows advance, however long the question
    starts = range(0, max(1, len(context.ids) - overlap), room - overlap)
    parts = [range(start, min(start + room, len(context.ids))) for start in starts]
    return [Window(*tokenizer.frame_pair(asked, context.ids[part.start : part.stop]), part) for part in parts]
