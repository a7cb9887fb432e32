"""What is drawn on a page. A PDF holds no words, lines or paragraphs: only glyphs, each at its place.

Places are in points, with the page turned so that the text is upright: x grows to the right, and y downwards.
"""

import ctypes
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from qg.reading.pdf.document import require_few_characters
from qg.reading.pdf.fonts import RIGHT_TO_LEFT, UNKNOWN, font_traits, letters, read_characters, sign
from qg.reading.pdf.tags import Tag, read_tags, tag_of
from qg.text import UNSPACED

_UNSPACED = re.compile(f"[{UNSPACED}]")


class Style(NamedTuple):
    size: float
    bold: bool
    monospaced: bool
    mathematical: bool
    tag: Tag


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    style: Style
    after_space: bool = False


class Drawing(NamedTuple):
    glyphs: list[Glyph]  # in the order in which they were drawn
    askew: Sequence[list[Glyph]] = ()  # text in other directions, such as a stamp or the label of an axis
    dots: Sequence[tuple[float, float]] = ()  # browsers draw a list's bullets as shapes
    edges: tuple[float, float] = (0, 0)  # the page's top and foot


class _Setting(NamedTuple):
    """What all the glyphs of one of the page's objects share."""

    style: Style
    degrees: int
    large_signs: bool


class _Found(NamedTuple):
    source: bytes  # the address of its object
    degrees: int  # the angle of its line
    glyph: Glyph


def read_glyphs(page: pypdfium2.PdfPage) -> Drawing:
    by_direction = _by_direction(page)
    degrees = max(by_direction, key=lambda degrees: len(by_direction[degrees]), default=0)
    if degrees % 90 == 0 and degrees != page.get_rotation():
        page.set_rotation(
            degrees
        )  # in memory only. PDFium keeps the order of drawing only for text that it shows upright
        by_direction = _by_direction(page)
    main = by_direction.pop(degrees, [])
    left, bottom, right, top = page.get_bbox()
    head, foot = sorted(_place(x, y, raw.FS_RECTF(), degrees)[2] for x, y in ((left, top), (right, bottom)))
    return Drawing(
        _turned(main) if _is_vertical(main) else main, [*by_direction.values()], [*_dots(page)], (head, foot)
    )


def _by_direction(page: pypdfium2.PdfPage) -> dict[int, list[Glyph]]:
    with closing(page.get_textpage()) as text:
        found = list(_glyphs(page, text))
    if RIGHT_TO_LEFT.search("".join([item.glyph.text for item in found])):
        # PDFium's own attempt at such text moves words from one line to another.
        drawn = {bytes(item.raw): number for number, item in enumerate(page.get_objects())}
        found = sorted(_freed_from_order(found), key=lambda item: drawn.get(item.source, 0))
    by_direction = defaultdict(list)
    for _, degrees, glyph in found:
        by_direction[degrees].append(glyph)
    return by_direction


def _glyphs(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> Iterator[_Found]:
    count, handle, tags = text.count_chars(), text.raw, read_tags(page)
    require_few_characters(count)
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    settings: dict[bytes, _Setting] = {}
    after_space = False
    for index, character in enumerate(read_characters(handle, count)):
        # PDFium adds spaces and line ends of its own. It guesses the spaces well, and the line ends badly.
        after_space = after_space or character == " "
        if character in ("", " "):
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if (source := bytes(text_object)) not in settings:
            settings[source] = _setting(handle, index, tag_of(text_object, tags))
        style, degrees, large_signs = settings[source]
        if style.mathematical:
            character = sign(character, is_named=not raw.FPDFText_HasUnicodeMapError(handle, index))
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        written = UNKNOWN if large_signs else letters(character)
        if written and style.size > 0:
            yield _Found(source, degrees, Glyph(written, *_place(x.value, y.value, box, degrees), style, after_space))
            after_space = False


def _freed_from_order(found: list[_Found]) -> list[_Found]:
    """So that glyphs can be sorted by place: a space goes with the glyph on its right, and a ligature is one glyph."""
    glyphs = [item.glyph._replace(after_space=False) for item in found]
    for index, (before, glyph) in enumerate(itertools.pairwise(item.glyph for item in found), 1):
        apart = max(before.left, glyph.left) - min(before.right, glyph.right)
        if (before.left, before.right, before.baseline) == (glyph.left, glyph.right, glyph.baseline):
            joined = glyphs[index - 1].text + glyph.text
            # Alef and lam are a ligature only with the lam first, whichever PDFium names first.
            glyphs[index] = glyphs[index - 1]._replace(text=re.sub("^([اأإآ])ل$", r"ل\1", joined))
            glyphs[index - 1] = before._replace(text="")
        elif glyph.after_space and apart < glyph.style.size / 3 and (before.text + glyph.text).isalpha():
            right = index if glyph.left > before.left else index - 1
            glyphs[right] = glyphs[right]._replace(after_space=True)
    return [item._replace(glyph=glyph) for item, glyph in zip(found, glyphs, strict=True) if glyph.text]


def _setting(handle: Any, index: int, tag: Tag) -> _Setting:
    matrix, buffer = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetFontInfo(handle, index, buffer, len(buffer), None)
    # The height at right angles to the line, which slanting the letters does not change.
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = round(abs(raw.FPDFText_GetFontSize(handle, index)) * scale, 1)
    bold, monospaced, mathematical, large_signs = font_traits(buffer.value)
    degrees = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
    return _Setting(Style(size, bold, monospaced, mathematical, tag), degrees, large_signs)


def _place(x: float, y: float, box: raw.FS_RECTF, degrees: int) -> tuple[float, float, float]:
    if degrees == 0:
        return box.left, box.right, -y
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    along = [across * cos + up * sin for across in (box.left, box.right) for up in (box.bottom, box.top)]
    return min(along), max(along), x * sin - y * cos


def _is_vertical(glyphs: list[Glyph]) -> bool:
    """Japanese and Chinese may run down the page, in glyphs that are upright."""
    steps = [(a, b) for a, b in itertools.pairwise(glyphs[:400]) if _UNSPACED.match(b.text)]
    down = sum(abs(b.left - a.left) < a.style.size / 2 < b.baseline - a.baseline for a, b in steps)
    return down > min(len(glyphs), 400) / 2


def _turned(glyphs: list[Glyph]) -> list[Glyph]:
    return [
        Glyph(
            glyph.text, glyph.baseline - glyph.style.size, glyph.baseline, -(glyph.left + glyph.right) / 2, glyph.style
        )
        for glyph in glyphs
    ]


def _dots(page: pypdfium2.PdfPage) -> Iterator[tuple[float, float]]:
    left, bottom, right, top = edges = [ctypes.c_float() for _ in range(4)]
    for index in range(raw.FPDFPage_CountObjects(page)):
        shape = raw.FPDFPage_GetObject(page, index)
        if raw.FPDFPageObj_GetType(shape) == raw.FPDF_PAGEOBJ_PATH and raw.FPDFPageObj_GetBounds(shape, *edges):
            width, height = right.value - left.value, top.value - bottom.value
            if 2 < width < 8 and abs(width - height) < 0.5:
                yield right.value, -(top.value + bottom.value) / 2
