"""The judge: a span-QA model that answers a question from its context, and says how sure it is.

Megela et al. call a question good if this model is confident of some answer. Spans and scores are those of the
question-answering pipeline in transformers 4.28, which the paper's figures come from.
"""

import functools
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qg import defaults
from qg.checkpoints.checkpoint import Checkpoint, load
from qg.errors import PassageError, UserError
from qg.hardware.devices import check_precision, pick_device
from qg.hardware.workers import map_batches
from qg.language.readable import check_english
from qg.models.bert import Bert
from qg.nn.fast import speed_up
from qg.records import Answer
from qg.roles.windows import SpanSettings, Window, windows
from qg.text import HANGUL, UNSPACED, Span, overlap, word_spans
from qg.tokenizers.spelling import Speller
from qg.tokenizers.tokenizer import Encoding

BATCH_TOKENS = 1200
PAIRS_AT_ONCE = 1024  # bounds the memory that token offsets take
_JOINED_SCRIPT = re.compile(f"[{UNSPACED}{HANGUL}]")

Pair = tuple[str, str] | Mapping[str, str]  # with the keys "question" and "context"


class _Best(NamedTuple):
    """A window's likeliest span, as tokens of the context."""

    first: int
    last: int
    start_probability: float
    end_probability: float
    no_answer: float


