"""The picker: which spans of a document are worth asking about.

It is a small head on the writer's own encoder, so it costs one reading of the text and no second model. Beside each
token's vector it sees a few cues from the whole document, such as how often the word comes and whether it is new here.
It gives the odds that an answer starts at each token, and then where that answer would end.
"""

import bisect
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from qg.checkpoints.tensors import TensorFile
from qg.hardware.workers import map_batches
from qg.records import Passage
from qg.roles.prompter import LONGEST_TITLE
from qg.roles.writer import Writer
from qg.text import Span, sentences, shifted, spread, trim, word_spans, words

STRETCH = 1300  # characters of a passage that are read at once
WINDOW = 440  # the most tokens that they may come to
LONGEST_ANSWER = 44  # tokens
CUES, HIDDEN = 5, 192
BATCH_TOKENS = 1500


class Piece(NamedTuple):
    """A stretch of a passage, as the head sees it."""

    passage: int
    source: list[int]  # the heading, the stretch, and the end token
    offset: int  # where the stretch starts in the source
    spans: list[Span]  # of its tokens in the passage
    cues: Tensor  # (tokens, CUES); the first says that the token is bold or defined
    may_start: Tensor  # (tokens,)
    may_end: Tensor  # (tokens, LONGEST_ANSWER): an answer from a token may end so many tokens later


class Pick(NamedTuple):
    passage: int
    span: Span
    worth: float  # from 0 to 1


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.narrow, self.cues = nn.LayerNorm(width), nn.Linear(width, HIDDEN), nn.Linear(CUES, HIDDEN)
        self.mix = nn.Linear(3 * HIDDEN, HIDDEN)  # of a token and its two neighbours
        self.start, self.first, self.last = nn.Linear(HIDDEN, 1), nn.Linear(HIDDEN, 48), nn.Linear(HIDDEN, 48)
        self.end, self.length = nn.Linear(48, 1), nn.Parameter(torch.zeros(LONGEST_ANSWER, 48))
        self.dropout = nn.Dropout(0.25)

    def forward(self, vectors: Tensor, cues: Tensor, may_end: Tensor) -> tuple[Tensor, Tensor]:
        """The log-odds of a start at each token, and the log-probability of each length from there."""
        x = F.gelu(self.narrow(self.dropout(self.norm(vectors))) + self.cues(cues))  # (tokens, HIDDEN)
        x = self.dropout(x + F.gelu(self.mix(F.pad(self.dropout(x), (0, 0, 1, 1)).unfold(0, 3, 1).flatten(1))))
        lasts = F.pad(self.last(x), (0, 0, 0, LONGEST_ANSWER - 1)).unfold(0, LONGEST_ANSWER, 1).mT
        ends = self.end(F.gelu(self.first(x)[:, None] + lasts + self.length))[:, :, 0]  # (tokens, LONGEST_ANSWER)
        return self.start(x)[:, 0], ends.masked_fill(~may_end, -1e4).log_softmax(dim=1)


