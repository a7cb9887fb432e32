"""Output that survives a kill.

Results are appended to a JSON Lines journal as they come; for JSON Lines output the journal is the output itself. A
small hidden resume file says which run wrote it and how far that got. The same run goes on from there, and any other is
refused, as is a file that someone has changed since.
"""

import contextlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from qg.errors import UserError, require
from qg.export import formats
from qg.export.datasets import BEIR_FILES, json_line
from qg.files import digest, locked, read_json, write_json
from qg.records import Passage

FORMAT = 2
ERRORS_KEPT = 100

Identity = dict[str, Any]  # everything that decides a run's result, each part under the name that a message gives it


@dataclass(frozen=True)
class Done:
    """It counts records of the input, since the size of a chunk depends on the device."""

    records: int = 0
    texts: int = 0  # the checksum of those records, which a later qg might read differently
    bad_records: int = 0
    errors: list[str] = field(default_factory=list)  # about the first of those


@dataclass(frozen=True)
class State:
    """What the resume file holds."""

    identity: Identity = field(default_factory=dict)
    progress: Done = field(default_factory=Done)
    bytes: int = 0  # of the journal
    checksum: int = 0
    replaces: list[str] | None = None  # the digests of the file that was to be overwritten
    result: list[str] | None = None  # those of the finished output


def resume_file(output: Path) -> Path:
    return output.with_name(f".{output.name}.qg")


class Journal:
    def __init__(self, output: Path, format: str, identity: Callable[[], Identity]) -> None:
        """`identity` is a function because it loads the models, for which a refusal should not have to wait."""
        self.output, self.format, self._identity = output, format, identity
        self.path = output if format == "jsonl" else output.with_name(f".{output.name}.jsonl")
        self.state = State()

    @contextlib.contextmanager
    def open(
        self, overwrite: bool, anyway: bool, upgrade: Callable[[dict[str, Any], Iterator[Passage] | None], State]
    ) -> Iterator[Done]:
        """Hold the output, and give the progress to go on from. `upgrade` reads a resume file of format 1."""
        lock = self.output.with_name(f".{self.output.name}.lock")
        with locked(lock, busy=f"{self.output} is being written by another process"):
            try:
                self.state = self._adopt(self._stored(upgrade), overwrite, anyway)
                yield self.state.progress
            finally:
                with contextlib.suppress(OSError):
                    lock.unlink()

    def _stored(self, upgrade: Callable[[dict[str, Any], Iterator[Passage] | None], State]) -> State | None:
        """The state of the last run into this output, unless its files have been changed since."""
        if not (stored := read_json(resume_file(self.output))):
            return None
        try:
            require(stored["format"] <= FORMAT, f"{self.output} was begun by a newer qg: upgrade to resume it")
            state = State(**{name: stored.get(name) for name in ("bytes", "checksum", "replaces", "result")})
            if not self._is_untouched(state):
                return None
            if stored["format"] == 1:
                return upgrade(stored, None if state.result else self._passages(state.bytes))
            return replace(state, identity=stored["identity"], progress=Done(**stored["progress"]))
        except (KeyError, TypeError) as error:
            raise UserError(f"{resume_file(self.output)} is damaged: delete it, and add `overwrite`") from error

    def _adopt(self, stored: State | None, overwrite: bool, anyway: bool) -> State:
        if stored and stored.result and not overwrite:
            changed = self._changes(stored)
            require(
                not changed,
                f"{self.output} exists, from a run with other {' and '.join(changed)}: "
                "choose another `output`, or add `overwrite`",
            )
            return stored
        if stored and stored.progress.records and not stored.result:
            changed = self._changes(stored)
            can_go_on = not {"input", "format"} & set(changed)
            if not changed or (anyway and can_go_on):
                return replace(stored, identity=self._identity())
            go_on = "add `resume_anyway` to write the rest as things are now, or " if can_go_on else ""
            require(
                overwrite,
                f"{self.output} was begun with other {' and '.join(changed)}, and what it has is kept in {self.path}: "
                f"go back to those, or {go_on}add `overwrite` to start again",
            )
        # A run that was killed before its first result was whole may have left a part of it.
        is_ours = stored and not stored.result and self.path == self.output and not stored.replaces
        is_free = overwrite or is_ours or self._result() is None
        require(is_free, f"{self.output} exists: choose another `output`, or add `overwrite`")
        return State(replaces=self._result())

    def _changes(self, stored: State) -> list[str]:
        now = self._identity()
        return [part for part, value in stored.identity.items() if now.get(part) != value]

    def _is_untouched(self, stored: State) -> bool:
        if stored.result:
            return self.output.exists() and stored.result == (self._result() or ["empty"])
        if not self.path.exists() or (self.path != self.output and self._result() not in (None, stored.replaces)):
            return False
        checksum, left = 0, stored.bytes
        with self.path.open("rb") as file:
            while left and (block := file.read(min(left, 2**20))):
                checksum, left = zlib.crc32(block, checksum), left - len(block)
        return not left and checksum == stored.checksum

    def _result(self) -> list[str] | None:
        """The digests of what stands at the output's place, or None if it is free. An empty file is free."""
        require(
            self.output.is_dir() == (self.format == "beir") or not self.output.exists(),
            f"{self.output} is in the way: choose another `output`",
        )
        files = [self.output / name for name in BEIR_FILES] if self.format == "beir" else [self.output]
        return [digest(file) for file in files if file.is_file() and file.stat().st_size] or None

    def _passages(self, size: int) -> Iterator[Passage]:
        """Those in the journal's first `size` bytes."""
        with self.path.open("rb") as file:
            while file.tell() < size:
                yield Passage.from_json(json.loads(file.readline()))

    def append(self, passages: list[Passage], progress: Done) -> None:
        content = "".join(json_line(passage.to_json()) for passage in passages).encode()
        if not self.state.identity:
            self._save(identity=self._identity())  # first, so that the file is known to be ours
        try:
            with self.path.open("ab") as file:
                file.truncate(self.state.bytes)  # drop what a killed run wrote after its last resume file
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(
                f"cannot write {self.output}: {error.strerror}; the same command goes on from here"
            ) from error
        self._save(
            progress=replace(progress, errors=progress.errors[:ERRORS_KEPT]),
            bytes=self.state.bytes + len(content),
            checksum=zlib.crc32(content, self.state.checksum),
        )

    def finish(self) -> None:
        if self.state.result or not self.state.progress.records:
            return
        if self.path == self.output:
            os.truncate(self.path, self.state.bytes)
        else:
            formats.write_file(self._passages(self.state.bytes), self.format, self.output)
        self._save(result=self._result() or ["empty"])
        if self.path != self.output:
            self.path.unlink()

    def _save(self, **changes: Any) -> None:
        self.state = replace(self.state, **changes)
        write_json(resume_file(self.output), {"format": FORMAT, **asdict(self.state)})
