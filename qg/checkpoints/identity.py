"""Knowing a model by what is in it, since a name or a folder may come to hold another."""

import contextlib
import os
from pathlib import Path

from qg.checkpoints.adapters import Adapter
from qg.checkpoints.card import Card
from qg.checkpoints.convert import model_folder, weights_home
from qg.checkpoints.generation import GENERATION
from qg.checkpoints.tensors import PICKER, WEIGHTS
from qg.errors import UserError
from qg.files import digest, fingerprint, write_text
from qg.tokenizers.files import SETTINGS_FILES, VOCABULARY_FILES

_SMALL_FILES = ("config.json", GENERATION, "tokenizer.json", *SETTINGS_FILES, *VOCABULARY_FILES)


def model_identity(name: str | os.PathLike[str]) -> dict[str, str]:
    """Its parts, each under the name that a message gives it."""
    if adapter := Adapter.named(name):  # its base is named by commit
        settings = fingerprint(adapter.card.span)
        return {"weights": adapter.base, "adapter": digest(adapter.file.path)[:16], "model settings": settings}
    folder = model_folder(name)
    files = {file: digest(folder / file) for file in _SMALL_FILES if (folder / file).exists()}
    settings = fingerprint([files, Card.of(folder, str(name)).span])
    return {"weights": _digest_once(folder / WEIGHTS)[:16], "adapter": "", "model settings": settings}


def picker_file(name: str | os.PathLike[str]) -> Path | None:
    adapter = Adapter.named(name)
    file = (adapter.file.path.parent if adapter else model_folder(name)) / PICKER
    return file if file.exists() else None


def _digest_once(path: Path) -> str:
    """A gigabyte takes a second, so the digest is kept for as long as the file stays untouched."""
    state = path.stat()
    kept = (
        weights_home() / ".digests" / fingerprint([path.resolve(), state.st_size, state.st_mtime_ns, state.st_ctime_ns])
    )
    if kept.exists():
        return kept.read_text()
    found = digest(path)
    with contextlib.suppress(UserError):  # the folder may be read-only
        write_text(kept, found)
    return found
