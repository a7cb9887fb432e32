"""Generating for input of any size: a chunk at a time, shared between ranks, with bad records reported and passed over.

Chunks are cut by the input alone. So each passage meets the same batch, and gets the same questions, whether the run
is resumed, shared or neither.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from qg.data.inputs import Input, Record
from qg.errors import UserError
from qg.generator import Generator
from qg.ranks import Ranks
from qg.records import Passage
from qg.runtime import GPU_BATCH_FACTOR

CHUNK_PASSAGES = {"questions": 32, "answer-aware": 32, "pairs": 8}  # enough to fill the batches
CHUNK_CHARACTERS = 1_000_000
SHORTFALLS_NAMED = 3


class CorpusRun:
    def __init__(
        self,
        inputs: Sequence[Input],
        load: Callable[[], Generator],
        request: dict[str, Any],
        ranks: Ranks,
        say: Callable[[str], None],
    ) -> None:
        """`request` holds the arguments of `Generator.generate`. `load` waits until a record needs the model."""
        self.inputs, self._load, self.request, self.ranks, self.say = inputs, load, request, ranks, say
        self.bad_records = 0
        self.first: Passage | None = None
        self._shortfalls: list[str] = []
        self._short = 0

    @functools.cached_property
    def generator(self) -> Generator:
        return self._load()

    @functools.cached_property
    def task(self) -> str:
        return self.generator.choose_task(self.request["task"], self.request["total"], self.request["choices"])

    def rounds(self, skip: int) -> Iterator[list[list[Passage]]]:
        """The results of one chunk from each rank at a time, in input order, after the first `skip` chunks."""
        chunks = self._chunks()
        waiting: list[list[Passage]] = []
        sizes = [len(chunk) for chunk in self._chunks()] if self.ranks.leads else []
        with tqdm(total=sum(sizes), unit="passage", delay=3, disable=len(sizes) <= 1, smoothing=0) as bar:
            for chunk in itertools.islice(chunks, skip):  # done before; its bad records still count
                self._report([str(record) for record in self._checked(chunk) if isinstance(record, UserError)])
                bar.initial = bar.n = bar.last_print_n = bar.n + len(chunk)
            while turn := list(itertools.islice(chunks, self.ranks.count)):
                own = turn[self.ranks.rank] if self.ranks.rank < len(turn) else []
                outcomes = self.ranks.each(functools.partial(self._work, own))[: len(turn)]
                for passages, errors in outcomes:
                    self._report(errors)
                    self._note(passages)
                waiting += [passages for passages, _ in outcomes]
                if self.first or skip:  # nothing is written for input that is all bad
                    yield waiting
                    waiting = []
                bar.update(sum(map(len, turn)))
        if self._short:
            more = f", and {self._short - len(self._shortfalls):,} more" * (self._short > len(self._shortfalls))
            self.say(f"Fewer good, different questions were found than asked for: {'; '.join(self._shortfalls)}{more}.")

    def _chunks(self) -> Iterator[list[Record]]:
        """A document that is one quiz is one chunk. Passages without an id are numbered through the whole input."""
        numbers = itertools.count(1)
        most = CHUNK_PASSAGES[self.request["task"] or "pairs"] * (
            GPU_BATCH_FACTOR if self.ranks.device.type == "cuda" else 1
        )
        whole = self.request["total"] or self.request["choices"]
        chunk: list[Record] = []
        size = 0
        for file in self.inputs:
            for record in file.records():
                number = next(numbers)
                chunk.append(replace(record, id=record.id or str(number)) if isinstance(record, Passage) else record)
                size += len(record.context) if isinstance(record, Passage) else 0
                if not self.request["total"] and (size >= CHUNK_CHARACTERS or (len(chunk) >= most and not whole)):
                    yield chunk
                    chunk, size = [], 0
            if whole and chunk:
                yield chunk
                chunk, size = [], 0
        if chunk:
            yield chunk

    def _checked(self, chunk: list[Record]) -> Iterator[Record]:
        for record in chunk:
            if isinstance(record, Passage):
                check = self.generator.checker(self.task)
                try:
                    record = check(record)
                except UserError as error:
                    record = UserError(f"{record.source}: {error}")
            yield record

    def _work(self, chunk: list[Record]) -> tuple[list[Passage], list[str]]:
        records = list(self._checked(chunk))
        good = [record for record in records if isinstance(record, Passage)]
        results = self.generator.generate(good, **self.request) if good else []
        return results, [str(record) for record in records if isinstance(record, UserError)]

    def _report(self, errors: list[str]) -> None:
        self.bad_records += len(errors)
        for error in errors:
            self.say(f"error: {' '.join(error.splitlines())}")

    def _note(self, passages: list[Passage]) -> None:
        """Keep the first result, and count the places that gave fewer questions than were asked for."""
        if not passages:
            return
        self.first = self.first or passages[0]
        if not self.ranks.leads or self.task == "answer-aware":
            return
        wanted = self.request["total"] or self.request["questions"]
        for group in [passages] if self.request["total"] else [[passage] for passage in passages]:
            if (found := sum(len(passage.questions) for passage in group)) < wanted:
                self._short += 1
                name = group[0].source.rsplit(", ", 1)[0] if self.request["total"] else f"passage {group[0].id}"
                self._shortfalls += [f"{found} of {wanted} in {name}"] * (self._short <= SHORTFALLS_NAMED)
