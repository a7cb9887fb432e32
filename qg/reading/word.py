"""A .docx file as Word shows it, with tracked changes accepted.

mammoth turns it into HTML. It would show hidden text and drop equations, ruby and simple fields, and it knows styles
only by their exact names. So it is given a copy of the text in which those are settled, and which names no other file.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import mammoth
from mammoth.docx.dingbats import dingbats

from qg.errors import UserError, require
from qg.reading.archives import Archive, local_name, open_archive, part_name
from qg.reading.blocks import Block, Role
from qg.reading.plain import heading_level, looks_like_heading
from qg.reading.web import read_html
from qg.reading.word_math import equation_text
from qg.reading.word_styles import KINDS, Styles, attribute, is_on, setting
from qg.text import GAP

MAX_DEPTH = 60  # of XML elements: a table within a table takes three, and a text box about ten
MAX_ELEMENTS = 500_000  # paragraphs, runs of text and the like, once their formatting is gone
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLE_MAP = "\n".join(f"p.{kind} => {html}" for kind, (_, html) in KINDS.items())
_UNSHOWN = frozenset("del moveFrom rt Choice sdtPr sectPr tblPr tblGrid pPr rPr".split())
# What mammoth is given. Any other element only wraps its children.
_KEPT = frozenset(
    "t tab br noBreakHyphen sym fldChar instrText tbl tr trPr tblHeader tc tcPr gridSpan vMerge txbxContent".split()
)


def read_docx(path: Path) -> Iterator[Block]:
    with open_archive(path, "a Word document") as archive:
        packed = _plain_copy(archive)
    try:
        page = mammoth.convert_to_html(packed, style_map=_STYLE_MAP, ignore_empty_paragraphs=False).value
    except (ValueError, TypeError) as error:  # a number or a symbol's code that is none
        raise UserError(f"it is not a Word document that can be read ({error})") from error
    # With a paragraph on each line, lines count paragraphs.
    page = re.sub(r"<(?:p|h\d|li|pre|dt|dd)\b", "\n\\g<0>", page.replace("\n", " ")).replace("\n", "", 1)
    for block in read_html([page]):
        block = replace(block, place=block.place.replace("line", "paragraph"))
        if block.role == Role.BODY and looks_like_heading(block.text):  # many people use no styles
            block = replace(block, role=Role.HEADING, level=heading_level(block.text))
        yield block


def _plain_copy(archive: Archive) -> io.BytesIO:
    main = _related(archive, "", "officeDocument") or "word/document.xml"
    styles = _related(archive, main, "styles") or "word/styles.xml"
    copier = _Copier(Styles(archive.xml(styles) if styles in archive.names else None))
    document = Element(_W + "document")
    body = SubElement(document, _W + "body")
    source = archive.xml(main)
    require(local_name(source.tag) == "document", "it is not a Word document, though it is one of Office's")
    copier.copy_children(source, body, depth=0)
    copier.in_notes = True
    for notes in filter(None, (_related(archive, main, kind) for kind in ("footnotes", "endnotes"))):
        copier.copy_children(archive.xml(notes), body, depth=0)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as copy:
        copy.writestr("word/document.xml", tostring(document, encoding="utf-8"))
    return packed


def _related(archive: Archive, part: str, kind: str) -> str | None:
    """The name of a part of some kind that another part, or the whole package, refers to."""
    listing = part_name(part, f"_rels/{part.rpartition('/')[2]}.rels")
    for relation in archive.xml(listing) if listing in archive.names else []:
        name = part_name(part, relation.get("Target", ""))
        if relation.get("Type", "").endswith("/" + kind) and name in archive.names:
            return name
    return None


class _Copier:
    def __init__(self, styles: Styles) -> None:
        self.styles = styles
        self.paragraph_style = ""
        self.in_notes = False
        self.count = 0

    def copy_children(self, source: Element, parent: Element, depth: int) -> None:
        require(depth <= MAX_DEPTH, f"its parts are nested more than {MAX_DEPTH} levels deep")
        for child in source:
            self._copy(child, parent, depth + 1)

    def _copy(self, source: Element, parent: Element, depth: int) -> None:
        tag = local_name(source.tag)
        if tag in _UNSHOWN or (tag == "tr" and source.find("{*}trPr/{*}del") is not None):
            return
        if tag in ("oMath", "oMathPara"):
            require(_depth(source) <= MAX_DEPTH, f"an equation is nested more than {MAX_DEPTH} levels deep")
            self._add(self._add(parent, "r"), "t").text = equation_text(source)
        elif tag == "OLEObject" and "equation" in attribute(source, "ProgID").lower():
            self._add(self._add(parent, "r"), "t").text = GAP
        elif tag == "p":
            self.copy_children(source, self._paragraph(source, parent), depth)
        elif tag == "r":
            self._copy_run(source, parent, depth)
        elif tag == "hyperlink":
            self.copy_children(source, self._add(parent, tag, anchor="link"), depth)
        elif tag in ("pict", "drawing"):  # mammoth puts a text box after the paragraph that holds it
            self.copy_children(source, self._add(parent, "pict"), depth)
        elif tag in _KEPT:
            copy = self._add(parent, tag, **{local_name(name): value for name, value in source.attrib.items()})
            copy.text = source.text
            self.copy_children(source, copy, depth)
        else:
            self.copy_children(source, parent, depth)

    def _paragraph(self, source: Element, parent: Element) -> Element:
        properties = source.find("{*}pPr")
        self.paragraph_style = setting(properties, "pStyle")
        paragraph = self._add(parent, "p")
        kind = "Reference" if self.in_notes else self.styles.paragraph_kind(properties)
        if setting(properties, "rPr/{*}del") or setting(properties, "rPr/{*}moveFrom"):  # it is joined to the next
            self._add(self._add(self._add(paragraph, "pPr"), "rPr"), "del")
        elif kind:
            self._add(self._add(paragraph, "pPr"), "pStyle", val=kind)
        return paragraph

    def _copy_run(self, source: Element, parent: Element, depth: int) -> None:
        settings = self.styles.run_settings(source, self.paragraph_style)
        if is_on(settings.pop("vanish")):
            return
        if source.find("{*}t") is None:  # a formula or a picture is lowered to line it up
            settings.clear()
        run = self._add(parent, "r")
        if shown := {name: value for name, value in settings.items() if is_on(value)}:
            copied = self._add(run, "rPr")
            for name, value in shown.items():
                self._add(copied, name, val=value)
        self.copy_children(source, run, depth)
        fonts = source.find("{*}rPr/{*}rFonts")
        if fonts is not None and (font := attribute(fonts, "ascii")) in ("Symbol", "Wingdings"):
            for text in run.iterfind(_W + "t"):
                text.text = "".join(_symbol(font, character) for character in text.text or "")

    def _add(self, parent: Element, tag: str, /, **attributes: str) -> Element:
        self.count += 1
        require(self.count <= MAX_ELEMENTS, f"it is over the limit of {MAX_ELEMENTS:,} paragraphs and runs: split it")
        return SubElement(parent, _W + tag, {_W + name: value for name, value in attributes.items()})


def _symbol(font: str, character: str) -> str:
    """What a character looks like in a font of symbols, where "m" is μ. Word may add 0xF000 to its code."""
    code = ord(character) - 0xF000 if "\uf000" <= character <= "\uf0ff" else ord(character)
    return chr(dingbats.get((font, code), ord(character)))


def _depth(element: Element) -> int:
    level, depth = [element], 0
    while level := [child for parent in level for child in parent]:
        depth += 1
    return depth
