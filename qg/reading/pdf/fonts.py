"""What a font's name says of it, and which characters its glyphs stand for."""

import functools
import re
import unicodedata
from typing import Any

from pypdfium2 import raw

UNKNOWN = "\ufffd"  # a glyph whose font does not say which character it is
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")

# Fonts seldom declare their weight or pitch truly, but their names do. The short names are TeX's.
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?:ital)?$|-bd|^(?:cm|sf|ec)\w*bx|^cmb\d|^lin\w+t[bz]i?$")
_MONOSPACED = re.compile(
    r"(?i)mono(?!type)|courier|consol|menlo|typewriter|codepro|firacode|nimbusmon|^(?:cm|sf|ec|t1?x)\w*tt"
)
_MATHEMATICAL = re.compile(r"(?i)math|^(?:cm|r?[tp]x)(?:mi|b?sy|ex)|^ms[ab]m|^mt-?(?:mi|sy|ex)")
_LARGE_SIGNS = re.compile(r"(?i)^(?:cm|[tp]x|mt-?)ex|extension")  # sums, roots and brackets, under the codes of letters

_TEX_CODES = dict(zip("\x1b\x1c\x1d\x1e\x1f\x10\x11\x15\x16", "ff fi fl ffi ffl “ ” – —".split(), strict=True))
_WORDS_BULLETS = "\uf0b7\uf0a7\uf0d8\uf0fc\uf076"  # from the fonts Symbol and Wingdings
_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
# Ligatures, the forms for vertical text and for joined Arabic, radicals that look like characters, and italics.
_VARIANT = re.compile("[\ufb00-\ufdff\ufe10-\ufe19\ufe30-\ufe48\ufe70-\ufefc\u2f00-\u2fdf\U0001d400-\U0001d7ff]")


@functools.lru_cache(1024)
def font_traits(font: bytes) -> list[bool]:
    """Whether it is bold, monospaced, for formulas, and for their large signs."""
    name = font.decode("latin-1").rpartition("+")[2]
    return [bool(pattern.search(name)) for pattern in (_BOLD, _MONOSPACED, _MATHEMATICAL, _LARGE_SIGNS)]


def read_characters(text_page: Any, count: int) -> list[str]:
    """One for each that PDFium counts. Any space is " ", and a line end is ""."""
    codes = [raw.FPDFText_GetUnicode(text_page, index) for index in range(count)]
    characters = [chr(code) if code <= 0x10FFFF else UNKNOWN for code in codes]
    for index, code in enumerate(codes):
        if 0x20 <= code <= 0x7E:
            continue
        if code == 2 and raw.FPDFText_IsHyphen(text_page, index):  # PDFium's sign for one at the end of a line
            characters[index] = "-"
        elif characters[index] in "\r\n":
            characters[index] = ""
        elif 0xDC00 <= code <= 0xDFFF and index and 0xD800 <= codes[index - 1] < 0xDC00:
            pair = (chr(codes[index - 1]) + chr(code)).encode("utf-16", "surrogatepass")
            characters[index - 1 : index + 1] = pair.decode("utf-16"), ""
        elif code > 0xFF and raw.FPDFText_HasUnicodeMapError(text_page, index):  # only the glyph's number in its font
            characters[index] = UNKNOWN
        elif code == 9 or (code > 0x7E and characters[index].isspace()):
            characters[index] = " "
    return characters


@functools.lru_cache(8192)
def letters(character: str) -> str:
    if character in _TEX_CODES:  # its bitmap fonts give nothing better
        return _TEX_CODES[character]
    if character in _WORDS_BULLETS:
        return "•"
    if character in _INVISIBLE:
        return ""
    if unicodedata.category(character) in ("Cc", "Co", "Cs") or character in "\ufffe\uffff":
        return UNKNOWN
    return unicodedata.normalize("NFKC", character) if _VARIANT.match(character) else character


def sign(character: str, is_named: bool) -> str:
    """A font for formulas often gives a sign's code as if it were a letter's. Then "É" may be omega."""
    if not is_named:
        return "′" if character == "0" else UNKNOWN  # TeX's prime, the commonest, has the code of 0
    is_a_code = character < " " or ("\xa1" <= character <= "\xff" and character not in "±×÷·¬°¯µ")
    return UNKNOWN if is_a_code else character
