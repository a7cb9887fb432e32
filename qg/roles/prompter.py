"""Filling in a task's prompt, and reading the reply. Training and generation both go through this file."""

import bisect
import re
from collections.abc import Iterator, Sequence

from qg.checkpoints.prompts import FIELD, FIELDS, SEPARATOR, Prompt
from qg.errors import PassageError, UserError, require
from qg.text import Span, neighbourhood, sentence_around, sentences, trim
from qg.tokenizers.spelling import LOST, Speller
from qg.tokenizers.tokenizer import Tokenizer

_MOST_CHARACTERS_PER_TOKEN = 12
LONGEST_TITLE = 80  # characters


class Prompter:
    """A prompt and a tokenizer: text in, ids out, and back."""

    def __init__(self, prompt: Prompt, speller: Speller, window: int) -> None:
        """`window` is the most that the model may be given; the task's own is the usual size."""
        self.prompt, self.speller, self.window, self.widest = (
            prompt,
            speller,
            min(window, prompt.window or window),
            window,
        )
        self.tokenizer: Tokenizer = speller.tokenizer
        for name in sorted(prompt.fields - set(FIELDS)):
            raise UserError(f"`template` has the unknown field {{{name}}}: use {', '.join(f'{{{f}}}' for f in FIELDS)}")
        require(
            prompt.fields - {"answer", "title", "question"},
            "`template` must have a place for the text, such as {context}",
        )
        for marker in prompt.markers:
            require(
                marker in self.tokenizer.controls, f"the template uses {marker}, which is not a token of this model"
            )
        self.room = self.window - len(self._render("", (0, 0)))
        require(self.room >= 8, f"the template leaves no room for text in a window of {self.window} tokens")

    def encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(self.speller.simplify(text))

    def whole(self, context: str) -> list[int]:
        return self._render(context, (0, len(context)))

    def around(self, context: str, span: Span, reserve: int = 0, title: str = "", question: str = "") -> list[int]:
        """The prompt for a span, with as much of the context round it as fits, leaving `reserve` tokens free."""
        size, usual = self.window * _MOST_CHARACTERS_PER_TOKEN, self.window
        if self.widest > usual:  # a long answer must not crowd out its context
            bare = self._render(context[slice(*span)], (0, span[1] - span[0]), title, question)
            usual = min(self.widest, max(usual, 2 * len(bare)))
        window = usual - reserve
        while True:
            start, end = neighbourhood(context, span, size)
            source = self._render(context[start:end], (span[0] - start, span[1] - start), title, question)
            if len(source) <= window:
                return source
            require(size > 0, f"the answer is too long for the model's window of {usual} tokens", PassageError)
            size = int(min(size, end - start) * 0.9 * max(0, window) / len(source))

    def fits(self, context: str, span: Span) -> bool:
        """Whether `around` has room for a span. Only a long one needs trying."""
        try:
            return 2 * len(context[slice(*span)].encode()) < self.room or bool(self.around(context, span))
        except PassageError:
            return False

    def pieces(self, context: str) -> list[Span]:
        """A context cut into spans that each fit the window: at sentences, or inside one that is too long itself."""
        if len(context) <= self.window * _MOST_CHARACTERS_PER_TOKEN and len(self.whole(context)) <= self.window:
            return [(0, len(context))]
        starts = [start for start, _ in sentences(context)]
        return list(self._pieces(context, starts))

    def _pieces(self, context: str, sentence_starts: list[int]) -> Iterator[Span]:
        start, size = 0, self.room * 5
        while start < len(context):
            end = min(start + size, len(context))
            if end < len(context):
                sentence = sentence_starts[bisect.bisect_right(sentence_starts, end) - 1]
                end = next(cut for cut in (sentence, context.rfind(" ", start, end), end) if cut > start)
            used = len(self.whole(context[start:end])) - (self.window - self.room)
            # The next try is sized by how many characters a token held in this one.
            size = max(
                1, min(int((end - start) * 0.95 * self.room / max(used, 1)), self.room * _MOST_CHARACTERS_PER_TOKEN)
            )
            if used <= self.room or end - start == 1:
                if context[start:end].strip():
                    yield trim(context, start, end)
                start = end

    def _render(self, context: str, span: Span, title: str = "", question: str = "") -> list[int]:
        fields = self.prompt.fields
        sentence = sentence_around(context, span) if fields & {"sentence", "nearby"} else span
        middle = span if "answer" in fields else sentence
        before = (
            sentence_around(context, (max(0, sentence[0] - 2), sentence[0]), 300) if "nearby" in fields else sentence
        )
        # Nothing marks the answer there, so a sentence that holds it a second time is left out.
        nearby = sentence[0] if context[slice(*span)] in context[before[0] : sentence[0]] else before[0]
        values = {
            "title": title[:LONGEST_TITLE],
            "question": question,
            "nearby": context[nearby : sentence[1]],
            "context": context.strip(),
            "answer": context[slice(*span)],
            "sentence": context[slice(*sentence)],
            "left": context[: middle[0]].lstrip(),
            "right": context[middle[1] :].rstrip(),
        }

        def fill(part: str) -> str:
            return self.speller.simplify(FIELD.sub(lambda match: values[match[1]], part))

        return self.tokenizer.frame(self.tokenizer.encode_marked(self.prompt.template, fill))

    def target(self, items: Sequence[str], end: int) -> list[int]:
        """What the model should write. A separator closes every item, the last one too."""
        closing = self.tokenizer.encode_marked(self.prompt.separator or "")
        ids = self.tokenizer.frame([id for item in items for id in self.encode(item) + closing])
        return ids if ids[-1:] == [end] else [*ids, end]

    def parse(self, tokens: Sequence[int], context: str, cut_off: bool = False) -> list[dict[str, str]]:
        """The items that the model wrote, each with its "question", "answer" or both, spelled as the context spells."""
        separator = self.tokenizer.controls.get(self.prompt.separator or SEPARATOR)
        groups: list[list[int]] = [[]]
        for token in tokens:
            if token == separator:
                groups.append([])
            else:
                groups[-1].append(token)
        texts = [self.tokenizer.decode(group, unknown=LOST) for group in groups]
        if self.prompt.separator and separator is None:
            texts = texts[0].split(self.prompt.separator)
        if cut_off and len(texts) > 1:  # the length limit fell inside the last item
            texts.pop()
        layout = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.prompt.item))
        texts = [" ".join(self.speller.restore(text, context).split()) for text in texts]
        only = FIELD.findall(self.prompt.item)[0]
        return [match.groupdict() if (match := re.fullmatch(layout, text)) else {only: text} for text in texts if text]
