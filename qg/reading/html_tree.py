"""HTML as a tree, with the end tags that a page may leave out put back."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from qg.errors import require

MAX_CHARACTERS = 50_000_000  # of a document that is read whole; embedded pictures are most of a large one
MAX_TAGS = 1_000_000
MAX_TAG_WORDS = 1_000_000  # the parser takes hundreds of bytes for each attribute of a tag
MAX_DEPTH = 120  # deeper elements become siblings, as in a browser: old pages never close their <font>

HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
BLOCKS = HEADINGS | frozenset(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure "
    "footer form header hgroup hr html legend li main menu nav ol p pre section summary table tbody td tfoot th "
    "thead tr ul".split()
)
EMPTY_TAGS = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_ENDLESS_CODE = re.compile(r"&#\d{100,};?")  # no character, and Python refuses to read so long a number
# For each start tag: the open elements that it ends, and those beyond which it ends nothing.
_CELLS, _ROW_GROUPS = {"td", "th", "caption"}, {"thead", "tbody", "tfoot"}
_ENDS = {
    "li": ({"li"}, {"ul", "ol", "menu", "table"}),
    **dict.fromkeys(["dt", "dd"], ({"dt", "dd"}, {"dl", "table"})),
    **dict.fromkeys(["td", "th"], (_CELLS, {"table"})),
    "tr": (_CELLS | {"tr"}, {"table"}),
    **dict.fromkeys(_ROW_GROUPS, (_CELLS | _ROW_GROUPS | {"tr"}, {"table"})),
    **dict.fromkeys(["rt", "rp", "rb"], ({"rt", "rp", "rb"}, {"ruby"})),
    "a": ({"a"}, set(BLOCKS)),
}


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element | str"] = field(default_factory=list)
    is_block: bool = False  # or holds one, as a link round a whole card does

    def get(self, name: str, default: str = "") -> str:
        return self.attributes.get(name, default)

    def elements(self) -> Iterator["Element"]:
        return (child for child in self.children if isinstance(child, Element))

    def nodes(self) -> Iterator["Element | str"]:
        """The element and all that is in it, in the order of the page."""
        waiting: list[Element | str] = [self]
        while waiting:
            node = waiting.pop()
            yield node
            if isinstance(node, Element):
                waiting += reversed(node.children)

    def find_all(self, tag: str) -> Iterator["Element"]:
        return (node for node in self.nodes() if isinstance(node, Element) and node.tag == tag)

    def text(self) -> str:
        return "".join(node for node in self.nodes() if isinstance(node, str))


def whole_text(lines: Iterable[str], limit: int) -> str:
    """A document that cannot be read a line at a time."""
    chunks, chunk, size = [], [], 0
    for line in lines:
        size += len(line)
        require(size <= limit, f"it is over the limit of {limit:,} characters: split it")
        chunk.append(line)
        if len(chunk) == 10_000:  # a short line takes many times its size while it is a string of its own
            chunks.append("".join(chunk))
            chunk = []
    return "".join(chunks + chunk)


def parse_html(page: str) -> Element:
    require(page.count("<") <= MAX_TAGS, f"it is over the limit of {MAX_TAGS:,} tags: split it")
    builder = _Builder()
    # All at once, and with no close(): the parser scans an unfinished tag or comment anew for each piece it is given.
    builder.feed(_ENDLESS_CODE.sub("\ufffd", page) + "\n")
    unread = builder.rawdata
    require(
        unread.count("<") <= 1 and len(unread) < 1000,
        f"line {builder.line()}: a tag, comment or script is never closed, and hides the rest of the file",
    )
    return builder.open[0]


class _Builder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [Element("html", {}, 1, is_block=True)]
        self.counts: Counter[str] = Counter()  # of the open tags, to spare a search for one that is not there
        self.line_shift = 0

    def line(self) -> int:
        return self.getpos()[0] + self.line_shift

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("m:").removeprefix("mml:")
        attributes = {name: value or "" for name, value in attrs}
        # HTML that was made from another format says which line of that it stands for.
        source_line = attributes.pop("data-qg-line", "")[:9]
        if source_line.isdecimal():
            self.line_shift = int(source_line) - self.getpos()[0]
        if tag in BLOCKS:
            self._end({"p"} | HEADINGS if tag in HEADINGS else {"p"}, within={"table", "button", "svg"})
        if tag in _ENDS:
            self._end(*_ENDS[tag])
        if len(self.open) == MAX_DEPTH:
            self._close_from(MAX_DEPTH - 1)
        element = Element(tag, attributes, self.line(), is_block=tag in BLOCKS)
        self.open[-1].children.append(element)
        for parent in reversed(self.open):
            if parent.is_block or not element.is_block:
                break
            parent.is_block = True
        if tag not in EMPTY_TAGS:
            self.open.append(element)
            self.counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("m:").removeprefix("mml:")
        tags = HEADINGS if tag in HEADINGS else {tag}
        if any(self.counts[name] for name in tags):
            for depth in range(len(self.open) - 1, 0, -1):
                if self.open[depth].tag in tags:
                    self._close_from(depth)
                    return
                if tag not in BLOCKS and self.open[depth].tag in ("table", "td", "th"):
                    return

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

    def parse_starttag(self, i: int) -> int:
        end = self.rawdata.find(">", i)
        words = sum(self.rawdata.count(space, i, end) for space in " \n\t")
        require(words <= MAX_TAG_WORDS, f"line {self.line()}: a tag is over the limit of {MAX_TAG_WORDS:,} words")
        return super().parse_starttag(i)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Word's <![if …]> and its like are comments to a browser. Python's parser fails on those it does not know."""
        end = self.rawdata.find(">", i)
        return end + 1 if end >= 0 else -1

    def _end(self, tags: set[str], within: set[str]) -> None:
        if any(self.counts[tag] for tag in tags):
            for depth in range(len(self.open) - 1, 0, -1):
                if self.open[depth].tag in within:
                    return
                if self.open[depth].tag in tags:
                    self._close_from(depth)

    def _close_from(self, depth: int) -> None:
        while len(self.open) > depth:
            self.counts[self.open.pop().tag] -= 1
