"""The paragraphs of a document: plain text, Markdown, HTML or .docx. Headings, code and scripts are not among them."""

import html
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from qg.defaults import MAX_DOCX_BYTES, MAX_RECORD_CHARACTERS
from qg.errors import UserError, require
from qg.language.english import AUXILIARIES
from qg.text import UNSPACED


class Block(NamedTuple):
    text: str
    place: int  # its first line or, in a .docx, its number
    heading: bool = False


WIDEST_WRAP = 150  # a longer line was not broken by an editor
_ENDS_SENTENCE = re.compile(r"[.!?…:;。！？।؟][\"'”’“»)\]*_]*$")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+")


def join_lines(lines: Iterable[str]) -> str:
    """Undo hard wrapping. A line break is a space, except in scripts that have none and after a word's hyphen."""
    text = "\n".join(line.strip() for line in lines)
    return re.sub(r"\s+", " ", re.sub(rf"(?<=[{UNSPACED}，。])\n(?=[{UNSPACED}])|(?<=\w-)\n(?=\w)", "", text)).strip()


def _runs(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """The lines between blank lines, with the number of the first."""
    run: list[str] = []
    first = size = 0
    for number, line in lines:
        if line.strip():
            first, size = (first, size + len(line)) if run else (number, len(line))
            require(
                size <= MAX_RECORD_CHARACTERS, f"line {first}: a paragraph is over {MAX_RECORD_CHARACTERS:,} characters"
            )
            run.append(line)
        # A long line that ends a sentence is a whole paragraph, as word processors save them.
        if run and (not line.strip() or (len(line) > WIDEST_WRAP and _ENDS_SENTENCE.search(line.rstrip()[-12:]))):
            yield first, run
            run = []
    if run:
        yield first, run


def _looks_like_heading(line: str) -> bool:
    """Short, unpunctuated, and neither an item of a list nor plainly a statement."""
    line, said = line.strip(), line.split(maxsplit=11)
    short = len(line) < 70 and len(said) <= 10 and not line.endswith(",") and not line.startswith(("- ", "* ", "•"))
    return short and not _ENDS_SENTENCE.search(line) and not AUXILIARIES.intersection(said)


def plain(lines: Iterable[str]) -> Iterator[Block]:
    for number, run in _runs(enumerate(lines, 1)):
        run = [line for line in run if not re.fullmatch(r"\s*([-=*_~])\1{2,}\s*", line)]
        # A first line is a heading if the next one starts a sentence and there was ample room for its first words.
        if (
            len(run) > 1
            and _looks_like_heading(run[0])
            and run[1].lstrip()[0].isupper()
            and len(run[0]) < 0.6 * len(run[1])
        ):
            yield Block(join_lines([run.pop(0)]), number, heading=True)
            number += 1
        if run:
            yield Block(join_lines(run), number, heading=len(run) == 1 and _looks_like_heading(run[0]))


def markdown(lines: Iterable[str]) -> Iterator[Block]:
    in_list = False
    for number, run in _runs(_prose_lines(lines)):
        indented = run[0].startswith(("    ", "\t"))
        in_list = any(map(_BULLET.match, run)) or (in_list and run[0][0].isspace())
        if indented and not in_list:  # code; under a list's item, it is that item's next paragraph
            continue
        if re.match(r"\s*#{1,6}\s", run[0]):
            yield Block(_inline(run[0].strip("# \n")), number, heading=True)
        elif len(run) > 1 and re.fullmatch(r"\s*(=+|-+)\s*", run[-1]):
            yield Block(_inline(join_lines(run[:-1])), number, heading=True)
        else:
            yield Block(_inline(join_lines(_items(run))), number)


def _prose_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Markdown's lines with code, comments, scripts and front matter blanked, and each heading set apart."""
    closing = None
    for number, line in enumerate(lines, 1):
        line = re.sub(r"^(?: {0,3}> ?)+", "", line)
        if closing:
            closing = None if re.search(closing, line, re.IGNORECASE) else closing
        elif fence := re.match(r"\s*(`{3,}(?!.*`)|~{3,})", line):
            closing = rf"^\s*{fence[1]}+\s*$"
        elif number == 1 and line.strip() == "---":
            closing = r"^(---|\.\.\.)\s*$"
        elif opened := re.match(r"\s*<(script|style|pre|!--)", line, re.IGNORECASE):
            closing = "-->" if opened[1] == "!--" else f"</{opened[1]}>"
            closing = None if re.search(closing, line, re.IGNORECASE) else closing
        elif re.match(r" {0,3}#{1,6}\s", line):
            yield from [(number, ""), (number, line)]
        elif re.fullmatch(r" {0,3}(=+|-+)\s*", line):
            yield number, line
        elif not re.fullmatch(r"\s*(\[[^\]]+\]:\s.*|[-*_ ]{3,})\s*", line):  # a link's target, or a rule
            yield number, line
            continue
        yield number, ""


def _items(run: list[str]) -> Iterator[str]:
    """The lines of a paragraph, list or table, with each item and each row closed like a sentence."""
    for line, following in zip(run, [*run[1:], None], strict=True):
        if re.fullmatch(r"[\s|:=-]+", line):
            continue
        row = line.lstrip().startswith("|")
        text = ", ".join(cell.strip() for cell in line.strip().strip("|").split("|")) if row else line.rstrip()
        listed = _BULLET.match(run[0]) or any(re.match(r"\s*(?:[-*+]|1[.)])\s", other) for other in run[:4])
        closes = row or (listed and (following is None or _BULLET.match(following)))
        text = _BULLET.sub("", text, count=1) if listed and _BULLET.match(text) else text
        yield text + "." if closes and not _ENDS_SENTENCE.search(text[-12:]) else text


_INLINE = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|`+(?P<code>[^`]{1,500})`+|<(?P<address>https?://[^>\s]{1,2000})>"
    r"|!\[[^\]]{0,500}\]\([^)]{0,2000}\)|\[\^\w+\]|<!--.{0,2000}?-->|<script\b.{0,5000}?</script>"
    r"|</?(?:a|b|i|u|p|em|strong|span|div|br|img|sub|sup|code|kbd|mark|small|details|summary)\b[^<>]{0,2000}>"
    r"|\[(?P<link>[^\[\]]{1,500})\](?:\((?:[^()]|\([^()]*\)){0,2000}\)|\[[^\]\d]{0,100}\])"
    r"|(?<![\w*])(?P<mark>\*{1,3}|_{1,3}|~~)(?=[^\s*])(?P<stressed>.{1,500}?)(?<=\S)(?P=mark)(?!\w)|(?P<entity>&#?\w+;)"
)


def _inline(text: str) -> str:
    def bare(match: re.Match[str]) -> str:
        literal = match["escaped"] or match["code"] or match["address"] or html.unescape(match["entity"] or "")
        return literal or _inline(match["link"] or match["stressed"] or "")

    return " ".join(_INLINE.sub(bare, text).split(" ")).strip() if text else ""


class _Page(HTMLParser):
    SKIPPED = frozenset("script style pre title nav footer noscript template svg textarea select button".split())
    HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
    BREAKS = HEADINGS | frozenset(
        "p div li ul ol dt dd tr table caption blockquote section article "
        "main aside header figure figcaption hr body".split()
    )

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self.parts: list[str] = []
        self.skipping: list[str] = []
        self.line, self.heading = 1, False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self.SKIPPED:
            self.skipping.append(tag)
        elif tag in self.BREAKS or (tag == "br" and self.parts[-1:] == ["\n"]):
            self.flush()
            self.heading = tag in self.HEADINGS
        elif tag in ("br", "td", "th") and self.parts:
            self.parts.append("\n" if tag == "br" else " ")

    def handle_endtag(self, tag: str) -> None:
        if tag in self.skipping:
            del self.skipping[self.skipping.index(tag) :]
        elif tag in self.BREAKS:
            self.flush()

    def handle_data(self, data: str) -> None:
        if not self.skipping and (data.strip() or self.parts[-1:] not in ([], ["\n"])):
            self.line = self.line if self.parts else self.getpos()[0]
            self.parts.append(data)

    def flush(self) -> None:
        self.blocks.append(Block(join_lines("".join(self.parts).split("\n")), self.line, self.heading))
        self.parts, self.heading = [], False


def web_page(lines: Iterable[str]) -> Iterator[Block]:
    page = _Page()
    for line in lines:
        page.feed(line)
        yield from page.blocks
        page.blocks.clear()
    page.close()
    page.flush()
    yield from page.blocks


def word_document(path: Path) -> Iterator[Block]:
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(
                part.file_size
                for part in archive.infolist()
                if part.filename.startswith(("word/document", "word/styles"))
            )
            require(size <= MAX_DOCX_BYTES, f"its text unpacks to more than {MAX_DOCX_BYTES:,} bytes")
            body = ElementTree.fromstring(archive.read("word/document.xml"))
            styles = archive.read("word/styles.xml") if "word/styles.xml" in archive.namelist() else b"<none/>"
            # A style's id is in the user's language ("Nadpis1"), but a built-in one's name is always English.
            names = {
                _value(s, "styleId"): _value(s.find("{*}name"))
                for s in ElementTree.fromstring(styles).iterfind("{*}style")
            }
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError, zlib.error, RuntimeError) as error:
        raise UserError(f"it is not a Word document that can be read ({error})") from error
    for alternative in body.iterfind(".//{*}Fallback"):  # a second copy of a text box, for old programs
        alternative.clear()
    for number, paragraph in enumerate(body.iterfind(".//{*}p"), 1):
        style = _value(paragraph.find("{*}pPr/{*}pStyle"))
        style = (names.get(style) or style).lower()
        if not re.search(r"code|preformatted|verbatim|^toc", style):
            runs = [run for child in paragraph if _tag(child) not in ("del", "moveFrom") for run in _own_runs(child)]
            listed = "list" in style or paragraph.find("{*}pPr/{*}numPr") is not None
            signs = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
            text = "".join(
                part.text or "" if _tag(part) == "t" else signs.get(_tag(part), "") for run in runs for part in run
            )
            yield Block(
                join_lines([text]),
                number,
                bool(re.match("heading|title|subtitle", style)) or (not listed and _looks_like_heading(text)),
            )


def _own_runs(element: ElementTree.Element) -> list[ElementTree.Element]:
    """Runs of text, also inside links and tracked insertions; not those of a text box, which has its own paragraphs."""
    return [element] if _tag(element) == "r" else [run for child in element for run in _own_runs(child)]


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _value(element: ElementTree.Element | None, name: str = "val") -> str:
    return "" if element is None else next((v for key, v in element.attrib.items() if key.endswith("}" + name)), "")
