"""What each paragraph is: by the PDF's tags if it has them, and else by its type, its place and its first words."""

import re

from qg.reading.blocks import Block, Role
from qg.reading.pdf.lines import BULLETS
from qg.reading.pdf.paragraphs import CONTENTS_LINE, ITEM, Paragraph, Type
from qg.reading.plain import ends_sentence, heading_level, looks_like_heading
from qg.reading.wording import role_by_wording
from qg.text import GAP

_LABELLED = re.compile(r"\S+ \S{0,2}\d")  # as a caption is
_FOOTNOTE = re.compile(r"[⁰¹²³⁴-⁹*∗†‡^]|\d{1,3} ?[^\W\d]")
_NUMBERED = re.compile(r"\d+(?:\.\d+)+\.? [^\W\d]")


def give_roles(column: list[Paragraph], type_: Type) -> None:
    for paragraph in column:
        paragraph.role = _role(paragraph, type_)
    # In a table of contents, the chapters often have no dots before their page numbers.
    if sum(bool(CONTENTS_LINE.search(_ending(paragraph))) for paragraph in column) >= 3:
        for paragraph in column:
            if _ending(paragraph)[-1].isdigit():
                paragraph.role = Role.NAVIGATION
    # Footnotes are in small type at the foot of a column, from the first that opens with a mark.
    start = len(column)
    while start and column[start - 1].lines[0].size < 0.95 * type_.size:
        start -= 1
    in_notes = False
    for paragraph in column[start:]:
        in_notes = in_notes or bool(_FOOTNOTE.match(paragraph.text) and (start or not paragraph.text[0].isdecimal()))
        if in_notes:
            paragraph.role = Role.REFERENCE


def heading_levels(headings: list[Paragraph]) -> list[int]:
    """Larger type is higher. In the same type, 2.1 is higher than 2.1.1."""
    firsts = [heading.lines[0] for heading in headings]
    looks = [(-round(line.size), not line.bold, heading_level(line.text)) for line in firsts]
    ranks = {look: rank for rank, look in enumerate(sorted(set(looks)), 1)}
    # A heading in the type of a tagged one has its level.
    ranks |= {look: line.tag.level for look, line in zip(looks, firsts, strict=True) if line.tag.level}
    return [line.tag.level or ranks[look] for look, line in zip(looks, firsts, strict=True)]


def _role(paragraph: Paragraph, type_: Type) -> Role:
    first, text = paragraph.lines[0], paragraph.text
    if CONTENTS_LINE.search(_ending(paragraph)):
        return Role.NAVIGATION
    if first.cells:
        return Role.TABLE_ROW
    if first.tag.role:
        return first.tag.role
    if all(line.monospaced for line in paragraph.lines) and not type_.monospaced:
        return Role.CODE
    if _LABELLED.match(text) and role_by_wording(Block(text, Role.BODY, "")) == Role.CAPTION:
        return Role.CAPTION
    if _is_heading(paragraph, type_):
        return Role.HEADING
    if ITEM.match(text):
        return Role.LIST
    # The labels in a drawing and the numbers on its axes.
    is_label = first.size < 0.85 * type_.size and len(text) < 25 and not ends_sentence(text) and GAP not in text
    is_scale = re.fullmatch(r"(?:[−-]?\d[\d.,]*(?: |$))+|(?:[−-]?\d[\d.,]* ){5,}\S+", text)
    return Role.CAPTION if is_label or is_scale else Role.BODY


def _ending(paragraph: Paragraph) -> str:
    last = paragraph.lines[-1]
    return (last.text or " ".join(cell[-1].text for cell in last.cells))[-40:]


def _is_heading(paragraph: Paragraph, type_: Type) -> bool:
    first, text = paragraph.lines[0], paragraph.text
    if len(paragraph.lines) > 3 or len(text) > 200 or GAP in text or not re.search(r"[^\W\d]{2}", text):
        return False
    if text[0] in BULLETS or (text.endswith((".", "。", ",")) and len(text) > 30):
        return False
    if first.size > 1.3 * type_.size:
        return True
    if all(line.bold for line in paragraph.lines):
        return first.size > 0.88 * type_.size and not text.endswith(".")
    if first.size > 1.1 * type_.size:
        return len(text) < 100 and not text.endswith((".", "。", ":"))
    return (
        first.size > 0.88 * type_.size
        and bool((text.isupper() and not ITEM.match(text)) or _NUMBERED.match(text))
        and looks_like_heading(text)
    )
