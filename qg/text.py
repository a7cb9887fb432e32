"""Plain text in any script: sentences, words, and finding one piece of it in another."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

Span = tuple[int, int]
Item = TypeVar("Item")

# Unicode's White_Space. Python's \s adds U+001C to U+001F, which the reference tokenizers treat as text.
WHITESPACE = "\t\n\x0b\x0c\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
# Thai, Lao, Myanmar, Khmer, Japanese and Chinese: the scripts written without spaces.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
GAP = "[formula]"  # stands in a passage for a formula that cannot be written as text
HANGUL = "\u1100-\u11ff\u3130-\u318f\uac00-\ud7af"

_CLOSERS = "\"'”’“»«)\\]」』）"
_STOP = re.compile(rf"(?<![.!?…])[.!?…؟।]+[{_CLOSERS}]*(?:\[\w{{1,3}}\])*\s+|[。！？]+[”’」』）]*\s*|\n\s*\n\s*")
_LAST_WORD = re.compile(r"[\w.]*$")
_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof st mt ft gen col lt sgt capt rev hon gov sen rep pres vs cf approx ca "
    "ing mgr bc doc mudr judr phdr rndr sv tzv napr resp tj ul nám str č hr fr bzw ggf sog dl г ул им".split()
)
_BEFORE_NUMBERS = frozenset(
    "no nos nr fig figs vol pp p art sec ch eq c r al jan feb mar apr jun jul aug sep sept oct nov dec".split()
)
# Words that begin an English sentence far more often than they follow an initial.
_OPENERS = frozenset("The A An In It He She They This These That We But However After When As On At For".split())
_ORDINAL_BEFORE = re.compile(r"(?:^|\b(?:am|im|der|die|das|dem|den|des|vom|zum|zur|na|v|vo|od|po|z|zo) )\d{1,2}$", re.I)


@functools.cache
def _category_runs() -> list[tuple[str, int, int]]:
    # Planes 4 to 13 are empty, and 15 and 16 are private.
    codes = itertools.chain(range(0x40000), range(0xE0000, 0xE01F0))
    initials = "".join([unicodedata.category(chr(code))[0] for code in codes])
    shift = lambda index: index if index < 0x40000 else index - 0x40000 + 0xE0000  # noqa: E731
    return [(run[1], shift(run.start()), shift(run.end() - 1)) for run in re.finditer(r"(.)\1*", initials)]


def character_class(categories: str) -> str:
    """The inside of a regular expression's [...] for whole Unicode categories: "LN" is \\p{L}\\p{N}."""
    return "".join(f"\\U{a:08x}-\\U{b:08x}" for category, a, b in _category_runs() if category in categories)


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    return re.compile(f"[{character_class('LMN')}]+")  # \w would break Hindi words at every vowel sign


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _words_of(text).finditer(text)]


def words(text: str) -> list[str]:
    """Lower-cased runs of letters, marks and digits."""
    text = unicodedata.normalize("NFC", text).lower()
    return _words_of(text).findall(text)


def _words_of(text: str) -> re.Pattern[str]:
    return re.compile("[A-Za-z0-9]+") if text.isascii() else _word_pattern()


def sentences(text: str) -> list[Span]:
    """Where each sentence starts and ends, without the space around it."""
    cuts = [0, *(stop.end() for stop in _STOP.finditer(text) if _ends_sentence(text, stop)), len(text)]
    spans = (trim(text, start, end) for start, end in itertools.pairwise(cuts))
    return [(start, end) for start, end in spans if start < end]


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if stop[0][0] in "。！？" or stop[0].count("\n") > 1:
        return True
    following = text[stop.end() : stop.end() + 12]
    if following[:1].islower():  # "e.g. this", "5. mája", '"Why?" she asked'
        return False
    if stop[0].rstrip() != ".":
        return True
    before = text[max(0, stop.start() - 24) : stop.start()]
    word = _LAST_WORD.search(before)[0]  # type: ignore[index]
    if word.lower() in _ABBREVIATIONS or word.lower() in ("e.g", "i.e"):
        return False
    if following[:1].isdigit() and (word.lower() in _BEFORE_NUMBERS or (word.isdigit() and len(word) <= 2)):
        return False  # "No. 5", "1. 1. 1993"
    if re.fullmatch(r"(?:[^\W\d]\.)*[^\W\d]", word) and word.lower() != word.upper():  # "J. Smith", "U.S. Army"
        return following.split(" ")[0].rstrip(",") in _OPENERS
    return not _ORDINAL_BEFORE.search(before)  # "am 3. Oktober", or a numbered list


