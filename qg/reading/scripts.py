"""Raised and lowered text as plain text, so that 10⁸ does not become 108."""

import re

_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# Raised by custom only: 19th, 1er, 2ème, 1º, Mme.
_ENDINGS = frozenset("st nd rd th er re ère ème ième eme ste de me lle".split())
_HIGH_ALREADY = frozenset("®™℠©°′″'’*†‡ºª")
_NOTE_MARK = re.compile(r"\d{1,3}(?: ?[,–-] ?\d{1,3})*|[†‡§]+")
_TAKES_NO_POWER = re.compile(r"(?:[.,;:!?”\"’»。]|(?<![\d.,])(?:1[1-9]|20)\d\d\)?|[^\W\d_]{4}\)?)$")
_QUANTITY = re.compile(
    r"(?:met(?:er|re)|mile|inch|inche|foot|feet|yard|second|unit|radius|length|distance|height|time|speed|velocity|"
    r"sinh|cosh|tanh)s?\)?$",
    re.IGNORECASE,
)


def is_note_mark(before: str, raised: str) -> bool:
    """Whether a raised number points to a note. It does after punctuation, a year or a word that is no quantity."""
    before = before[-20:]
    return bool(_NOTE_MARK.fullmatch(raised.strip()) and _TAKES_NO_POWER.search(before)) and not _QUANTITY.search(
        before
    )


def superscript(text: str) -> str:
    """Unicode's raised characters if it has them all (10⁻³), and else a caret: e^x, 2^(k+1)."""
    bare = text.strip()
    if bare in _ENDINGS or _HIGH_ALREADY.issuperset(bare):
        return text
    return text.replace(bare, "°" if bare == "∘" else _shifted(bare, _RAISED, "^"))


def subscript(text: str) -> str:
    """Unicode's lowered characters if it has them all (H₂O), and else an underscore: V_max, x_(i+1)."""
    bare = text.strip()
    return text.replace(bare, _shifted(bare, _LOWERED, "_")) if bare else text


def _shifted(text: str, characters: dict[str, str], sign: str) -> str:
    unspaced = "".join(text.split())
    if all(character in characters for character in unspaced):
        return "".join(characters[character] for character in unspaced)
    return sign + text if text.isalnum() or len(text) == 1 else f"{sign}({text})"
