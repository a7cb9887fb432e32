"""The exceptions that qg raises for anything a user can put right."""

import functools
import numbers
import re
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

# What a terminal would obey rather than show, and the marks that turn the rest of a line round.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_KINDS = {int: (numbers.Integral, "a whole number"), float: (numbers.Real, "a number"), str: (str, "text")}
_hints: Callable[[type], dict[str, Any]] = functools.cache(get_type_hints)


class UserError(ValueError):
    """A mistake in a file, an option or the surroundings. Its message is one line that names the cause."""

    def __init__(self, message: str = "") -> None:
        super().__init__(printable(message))


class PassageError(UserError):
    """One passage cannot be used, which says nothing about the others."""


def require(condition: object, message: str, kind: type[UserError] = UserError) -> None:
    if not condition:
        raise kind(message)


def check_types(options: Any) -> None:
    """Refuse a dataclass that holds, say, text where its annotation asks for a number."""
    for name, hint in _hints(type(options)).items():
        kinds, value = get_args(hint) if get_origin(hint) is UnionType else (hint,), getattr(options, name)
        if set(kinds) <= {*_KINDS, NoneType} and not (value is None and NoneType in kinds):
            kind, called = _KINDS[kinds[0]]
            require(isinstance(value, kind), f"`{name}` must be {called}, not {value!r:.50}")


def printable(message: str) -> str:
    """A message as one line, with any control character from a user's file spelled out."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], " ".join(message.splitlines()))