class Picker:
    def __init__(self, writer: Writer, file: Path) -> None:
        stored = TensorFile(file)
        with torch.device("meta"):  # so that no random numbers are drawn
            self.head = Head(len(stored["norm.weight"])).eval()
        self.head.load_state_dict({name: stored[name].float() for name in stored.names}, assign=True)
        self.writer = writer

    @torch.inference_mode()
    def pick(self, documents: Sequence[Sequence[Passage]], most_pieces: int) -> list[list[Pick]]:
        """For each document, its possible answers. Of a long one, so many evenly spread pieces are read."""
        own = [pieces(self.writer, document, most_pieces) for document in documents]
        vectors = iter(read(self.writer, [piece for found in own for piece in found]))
        return [[pick for piece in found for pick in self._picks(piece, next(vectors))] for found in own]

    def _picks(self, piece: Piece, vectors: Tensor) -> Iterator[Pick]:
        starts, ends = self.head(vectors, piece.cues, piece.may_end)
        sureness, lengths = ends.max(dim=1)
        # Doubt about an answer's end is no doubt that the place is worth asking about, so it counts for less.
        worth = starts.sigmoid() * (sureness / 2).exp() * piece.may_start
        for first in worth.topk(min(len(worth), 4 + len(worth) // 6)).indices.tolist():
            last = first + int(lengths[first])
            if worth[first] > 0:
                yield Pick(piece.passage, (piece.spans[first][0], piece.spans[last][1]), float(worth[first]))


def read(writer: Writer, some: Sequence[Piece]) -> list[Tensor]:
    """The encoder's vectors for each piece's tokens."""

    def encode(batch: list[Piece]) -> list[Tensor]:
        vectors = writer.model.read([piece.source for piece in batch]).float().cpu()
        each = zip(batch, vectors.split([len(piece.source) for piece in batch]), strict=True)
        return [own[piece.offset : piece.offset + len(piece.spans)] for piece, own in each]

    return map_batches(encode, some, lambda piece: len(piece.source), writer.device, 64, BATCH_TOKENS, "picking")


def pieces(writer: Writer, document: Sequence[Passage], most: int) -> list[Piece]:
    counts = Counter(_stem(word) for passage in document for word in words(passage.context))
    stretches = [(n, span) for n, passage in enumerate(document) for span in _stretches(passage.context)]
    chosen, seen, found = set(spread(len(stretches), most)), set[str](), list[Piece]()
    for number, (index, span) in enumerate(stretches):
        if number in chosen:
            found += _pieces(writer, index, document[index], span, counts, seen)
        else:
            seen.update(map(_stem, words(document[index].context[slice(*span)])))
    return found


def _stretches(text: str) -> Iterator[Span]:
    """Runs of whole sentences, with any endless one cut into parts."""
    run = None
    for start, end in sentences(text):
        if run and end - run[0] > STRETCH:
            yield run
            run = None
        while end - start > STRETCH:
            yield start, start + STRETCH
            start += STRETCH
        run = (run[0] if run else start, end)
    if run:
        yield run


def _pieces(
    writer: Writer, index: int, passage: Passage, span: Span, counts: Counter[str], seen: set[str]
) -> Iterator[Piece]:
    """One, unless the stretch has unusually many tokens. Its words are added to `seen`."""
    text, title = passage.context, passage.title[:LONGEST_TITLE]
    stretch = re.sub(r"\s", " ", text[slice(*span)])
    encoding = writer.tokenizer.encode_with_offsets(stretch)
    if not encoding.ids:
        return
    spans = [trim(text, span[0] + start, span[0] + end) for start, end in encoding.spans]
    own_words = [shifted(word, span[0]) for word in word_spans(stretch)]
    in_title, word_cues = set(map(_stem, words(title))), []
    for start, end in own_words:
        stem = _stem(text[start:end].lower())
        is_term = any(a <= start < b for a, b in passage.terms)
        word_cues.append([is_term, stem in in_title, stem not in seen, math.log1p(counts[stem]) / 3, counts[stem] > 2])
        seen.add(stem)
    word_starts, word_ends = [start for start, _ in own_words], {end for _, end in own_words}
    cues = torch.tensor([[0.0] * CUES, *word_cues])[[bisect.bisect(word_starts, start) for start, _ in spans]]
    sentence_starts = [span[0] + start for start, _ in sentences(stretch)]
    sentence = torch.tensor([bisect.bisect(sentence_starts, start) for start, _ in spans])
    beginnings = set(word_starts)
    starts = torch.tensor([start < end and (start in beginnings or text[start] in "$£€") for start, end in spans])
    ends = torch.tensor([start < end and (end in word_ends or text[end - 1] in "%)”°") for start, end in spans])

    heading = writer.tokenizer.encode(writer.speller.simplify(f"topic: {title} context:"))
    for at in range(0, len(spans), WINDOW):
        part = slice(at, at + WINDOW)
        later = [F.pad(x[part], (0, LONGEST_ANSWER - 1)).unfold(0, LONGEST_ANSWER, 1) for x in (ends, sentence)]
        may_end = later[0] & (later[1] == sentence[part, None])
        source = [*heading, *encoding.ids[part], writer.special.end]
        yield Piece(index, source, len(heading), spans[part], cues[part], starts[part] & may_end.any(dim=1), may_end)


def _stem(word: str) -> str:
    return word[:7].removesuffix("s")
