"""Writing files so that a crash, a full disk or a second process never leaves half of one."""

import contextlib
import hashlib
import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from qg.errors import UserError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path to write a file or folder to; it takes the place of `path` only once it is whole."""
    scratch = path.with_name(f".{path.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a killed process
    try:
        scratch.mkdir(parents=True)
        written = scratch / path.name
        yield written
        if written.is_file():
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        written.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextlib.contextmanager
def writing(path: Path, encoding: str = "utf-8") -> Iterator[TextIO]:
    with replacing(path) as scratch, scratch.open("w", encoding=encoding, newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with writing(path) as file:
        file.write(text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def read_json(path: Path, missing: Any = None) -> Any:
    """A settings file's content, or `missing` if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return missing
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}") from error


@contextlib.contextmanager
def locked(path: Path, busy: str | None = None) -> Iterator[None]:
    """Hold a lock between processes: wait for it or, given the message `busy`, refuse to.

    An empty SQLite transaction is the standard library's one lock that works on every system and dies with its owner.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    with contextlib.closing(sqlite3.connect(path, timeout=0.5)) as connection:
        while True:
            try:
                connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise UserError(f"cannot lock {path}: {error}") from error
                if busy:
                    raise UserError(busy) from error
        yield


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(value: Any) -> str:
    """A short name for any JSON value: equal values, and in practice only those, have the same one."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
