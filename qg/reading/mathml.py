"""MathML as a line of text."""

from qg.reading.formulas import accented, fraction, root, whole_formula
from qg.reading.html_tree import Element
from qg.reading.scripts import subscript, superscript
from qg.text import GAP

_ROWS = frozenset("math mrow mstyle mpadded mtd".split())
_TAKE_LIMITS = frozenset("∑ ∏ ∫ lim max min".split())


def mathml_text(math: Element) -> str:
    return whole_formula(_written(math))


def _written(element: Element) -> str:
    if element.tag in ("mi", "mn", "mo", "mtext", "ms"):
        return element.text()
    parts = [_written(child) for child in element.elements()]
    match element.tag, parts:
        case tag, _ if tag in _ROWS:
            return "".join(parts)
        case "semantics", [shown, *_]:  # the rest are annotations: the same formula in TeX, say
            return shown
        case "mspace" | "mphantom", _:
            return " "
        case "msup", [base, above]:
            return base + superscript(above)
        case "msub", [base, below]:
            return base + subscript(below)
        case "msubsup", [base, below, above]:
            return base + subscript(below) + superscript(above)
        case "munder" | "munderover", [base, below, *rest] if base.strip() in _TAKE_LIMITS:
            return f"{base}{subscript(below)}{superscript(''.join(rest))} "
        case "mover", [base, accent]:
            return accented(base, accent)
        case "mfrac", [above, below] if element.get("linethickness") not in ("0", "0pt", "0px", "0em"):
            return fraction(above, below)
        case "msqrt", _:
            return root("".join(parts))
        case "mroot", [radicand, degree]:
            return root(radicand, degree)
        case "mfenced", _:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case "mtr", _:
            return " ".join(parts)
        case "mtable", [only_row]:
            return only_row
    return GAP
