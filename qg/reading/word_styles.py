"""What a Word document's styles make of its paragraphs and runs."""

import re
from xml.etree.ElementTree import Element

from qg.reading.archives import local_name

# For each kind of paragraph: the names of its styles, and the HTML that it becomes.
KINDS = {
    "Navigation": (r"toc|contents ?(\d|heading)|index ?\d|table of (figures|authorities)", "p.navigation:fresh"),
    "Code": (r".*(\bcode|sourcecode|preformatted|verbatim)", "pre:fresh"),
    "Caption": (r".*caption|subtitle|author$|date$", "p.caption:fresh"),
    "Reference": (r"bibliography|footnote|endnote", "p.references:fresh"),
    "Exercise": (r"exercise", "p.exercise:fresh"),
    "Objective": (r"(learning ?)?objective", "p.objective:fresh"),
    "Term": (r"definition ?term", "dl > dt:fresh"),
    "Definition": (r"definition$", "dl > dd:fresh"),
    **{f"Heading{level}": (rf"heading ?{level}$", f"h{min(level, 6)}:fresh") for level in range(1, 10)},
    "Title": (r"title$|heading$", "h1:fresh"),
    "Item": (r"list ?(bullet|number)", "ul > li:fresh"),
}
_LONGEST_SHIFTED = 4
_LONGEST_DESCENT = 10  # of styles based on styles, which a broken file may make a ring


def setting(properties: Element | None, name: str, default: str = "") -> str:
    """The value of one property. One that is only present is "on"."""
    found = None if properties is None else properties.find("{*}" + name)
    return default if found is None else attribute(found, "val", "on")


def attribute(element: Element, name: str, default: str = "") -> str:
    return next((value for key, value in element.attrib.items() if local_name(key) == name), default)


def is_on(value: str) -> bool:
    return value not in ("", "0", "false", "off")


class Styles:
    def __init__(self, styles: Element | None) -> None:
        self.by_id = {} if styles is None else {attribute(s, "styleId"): s for s in styles.iterfind("{*}style")}
        self.known_kinds: dict[str, str] = {}

    def paragraph_kind(self, properties: Element | None) -> str:
        """One of KINDS, or "" for plain text."""
        style_id = setting(properties, "pStyle")
        if style_id not in self.known_kinds:
            # A style's id is in the user's language ("Nadpis1"), but a built-in one's name is always English.
            names = [setting(style, "name") for style in self._descent(style_id)] or [style_id]
            kinds = (kind for name in names for kind, (known, _) in KINDS.items() if re.match(known, name.lower()))
            self.known_kinds[style_id] = next(kinds, "")
        if self.known_kinds[style_id]:
            return self.known_kinds[style_id]
        sources = [properties, *(style.find("{*}pPr") for style in self._descent(style_id))]
        level = _first(sources, "outlineLvl")
        if level in list("012345678"):
            return f"Heading{int(level) + 1}"
        return "Item" if is_on(_first(sources, "numPr/{*}numId")) else ""

    def run_settings(self, run: Element, paragraph_style: str) -> dict[str, str]:
        """Those that bear on what the text says."""
        properties = run.find("{*}rPr")
        sources = [properties, *(style.find("{*}rPr") for style in self._descent(setting(properties, "rStyle")))]
        found = {name: _first(sources, name) for name in ("b", "strike", "vertAlign")}
        # LibreOffice raises text by a distance, in half points. A longer run is moved only to line it up.
        shift = re.fullmatch(r"(-?)([2-9]|\d\d)", _first(sources, "position"))
        if shift and len("".join(run.itertext()).strip()) <= _LONGEST_SHIFTED:
            found["vertAlign"] = "subscript" if shift[1] else "superscript"
        sources += (style.find("{*}rPr") for style in self._descent(paragraph_style))
        return found | {"vanish": _first(sources, "vanish")}

    def _descent(self, style_id: str) -> list[Element]:
        styles: list[Element] = []
        while style_id in self.by_id and len(styles) < _LONGEST_DESCENT:
            styles.append(self.by_id[style_id])
            style_id = setting(styles[-1], "basedOn")
        return styles


def _first(sources: list[Element | None], name: str) -> str:
    return next((value for source in sources if (value := setting(source, name))), "")
