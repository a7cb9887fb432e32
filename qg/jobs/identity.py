"""What makes a run of `qg generate` the same run: everything that decides its result, in parts that have names."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from qg import defaults
from qg.checkpoints.identity import model_identity, picker_file
from qg.files import digest, fingerprint
from qg.generator import Generator
from qg.jobs.corpus import advanced, numbered_records
from qg.jobs.journal import Done, Identity, State
from qg.quiz.request import Request
from qg.reading.inputs import Input
from qg.records import Passage, Task

# The adapters that shipped while resume files were of format 1, which knew a model by its name alone.
_FORMAT_1_ADAPTERS = {
    "qg-base": "2dd15befe4685fd9",
    "qg-small": "daf065b58e21fd6d",
}


def identity(inputs: Sequence[Input], generator: Generator, request: Request, precision: str, format: str) -> Identity:
    """The device is no part of it: it changes only the rounding, and a run must be able to move."""
    parts = {"input": fingerprint(_as_read(inputs)), "format": format} | model_identity(generator.writer.name)
    if pages := inputs[0].pages:
        parts["input"] = fingerprint([parts["input"], pages])
    parts["prompts"] = fingerprint({name: asdict(task) for name, task in generator.writer.prompts.items()})
    parts["picker"] = digest(picker)[:16] if (picker := picker_file(generator.writer.name)) else ""
    if request.task == Task.PAIRS and generator.roles.critic:
        parts["critic"] = fingerprint(model_identity(defaults.CRITIC))
    if request.task == Task.PAIRS or request.choices:
        parts["judge"] = fingerprint(model_identity(generator.judge.name))
    given = {name: value for name, value in asdict(request).items() if value is not None}
    return parts | {"settings": fingerprint([given, precision])}


def _as_read(inputs: Sequence[Input]) -> list[Any]:
    return [(file.name, digest(file.path), file.kind, file.column, file.encoding) for file in inputs]


def from_format_1(
    stored: dict[str, Any], written: Iterator[Passage] | None, inputs: Sequence[Input], command: dict[str, Any]
) -> State:
    """Format 1 had one fingerprint for the whole command, and counted chunks, of a size that it did not record.

    `written` are the passages in the journal of an unfinished run. `command` has the command's arguments.
    """
    models = {name: command[name] for name in ("model", "judge", "template", "precision")}
    wanted = {name: command[name] for name in ("questions", "task", "total", "choices", "min_confidence")}
    weights = [file for role in ("model", "judge") for file in sorted(Path(models[role]).glob("*.safetensors"))]
    times = [file.stat().st_mtime for file in weights]
    same = fingerprint(["0.1.0", _as_read(inputs), models, times, [wanted, command["decoding"], command["format"]]])
    # A part is listed only where it is known to have been something that it may not be now.
    known: Identity = {} if stored["command"] == same else {"input or settings": stored["command"]}
    if models["model"] in _FORMAT_1_ADAPTERS:
        known["adapter"] = _FORMAT_1_ADAPTERS[models["model"]]
    progress = Done() if written is None else _progress_through(inputs, written)
    if progress is None:
        known, progress = {"input": stored["command"]}, Done(records=1)
    return State(known, progress, stored["bytes"], stored["checksum"], stored.get("replaces"), stored["result"])


def _progress_through(inputs: Sequence[Input], written: Iterator[Passage]) -> Done | None:
    """How far into the input the written passages reach, or None if they are not from it."""
    progress, records = Done(), (record for _, record in numbered_records(inputs))
    for passage in written:
        for record in records:
            if isinstance(record, Passage) and (record.id, record.context) == (passage.id, passage.context):
                progress = advanced(progress, [record])
                break
            error = f"{record.source}: it was passed over" if isinstance(record, Passage) else str(record)
            progress = advanced(progress, [record], [error])
        else:
            return None
    return progress
