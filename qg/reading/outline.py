"""The headings over each block, and the roles that headings and wording give where the format's marks gave none."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from qg.reading.blocks import ASSERTED, LOWEST_LEVEL, Block, Role
from qg.reading.titles import Reach, Title, titled
from qg.reading.wording import announces, looks_like, role_by_wording

_DEFINED = re.compile(r"(.{1,60}?)(?::| [-–—]) ")


@dataclass
class _Section:
    heading: str
    level: int
    title: Title | None  # what its heading says of it, or else the heading above that
    is_box: bool = False
    is_empty: bool = True


def outlined(blocks: Iterable[Block]) -> Iterator[Block]:
    sections = [_Section("", -1, None)]
    box: Role | None = None  # of what a box's title or a lead-in has announced, while that goes on
    box_is_empty = False
    for block in blocks:
        if block.role == Role.HEADING:
            while sections[-1].level >= max(block.level, 0):
                sections.pop()
            yield replace(block, headings=_path(sections))
            title = titled(block.text)
            box, box_is_empty = (title.role if title and title.reach == Reach.BOX else None), True
            above = sections[-1].title
            if above and above.reach == Reach.SECTION and (not title or not title.is_certain):
                title = Title(Role.REFERENCE, Reach.SECTION) if title and title.role == Role.REFERENCE else above
            sections.append(_Section(block.text, block.level, title, is_box=box is not None))
            continue

        role: Role = block.role
        if role in ASSERTED:
            if box and not looks_like(box, block) and not (box_is_empty and _may_open(box, block)):
                box = None
            if not box and sections[-1].is_box:  # the text goes on under the heading before
                sections.pop()
            role = box or _role_in_section(block, sections[-1])
            box_is_empty = False
            if announced := _announced(block):
                # A question's options follow it at once or not at all.
                box, box_is_empty = announced, announced != Role.EXERCISE or titled(block.text) is not None
                role = announced if role in ASSERTED else role
        elif role == box:  # the format's marks have said where it ends
            box_is_empty = False
        yield replace(_with_role(block, role), headings=_path(sections))


def _path(sections: list[_Section]) -> tuple[str, ...]:
    return tuple(section.heading for section in sections[1 : LOWEST_LEVEL + 2])


def _may_open(box: Role, block: Block) -> bool:
    """Whether a block is the box's just for coming first. An exercise may begin in any way; a list is short."""
    return box == Role.EXERCISE or len(block.text) < 250


def _announced(block: Block) -> Role | None:
    """The role of what follows a lead-in, or a title that is set as a paragraph."""
    title = titled(block.text) if block.role == Role.BODY and not block.text.endswith(".") else None
    if title and title.is_certain and title.role not in ASSERTED:
        return title.role
    return None if block.role == Role.TABLE_ROW else announces(block.text)


def _role_in_section(block: Block, section: _Section) -> Role:
    title, is_first, section.is_empty = section.title, section.is_empty, False
    if title and title.reach == Reach.DOUBTFUL and looks_like(title.role, block, strictly=True):
        if title.role == Role.REFERENCE or (is_first and title.role == Role.EXERCISE):
            section.title = Title(title.role, Reach.SECTION)
        return title.role
    is_whole = title is not None and title.reach == Reach.SECTION
    if title and is_whole and title.role not in ASSERTED:
        return title.role
    if by_wording := role_by_wording(block):
        return by_wording
    return title.role if title and is_whole and block.role in (Role.BODY, Role.LIST) else block.role


def _with_role(block: Block, role: Role) -> Block:
    if role == Role.GLOSSARY and not block.terms and (defined := _DEFINED.match(block.text)):
        return replace(block, role=role, terms=(defined.span(1),))
    return replace(block, role=role)
