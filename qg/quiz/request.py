"""What a user asks for. It is checked once, when it is made, and then goes unchanged to the work."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from qg import defaults
from qg.errors import UserError, check_types, require
from qg.records import GENERATION_TASKS, Task
from qg.search.options import SearchOptions


@dataclass(frozen=True)
class Request:
    questions: int = 5  # for each passage
    task: Task | None = None  # by default, what the model was trained for
    total: int | None = None  # for a whole document, in place of `questions`
    choices: int | None = None
    min_confidence: float = defaults.MIN_CONFIDENCE
    language: str | None = None  # by default it is detected
    decoding: Mapping[str, Any] = field(default_factory=dict)  # changes to the task's own `SearchOptions`

    def __post_init__(self) -> None:
        check_types(self)
        if self.task is None and (self.total or self.choices):
            object.__setattr__(self, "task", Task.PAIRS)
        require(
            self.task in (None, *GENERATION_TASKS), f"`task={self.task}` is unknown: use {', '.join(GENERATION_TASKS)}"
        )
        require(
            self.questions >= 1 and (self.total is None or self.total >= 1),
            "`questions` and `total` must be at least 1",
        )
        require(
            self.choices is None or 2 <= self.choices <= defaults.MAX_CHOICES,
            f"`choices` must be from 2 to {defaults.MAX_CHOICES}",
        )
        require(0 <= self.min_confidence <= 1, "`min_confidence` must be from 0 to 1")
        require(self.task == Task.PAIRS or not self.total, "`total` works with `task=pairs` only")
        require(self.task != Task.QUESTIONS or not self.choices, "`choices` needs answers: use `task=pairs`")
        # With the widest settings that a task may have, so that only the given ones can be at fault.
        search_options({"beams": defaults.MAX_BEAMS, "max_length": defaults.MAX_OUTPUT_TOKENS} | dict(self.decoding))

    @property
    def per_document(self) -> bool:
        """Its passages are worked on together."""
        return bool(self.total or self.choices)


def search_options(given: Mapping[str, Any]) -> SearchOptions:
    names = [option.name for option in fields(SearchOptions)]
    for name in given.keys() - names:
        meant = difflib.get_close_matches(name, names, n=1, cutoff=0.5)
        raise UserError(f"{name} is not an option: " + (f"is it {meant[0]}?" if meant else f"use {', '.join(names)}"))
    return replace(SearchOptions(), **given)
