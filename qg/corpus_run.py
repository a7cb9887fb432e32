"""Generating for input of any size: a chunk at a time, shared between ranks, with bad records reported and passed over.

On one kind of device, chunks are cut by the input alone. So each passage meets the same batch, and gets the same
questions, whether the run is resumed, shared or neither.
"""

import functools
import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tqdm import tqdm

from qg.data.inputs import Input, Record
from qg.errors import PassageError, UserError, require
from qg.export.journal import ERRORS_KEPT, Progress
from qg.generator import Generator
from qg.ranks import Ranks
from qg.records import Passage
from qg.request import Request
from qg.runtime import GPU_BATCH_FACTOR

CHUNK_PASSAGES = {"questions": 32, "answer-aware": 32, "pairs": 8}  # enough to fill the batches
CHUNK_CHARACTERS = 1_000_000
SHORTFALLS_NAMED = 3


class Outcome(NamedTuple):
    passages: list[Passage]
    errors: list[str]


def numbered_records(inputs: Iterable[Input]) -> Iterator[tuple[Input, Record]]:
    """Passages without an id are numbered through the whole input."""
    records = ((file, record) for file in inputs for record in file.records())
    for number, (file, record) in enumerate(records, 1):
        yield file, replace(record, id=record.id or str(number)) if isinstance(record, Passage) else record


def advanced(progress: Progress, records: Iterable[Record], errors: Sequence[str] = ()) -> Progress:
    count, texts = progress.records, progress.texts
    for record in records:
        count += 1
        texts = zlib.crc32(record.context.encode() if isinstance(record, Passage) else b"\0", texts)
    return Progress(count, texts, progress.bad_records + len(errors), [*progress.errors, *errors][:ERRORS_KEPT])


class CorpusRun:
    def __init__(
        self,
        inputs: Sequence[Input],
        load: Callable[[], Generator],
        request: Request,
        ranks: Ranks,
        say: Callable[[str], None],
    ) -> None:
        """`load` waits until a record needs the model."""
        self.inputs, self._load, self._request, self.ranks, self.say = inputs, load, request, ranks, say
        self.progress = Progress()
        self.first: Passage | None = None
        self._shortfalls: list[str] = []
        self._short = 0

    @functools.cached_property
    def generator(self) -> Generator:
        return self._load()

    @functools.cached_property
    def request(self) -> Request:
        return self.generator.settle(self._request)

    def rounds(self, done: Progress) -> Iterator[list[Passage]]:
        """The results of one chunk from each rank at a time, in input order, after the records that are done."""
        records = numbered_records(self.inputs)
        read = advanced(Progress(), (record for _, record in itertools.islice(records, done.records)))
        require(read.texts == done.texts, "this qg reads the input differently than the run did: add --overwrite")
        self.progress = done
        self.recall(done)
        chunks = self._chunks(records)
        total = sum(1 for _ in numbered_records(self.inputs)) if self.ranks.leads else 0
        with tqdm(total=total, initial=done.records, unit="passage", delay=3, disable=total <= 8, smoothing=0) as bar:
            while turn := list(itertools.islice(chunks, self.ranks.count)):
                own = turn[self.ranks.rank] if self.ranks.rank < len(turn) else []
                outcomes = self.ranks.each(functools.partial(self._work, own))
                for chunk, (passages, errors) in zip(turn, outcomes, strict=False):
                    self.progress = advanced(self.progress, chunk, errors)
                    self._report(errors)
                    self._note(passages)
                if self.first or done.records:  # nothing is written for input that is all bad
                    yield [passage for outcome in outcomes for passage in outcome.passages]
                bar.update(sum(map(len, turn)))
        if self._short:
            more = f", and {self._short - len(self._shortfalls):,} more" * (self._short > len(self._shortfalls))
            self.say(f"Fewer good, different questions were found than asked for: {'; '.join(self._shortfalls)}{more}.")

    def recall(self, done: Progress) -> None:
        """Report again the bad records of the part that was done before."""
        self._report(done.errors)
        if more := done.bad_records - len(done.errors):
            self.say(f"error: {more:,} more records were passed over")

    def _chunks(self, records: Iterator[tuple[Input, Record]]) -> Iterator[list[Record]]:
        """A document that is one quiz is one chunk."""
        request = self._request
        most = CHUNK_PASSAGES[request.task or "pairs"] * (GPU_BATCH_FACTOR if self.ranks.device.type == "cuda" else 1)
        for _, document in itertools.groupby(records, lambda item: request.per_document and id(item[0])):
            chunk: list[Record] = []
            size = 0
            for _, record in document:
                chunk.append(record)
                size += len(record.context) if isinstance(record, Passage) else 0
                if not request.total and (size >= CHUNK_CHARACTERS or (len(chunk) >= most and not request.choices)):
                    yield chunk
                    chunk, size = [], 0
            if chunk:
                yield chunk

    def _work(self, chunk: list[Record]) -> Outcome:
        good, errors = [], []
        for record in chunk:
            if isinstance(record, UserError):
                errors.append(str(record))
                continue
            try:
                good.append(self.generator.check(record, self.request))
            except PassageError as error:
                errors.append(f"{record.source}: {error}")
        passages, failures = self._generate(good) if good else Outcome([], [])
        return Outcome(passages, errors + failures)

    def _generate(self, passages: list[Passage]) -> Outcome:
        """If the work fails, find the passage that it fails on, and do without that one."""
        try:
            return Outcome(self.generator.fulfil(self.request, passages), [])
        except Exception as error:
            if isinstance(error, UserError | OSError) and not isinstance(error, PassageError):
                raise  # a fault of the settings or the machine, which the next passage would meet too
            cause = str(error) if isinstance(error, PassageError) else f"qg failed on it ({error!r})"
        if len(passages) == 1:
            return Outcome([], [f"{passages[0].source}: {cause}"])
        if not self.request.per_document:
            halves = self._generate(passages[: len(passages) // 2]), self._generate(passages[len(passages) // 2 :])
            return Outcome(halves[0].passages + halves[1].passages, halves[0].errors + halves[1].errors)
        alone = [self._generate([passage]).errors for passage in passages]
        if not any(alone):
            return Outcome([], [f"{passages[0].source} and the rest of that document: {cause}"])
        rest = [passage for passage, errors in zip(passages, alone, strict=True) if not errors]
        results, more = self._generate(rest) if rest else Outcome([], [])
        return Outcome(results, [*itertools.chain(*alone), *more])

    def _report(self, errors: list[str]) -> None:
        for error in errors:
            self.say(f"error: {' '.join(error.splitlines())}")

    def _note(self, passages: list[Passage]) -> None:
        """Keep the first result, and count the places that gave fewer questions than were asked for."""
        if not passages:
            return
        self.first = self.first or passages[0]
        if not self.ranks.leads or self.request.task == "answer-aware":
            return
        total = self.request.total
        wanted = total or self.request.questions
        for group in [passages] if total else [[passage] for passage in passages]:
            if (found := sum(len(passage.questions) for passage in group)) < wanted:
                self._short += 1
                name = group[0].source.rsplit(", ", 1)[0] if total else f"passage {group[0].id}"
                self._shortfalls += [f"{found} of {wanted} in {name}"] * (self._short <= SHORTFALLS_NAMED)
