"""From glyphs to lines. A line ends where the pen leaves its baseline or jumps a gap, as between two table cells."""

import bisect
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from qg.reading.blocks import Role
from qg.reading.pdf.direction import in_reading_order, share_right_to_left
from qg.reading.pdf.fonts import RIGHT_TO_LEFT, UNKNOWN
from qg.reading.pdf.glyphs import Drawing, Glyph
from qg.reading.pdf.spelling import Text, concatenated, spaced, spell, with_accents
from qg.reading.pdf.tags import Tag
from qg.text import UNSPACED

WIDEST_SPACE = 0.85  # in multiples of the type's size
BULLETS = "•◦▪▫■□●○‣⁃➢➤►▶✓✔❖◆"
LABEL = re.compile(rf"[{BULLETS}∙·–—*∗-]|\(?(?:\d{{1,3}}|[a-z]|[ivx]{{1,4}})[.)]|\(?[A-Z]\)")  # of an item in a list
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass(frozen=True, slots=True)
class Line:
    """On a page that is read from the right, places are mirrored, so a line always starts at `left`."""

    content: Text
    page: int
    left: float
    right: float
    baseline: float
    depth: float  # how far down the page it is, from 0 to 1
    size: float  # this and the next three: of most of its glyphs
    bold: bool
    monospaced: bool
    tag: Tag
    mathematical: bool  # whether any glyph is from a font for formulas
    mixed_sizes: bool
    first_word: float  # how wide it is, which says whether it would have fitted on the line before
    cells: tuple[tuple["Line", ...], ...] = ()  # if it stands for a row of a table

    @property
    def text(self) -> str:
        return self.content.text


def read_lines(drawing: Drawing, page: int) -> list[Line]:
    """In the order of drawing. A page whose fonts give no real letters has none."""
    text = "".join([glyph.text for glyph in drawing.glyphs])
    if text.count(UNKNOWN) > 0.25 * len(text):
        return []
    right_to_left = share_right_to_left(drawing.glyphs) > 0.5
    dots = sorted((y, x) for x, y in drawing.dots)
    runs = [spaced(with_accents(run)) for run in _runs(drawing.glyphs, any_order=bool(RIGHT_TO_LEFT.search(text)))]
    prose = (run for run in runs if len(run) > 20 and max(_gaps(run).values(), default=0) < WIDEST_SPACE)
    margins = Counter(round(run[-1].right) for run in prose)
    pieces = (piece for run in runs for piece in _pieces(run, margins, right_to_left))
    lines = (_line(_with_bullet(piece, dots), page, drawing.edges, right_to_left) for piece in pieces)
    return [line for line in lines if line.text]


def askew_lines(drawing: Drawing, page: int) -> list[Line]:
    lines = (line for glyphs in drawing.askew for line in read_lines(Drawing(glyphs), page))
    return [replace(line, tag=Tag(line.tag.role or Role.CAPTION)) for line in lines]


def as_one_line(pieces: list[Line], space: str = " ") -> Line:
    """Undoes a cut at a wide gap."""
    contents = [content for piece in pieces for content in (Text(space), piece.content)][1:]
    main = max(pieces, key=lambda piece: len(piece.text))
    return replace(
        main,
        content=concatenated(contents),
        left=pieces[0].left,
        right=pieces[-1].right,
        first_word=pieces[0].first_word,
    )


def _runs(glyphs: list[Glyph], any_order: bool) -> Iterator[list[Glyph]]:
    """Glyphs that were drawn one after another on one baseline, or raised or lowered from it."""
    if not glyphs:
        return
    run, largest = glyphs[:1], glyphs[0]
    for glyph in glyphs[1:]:
        size, shift = max(glyph.style.size, largest.style.size), abs(glyph.baseline - largest.baseline)
        smaller, back = min(glyph.style.size, largest.style.size), run[-1].left - glyph.left
        # A large initial is not a line with raised text. Only small type goes back, to put one script under another.
        reach = min(0.62 * size, 1.1 * smaller) if smaller < 0.9 * size or back <= 0 else 0.45 * size
        on_the_line = shift < reach or (glyph.text in (UNKNOWN, "√") and shift < 1.6 * size)
        if on_the_line and any_order:
            bisect.insort(run, glyph, key=lambda glyph: glyph.left + glyph.right)
        elif shift < 0.1 * size and back > 0.3 * size and glyph.left > run[0].left - 3 * size:
            _fill_in(run, glyph)
        elif on_the_line and back < 4 * size:
            run.append(glyph)
        else:
            yield run
            run, largest = [glyph], glyph
        if glyph.style.size > largest.style.size or largest.text == UNKNOWN:
            largest = glyph
    yield run


def _fill_in(run: list[Glyph], glyph: Glyph) -> None:
    """What a line's font lacks may be drawn afterwards, in another font, into the gaps that were left for it."""
    index = bisect.bisect(run, glyph.left, key=lambda other: other.left)
    run[index : index + 1] = [other._replace(after_space=False) for other in (glyph, *run[index : index + 1])]


