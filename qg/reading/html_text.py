"""The text of a paragraph's elements, as a browser shows it.

Terms and links are marked in the string itself while it is joined and tidied, and become offsets only at the end.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from qg.defaults import MAX_RECORD_CHARACTERS
from qg.errors import require
from qg.reading.blocks import Role
from qg.reading.html_marks import FOR_SCREEN_READERS, TERM_MARKS, is_unshown, marks_of
from qg.reading.html_tree import Element
from qg.reading.mathml import mathml_text
from qg.reading.plain import ends_sentence, join_lines
from qg.reading.scripts import is_note_mark, subscript, superscript
from qg.reading.tex import tex_text
from qg.text import GAP, Span, trim

# Unicode sets these aside for a program's own use.
TERM_START, TERM_END, LINK_START, LINK_END, _POINTER = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_MARKERS = TERM_START + TERM_END + LINK_START + LINK_END
_UNMARKED = dict.fromkeys(map(ord, _MARKERS))
_UNPRINTED = dict.fromkeys(map(ord, _MARKERS + _POINTER + "\xad\u200b\u2060\ufeff")) | {0x2011: "-"}

_FORMULA_MARKS = frozenset("math mwe-math-element katex mathjax arithmatex".split())
_TEX_IN_TEXT = re.compile(r"\\\(((?:(?!\\\().)+?)\\\)|\\\[((?:(?!\\\[).)+?)\\\]|\$\$([^$]+)\$\$", re.DOTALL)
_NOTE_LINK = re.compile(r"\[[\w*†‡ ,–-]{1,3}\]|\[(?:note \d+|edit)\]|[¶#§↑↩\ufe0e]+")
_POINTER_ASIDE = re.compile(rf" ?\((?:[\w ,]{{0,20}}{_POINTER}\w+){{1,4}}[\w{_MARKERS} ,–]{{0,20}}\)")


class Piece(NamedTuple):
    """A block whose text is still marked."""

    text: str
    role: Role
    line: int
    level: int = 0
    is_item: bool = False  # the first paragraph of a list's item
    ends_in_formula: bool = False


def marked_text(nodes: Iterable[Element | str], line: int) -> str:
    parts: list[str] = []
    for node in nodes:
        _write(node, parts)
    require(
        sum(map(len, parts)) <= MAX_RECORD_CHARACTERS,
        f"line {line}: a paragraph is over the limit of {MAX_RECORD_CHARACTERS:,} characters",
    )
    text = join_lines("".join(parts).split("\n"))
    return _name_pointers(text) if _POINTER in text else text


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED).strip()


def closed(text: str) -> str:
    """An item or a row as a sentence, unless it runs on into the next."""
    bare = unmarked(text)
    return text if ends_sentence(bare) or bare.endswith((",", " and", " or")) else text.rstrip(f" {LINK_START}") + "."


def text_and_spans(marked: str) -> tuple[str, list[Span], list[Span]]:
    """The plain text, its terms and its links. Of spans within spans the outer one is kept."""
    parts: list[str] = []
    size = 0
    starts: dict[str, list[int]] = {TERM_START: [], LINK_START: []}
    spans: dict[str, list[Span]] = {TERM_START: [], LINK_START: []}
    for part in re.split(f"([{_MARKERS}])", marked):
        if part in starts:
            starts[part].append(size)
        elif part in (TERM_END, LINK_END):
            kind = TERM_START if part == TERM_END else LINK_START
            if starts[kind]:
                start = starts[kind].pop()
                if not starts[kind]:
                    spans[kind].append((start, size))
        else:
            if not parts or parts[-1].endswith(" "):
                part = part.lstrip()
            if part:
                parts.append(part)
                size += len(part)
    text = "".join(parts)
    terms, links = ([trim(text, *span) for span in spans[kind]] for kind in (TERM_START, LINK_START))
    return text.rstrip(), [span for span in terms if span[0] < span[1]], links


def formula_text(element: Element) -> str | None:
    """The text of an element that is a formula, in any of the ways that pages write one."""
    if element.tag == "script":
        return tex_text(element.text()) if element.get("type").startswith("math/tex") else None
    if element.tag == "img":
        is_formula = not marks_of(element).isdisjoint({"math", "latex", "tex", "equation"})
        return tex_text(element.get("alt") or GAP) if is_formula else None
    if element.tag in ("math", "mjx-container") or not _FORMULA_MARKS.isdisjoint(marks_of(element)):
        # A whole article may have the class "math". Wikipedia's formulas hide their MathML behind a picture.
        if not element.is_block or "mwe-math-element" in marks_of(element) or not element.text().strip():
            for math in element.find_all("math"):
                return mathml_text(math)
            for image in element.find_all("img"):
                return tex_text(image.get("alt") or GAP)
        source = "".join(child for child in element.children if isinstance(child, str)).strip()
        if source.startswith((r"\(", r"\[", r"\begin")) and source.endswith((r"\)", r"\]", "}")):
            return tex_text(source)
        if element.tag == "mjx-container":
            return GAP
    return None


def _write(node: Element | str, parts: list[str]) -> None:
    if isinstance(node, str):
        text = node.translate(_UNPRINTED).replace("[latex]", r"\(").replace("[/latex]", r"\)")
        parts.append(_TEX_IN_TEXT.sub(lambda found: tex_text(found[1] or found[2] or found[3]), text))
    elif (formula := formula_text(node)) is not None:
        parts.append(formula)
    elif is_unshown(node):
        return
    elif node.tag == "br" or not FOR_SCREEN_READERS.isdisjoint(marks_of(node)):
        parts.append("\n")
    elif node.tag in ("pre", "code", "kbd", "samp", "tt"):
        parts.append(node.text().translate(_UNPRINTED))
    elif node.tag == "sub":
        parts.append(subscript(_inner(node)))
    elif node.tag == "sup":
        parts.append(_raised(node, before=_last_words(parts)))
    elif node.tag == "a" and "href" in node.attributes and (sign := _sign_for_link(node)) is not None:
        parts.append(sign)
    else:
        start, end = _markers(node)
        parts.append(start)
        for child in node.children:
            _write(child, parts)
        parts.append(end)


def _markers(element: Element) -> tuple[str, str]:
    if element.tag in ("b", "strong", "dfn") or not TERM_MARKS.isdisjoint(marks_of(element)):
        return TERM_START, TERM_END
    if element.tag == "a" and "href" in element.attributes:
        return LINK_START, LINK_END
    if element.tag == "q":
        return "“", "”"
    return (" ", " ") if element.is_block else ("", "")


def _inner(element: Element) -> str:
    parts: list[str] = []
    for child in element.children:
        _write(child, parts)
    return "".join(parts).translate(_UNMARKED)


def _last_words(parts: list[str]) -> str:
    return "".join(part[-20:] for part in parts[-8:]).translate(_UNMARKED)


def _raised(element: Element, before: str) -> str:
    text = _inner(element)
    links_to_note = any("#" in link.get("href") for link in element.find_all("a"))
    if links_to_note or text.lstrip().startswith("[") or is_note_mark(before, text):
        return " " if text[-1:].isspace() else ""
    return superscript(text)


def _sign_for_link(link: Element) -> str | None:
    """What stands for a link whose text is not words: nothing for a note's mark. None for any other link."""
    text, target = link.text().strip(), link.get("href")
    if text == "[link]":  # the site's script would put the number of a figure or a table here
        return _POINTER + ("table" if "tab" in target.lower() else "figure")
    is_raised_number = text.isdigit() and any(link.find_all("sup"))
    return "" if "#" in target and (is_raised_number or _NOTE_LINK.fullmatch(text)) else None


def _name_pointers(text: str) -> str:
    """A pointer to a figure is left out where it stands in brackets, and is "the figure" where a sentence needs it."""
    text = _POINTER_ASIDE.sub("", text)
    text = re.sub(rf"({_POINTER}(?:figure|table)){TERM_START}?([a-z]+){TERM_END}?", r"\1 (\2)", text)  # its panel
    return re.sub(rf"(^|[.!?] ){_POINTER}", r"\1The ", text).replace(_POINTER, "the ")
