"""One callback hears how all long work is going, from a download to a training run, and may stop it."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str  # such as "writing", or the name of a file that is being downloaded
    done: int
    total: int | None
    unit: str
    note: str = ""


class Cancelled(BaseException):
    """For the callback to raise. Like KeyboardInterrupt it is no Exception, so nothing on the way swallows it."""


_callback: ContextVar[Callable[[Progress], None] | None] = ContextVar("callback", default=None)


@contextlib.contextmanager
def watching(callback: Callable[[Progress], None]) -> Iterator[None]:
    """Tell `callback` of the work that this thread does inside the block."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def report(stage: str, done: int, total: int | None, unit: str, note: str = "") -> None:
    if callback := _callback.get():
        callback(Progress(stage, done, total, unit, note))