class Judge:
    def __init__(
        self,
        model: str | os.PathLike[str] | Checkpoint = defaults.JUDGE,
        precision: str = "auto",
        device: str | None = None,
    ) -> None:
        """`model` is a hub name or a folder. Training passes its own checkpoint, which is used as it is."""
        if isinstance(model, Checkpoint):
            checkpoint, self.name = model, model.card.name
        else:
            place = pick_device(device)
            check_precision(precision, place)
            checkpoint, self.name = load(model, Bert), str(model)
            speed_up(checkpoint.model, precision, place)
        assert isinstance(checkpoint.model, Bert)
        self.model, self.tokenizer = checkpoint.model, checkpoint.tokenizer
        self.settings = SpanSettings(**{"window": min(SpanSettings.window, self.model.window)} | checkpoint.card.span)
        self.speller = Speller(self.tokenizer)

    def answer(self, pairs: Iterable[Pair], language: str | None = None) -> list[Answer]:
        """For each (question, context), the likeliest span of the context. `language` overrules the one detected."""
        given = [pairs] if isinstance(pairs, Mapping | str) or not isinstance(pairs, Iterable) else list(pairs)
        is_one_pair = len(given) == 2 and all(isinstance(part, str) for part in given)
        checked = [_pair(pair, number) for number, pair in enumerate([given] if is_one_pair else given, 1)]
        if self.name == defaults.JUDGE:
            for context in dict.fromkeys(context for _, context in checked):
                self.check_language(context, language)
        return self.find(checked)

    def find(self, pairs: list[tuple[str, str]]) -> list[Answer]:
        """`answer`, for text that has been checked."""
        return [a for at in range(0, len(pairs), PAIRS_AT_ONCE) for a in self._answer(pairs[at : at + PAIRS_AT_ONCE])]

    def _answer(self, pairs: list[tuple[str, str]]) -> list[Answer]:
        encode = functools.cache(self.tokenizer.encode_with_offsets)  # a context usually has several questions
        views = [windows(self.tokenizer, question, encode(context), self.settings) for question, context in pairs]
        flat = [window for view in views for window in view]
        found = iter(
            map_batches(self._best_spans, flat, lambda w: len(w.ids), self.model.device, 64, BATCH_TOKENS, "judging")
        )
        answers = []
        for (_, context), view in zip(pairs, views, strict=True):
            spans = [next(found) for _ in view]
            best = max(spans, key=lambda span: span.start_probability * span.end_probability)
            start, end = (
                _whole_words(context, encode(context), best.first, best.last) if encode(context).ids else (0, 0)
            )
            no_answer = min(span.no_answer for span in spans)  # a context says nothing only if no window does
            answers.append(Answer(context[start:end], start, best.start_probability, best.end_probability, no_answer))
        return answers

    def weigh(self, items: list[tuple[str, str, Span]]) -> list[Answer]:
        """For each (question, context, span), that span with the probabilities that the answer starts and ends in it.

        This is for a clause, which may be longer than any answer that the judge gives, and has many fair edges.
        """
        views = []
        for question, context, span in items:
            encoding = self.tokenizer.encode_with_offsets(context)
            inside = {at for at, token in enumerate(encoding.spans) if overlap(token, span)}
            window = max(
                windows(self.tokenizer, question, encoding, self.settings),
                key=lambda w: len(inside.intersection(w.tokens)),
            )
            views.append(
                (window, [window.offset + at - window.tokens.start for at in inside.intersection(window.tokens)])
            )

        def run(batch: list[tuple[Window, list[int]]]) -> list[list[float]]:
            found = zip(batch, self.probabilities([window for window, _ in batch]).cpu(), strict=True)
            return [[*both[:, columns].sum(dim=1).tolist(), float(both[:, 0].prod())] for (_, columns), both in found]

        found = map_batches(run, views, lambda view: len(view[0].ids), self.model.device, 64, BATCH_TOKENS, "judging")
        return [
            Answer(context[slice(*span)], span[0], *own) for (_, context, span), own in zip(items, found, strict=True)
        ]

    def probabilities(self, batch: list[Window]) -> Tensor:
        """Of the answer starting and ending at each token: (windows, 2, longest). Token 0 stands for "no answer"."""
        logits = self.model([window.ids for window in batch], [window.offset for window in batch])
        columns = torch.arange(logits.shape[2])
        first, count = torch.tensor([(window.offset, len(window.tokens)) for window in batch]).T[:, :, None]
        allowed = ((columns >= first) & (columns < first + count)) | (columns == 0)
        return logits.masked_fill(~allowed[:, None].to(logits.device), -torch.inf).softmax(dim=2)

    def _best_spans(self, batch: list[Window]) -> list[_Best]:
        probabilities = self.probabilities(batch).cpu()
        no_answer = probabilities[:, :, 0].prod(dim=1)
        probabilities[:, :, 0] = 0
        start, end = probabilities.unbind(1)
        longest = self.settings.longest_answer
        ends = torch.nn.functional.pad(end, (0, longest - 1)).unfold(1, longest, 1)  # (windows, first token, length)
        best = (start[:, :, None] * ends).flatten(1).argmax(dim=1).tolist()
        found = []
        for row, (window, cell) in enumerate(zip(batch, best, strict=True)):
            first, more = divmod(cell, longest)
            token = max(0, first - window.offset) + window.tokens.start
            found.append(
                _Best(
                    token, token + more, float(start[row, first]), float(end[row, first + more]), float(no_answer[row])
                )
            )
        return found

    def check_language(self, text: str, language: str | None) -> None:
        if script := self.speller.unreadable_script(text):
            raise PassageError(f"{self.name} cannot read {script} text: choose a judge that can with `judge`")
        check_english(self.name, text, language, "judge")


def _pair(given: Any, number: int) -> tuple[str, str]:
    match given:
        case [str(question), str(context)] | {"question": str(question), "context": str(context)}:
            return question, context
    raise UserError(f"pair {number} must be a question and a context, both text, not {given!r:.60}")


def _whole_words(context: str, encoding: Encoding, first: int, last: int) -> Span:
    """Widen tokens to their words: not over punctuation, nor in scripts whose "words" hold particles or clauses."""
    start, end = encoding.spans[first][0], encoding.spans[last][1]
    offset = encoding.words[first][0]
    for a, b in word_spans(context[offset : encoding.words[last][1]]):
        if not _JOINED_SCRIPT.search(context, offset + a, offset + b):
            start = offset + a if offset + a < start < offset + b else start
            end = offset + b if offset + a < end < offset + b else end
    return start + len(context[start:end]) - len(context[start:end].lstrip()), end
