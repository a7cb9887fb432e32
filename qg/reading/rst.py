"""reStructuredText, through docutils. Sphinx's own roles and directives, which docutils would drop, keep their text."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from docutils import nodes
from docutils.core import publish_parts
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.writers import html5_polyglot

from qg.errors import UserError, require
from qg.reading.blocks import Block
from qg.reading.html_tree import whole_text
from qg.reading.web import read_html

MAX_CHARACTERS = 5_000_000
MAX_LINES = 100_000
MAX_MARKS = 400_000
MAX_PARAGRAPH = 50_000  # in characters: the parser's time grows with the square of a paragraph's marks
_SETTINGS = {
    "_disable_config": True,  # no docutils.conf is read, and no file or address that the text names
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "warning_stream": False,  # a fault in the markup is neither shown nor fatal
    "report_level": 1,  # the translator skips the reports: docutils takes quadratic time to filter them
    "halt_level": 5,
    "traceback": True,
    "line_length_limit": MAX_PARAGRAPH,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "trim_footnote_reference_space": True,
    "syntax_highlight": "none",
    "math_output": "MathJax unused",  # formulas stay TeX
}
_DIRECTIVE = re.compile(r"^( *\.\. +)([\w:-]+?) ?::(?= |$)", re.MULTILINE)
_ROLE = re.compile(r"(?<![\w`]):([\w-]{1,30}(?::[\w-]{1,30})?):(?=`[^`])")
_CODE = frozenset("code code-block sourcecode doctest testcode testoutput productionlist graphviz ipython raw".split())
_POINTERS = frozenset("toctree include literalinclude autosummary seealso contents".split())
_UNSHOWN = frozenset("index highlight currentmodule testsetup testcleanup tabularcolumns todo".split())
_KNOWN_ROLES = en.roles.keys() - {"index"}  # docutils names that one, but has not implemented it
_OURS = _CODE | _POINTERS | _UNSHOWN | {"math", "class"}


def read_rst(lines: Iterable[str]) -> Iterator[Block]:
    source = whole_text(lines, MAX_CHARACTERS).replace("\r\n", "\n")
    _check_limits(source)
    source = _DIRECTIVE.sub(_renamed_directive, source)
    source = _ROLE.sub(lambda role: role[0] if role[1].lower() in _KNOWN_ROLES else ":qg-other:", source)
    writer = html5_polyglot.Writer()
    writer.translator_class = _Translator
    try:
        page = publish_parts(source, writer=writer, settings_overrides=_SETTINGS)["body"]
    except RecursionError as error:
        raise UserError("its lists or quotations are nested too deeply") from error
    except ValueError as error:  # docutils trips over a substitution that is defined by itself
        raise UserError(f"it is not reStructuredText that can be read ({str(error)[:80]})") from error
    yield from read_html([page])


def _check_limits(source: str) -> None:
    require(source.count("\n") <= MAX_LINES, f"it is over the limit of {MAX_LINES:,} lines: split it")
    require(sum(map(source.count, "*`|_+")) <= MAX_MARKS, f"it is over the limit of {MAX_MARKS:,} marks: split it")
    size = 0
    for number, line in enumerate(source.split("\n"), 1):
        size = size + len(line) if line.strip() else 0
        require(size <= MAX_PARAGRAPH, f"line {number}: a paragraph is over the limit of {MAX_PARAGRAPH:,} characters")


def _renamed_directive(found: re.Match[str]) -> str:
    """docutils has one table of directives for the whole process, so all that we read go under one name of our own."""
    name = found[2].lower()
    return found[0] if name in en.directives and name not in _OURS else f"{found[1]}qg-other:: {name}"


class _OtherDirective(Directive):
    """Its first line holds its real name and arguments; options follow, and then its content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, _, arguments = self.content[0].partition(" ")
        start = 1
        while start < len(self.content) and re.match(r":[\w-]+:( |$)", self.content[start].strip()):
            start += 1
        content = self.content[start:]
        if name in _UNSHOWN:
            return []
        if name == "math":
            return [nodes.math_block("", "\n".join([arguments, *content]))]
        if name in _CODE:
            return [nodes.literal_block("", "\n".join(content))]
        box = nodes.container(classes=["navigation" if name in _POINTERS else name])
        if arguments:
            box += nodes.rubric("", arguments)
        self.state.nested_parse(content, self.content_offset + start, box)
        return [box]


def _other_role(name: str, source: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    """A cross-reference as Sphinx shows it: `the title <target>`, `~package.name` or `name`."""
    shown = text.rpartition("<")[0].strip() if text.endswith(">") else ""
    shown = shown or (text.rpartition(".")[2] if text.startswith("~") else text).lstrip("!~")
    return [nodes.Text(shown)], []


directives.register_directive("qg-other", _OtherDirective)
roles.register_local_role("qg-other", _other_role)


class _Translator(html5_polyglot.HTMLTranslator):
    def starttag(self, node: Any, tagname: str, suffix: str = "\n", empty: bool = False, **attributes: Any) -> str:
        if line := getattr(node, "line", None):
            # A heading's line is that of its underline.
            attributes["data-qg-line"] = line - 1 if isinstance(node, nodes.title) else line
        return super().starttag(node, tagname, suffix, empty, **attributes)

    def visit_image(self, node: nodes.image) -> None:
        raise nodes.SkipNode  # docutils would open the file, to measure or to embed it

    def visit_problematic(self, node: nodes.problematic) -> None:
        self.body.append(self.encode(node.astext().strip("`_")))  # mostly a link to another file
        raise nodes.SkipNode

    def visit_section(self, node: nodes.section) -> None:
        if "system-messages" in node["classes"]:
            raise nodes.SkipNode
        super().visit_section(node)

    def visit_system_message(self, node: nodes.system_message) -> None:
        if node["type"] in ("ERROR", "SEVERE"):  # what could not be parsed is counted as code, not lost
            for source in node.findall(nodes.literal_block):
                self.body.append(f"<pre>{self.encode(source.astext())}</pre>")
        raise nodes.SkipNode
