"""The glyphs of one line as text: spaces, accents, raised and lowered letters, formulas, and which words are bold."""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from qg.reading.pdf.fonts import UNKNOWN
from qg.reading.pdf.glyphs import Glyph
from qg.reading.scripts import is_note_mark, subscript, superscript
from qg.text import GAP, UNSPACED, Span

# TeX draws an accent as a glyph of its own, over its letter.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_UNSPACED = re.compile(f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]")


class Text(NamedTuple):
    text: str
    bold: tuple[Span, ...] = ()


def concatenated(pieces: Iterable[Text]) -> Text:
    """Bold spans that only a space parts become one."""
    text = ""
    bold: list[Span] = []
    for piece in pieces:
        offset = len(text)
        text += piece.text
        for start, end in piece.bold:
            start, end = offset + start, min(offset + end, len(text))
            if bold and text[bold[-1][1] : start] in ("", " "):
                start = bold.pop()[0]
            bold.append((start, end))
    return Text(text, tuple(bold))


def spell(glyphs: list[Glyph], size: float, baseline: float) -> Text:
    """`size` and `baseline` are those of most of the line."""

    def height(glyph: Glyph) -> int:
        """1 if it is raised, and -1 if it is lowered."""
        rise = (baseline - glyph.baseline) / size
        if -0.05 < rise < 0.15 or (glyph.style.size > 0.9 * size and not 0.3 < rise < 0.62):
            return 0
        return 1 if rise > 0 else -1

    pieces: list[Text] = []
    for shifted, group in itertools.groupby(glyphs, lambda glyph: height(glyph) != 0):
        if shifted:
            runs = [(level, list(run)) for level, run in itertools.groupby(group, height)]
            before = "".join(piece.text for piece in pieces[-8:])
            pieces += [Text(_space(runs[0][1][0])), Text(_scripts(runs, before))]
            continue
        for bold, run in itertools.groupby(group, lambda glyph: glyph.style.bold):
            first, *rest = run
            text = _written([first, *rest])
            pieces += [Text(_space(first)), Text(text, ((0, len(text)),) if bold else ())]
    return concatenated(itertools.dropwhile(lambda piece: not piece.text.strip(), pieces))


def spaced(glyphs: list[Glyph]) -> list[Glyph]:
    """Many programs draw no spaces, and only leave room. The glyphs are in order from left to right."""
    result = glyphs[:1]
    pairs = list(itertools.pairwise(glyphs))
    gaps = [(glyph.left - before.right) / max(before.style.size, glyph.style.size) for before, glyph in pairs]
    tracking = min(max(statistics.median(gaps), 0), 0.3) if len(gaps) > 4 else 0.04  # a title's letters may be spread
    for (before, glyph), gap in zip(pairs, gaps, strict=True):
        space = glyph.after_space or gap > tracking + 0.13
        if space and gap < 0.8 and _UNSPACED.match(glyph.text) and _UNSPACED.match(before.text):
            space = False  # the line was only stretched
        if space and unicodedata.combining(glyph.text[0]):
            space = False
        result.append(glyph if space == glyph.after_space else glyph._replace(after_space=space))
    return result


def with_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """An accent that stands over or under a letter becomes part of it."""
    result = list(glyphs)
    for index, accent in enumerate(glyphs):
        if accent.text not in _ACCENTS:
            continue
        middle = (accent.left + accent.right) / 2
        for other in range(max(0, index - 12), min(len(glyphs), index + 12)):
            letter = result[other]
            if letter.left < middle < letter.right and letter.text and letter.text not in _ACCENTS:
                text = unicodedata.normalize("NFC", letter.text.replace("ı", "i") + _ACCENTS[accent.text])
                after_space = accent.after_space if other == index + 1 else letter.after_space
                result[index], result[other] = (
                    accent._replace(text=""),
                    letter._replace(text=text, after_space=after_space),
                )
                break
    return [glyph for glyph in result if glyph.text]


def _scripts(runs: list[tuple[int, list[Glyph]]], before: str) -> str:
    """Small glyphs above and below the line, with none on it between them."""
    texts = [_written(run) for _, run in runs]
    level, (first, *_) = runs[0]
    if len(runs) == 2 and level > 0 and _is_fraction(runs[0][1], runs[1][1], before):
        simple = all(text.isalnum() for text in texts)
        space = " " if before[-1:].isdigit() and not first.after_space else ""  # 2½ is not 21/2
        return space + "/".join(texts) if simple else GAP
    if len(runs) > 2 or any(GAP in text for text in texts):
        return GAP
    if len(runs) == 1 and level > 0 and before and (texts[0][0] in "[†‡" or is_note_mark(before, texts[0])):
        return ""
    lowered_first = sorted(zip((level for level, _ in runs), texts, strict=True))
    return "".join(superscript(text) if level > 0 else subscript(text) for level, text in lowered_first)


def _is_fraction(above: list[Glyph], below: list[Glyph], before: str) -> bool:
    """One is centred over the other, and they belong to no letter, as the two scripts of xᵢ² do."""
    middles = [(run[0].left + run[-1].right) / 2 for run in (above, below)]
    belongs = before[-1:].isalpha() and not above[0].after_space
    return abs(middles[0] - middles[1]) < 0.15 * above[0].style.size and not belongs


def _space(glyph: Glyph) -> str:
    return " " if glyph.after_space else ""


def _written(glyphs: list[Glyph]) -> str:
    text = glyphs[0].text + "".join([" " + glyph.text if glyph.after_space else glyph.text for glyph in glyphs[1:]])
    return re.sub(f"{UNKNOWN}(?: ?{UNKNOWN}|[\u0300-\u036f])*", GAP, text) if UNKNOWN in text else text
