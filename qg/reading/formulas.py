"""Formulas on one line, as one would type them. MathML, TeX and Word's equations are all written with these parts."""

import re
import unicodedata

from qg.text import GAP

_RELATION = re.compile("[=≠≈≡<>≤≥→←↔⇌⇄⟶⇒×]")
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))  # function application, invisible times and their like
_ONE_TERM = re.compile(r"[\w.,′⁺⁻√∂]+|\([^()]*\)")
_ACCENTS = {"¯": "\u0304", "‾": "\u0304", "^": "\u0302", "ˆ": "\u0302", "~": "\u0303", "˙": "\u0307", "→": "\u20d7"}


def fraction(above: str, below: str) -> str:
    # The spaces keep 3½ from becoming 31/2. Below the line even a product needs brackets: 1/(2a).
    below = below.strip()
    is_product = re.fullmatch(r"\d+[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹]\w*", below)
    return f" {_bracketed(above)}/{f'({below})' if is_product else _bracketed(below)} "


def root(radicand: str, degree: str = "") -> str:
    sign = {"": "√", "2": "√", "3": "∛", "4": "∜"}.get(degree.strip(), GAP)
    radicand = radicand.strip()
    return sign + (radicand if len(radicand) == 1 or radicand.isdigit() else f"({radicand})")


def accented(base: str, accent: str) -> str:
    """One letter under a bar, a hat or an arrow. Anything else that is stacked cannot be written on a line."""
    base, accent = base.strip(), _ACCENTS.get(accent.strip(), accent.strip())
    return base + accent if len(base) == len(accent) == 1 and unicodedata.combining(accent) else GAP


def whole_formula(text: str) -> str:
    """Half a formula would say something false, so a gap anywhere is a gap for all of it."""
    if GAP in text:
        return GAP
    spaced = " ".join(_RELATION.sub(r" \g<0> ", text.translate(_INVISIBLE)).split())
    return re.sub(r"(?<=\() | (?=[),.])", "", spaced)


def _bracketed(text: str) -> str:
    text = text.strip()
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