def _gaps(run: list[Glyph]) -> dict[int, float]:
    """How wide the space before each word is, in multiples of the type's size."""
    return {i: (run[i].left - run[i - 1].right) / run[i].style.size for i in range(1, len(run)) if run[i].after_space}


def _pieces(run: list[Glyph], margins: Counter[int], right_to_left: bool) -> list[list[Glyph]]:
    """Cut at gaps too wide for a space. A justified line may have wide spaces, but they are all alike."""
    gaps = _gaps(run)
    usual = statistics.median_low(gaps.values()) if gaps else 0
    cuts = [index for index, gap in gaps.items() if gap > WIDEST_SPACE and (gap > 2.5 * usual or usual > WIDEST_SPACE)]
    # TeX stretches the space after a sentence most.
    cuts = [index for index in cuts if gaps[index] > 2 or run[index - 1].text not in ".?!:;,。，、"]
    if cuts:
        at_a_margin = sum(margins[round(run[-1].right) + step] for step in (-1, 0, 1)) >= 3
        stretched = at_a_margin and max(gaps.values()) < min(15, 1.4 * min(gaps.values()))
        if stretched or all(glyph.style.monospaced for glyph in run):  # code is lined up with spaces
            cuts = []
    cuts = sorted({*cuts, *(i for i in range(1, len(run)) if run[i].style.tag.cell != run[i - 1].style.tag.cell)})
    pieces = [run[start:end] for start, end in itertools.pairwise([0, *cuts, len(run)])]
    if len(pieces) > 1 and _is_label(pieces[-1 if right_to_left else 0], alone=len(pieces) == 2):
        both = slice(-2, None) if right_to_left else slice(2)
        pieces[both] = [list(itertools.chain(*pieces[both]))]
    return pieces[::-1] if right_to_left else pieces


def _is_label(piece: list[Glyph], alone: bool) -> bool:
    """The number of an item or of a heading, which a tab may part from its text."""
    text = "".join(glyph.text for glyph in piece)
    numbers_a_heading = alone and piece[0].style.bold and re.fullmatch(r"[\dA-Z]\d?(?:\.\d+)*\.?", text)
    return not piece[0].style.tag.cell and bool(LABEL.fullmatch(text) or text == UNKNOWN or numbers_a_heading)


def _with_bullet(piece: list[Glyph], dots: list[tuple[float, float]]) -> list[Glyph]:
    first, size = piece[0], piece[0].style.size
    if first.text == UNKNOWN and not first.style.mathematical and len(piece) > 1 and piece[1].after_space:
        return [first._replace(text="•"), *piece[1:]]
    level = dots[bisect.bisect(dots, (first.baseline - 0.7 * size,)) : bisect.bisect(dots, (first.baseline,))]
    for _, x in level:
        if 0 < first.left - x < 1.5 * size:
            bullet = first._replace(text="•", left=x - size / 3, right=x)
            return [bullet, first._replace(after_space=True), *piece[1:]]
    return piece


def _line(glyphs: list[Glyph], page: int, edges: tuple[float, float], right_to_left: bool) -> Line:
    styles = Counter(glyph.style for glyph in glyphs)
    largest = max(style.size for style in styles)
    usual = max(styles, key=styles.__getitem__)
    if len(glyphs) < 30 and usual.size > 0.55 * largest:  # in H₂SO₄ or x₁₂, most glyphs may be small
        usual = max(styles, key=lambda style: (style.size > 0.9 * largest, styles[style]))
    baseline = statistics.median_low(glyph.baseline for glyph in glyphs if glyph.style == usual)
    left, right = min(glyph.left for glyph in glyphs), max(glyph.right for glyph in glyphs)
    ordered = glyphs
    if share := share_right_to_left(glyphs):
        ordered = in_reading_order([glyphs[0]._replace(after_space=False), *glyphs[1:]], right_to_left or share > 0.5)
    return Line(
        content=spell(ordered, usual.size, baseline),
        page=page,
        left=-right if right_to_left else left,
        right=-left if right_to_left else right,
        baseline=baseline,
        depth=(baseline - edges[0]) / max(edges[1] - edges[0], 1),
        size=usual.size,
        bold=sum(count for style, count in styles.items() if style.bold) > 0.85 * len(glyphs),
        monospaced=sum(count for style, count in styles.items() if style.monospaced) > 0.9 * len(glyphs),
        tag=usual.tag,
        mathematical=any(style.mathematical for style in styles),
        mixed_sizes=any(style.size != largest for style in styles),
        first_word=_first_word(ordered),
    )


def _first_word(glyphs: list[Glyph]) -> float:
    word = glyphs[:2]
    if not _UNSPACED.match(glyphs[0].text):
        word = [glyphs[0], *itertools.takewhile(lambda glyph: not glyph.after_space and glyph.text != " ", glyphs[1:])]
    return max(glyph.right for glyph in word) - min(glyph.left for glyph in word)
