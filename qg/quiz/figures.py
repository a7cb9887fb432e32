"""Dates and numbers in text: finding them, telling their kinds apart, and comparing them."""

import re

from qg.text import Span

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
    "year": rf"{_YEAR}(?![,.]\d| BC| AD| CE|{_UNIT})",
    "ancient": r"\d{1,4} (?:BCE?|AD|CE)",
    "time": r"\d{1,2}:\d\d",
    "decade": rf"{_YEAR}s",
    "century": r"(?:\d{1,2}(?:st|nd|rd|th)|[a-z]+teenth|twentieth) century",
    "number": rf"(?:[$£€]?\d+(?:[.,:]\d+)*|(?i:{_NUMBER_WORD})){_SCALE}*(?P<unit>{_UNIT})?",
}
_FIGURE = re.compile("|".join(rf"(?<![\w.,-])(?P<{kind}>{pattern})(?![\w-])" for kind, pattern in _FIGURES.items()))
_SMALL = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_VALUES = {word: n for n, word in enumerate([*_SMALL.split(), "eighteen", "nineteen", "twenty"], 2)}
_VALUES |= {word: 10 * n for n, word in enumerate("thirty forty fifty sixty seventy eighty ninety".split(), 3)}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12}
_VALUES |= {f"{word.replace('ty', 'tie')}th": n for word, n in _VALUES.items()} | _ORDINALS | {"one": 1}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
FARTHEST = 30  # times as large or as small as the answer: beyond that, nobody would pick an option


def figures(text: str, sentence: Span) -> list[tuple[Span, str]]:
    """Each figure's span and kind: date, year, ancient, time, decade, century, or "number" and its unit."""
    return [(match.span(), _kind(match)) for match in _FIGURE.finditer(text, *sentence)]


def figure_kind(text: str) -> str | None:
    """The kind of a text that is a date or a number."""
    match = _FIGURE.fullmatch(text)
    return _kind(match) if match else None


def _kind(match: re.Match[str]) -> str:
    if match.lastgroup != "number":
        return str(match.lastgroup)
    unit = match[0][0] if match[0][0] in "$£€" else (match["unit"] or "").strip().removesuffix("s")
    return f"number {'%' if 'cent' in unit and unit.startswith('per') else unit}".strip()


def in_digits(word: str) -> str:
    """A lower-case word, with "nineteen", "nineteenth" and "19th" all as "19"."""
    return str(_VALUES.get(word, re.sub(r"(?<=\d)(?:st|nd|rd|th)$", "", word)))


def _numbers(figure: str) -> list[float]:
    """The same for "twelve" and "12"."""
    text = figure.lower()
    found = [float(digits) for digits in re.findall(r"\d+(?:\.\d+)?", text.replace(",", ""))]
    found = found or [sum(_VALUES.get(word, 0) for word in re.findall("[a-z]+", re.sub(" seconds?$", "", text)))]
    for word, scale in _SCALES.items():
        found[0] *= scale if word in text else 1
    return found


def comparable(first: str, second: str) -> bool:
    """Two figures of one kind differ, are equally precise, and are near enough in size to be taken for each other."""
    a, b = _numbers(first), _numbers(second)
    if figure_kind(first) == "date":
        return sorted(n > 31 for n in a) == sorted(n > 31 for n in b) and (sorted(a), re.findall(_MONTH, first)) != (
            sorted(b),
            re.findall(_MONTH, second),
        )
    return a != b and max(a[0], b[0]) <= FARTHEST * max(1, min(a[0], b[0]))


def gap(first: str, second: str) -> float:
    """How far apart two figures are; for dates, in years."""
    return abs(max(_numbers(first)) - max(_numbers(second)))
