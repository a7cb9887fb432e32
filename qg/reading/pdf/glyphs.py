"""What is drawn on a page. A PDF holds no words, lines or paragraphs: only glyphs, each at its place.

Places are in points, with the page turned so that the text is upright: x grows to the right, and y downwards.
"""

import ctypes
import functools
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from qg.errors import require
from qg.reading.pdf.document import MAX_PAGE_CHARACTERS
from qg.reading.pdf.tags import Tag, read_tags, tag_of
from qg.text import UNSPACED

UNKNOWN = "\ufffd"  # a glyph whose font does not say which character it is
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

# Fonts seldom declare their weight or pitch truly, but their names do. The short names are TeX's.
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?:ital)?$|-bd|^(?:cm|sf|ec)\w*bx|^cmb\d|^lin\w+t[bz]i?$")
_MONOSPACED = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|code(?:pro)?\b|nimbusmon|^(?:cm|sf|ec|t1?x)\w*tt"
)
_MATHEMATICAL = re.compile(r"(?i)math|^(?:cm|r?[tp]x)(?:mi|b?sy|ex)|^ms[ab]m|^mt-?(?:mi|sy|ex)")
_LARGE_SIGNS = re.compile(r"(?i)^(?:cm|[tp]x|mt-?)ex|extension")  # sums, roots and brackets, under the codes of letters
_TEX_LIGATURES = dict(zip("\x1b\x1c\x1d\x1e\x1f\x10\x11\x15\x16", "ff fi fl ffi ffl “ ” – —".split(), strict=True))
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
    askew: list[list[Glyph]]  # text in other directions, such as a stamp or the label of an axis
    dots: list[tuple[float, float]]  # browsers draw a list's bullets as shapes


class _Setting(NamedTuple):
    """What all the glyphs of one of the page's objects share."""

    style: Style
    degrees: int
    large_signs: bool


def read_glyphs(page: pypdfium2.PdfPage) -> Drawing:
    page.set_rotation(0)  # in memory only: PDFium would reorder glyphs to suit the way that the page is shown
    by_direction: dict[int, list[Glyph]] = defaultdict(list)
    with closing(page.get_textpage()) as text:
        for degrees, glyph in _glyphs(page, text):
            by_direction[degrees].append(glyph)
    main, *others = sorted(by_direction.values(), key=len, reverse=True) or [[]]
    return Drawing(_turned(main) if _is_vertical(main) else main, others, list(_dots(page)))


def _glyphs(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage) -> Iterator[tuple[int, Glyph]]:
    """Each glyph with the angle of its line."""
    count, handle, tags = text.count_chars(), text.raw, read_tags(page)
    require(count <= MAX_PAGE_CHARACTERS, f"a page of the PDF has more than {MAX_PAGE_CHARACTERS:,} characters")
    characters = _characters(handle, count)
    right_to_left = bool(RIGHT_TO_LEFT.search("".join(characters)))
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    settings: dict[bytes, _Setting] = {}
    after_space = False
    for index in _drawing_order(page, handle, count) if right_to_left else range(count):
        character = characters[index]
        if character in ("", " ", "\r", "\n") and (not character or raw.FPDFText_IsGenerated(handle, index)):
            after_space = after_space or character == " "  # PDFium guesses spaces well, and line ends badly
            continue
        if character == " ":
            after_space = True
            continue
        text_object = raw.FPDFText_GetTextObject(handle, index)
        if (key := bytes(text_object)) not in settings:
            settings[key] = _setting(handle, index, tag_of(text_object, tags))
        style, degrees, large_signs = settings[key]
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        left, right, baseline = _place(x.value, y.value, box, degrees)
        if style.mathematical and raw.FPDFText_HasUnicodeMapError(handle, index):
            character = "′" if character == "0" else UNKNOWN  # all we have is its code, and TeX's prime has that of 0
        letters = UNKNOWN if large_signs else _letters(character, style.mathematical)
        if letters and style.size > 0:
            yield degrees, Glyph(letters, left, right, baseline, style, after_space and not right_to_left)
            after_space = False


def _characters(handle: Any, count: int) -> list[str]:
    codes = [raw.FPDFText_GetUnicode(handle, index) for index in range(count)]
    characters = [chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes]
    for index, code in enumerate(codes):
        if code == 2 and raw.FPDFText_IsHyphen(handle, index):  # PDFium's sign for one at the end of a line
            characters[index] = "-"
        elif 0xDC00 <= code <= 0xDFFF and index and 0xD800 <= codes[index - 1] < 0xDC00:
            pair = (characters[index - 1] + characters[index]).encode("utf-16", "surrogatepass")
            characters[index - 1 : index + 1] = pair.decode("utf-16"), ""
        elif code > 0xFF and raw.FPDFText_HasUnicodeMapError(handle, index):
            characters[index] = UNKNOWN
        elif code == 9 or (code > 0x7E and characters[index].isspace()):
            characters[index] = " "
    return characters


def _drawing_order(page: pypdfium2.PdfPage, handle: Any, count: int) -> list[int]:
    """PDFium's own attempt at right-to-left text moves words from one line to another. This undoes it."""
    drawn = {bytes(item.raw): number for number, item in enumerate(page.get_objects())}
    return sorted(range(count), key=lambda index: drawn.get(bytes(raw.FPDFText_GetTextObject(handle, index)), -1))


def _setting(handle: Any, index: int, tag: Tag) -> _Setting:
    matrix, buffer = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    raw.FPDFText_GetFontInfo(handle, index, buffer, len(buffer), None)
    # The height at right angles to the line, which slanting the letters does not change.
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size = round(abs(raw.FPDFText_GetFontSize(handle, index)) * scale, 1)
    bold, monospaced, mathematical, large_signs = _traits(buffer.value)
    degrees = round(math.degrees(math.atan2(matrix.b, matrix.a)) / 15) * 15 % 360
    return _Setting(Style(size, bold, monospaced, mathematical, tag), degrees, large_signs)


@functools.lru_cache(1024)
def _traits(font: bytes) -> list[bool]:
    name = font.decode("latin-1").rpartition("+")[2]
    return [bool(pattern.search(name)) for pattern in (_BOLD, _MONOSPACED, _MATHEMATICAL, _LARGE_SIGNS)]


def _place(x: float, y: float, box: raw.FS_RECTF, degrees: int) -> tuple[float, float, float]:
    if degrees == 0:
        return box.left, box.right, -y
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    along = [across * cos + up * sin for across in (box.left, box.right) for up in (box.bottom, box.top)]
    return min(along), max(along), x * sin - y * cos


@functools.lru_cache(8192)
def _letters(character: str, mathematical: bool) -> str:
    if character in _TEX_LIGATURES and not mathematical:  # TeX's bitmap fonts give only these codes
        return _TEX_LIGATURES[character]
    if mathematical and "\xa1" <= character <= "\xff" and character not in "±×÷·¬°¯µ":  # a code, given as if a letter
        return UNKNOWN
    if character in "\uf0b7\uf0a7\uf0d8\uf0fc\uf076":  # Word's bullets, from the fonts Symbol and Wingdings
        return "•"
    if unicodedata.category(character) in ("Cc", "Co", "Cs") or character in "\ufffe\uffff":
        return UNKNOWN
    if character in "\u200b\u200e\u200f\u2060\ufeff":
        return ""
    # Ligatures, Arabic's joining forms, radicals that look like characters, and mathematical italics.
    if re.match("[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc\u2f00-\u2fdf\U0001d400-\U0001d7ff]", character):
        return unicodedata.normalize("NFKC", character)
    return character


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
