"""Output that survives a kill.

Results are appended to a JSON Lines journal, chunk by chunk; for JSON Lines output the journal is the output itself.
A small hidden receipt says which command wrote it and how far it got. The same command goes on from there, and any
other is refused, as is a file that someone has changed since.
"""

import contextlib
import json
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from qg.errors import UserError, require
from qg.export import formats
from qg.export.datasets import BEIR_FILES, json_line
from qg.files import digest, locked, read_json, write_json
from qg.records import Passage


class Journal:
    def __init__(self, output: Path, format: str, command: str) -> None:
        self.output, self.format = output, format
        self.path = output if format == "jsonl" else output.with_name(f".{output.name}.jsonl")
        self.receipt_path = output.with_name(f".{output.name}.qg")
        self.receipt: dict[str, Any] = {
            "format": 1,
            "command": command,
            "chunks": 0,
            "bytes": 0,
            "checksum": 0,
            "result": None,
        }

    @property
    def chunks(self) -> int:
        return self.receipt["chunks"]

    @property
    def finished(self) -> bool:
        return bool(self.receipt["result"])

    @contextlib.contextmanager
    def open(self, overwrite: bool) -> Iterator[None]:
        lock = self.output.with_name(f".{self.output.name}.lock")
        with locked(lock, busy=f"{self.output} is being written by another process"):
            try:
                self._adopt(overwrite)
                yield
            finally:
                with contextlib.suppress(OSError):
                    lock.unlink()

    def _adopt(self, overwrite: bool) -> None:
        stored = read_json(self.receipt_path, {})
        same = stored.get("command") == self.receipt["command"]
        if same and not (overwrite and stored["result"]) and self._is_untouched(stored):
            self.receipt = stored
            return
        require(
            overwrite or self._result() is None, f"{self.output} exists: choose another --output, or add --overwrite"
        )
        unfinished = stored.get("chunks") and not stored["result"] and self.path.exists()
        require(
            overwrite or not unfinished,
            f"a different command has half-written {self.output}: run that again, or add --overwrite",
        )
        self.receipt["replaces"] = self._result()

    def _is_untouched(self, stored: dict[str, Any]) -> bool:
        if stored["result"]:
            return self.output.exists() and stored["result"] == (self._result() or ["empty"])
        if not self.path.exists() or (self.path != self.output and self._result() not in (None, stored["replaces"])):
            return False
        checksum, left = 0, stored["bytes"]
        with self.path.open("rb") as file:
            while left and (block := file.read(min(left, 2**20))):
                checksum, left = zlib.crc32(block, checksum), left - len(block)
        return not left and checksum == stored["checksum"]

    def _result(self) -> list[str] | None:
        """The digests of what stands at the output's place, or None if it is free. An empty file is free."""
        require(
            self.output.is_dir() == (self.format == "beir") or not self.output.exists(),
            f"{self.output} is in the way: choose another --output",
        )
        files = [self.output / name for name in BEIR_FILES] if self.format == "beir" else [self.output]
        return [digest(file) for file in files if file.is_file() and file.stat().st_size] or None

    def append(self, chunks: Sequence[Sequence[Passage]]) -> None:
        content = "".join(json_line(passage.to_json()) for chunk in chunks for passage in chunk).encode()
        if not self.chunks:
            write_json(self.receipt_path, self.receipt)  # first, so that the file is known to be ours
        try:
            with self.path.open("ab") as file:
                file.truncate(self.receipt["bytes"])  # drop what a killed run wrote after its last receipt
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise UserError(
                f"cannot write {self.output}: {error.strerror}; the same command goes on from here"
            ) from error
        self.receipt["chunks"] += len(chunks)
        self.receipt["bytes"] += len(content)
        self.receipt["checksum"] = zlib.crc32(content, self.receipt["checksum"])
        write_json(self.receipt_path, self.receipt)

    def finish(self) -> None:
        if self.finished or not self.chunks:
            return
        if self.path != self.output:
            with self.path.open("rb") as lines:
                formats.write_file((Passage.from_json(json.loads(line)) for line in lines), self.format, self.output)
        write_json(self.receipt_path, self.receipt | {"result": self._result() or ["empty"]})
        if self.path != self.output:
            self.path.unlink()
