"""What every reader gives: a document as blocks of plain text, each with the role that it plays."""

from dataclasses import dataclass
from enum import StrEnum

from qg.text import Span


class Role(StrEnum):
    BODY = "body"
    HEADING = "heading"
    LIST = "list"
    TABLE_ROW = "table row"
    CAPTION = "caption"
    CODE = "code"
    GLOSSARY = "glossary entry"
    SUMMARY = "summary"
    OBJECTIVE = "objective"
    EXERCISE = "exercise"
    REFERENCE = "reference"
    NAVIGATION = "navigation"


# What the author asserts. Questions come from these blocks only.
ASSERTED = frozenset({Role.BODY, Role.LIST, Role.TABLE_ROW, Role.GLOSSARY, Role.SUMMARY})
LOWEST_LEVEL = 6  # of a heading whose rank is not known


@dataclass(frozen=True)
class Block:
    text: str
    role: Role
    place: str  # where it starts, as a message would say it: "line 12", "paragraph 4" or "page 7"
    level: int = 0  # of a heading: 1 is the highest
    terms: tuple[Span, ...] = ()  # the bold and the defined terms in `text`
    headings: tuple[str, ...] = ()  # those that it stands under, the highest first
    page: int | None = None  # in a PDF, counted from 1
