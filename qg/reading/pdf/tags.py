"""A tagged PDF's own account of a page: which text makes one paragraph, and what kind of paragraph that is."""

import ctypes
import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from qg.reading.blocks import Role

_HEADINGS = {"Title": 1, "H": 1} | {f"H{level}": level for level in range(1, 7)}
_ROLES = dict.fromkeys(_HEADINGS, Role.HEADING) | {
    "LI": Role.LIST,
    "Caption": Role.CAPTION,
    "Note": Role.REFERENCE,
    "FENote": Role.REFERENCE,
    "BibEntry": Role.REFERENCE,
    "TOC": Role.NAVIGATION,
    "TOCI": Role.NAVIGATION,
    "Index": Role.NAVIGATION,
}
_PARAGRAPHS = {"P", "LI", "TD", "TH", "Caption", "TOCI", "Note", "FENote", *_HEADINGS}


class Tag(NamedTuple):
    role: Role | None = None
    level: int = 0
    # Text with the same number is in the same paragraph, row or cell of its page. 0 is for text that is in none.
    paragraph: int = 0
    row: int = 0
    cell: int = 0


ARTIFACT = Tag(Role.NAVIGATION)  # PDF's word for what belongs to the page and not to the text, such as its number


def read_tags(page: pypdfium2.PdfPage) -> dict[int, Tag]:
    """By the number that marks a piece of the page's content."""
    tree = raw.FPDF_StructTree_GetForPage(page)
    if not tree:
        return {}
    tags: dict[int, Tag] = {}
    numbers = itertools.count(1)
    tops = range(raw.FPDF_StructTree_CountChildren(tree))
    waiting = [(raw.FPDF_StructTree_GetChildAtIndex(tree, index), Tag()) for index in tops]
    while waiting:
        element, outer = waiting.pop()
        if not element:  # it is on another page
            continue
        tag = _inside(outer, _name(raw.FPDF_StructElement_GetType, element), next(numbers))
        for index in range(raw.FPDF_StructElement_CountChildren(element)):
            if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
                waiting.append((child, tag))
            elif (mark := raw.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
                tags[mark] = tag
    raw.FPDF_StructTree_Close(tree)
    return tags


def tag_of(text_object: Any, tags: dict[int, Tag]) -> Tag:
    if tag := tags.get(raw.FPDFPageObj_GetMarkedContentID(text_object)):
        return tag
    for index in range(raw.FPDFPageObj_CountMarks(text_object)):
        if (
            _name(raw.FPDFPageObjMark_GetName, raw.FPDFPageObj_GetMark(text_object, index), ctypes.c_ulong())
            == "Artifact"
        ):
            return ARTIFACT
    return Tag()


def _inside(outer: Tag, kind: str, number: int) -> Tag:
    return Tag(
        role=_ROLES.get(kind, outer.role),
        level=_HEADINGS.get(kind, outer.level),
        paragraph=number if kind in _PARAGRAPHS else outer.paragraph,
        row=number if kind == "TR" else outer.row,
        cell=number if kind in ("TD", "TH") else outer.cell,
    )


def _name(getter: Callable[..., Any], handle: Any, *more: Any) -> str:
    buffer = (ctypes.c_ushort * 32)()
    getter(handle, buffer, ctypes.sizeof(buffer), *more)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
