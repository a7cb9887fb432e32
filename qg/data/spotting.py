"""Spans worth asking about, found by their look alone: dates, numbers, names and short noun phrases.

These serve as candidate answers where a model has not been trained to pick its own, and as the stock from which wrong
options are drawn. Dates and phrases are found in English only.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qg.english import DETERMINERS, FUNCTION_WORDS, PREPOSITIONS
from qg.text import UNSPACED, Span, overlap

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:1\d{3}|20\d\d)"
_NUMBER_WORD = (
    "(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:-[a-z]+)?)"
)
_SCALE = r"(?:\s(?:hundred|thousand|million|billion))"
_UNIT = (
    r"(?:%|\s?°[CF]?|\s(?:per ?cent|degrees(?: Celsius| Fahrenheit)?|(?:square |cubic |business |working )?"
    r"(?:(?:kilo|centi|milli)?(?:met(?:re|er)|gram|lit(?:re|er))"
    r"|mile|second|minute|hour|day|week|month|year|pound|dollar|euro|tonne|ton|acre|volt|watt)s?"
    r"|feet|inches|centuries|km|cm|mm|kg|ml|m|g)\b)"
)
_FIGURES = {
    "date": rf"{_DAY} {_MONTH}(?:,? {_YEAR})?|{_MONTH} {_DAY}(?!\d)(?:,? {_YEAR})?|{_MONTH} {_YEAR}",
    "year": rf"{_YEAR}(?![,.]\d|{_UNIT})|\d{{1,4}} (?:BCE?|AD|CE)",
    "decade": rf"{_YEAR}s",
    "century": r"(?:\d{1,2}(?:st|nd|rd|th)|[a-z]+teenth|twentieth) century",
    "number": rf"(?:[$£€]?\d+(?:[.,:]\d+)*|(?i:{_NUMBER_WORD})){_SCALE}*(?P<unit>{_UNIT})?",
}
_FIGURE = re.compile("|".join(rf"(?<![\w.,-])(?P<{kind}>{pattern})(?![\w-])" for kind, pattern in _FIGURES.items()))
_TOKEN = re.compile(rf"(?:[A-Z]\.)+|[^\W\d_{UNSPACED}]\w*(?:[-'’](?!s\b)\w+)*|\S")
_INSIDE_NAMES = frozenset("of de da di du del der van von la le the".split())
_NAMING = frozenset("called named termed".split())
LONGEST_PHRASE = 4


class Spot(NamedTuple):
    span: Span
    kind: str  # date, year, decade, century, "number" and its unit, name or phrase

    @property
    def family(self) -> str:
        return self.kind if self.kind in ("name", "phrase") else "figure"


def figure_kind(text: str) -> str | None:
    """The kind of a text that is a date or a number."""
    match = _FIGURE.fullmatch(text)
    return _kind(match) if match else None


def _kind(match: re.Match[str]) -> str:
    if match.lastgroup != "number":
        return str(match.lastgroup)
    unit = match[0][0] if match[0][0] in "$£€" else (match["unit"] or "").strip().removesuffix("s")
    return f"number {'%' if 'cent' in unit and unit.startswith('per') else unit}".strip()


def spots(text: str, sentence: Span) -> list[Spot]:
    """A sentence's spots, the most promising first."""
    figures = [Spot(match.span(), _kind(match)) for match in _FIGURE.finditer(text, *sentence)]
    tokens = [m for m in _TOKEN.finditer(text, *sentence) if not any(overlap(m.span(), spot.span) for spot in figures)]
    names = list(_names(text, tokens, sentence[0]))
    phrases = [spot for spot in _phrases(text, tokens) if not any(overlap(spot.span, name.span) for name in names)]
    # A sentence's news tends to come last, and its opening to be what it is about.
    opening = [name for name in names if name.span[0] - sentence[0] < 5]
    return [*figures, *reversed(names[len(opening) :]), *reversed(phrases), *opening]


def _names(text: str, tokens: list[re.Match[str]], sentence_start: int) -> Iterator[Spot]:
    run: list[re.Match[str]] = []
    for token in [*tokens, None]:
        word = token[0] if token else ""
        capital = word[:1].isupper() and (word.lower() not in FUNCTION_WORDS or (len(word) > 1 and word.isupper()))
        joins = bool(run) and token is not None and text[run[-1].end() : token.start()] == " "
        if token and joins and (capital or (word in _INSIDE_NAMES and (word != "the" or run[-1][0] == "of"))):
            run.append(token)
            continue
        while run and run[-1][0] in _INSIDE_NAMES:
            run.pop()
        # A sentence's first word has a capital anyway: alone, it is a name only if it has one inside a sentence too.
        if run and (len(run) > 1 or run[0].start() > sentence_start + 1 or _capital_elsewhere(text, run[0])):
            yield Spot((run[0].start(), run[-1].end()), "name")
        run = [token] if token and capital else []


def _capital_elsewhere(text: str, word: re.Match[str]) -> bool:
    return bool(re.search(rf"\w,? {re.escape(word[0])}\b", text[max(0, word.start() - 2000) : word.end() + 2000]))


def _phrases(text: str, tokens: list[re.Match[str]]) -> Iterator[Spot]:
    """Runs of content words that something introduces as a noun would be, or that close a clause."""
    run: list[re.Match[str]] = []
    before = ""
    for token in [*tokens, None]:
        word = token[0].lower() if token else "."
        content = word[0].isalpha() and word not in FUNCTION_WORDS and word not in _NAMING
        # After a first word, one in -ed is usually the verb that follows the phrase.
        if token and content and (not run or (text[run[-1].end() : token.start()] == " " and not word.endswith("ed"))):
            run.append(token)
            continue
        introduced = before in DETERMINERS | PREPOSITIONS | _NAMING and (before != "to" or not word[0].isalpha())
        if not introduced or len(run) > LONGEST_PHRASE:  # a verb comes first, most likely
            run = run[1:][-2:] if before.isalpha() or len(run) > 2 else run * (before == ",")
            run = run if word in ".,;:)" or word in ("and", "or") else []
        if run and not run[-1][0].endswith(("ed", "ly")):
            yield Spot((run[0].start(), run[-1].end()), "phrase")
        run, before = [], word
