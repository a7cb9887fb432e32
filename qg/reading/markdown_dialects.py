"""What Jekyll (kramdown), Hugo, Docusaurus, MyST and pandoc add to Markdown, and CommonMark would show as text."""

import html
import itertools
import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from qg.text import GAP

# Settings begin with a name on the very next line, which tells them from a rule at the top of a page.
_FRONT_MATTER = re.compile(r"(?:---|\+\+\+) *\n(?=[\w\"-]+ ?[:=])(.*?\n)(?:---|\.\.\.|\+\+\+) *(?=\n|$)", re.DOTALL)
_TITLE = re.compile(r"^title ?[:=] *(\w.*|[\"'].*)", re.MULTILINE)
_ATTRIBUTES_BEFORE_ROW = re.compile(r"^(?:\{:[^{}\n]*\})+(?=\|)", re.MULTILINE)
_SHORT_TABLE_RULE = re.compile(r"^(\|.*\|) *\n\|-+$", re.MULTILINE)
_RULE_AS_LINE_BREAK = re.compile(r"\* \* \*(?=\n *\{:)")
_ADDRESS_WITH_SPACES = re.compile(r"(?<=\]\()(?:\{[{%][^()\n]*|[^()\n\"<]{1,300}?\.(?:png|jpe?g|gif|svg)\b)")
_TEMPLATE_CODE = re.compile(r"^( *)\{[{%][<-]? ?(?:/|end)?highlight\b.*$", re.MULTILINE)
_CONTENT_TAB = re.compile(r'^( *)=== (?=")', re.MULTILINE)
_MYST_PROSE = re.compile(
    r"^```\{(note|tip|hint|important|warning|caution|admonition|exercise|solution|seealso)\}(.*\n(?:(?!```).*\n)*)```$",
    re.MULTILINE,
)

_ATTRIBUTES = r"\{(?::[^{}]*|\s?[#.][A-Za-z][^{}\n]*)\}"
_TEMPLATE_TAG = r"\{%[^{}]*%\}|\{\{[<%][^{}]*[>%]\}\}|\{/\*[^{}]*\*/\}"
_UNSHOWN_INLINE = re.compile(rf"{_ATTRIBUTES}|{_TEMPLATE_TAG}|(?<=[)`])\{{\w+=[^{{}}]*\}}|\{{[\w:]+\}}(?=`)")
_UNSHOWN_AT_START = re.compile(r"\[![A-Za-z]+\][+-]?|\[[ xX]\] |: ")  # an alert, a task, a definition
_TEMPLATE_VALUE = re.compile(r"\{\{[^{}]*\}\}")
_WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|\n]*\|)?([^\W\d][^\[\]|\n]*)\]\](?![(\[])")
_SPAN = re.compile(r"\[([^\[\]]*)\]\{[#.][^{}]*\}")

_UNSHOWN_LINE = re.compile(rf"(?:{_ATTRIBUTES}|{_TEMPLATE_TAG})+|\^|\[TOC\]|\([\w-]+\)=|import .* from ['\"]\S+['\"];?")
_ROW = re.compile(r"\| [^|]*\|.* \|")
_COLON_FENCE = re.compile(r":{3,} *(?:\{([^{}]*)\}|([\w-]+))?(.*)")
_WRAPPER_TAGS = re.compile(
    r"(?:</?(?:div|section|aside|figure|figcaption|details|center)\b[^<>]*> *|<summary>[^<>]*</summary> *)+"
    r"|<\w+ [^<>]*\bmarkdown\b[^<>]*>"
)


def with_dialects_mended(source: str) -> str:
    """The same lines, with what would mislead the parser about where blocks begin put in forms that it knows."""
    if settings := _FRONT_MATTER.match(source):
        title = _TITLE.search(settings[1])
        heading = "# " + title[1].strip().strip("\"'") if title else ""
        source = heading + "\n" * settings[0].count("\n") + source[settings.end() :]
    source = _ATTRIBUTES_BEFORE_ROW.sub("", source)
    source = _SHORT_TABLE_RULE.sub(lambda table: f"{table[1]}\n|{'-|' * (table[1].count('|') - 1)}", source)
    source = _RULE_AS_LINE_BREAK.sub("", source)
    source = _ADDRESS_WITH_SPACES.sub(lambda address: address[0].strip().replace(" ", "%20"), source)
    source = _TEMPLATE_CODE.sub(r"\1```", source)
    source = _CONTENT_TAB.sub(r"\1!!! tab ", source)
    return _MYST_PROSE.sub(r":::\1\2:::", source)


def dialects_plugin(parser: MarkdownIt) -> None:
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("html_block", "dialect_line", _line, {"alt": interrupts})
    parser.block.ruler.before("html_block", "html_table", _html_table)
    parser.block.ruler.before("paragraph", "bare_table", _table_without_header)
    parser.inline.ruler.before("link", "dialect_mark", _mark)


def _line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line that opens or closes a part of the page, or shows nothing."""
    if state.is_code_block(line):
        return False
    text = _text_of(state, line)
    if _UNSHOWN_LINE.fullmatch(text):
        content = ""
    elif fence := _COLON_FENCE.fullmatch(text):
        content = _box_tags(fence[1] or fence[2], fence[3].strip(" []:"))
    # CommonMark takes all up to the next empty line for HTML, and shows its asterisks. Indented lines are HTML.
    elif _WRAPPER_TAGS.fullmatch(text) and not (line + 1 < end and state.is_code_block(line + 1)):
        content = text
    else:
        return False
    if not silent:
        _push_html(state, content, line, line + 1)
    return True


def _html_table(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A table in HTML ends at its end tag, though no empty line follows."""
    if not _text_of(state, line).startswith("<table"):
        return False
    for last in range(line, end):
        if state.isEmpty(last) or state.sCount[last] < state.blkIndent:
            break
        if _text_of(state, last).endswith("</table>"):
            _push_html(state, state.getLines(line, last + 1, state.blkIndent, False), line, last + 1)
            return True
    return False


def _table_without_header(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    rows = list(itertools.takewhile(_ROW.fullmatch, (_text_of(state, number) for number in range(line, end))))
    if not rows:
        return False
    state.push("table_open", "table", 1)
    for number, row in enumerate(rows, line):
        state.push("tr_open", "tr", 1).map = [number, number + 1]
        for cell in row[1:-1].split("|"):
            state.push("td_open", "td", 1)
            inline = state.push("inline", "", 0)
            inline.content, inline.children = cell.strip(), []
            state.push("td_close", "td", -1)
        state.push("tr_close", "tr", -1)
    state.push("table_close", "table", -1)
    state.line = line + len(rows)
    return True


def _text_of(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _push_html(state: StateBlock, content: str, start: int, end: int) -> None:
    token = state.push("html_block", "", 0)
    token.content, token.map = content + "\n", [start, end]
    state.line = end


def _box_tags(kind: str | None, title: str) -> str:
    if kind is None:
        return "</div>"
    classes = html.escape(kind.replace(".", " "))
    return f'<div class="admonition {classes}"><p class="title">{html.escape(title)}</p>'


def _mark(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] not in "{[:":
        return False
    place = state.src, state.pos, state.posMax
    if found := _UNSHOWN_INLINE.match(*place) or (state.pos == 0 and _UNSHOWN_AT_START.match(*place)):
        shown = ""
    elif found := _TEMPLATE_VALUE.match(*place):  # only the site knows what stands here
        shown = GAP
    elif found := _WIKI_LINK.match(*place) or _SPAN.match(*place):
        shown = found[1]
    else:
        return False
    if not silent:
        state.pending += shown
    state.pos = found.end()
    return True
