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

from qg.errors import PassageError, UserError, require
from qg.generator import Generator
from qg.hardware.progress import report
from qg.hardware.ranks import Ranks
from qg.hardware.workers import batch_factor
from qg.jobs.journal import ERRORS_KEPT, Done
from qg.quiz.candidate import Candidate
from qg.quiz.request import Request
from qg.reading.documents import Tally
from qg.reading.inputs import Input, Record
from qg.records import Passage, Task

CHUNK_PASSAGES = {Task.QUESTIONS: 32, Task.ANSWER_AWARE: 32, Task.PAIRS: 8}  # enough to fill the batches
CHUNK_CHARACTERS = 1_000_000


class Outcome(NamedTuple):
    passages: list[Passage]
    errors: list[str]
    tried: Sequence[tuple[Passage, list[Candidate]]] = ()  # if an explanation was asked for


def numbered_records(inputs: Iterable[Input], tally: Tally | None = None) -> Iterator[tuple[Input, Record]]:
    """Passages without an id are numbered through the whole input."""
    records = ((file, record) for file in inputs for record in file.records(tally))
    for number, (file, record) in enumerate(records, 1):
        yield file, replace(record, id=record.id or str(number)) if isinstance(record, Passage) else record


def advanced(progress: Done, records: Iterable[Record], errors: Sequence[str] = ()) -> Done:
    count, texts = progress.records, progress.texts
    for record in records:
        count += 1
        texts = zlib.crc32(record.context.encode() if isinstance(record, Passage) else b"\0", texts)
    return Done(count, texts, progress.bad_records + len(errors), [*progress.errors, *errors][:ERRORS_KEPT])


class CorpusRun:
    def __init__(
        self,
        inputs: Sequence[Input],
        load: Callable[[], Generator],
        request: Request,
        ranks: Ranks,
        tell: Callable[[Outcome], None],
        explains: bool = False,
    ) -> None:
        """`load` waits until a record needs the model. `tell` hears how each chunk went."""
        self.inputs, self._load, self._request, self.ranks, self.tell = inputs, load, request, ranks, tell
        self.explains, self.progress = explains, Done()
        self.tally = Tally()
        self.first: Passage | None = None

    @functools.cached_property
    def generator(self) -> Generator:
        return self._load()

    @functools.cached_property
    def request(self) -> Request:
        return self.generator.settle(self._request)

    def rounds(self, done: Done) -> Iterator[list[Passage]]:
        """The results of one chunk from each rank at a time, in input order, after the records that are done."""
        records = numbered_records(self.inputs, self.tally)
        read = advanced(Done(), (record for _, record in itertools.islice(records, done.records)))
        require(read.texts == done.texts, "this qg reads the input differently than the run did: add `overwrite`")
        self.progress = done
        self.recall(done)
        chunks = self._chunks(records)
        total = sum(1 for _ in numbered_records(self.inputs)) if self.ranks.leads else 0
        while turn := list(itertools.islice(chunks, self.ranks.count)):
            if len(turn[0]) < total:  # of a single chunk there is nothing to tell
                report("passages", self.progress.records, total, "passage")
            own = turn[self.ranks.rank] if self.ranks.rank < len(turn) else []
            outcomes = self.ranks.each(functools.partial(self._work, own))
            for chunk, outcome in zip(turn, outcomes, strict=False):
                self.progress = advanced(self.progress, chunk, outcome.errors)
                self.first = self.first or next(iter(outcome.passages), None)
                self.tell(outcome)
            if self.first or done.records:  # nothing is written for input that is all bad
                yield [passage for outcome in outcomes for passage in outcome.passages]
        report("passages", total, total, "passage")

    def recall(self, done: Done) -> None:
        """Report again the bad records of the part that was done before."""
        more = done.bad_records - len(done.errors)
        self.tell(Outcome([], [*done.errors, f"{more:,} more records were passed over"] if more else done.errors))

    def _chunks(self, records: Iterator[tuple[Input, Record]]) -> Iterator[list[Record]]:
        """A document that is one quiz is one chunk."""
        request = self._request
        most = CHUNK_PASSAGES[request.task or Task.PAIRS] * batch_factor(self.ranks.device)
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
        outcome = self._generate(good)
        return outcome._replace(errors=errors + outcome.errors)

    def _generate(self, passages: list[Passage]) -> Outcome:
        """If the work fails, find the passage that it fails on, and do without that one."""
        tried: list[tuple[Passage, list[Candidate]]] = []
        explain = (lambda *found: tried.append(found)) if self.explains else None
        try:
            return Outcome(self.generator.fulfil(self.request, passages, explain) if passages else [], [], tried)
        except Exception as error:
            if isinstance(error, UserError | OSError) and not isinstance(error, PassageError):
                raise  # a fault of the settings or the machine, which the next passage would meet too
            cause = str(error) if isinstance(error, PassageError) else f"qg failed on it ({error!r})"
        if len(passages) == 1:
            return Outcome([], [f"{passages[0].source}: {cause}"])
        alone = [self._generate([passage]).errors for passage in passages]
        if not any(alone):
            return Outcome([], [f"{passages[0].source} and the next {len(passages) - 1:,} passages: {cause}"])
        rest = [passage for passage, errors in zip(passages, alone, strict=True) if not errors]
        outcome = self._generate(rest)
        return outcome._replace(errors=[*itertools.chain(*alone), *outcome.errors])
