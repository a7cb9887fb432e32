"""Running heads and page numbers: lines that stand apart at the top or foot of a page, and come back on other pages."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from qg.reading.blocks import Role
from qg.reading.pdf.lines import BULLETS, Line
from qg.reading.pdf.tags import ARTIFACT, Tag
from qg.reading.plain import ends_sentence

NEIGHBOURS = 2  # how far off a running head comes back: left and right pages often have their own
LONGEST_MARGINS = 400  # characters on one page
_PAGE_NUMBER = re.compile(
    r"(?i)[-–—\s]*(?:page\s)?(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))(?:\s?(?:of|/)\s?\d+)?[-–—\s]*"
)


class _Strip(NamedTuple):
    """All the lines at one height of a page."""

    lines: list[Line]
    text: str
    baseline: float
    outermost: bool


def mark_margins(pages: dict[int, list[Line]], body_size: float) -> dict[int, list[Line]]:
    """Gives them the tag that a tagged PDF has for them."""
    pages = {number: _with_false_tags_removed(lines) for number, lines in pages.items()}
    strips = {number: [*_outer(lines, body_size, 1), *_outer(lines, body_size, -1)] for number, lines in pages.items()}
    by_height: dict[int, list[tuple[_Strip, bool]]] = defaultdict(list)
    for number, own in strips.items():
        near = [
            other
            for page in range(number - NEIGHBOURS, number + NEIGHBOURS + 1)
            for other in strips.get(page, [])
            if page != number
        ]
        for strip in own:
            numbered = strip.outermost and bool(_PAGE_NUMBER.fullmatch(strip.text))
            by_height[round(strip.baseline)].append((strip, numbered or any(_repeats(strip, other) for other in near)))

    marked: set[Line] = set()
    for found in by_height.values():
        # Where most pages have a running head, the rest have one too: that of a chapter of one page.
        usual = sum(recurs for _, recurs in found) > max(2, 0.6 * len(found))
        marked.update(line for strip, recurs in found if recurs or usual for line in strip.lines)
    return {
        number: [replace(line, tag=ARTIFACT) if line in marked else line for line in lines]
        for number, lines in pages.items()
    }


def _with_false_tags_removed(lines: list[Line]) -> list[Line]:
    """Programs that add tags afterwards may give up on a page, and call all its text an artifact."""
    if sum(len(line.text) for line in lines if line.tag == ARTIFACT) < LONGEST_MARGINS:
        return lines
    return [replace(line, tag=Tag()) if line.tag == ARTIFACT else line for line in lines]


def _outer(lines: list[Line], body_size: float, direction: int) -> Iterator[_Strip]:
    """The first few strips from the top (1) or the foot (-1), if white space parts them from the text."""
    strips: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: direction * line.baseline):
        if strips and abs(line.baseline - strips[-1][0].baseline) < 0.4 * line.size:
            strips[-1].append(line)
        else:
            strips.append([line])
    heights = [direction * strip[0].baseline for strip in strips[:4]] + [float("inf")]
    gaps = [after - before for before, after in itertools.pairwise(heights)][:3]
    apart = max((count for count, gap in enumerate(gaps, 1) if gap > 1.6 * body_size), default=0)
    for index, strip in enumerate(strips[:apart]):
        text = " ".join(line.text for line in sorted(strip, key=lambda line: line.left))
        if not _PAGE_NUMBER.fullmatch(text) and any(_is_content(line, body_size) for line in strip):
            break
        yield _Strip(strip, text, strip[0].baseline, index == 0)


def _is_content(line: Line, body_size: float) -> bool:
    """The text itself can come back too: "Chapter 2", or a title and a point that several slides share."""
    from_edge = min(line.depth, 1 - line.depth)
    if line.tag.role == Role.HEADING or line.tag.row or from_edge > 0.2 or line.text[0] in BULLETS:
        return True
    like_body = line.size >= body_size and from_edge > 0.07
    return line.size > 1.25 * body_size or (like_body and (line.size > 1.1 * body_size or ends_sentence(line.text)))


def _repeats(strip: _Strip, other: _Strip) -> bool:
    """It has the same words at the same height, or a number that counts the pages."""
    if abs(strip.baseline - other.baseline) > 2:
        return False
    if strip.text == other.text:
        return True
    turned = other.lines[0].page - strip.lines[0].page
    if re.sub(r"\d+", "", strip.text) == re.sub(r"\d+", "", other.text):
        numbers = zip(re.findall(r"\d{1,9}", strip.text), re.findall(r"\d{1,9}", other.text), strict=False)
        return not ends_sentence(strip.text) and any(int(b) - int(a) == turned for a, b in numbers)
    outermost = strip.outermost and other.outermost
    return outermost and any(b - a == turned for a in _numbers_at_ends(strip) for b in _numbers_at_ends(other))


def _numbers_at_ends(strip: _Strip) -> list[int]:
    if ends_sentence(strip.text):  # footnote 3 may well be on the page after footnote 2
        return []
    return [int(number) for number in re.findall(r"^\d{1,4}(?= )|(?<= )\d{1,4}$", strip.text)]
