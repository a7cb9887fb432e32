"""Markdown, as CommonMark reads it, with the tables, notes, definitions and formulas that most of its dialects add."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from qg.errors import require
from qg.reading.blocks import Block
from qg.reading.html_tree import MAX_CHARACTERS, whole_text
from qg.reading.markdown_dialects import dialects_plugin, with_dialects_mended
from qg.reading.markdown_slips import mend_slips
from qg.reading.web import read_html

MAX_LINES = 1_000_000
MAX_TOKENS = 1_000_000  # a textbook of 1,000 pages has about a fifth of this
MAX_NESTING = 60  # a list within a list counts two
MAX_PARAGRAPH = 200_000  # in characters, without its pictures: the parser's time grows faster than a paragraph's length
LONGEST_FORMULA_BLOCK = 40  # in lines
_FORMULA_BLOCK = re.compile(r"\s*\$\$([^$]+)\$\$ *(?:\([\w.:-]+\))?$", re.MULTILINE)  # it may have a label
_EMBEDDED_PICTURE = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]+")


def read_markdown(lines: Iterable[str]) -> Iterator[Block]:
    yield from read_html([_as_html(whole_text(lines, MAX_CHARACTERS))])


def _as_html(source: str) -> str:
    require(source.count("\n") <= MAX_LINES, f"it is over the limit of {MAX_LINES:,} lines: split it")
    _check_tokens(3 * source.count("|"))  # a table's cells are all made at once
    source = with_dialects_mended(_EMBEDDED_PICTURE.sub("", source.replace("\r\n", "\n")))
    parser, notes = _parser(), {"tokens": 0}
    tokens = parser.parse(source, notes)
    for token in tokens:
        if token.map and token.type == "html_block":
            token.content = f'<wbr data-qg-line="{token.map[0] + 1}">{token.content}'
        elif token.map:
            token.attrSet("data-qg-line", token.map[0] + 1)
    return str(parser.renderer.render(tokens, parser.options, notes))


def _parser() -> MarkdownIt:
    # Past its own limit on nesting the parser drops text in silence, so ours is reached first.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 5}).enable(["table", "strikethrough"])
    parser.use(deflist_plugin).use(admon_plugin).use(dialects_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.block.ruler.at("math_block", _formula_block)
    parser.block.ruler.before(parser.block.ruler.get_all_rules()[0], "limits", _check_blocks)
    parser.inline.ruler.before("text", "limits", _check_inline)
    parser.core.ruler.after("block", "limits", _check_paragraphs)
    parser.core.ruler.after("inline", "slips", mend_slips)
    for name in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(name, _formula)
    parser.add_render_rule("footnote_ref", lambda *_: "")
    parser.add_render_rule("footnote_reference_open", lambda *_: '<div class="footnote">')
    parser.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    return parser


def _formula_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """The plugin's own rule looks for the closing $$ through the rest of the file, anew for each that is left open."""
    if not state.src.startswith("$$", state.bMarks[line] + state.tShift[line]):
        return False
    lines = state.getLines(line, min(line + LONGEST_FORMULA_BLOCK, end), state.blkIndent, False)
    if formula := _FORMULA_BLOCK.match(lines):
        state.line = line + formula[0].count("\n") + 1
        token = state.push("math_block", "math", 0)
        token.content, token.map = formula[1], [line, state.line]
    return formula is not None


def _formula(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    tag = "div" if token.block else "span"
    return rf'<{tag} class="math"{renderer.renderAttrs(token)}>\({html.escape(token.content)}\)</{tag}>'


def _check_blocks(state: StateBlock, line: int, *_: Any) -> bool:
    require(state.level <= MAX_NESTING, f"line {line + 1}: lists or quotations are nested too deeply")
    _check_tokens(len(state.tokens))
    return False


def _check_paragraphs(state: Any) -> None:
    state.env["tokens"] = len(state.tokens)
    for token in state.tokens:
        if token.type == "inline" and token.map:
            require(
                len(token.content) <= MAX_PARAGRAPH,
                f"line {token.map[0] + 1}: a paragraph is over the limit of {MAX_PARAGRAPH:,} characters",
            )


def _check_inline(state: StateInline, silent: bool) -> bool:
    if not silent:
        state.env["tokens"] += 1
        _check_tokens(state.env["tokens"])
    return False


def _check_tokens(count: int) -> None:
    require(count <= MAX_TOKENS, f"it is over the limit of {MAX_TOKENS:,} paragraphs, cells and marks: split it")
