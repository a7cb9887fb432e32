"""Paragraphs made whole again where a column or a page ended, or a figure, a footnote or a formula came between."""

from collections.abc import Iterable

from qg.reading.blocks import Role
from qg.reading.pdf.lines import BULLETS
from qg.reading.pdf.paragraphs import INDENT, ITEM, Paragraph, same_size
from qg.reading.plain import ends_sentence
from qg.text import GAP

LONGEST_INTERRUPTION = 200  # in paragraphs: a drawing may have many labels
_ASIDES = {Role.CAPTION, Role.TABLE_ROW, Role.REFERENCE, Role.NAVIGATION}


def made_whole(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """What interrupted a paragraph comes after it."""
    whole: list[Paragraph] = []
    for paragraph in paragraphs:
        if start := _start_of(paragraph, whole[-LONGEST_INTERRUPTION:]):
            start.lines += paragraph.lines
            start.column, start.room, start.justified = paragraph.column, paragraph.room, paragraph.justified
        else:
            whole.append(paragraph)
    return whole


def _start_of(rest: Paragraph, before: list[Paragraph]) -> Paragraph | None:
    first = rest.lines[0]
    if rest.role not in (Role.BODY, Role.LIST):
        return None
    interrupted = False
    for paragraph in reversed(before):
        last = paragraph.lines[-1]
        if first.page - last.page > 2:
            break
        if paragraph.role in (Role.NAVIGATION, Role.REFERENCE):
            continue
        may_go_on = paragraph.role in (Role.BODY, Role.LIST, Role.CAPTION) and same_size(last, first)
        if may_go_on and _continues(paragraph, rest, interrupted):
            return paragraph
        in_other_type = last.size < first.size and not same_size(last, first) and paragraph.role != Role.HEADING
        is_label = paragraph.role == Role.BODY and interrupted and len(paragraph.text) < 25
        if paragraph.role not in _ASIDES and not in_other_type and not is_label:
            break
        interrupted = True
    return None


def _continues(start: Paragraph, rest: Paragraph, interrupted: bool) -> bool:
    last, first = start.lines[-1], rest.lines[0]
    finished, full = ends_sentence(last.text), start.is_full_before(first)
    if first.text.rstrip(".") == GAP:
        return not interrupted and not finished
    if last.text == GAP:
        return not interrupted and first.text[0].islower()
    if start.column == rest.column and not interrupted:  # these two were seen together, and parted
        return False
    if ITEM.match(first.text):  # or a sentence that goes on with "(b)" or a dash
        hangs = len(rest.lines) > 1 and rest.lines[1].left > first.left + INDENT * first.size
        return full and not finished and not hangs and start.role != Role.LIST and first.text[0] not in BULLETS
    if start.role == Role.CAPTION and (interrupted or not full or finished):
        return False
    if not finished and first.text[0].islower():
        return full or len(start.text) > 25
    indented = len(rest.lines) > 1 and first.left > rest.lines[1].left + INDENT * first.size
    if indented or not full or len(start.text) < 25 or first.page - last.page > 1:
        return False
    if not finished:  # but an item needs no full stop
        return start.role != Role.LIST or start.justified or not first.text[0].isupper()
    # A sentence ends just at the margin. That is chance, and more often so within a paragraph than at its end.
    had_to_break = last.page == first.page or last.depth > 0.7
    return had_to_break and not interrupted and len(start.lines) > 1 and start.role == rest.role