def trim(text: str, start: int, end: int) -> Span:
    while start < end and text[start].isspace():
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return start, end


def sentence_around(text: str, span: Span, reach: int = 1000) -> Span:
    """The sentence, or sentences, that a span lies in; never more than `reach` characters beyond it."""
    offset = max(0, span[0] - reach)
    near = [(start + offset, end + offset) for start, end in sentences(text[offset : span[1] + reach])]
    touching = [span, *(sentence for sentence in near if overlap(sentence, span))]
    return min(start for start, _ in touching), max(end for _, end in touching)


def neighbourhood(text: str, span: Span, size: int) -> Span:
    """A span with up to `size` more characters round it, cut at sentences if possible, else at words.

    Its own sentence comes first, and then what stands before that, which says who and what the sentence is about.
    """
    first, last = max(0, span[0] - size - 1), span[1] + size + 1  # one more than can be kept, so a cut sentence is not
    near = [(first + start, first + end) for start, end in sentences(text[first:last])]
    after_cut = near[1:] if first > 0 else near
    before_cut = near[:-1] if last < len(text) else near
    starts = [start for start, _ in after_cut if start <= span[0]]
    ends = [end for _, end in before_cut if end >= span[1]]
    if span[0] <= size:
        starts.insert(0, 0)
    if len(text) - span[1] <= size:
        ends.append(len(text))
    most = size + span[1] - span[0]
    if starts and ends and ends[0] - starts[-1] <= most:
        start = next(start for start in starts if ends[0] - start <= most)
        return start, max(end for end in ends if end - start <= most)
    # The sentence itself is too long.
    lowest, highest = max(starts, default=first), min(ends, default=last)
    start = max(lowest, min(span[0] - size // 2, highest - most))
    end = min(highest, start + most, len(text))
    start = start if start in starts else text.find(" ", start, span[0]) + 1 or start
    return start, end if end in ends or (space := text.rfind(" ", span[1], end)) < 0 else space


def overlap(first: Span, second: Span) -> int:
    return max(0, min(first[1], second[1]) - max(first[0], second[0]))


def occurrences(text: str, piece: str, inside_words: bool = True) -> list[int]:
    """Where a piece stands in a text: as whole words if it does anywhere, and in the same case if it does anywhere."""
    literal = r"\s+".join(map(re.escape, piece.split()))
    patterns = [rf"(?<!\w){literal}(?!\w)"]
    if inside_words or re.search(f"[{UNSPACED}{HANGUL}]", piece):
        patterns.append(literal)
    for flags, pattern in itertools.product((0, re.IGNORECASE), patterns):
        if found := [match.start() for match in re.finditer(pattern, text, flags) if len(match[0]) == len(piece)]:
            return found
    return []


def nearest_to(question: str, text: str, spans: Iterable[Span]) -> list[tuple[Span, int]]:
    """The first span in each sentence, with how many of the question's words the sentence has. Most come first."""
    asked, by_sentence = set(words(question)), grouped(spans, lambda span: sentence_around(text, span))
    found = [(own[0], len(asked.intersection(words(text[start:end])))) for (start, end), own in by_sentence.items()]
    return sorted(found, key=lambda item: -item[1])


def spread(count: int, chosen: int) -> list[int]:
    """`chosen` of the numbers below `count`, evenly from the first to the last."""
    if chosen >= count:
        return list(range(count))
    return [round(i * (count - 1) / (chosen - 1)) for i in range(chosen)] if chosen > 1 else [0]


def shifted(span: Span, by: int) -> Span:
    return span[0] + by, span[1] + by


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    groups: dict[Any, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
