"""From the lines of a column to paragraphs.

A line that stops where the next word would still have fitted was ended by its author. That, an indent, or more space
than usual starts a paragraph. Each of these signs can mislead, so each counts for less in the middle of a sentence.
"""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from qg.reading.blocks import Role
from qg.reading.pdf.columns import Column
from qg.reading.pdf.lines import BULLETS, LABEL, Line
from qg.reading.plain import ends_sentence

INDENT = 0.6  # this and the other distances are in ems, that is, in multiples of the type's size
ITEM = re.compile(rf"(?:{LABEL.pattern}) +(?=\S)|[{BULLETS}]")
CONTENTS_LINE = re.compile(r"(?:[.·…] ?){5,} ?(?:\d+|[ivx]+)(?:, ?\d+)*$")


class Type(NamedTuple):
    """How a document is set."""

    size: float  # of its body text
    monospaced: bool  # as in a typescript
    leading: dict[float, float]  # for each size, the usual step from one line of a paragraph to the next


@dataclass
class Paragraph:
    lines: list[Line]
    column: int  # where it ends: the columns of a document are numbered through
    room: float  # left over at the end of its last line
    justified: bool
    role: Role = Role.BODY

    @property
    def text(self) -> str:
        """Only for telling what it is: hyphens are not yet mended."""
        return " ".join(line.text for line in self.lines)

    def is_full_before(self, line: Line) -> bool:
        if self.justified and (line.text[0].isupper() or ends_sentence(self.lines[-1].text)):
            return self.room < 0.3 * line.size
        return self.room < line.first_word + 0.5 * line.size


class _Step(NamedTuple):
    """From one line to the next."""

    full: bool  # the next word would not have fitted
    finished: bool  # a sentence has ended
    mid_sentence: bool  # surely: the next letter is a small one
    extra_space: float
    shift: float  # to the right


def measure_type(pages: Iterable[list[Line]]) -> Type:
    characters: Counter[tuple[float, bool]] = Counter()
    steps: dict[float, Counter[float]] = defaultdict(Counter)
    for lines in pages:
        for line in lines:
            characters[line.size, line.monospaced] += len(line.text)
        for above, line in itertools.pairwise(lines):
            step = line.baseline - above.baseline
            mid_sentence = not ends_sentence(above.text) and not line.text[0].isupper() and len(above.text) > 15
            if mid_sentence and above.size == line.size and 0.8 < step / line.size < 3 and not ITEM.match(line.text):
                steps[line.size][round(step, 1)] += 1
    # A manual may have more code than prose.
    prose = Counter({key: count for key, count in characters.items() if not key[1]})
    size, monospaced = (prose if prose.total() > 0.1 * characters.total() else characters).most_common(1)[0][0]
    return Type(size, monospaced, {size: counts.most_common(1)[0][0] for size, counts in steps.items()})


def read_paragraphs(column: Column, number: int, type_: Type) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for index, line in enumerate(column):
        lines = [line]
        if paragraphs and _goes_on(paragraphs[-1], line, type_):
            lines = paragraphs.pop().lines
            lines.append(line)
        paragraphs.append(Paragraph(lines, number, *_room(column, index)))
    return paragraphs


def same_size(first: Line, second: Line) -> bool:
    return abs(first.size - second.size) < 0.05 * first.size


def _room(column: Column, index: int) -> tuple[float, bool]:
    """How far a line stops short of the margin, and whether that margin is straight.

    Only the lines nearby say where it is, since a quotation or a box has its own.
    """
    line = column[index]
    ends = sorted(other.right for other in column[max(0, index - 8) : index + 9] if not other.cells) or [line.right]
    for end in reversed(ends[-3:]):  # a line or two may stick out
        if sum(abs(end - other) < 0.06 * line.size for other in ends) >= max(3, 0.4 * len(ends)):
            beside = column[max(0, index - 1) : index] + column[index + 1 : index + 2]
            flush = any(abs(line.right - other.right) < 0.03 * line.size for other in beside) and len(line.text) > 30
            return 0 if flush else end - line.right, True
    return ends[-1] - line.right, False


def _goes_on(paragraph: Paragraph, line: Line, type_: Type) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    if last.cells or line.cells or CONTENTS_LINE.search(last.text[-40:]):
        return False
    size = max(line.size, last.size)
    finished = ends_sentence(last.text)
    step = _Step(
        full=paragraph.is_full_before(line),
        finished=finished,
        mid_sentence=not finished and line.text[0].islower(),
        extra_space=(line.baseline - last.baseline - type_.leading.get(size, 1.3 * size)) / line.size,
        shift=(line.left - last.left) / line.size,
    )
    if last.tag.paragraph and line.tag.paragraph:
        if last.tag.paragraph == line.tag.paragraph:
            return True
        if not (step.full and step.mid_sentence):  # else it may be from a program that tags every line
            return False
    if first.monospaced and last.monospaced and line.monospaced and not type_.monospaced:
        return step.extra_space < 1.5  # code has short lines, and blank ones
    if _type_changes(paragraph, line, step) or _space_parts(last, line, step) or _item_ends(first, line, step):
        return False
    if line.size > 1.15 * type_.size and not last.text.endswith("."):  # a title may be centred, and broken anywhere
        return True
    if not step.full:
        return step.mid_sentence and abs(step.shift) < 4 and line.monospaced == last.monospaced
    if len(paragraph.lines) == 1:  # the first line may be indented, or hang out
        return step.shift < INDENT or not finished or bool(ITEM.match(first.text))
    return abs(step.shift) < INDENT or step.mid_sentence or (not finished and step.shift > 0)  # round a picture


def _type_changes(paragraph: Paragraph, line: Line, step: _Step) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    if step.full and step.mid_sentence:
        return False
    if same_size(last, line):
        return first.bold and last.bold and not line.bold and step.extra_space > 0.1
    # A line may be mostly an address or a name, in slightly smaller type.
    alike = abs(last.size - line.size) < 0.15 * line.size and last.bold == line.bold and abs(step.extra_space) < 0.15
    return not (alike and step.full and (len(paragraph.lines) > 1 or not step.finished))


def _space_parts(last: Line, line: Line, step: _Step) -> bool:
    if step.full and step.mid_sentence:
        return step.extra_space > 0.7
    has_scripts = last.mixed_sizes or line.mixed_sizes  # raised and lowered letters push lines apart
    runs_on = step.full and not step.finished and not line.text[0].isupper()
    return step.extra_space > (0.45 if has_scripts or runs_on else 0.2)


def _item_ends(first: Line, line: Line, step: _Step) -> bool:
    """Whether an item of a list starts, or the text goes on after one. A sentence too may have "(b)" in it."""
    in_an_item = bool(ITEM.match(first.text))
    indent = (line.left - first.left) / line.size
    if ITEM.match(line.text):
        return line.text[0] in BULLETS or (in_an_item and indent < INDENT) or not step.full or step.shift > INDENT
    return in_an_item and indent < -INDENT and not step.mid_sentence
