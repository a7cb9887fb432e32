"""A run's folder: whose it is, its log, and the state that a stopped run goes on from.

Each file is replaced whole, and the state is the only record of progress. If a kill falls between two files, the
steps after the state are simply done again, and give the same bits.
"""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch import Tensor

from qg.checkpoints.adapters import ADAPTER
from qg.checkpoints.tensors import WEIGHTS, TensorFile, write_tensors
from qg.errors import UserError, require
from qg.files import locked, read_json, write_json, write_text

FORMAT = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.run_file, self.state_file, self.log_file = (
            path / "run.json",
            path / "state.safetensors",
            path / "log.jsonl",
        )

    @contextlib.contextmanager
    def claim(self, identity: dict[str, Any]) -> Iterator[bool]:
        """Hold the folder for one run, and say whether that run is already finished. Any other folder is refused."""
        self._check(identity)
        with locked(self.path / ".lock", busy=f"{self.path} is being trained into by another process"):
            stored = self._check(identity)
            if not (stored and stored["finished"]):
                self.confirm(identity)
            try:
                yield bool(stored and stored["finished"])
            finally:
                # A run that failed before its first step, on a mistyped model say, leaves the folder free.
                unused = {path.name for path in self.path.iterdir()} <= {
                    ".lock",
                    self.run_file.name,
                    self.log_file.name,
                }
                if unused and not self.records():
                    shutil.rmtree(self.path, ignore_errors=True)

    def confirm(self, identity: dict[str, Any]) -> None:
        """Record more of what makes this run this run, or refuse it if that was something else before."""
        stored = self._check(identity) or {"format": FORMAT, "finished": False, "settings": {}}
        write_json(self.run_file, stored | {"settings": stored["settings"] | identity})

    def describe_finished(self) -> str:
        """What a finished run has left. With nothing left to use, that is an error."""
        gone = [name for name in (WEIGHTS, "config.json", "tokenizer.json") if not (self.path / name).exists()]
        if not gone:
            return f"{self.path} already holds this run, finished."
        missing = f"{self.path} holds this run, finished, but its {gone[0]} is gone"
        has_adapter = WEIGHTS in gone and all((self.path / name).exists() for name in (ADAPTER, "qg.json"))
        require(has_adapter, f"{missing}: delete the folder to train again, or choose another `output`")
        return f"{missing}. Its {ADAPTER} serves in its place."

    def _check(self, identity: dict[str, Any]) -> dict[str, Any] | None:
        elsewhere = "choose another `output`"
        require(not self.path.exists() or self.path.is_dir(), f"{self.path} is a file: {elsewhere}")
        stored = read_json(self.run_file)
        if not (isinstance(stored, dict) and stored.keys() >= {"format", "finished", "settings"}):
            others = [path for path in self.path.glob("*") if path.name not in (".lock", ".run.json.partial")]
            require(not others, f"{self.path} holds other files: {elsewhere}")
            return None
        require(stored["format"] <= FORMAT, f"{self.path} was written by a newer qg: upgrade to resume it")
        for key, value in stored["settings"].items():
            require(
                identity.get(key, value) == value,
                f"{self.path} holds a different run ({key} was {value}, is {identity.get(key)}): {elsewhere}",
            )
        return stored

    def save(self, tensors: dict[str, Tensor], progress: dict[str, Any]) -> None:
        write_tensors(self.state_file, tensors, {"qg": json.dumps({"format": FORMAT, "progress": progress})})

    def restore(self, tensors: dict[str, Tensor]) -> dict[str, Any]:
        """Fill the tensors from the saved state, if there is one, and cut the log back to it."""
        progress = {}
        if self.state_file.exists():
            file = TensorFile(self.state_file)
            require(set(file.names) == set(tensors), f"{self.state_file} does not fit this model")
            for name, tensor in tensors.items():
                tensor.copy_(file[name])
            progress = json.loads(file.metadata["qg"])["progress"]
            if not (self.path / WEIGHTS).exists():
                progress["best"] = None  # the best model was deleted, so the next one must be kept
        kept = [record for record in self.records() if record["step"] <= progress.get("step", 0)]
        write_text(self.log_file, "".join(json.dumps(record) + "\n" for record in kept))
        return progress

    def log(self, record: dict[str, Any]) -> None:
        try:
            with self.log_file.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record) + "\n")
        except OSError as error:
            raise UserError(f"cannot write {self.log_file}: {error.strerror}") from error

    def records(self) -> list[dict[str, Any]]:
        text = self.log_file.read_text(encoding="utf-8") if self.log_file.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]  # a kill may have left half of a last line

    def finish(self) -> None:
        write_json(self.run_file, read_json(self.run_file) | {"finished": True})
        self.state_file.unlink(missing_ok=True)  # three times the model's size, and of no more use
        for leftover in self.path.glob(".*.partial"):
            shutil.rmtree(leftover)
