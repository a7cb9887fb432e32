"""One of Word's equations (Office Math) as a line of text."""

from xml.etree.ElementTree import Element

from qg.reading.archives import local_name
from qg.reading.formulas import accented, fraction, root, whole_formula
from qg.reading.scripts import subscript, superscript
from qg.reading.word_styles import setting
from qg.text import GAP

_ROWS = frozenset("oMathPara oMath r e num den sub sup deg fName lim box borderBox ins moveTo".split())
_UNSHOWN = frozenset("del moveFrom bookmarkStart bookmarkEnd proofErr lastRenderedPageBreak br".split())


def equation_text(equation: Element) -> str:
    return whole_formula(_written(equation))


def _written(element: Element) -> str:
    tag = local_name(element.tag)
    if tag == "t":
        return element.text or ""
    if tag in _UNSHOWN or tag.endswith("Pr"):
        return ""
    parts = [(local_name(child.tag), _written(child)) for child in element]
    named = dict(parts)
    base, below, above = named.get("e", ""), subscript(named.get("sub", "")), superscript(named.get("sup", ""))

    def option(name: str, default: str) -> str:
        return setting(element.find(f"{{*}}{tag}Pr"), name, default)

    match tag:
        case _ if tag in _ROWS:
            return "".join(text for _, text in parts)
        case "sSub" | "sSup" | "sSubSup":
            return base + below + above
        case "sPre":
            return above + below + base
        case "f" if option("type", "bar") != "noBar":
            return fraction(named.get("num", ""), named.get("den", ""))
        case "rad":
            return root(base, named.get("deg", ""))
        case "d":
            inside = option("sepChr", "|").join(text for name, text in parts if name == "e")
            return option("begChr", "(") + inside + option("endChr", ")")
        case "func":
            return f"{named.get('fName', '')} {base}"
        case "nary":
            return f"{option('chr', '∫')}{below}{above} {base}"
        case "acc":
            return accented(base, option("chr", "^"))
    return GAP
