"""Hebrew and Arabic, which are read from the right, though the numbers and Latin words in them are not."""

import re

from qg.reading.pdf.fonts import RIGHT_TO_LEFT
from qg.reading.pdf.glyphs import Glyph

# These match the kinds that `_kind` gives, one for each glyph.
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
_LEFT_TO_RIGHT_RUN = re.compile(r"L(?:[^R]*L)?(?:[ -]?D+(?:[-/:,.]D+)*)?|D+(?:[-/:,.]D+)*")
_BRACKETS = {bracket: pair for pair in zip("([{«", ")]}»", strict=True) for bracket in pair}


def share_right_to_left(glyphs: list[Glyph]) -> float:
    """Of their letters."""
    text = "".join([glyph.text for glyph in glyphs])
    count = len(RIGHT_TO_LEFT.findall(text))
    return count / max(count, sum(map(str.isalpha, text))) if count else 0


def in_reading_order(glyphs: list[Glyph], right_to_left: bool) -> list[Glyph]:
    """From the order on the page, left to right. Spaces become glyphs, since they must move too."""
    line: list[Glyph] = []
    for glyph in glyphs:
        if glyph.after_space:
            line.append(glyph._replace(text=" ", after_space=False))
        line.append(glyph._replace(after_space=False))
    kinds = "".join(_kind(glyph.text[0]) for glyph in line)
    for start, end in [(0, len(line))] if right_to_left else [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(kinds)]:
        # What is reversed twice keeps its order.
        for run in _LEFT_TO_RIGHT_RUN.finditer(kinds, start, end):
            line[run.start() : run.end()] = reversed(line[run.start() : run.end()])
        line[start:end] = reversed(line[start:end])
    return [_facing_its_words(line, index) for index in range(len(line))]


def _kind(character: str) -> str:
    """R or L for a letter, and D for a digit. Anything else stands for itself."""
    if character.isdigit():
        return "D"
    if RIGHT_TO_LEFT.match(character):
        return "R"
    return "L" if character.isalpha() else character


def _facing_its_words(line: list[Glyph], index: int) -> Glyph:
    """Some programs name a bracket by its shape and some by its meaning. The space beside it is surer."""
    glyph = line[index]
    if glyph.text not in _BRACKETS:
        return glyph
    opening, closing = _BRACKETS[glyph.text]
    starts_a_word = index == 0 or line[index - 1].text == " "
    ends_a_word = index + 1 == len(line) or line[index + 1].text in " .,:;،؛"
    return glyph if starts_a_word == ends_a_word else glyph._replace(text=opening if starts_a_word else closing)
