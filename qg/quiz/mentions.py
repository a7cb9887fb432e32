"""Spans worth asking about, found by their look alone: dates, numbers, names and short noun phrases.

These serve as candidate answers where a model has not been trained to pick its own, and as the stock from which wrong
options are drawn. Dates and phrases are found in English only.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qg.language.english import AUXILIARIES, DETERMINERS, FUNCTION_WORDS, PREPOSITIONS
from qg.quiz.figures import figures
from qg.text import UNSPACED, Span, overlap

_TOKEN = re.compile(rf"(?:[A-Z]\.)+|(?:Mrs?|Ms|Dr|St)\.|[^\W\d_{UNSPACED}]\w*(?:[-'’](?!s\b)\w+)*|\S")
_INSIDE_NAMES = frozenset("of de da di du del der van von la le the".split())
_NAMING = frozenset("called named termed".split())
LONGEST_PHRASE = 4


class Mention(NamedTuple):
    span: Span
    kind: str  # a figure's, "name", "phrase", or "words" for a phrase whose start is a guess

    @property
    def look(self) -> str:
        return {"name": "name", "phrase": "phrase", "words": "phrase"}.get(self.kind, "figure")


def mentions(text: str, sentence: Span) -> list[Mention]:
    """A sentence's mentions, the most promising first."""
    numbers = [Mention(*figure) for figure in figures(text, sentence)]
    tokens = [
        m for m in _TOKEN.finditer(text, *sentence) if not any(overlap(m.span(), mention.span) for mention in numbers)
    ]
    names = list(_names(text, tokens, sentence[0]))
    phrases = [
        mention for mention in _phrases(text, tokens) if not any(overlap(mention.span, name.span) for name in names)
    ]
    # A sentence's news tends to come last, and its opening to be what it is about.
    opening = [name for name in names if name.span[0] - sentence[0] < 5]
    return [*numbers, *reversed(names[len(opening) :]), *reversed(phrases), *opening]


def _names(text: str, tokens: list[re.Match[str]], sentence_start: int) -> Iterator[Mention]:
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
            yield Mention((run[0].start(), run[-1].end()), "name")
        run = [token] if token and capital else []


def _capital_elsewhere(text: str, word: re.Match[str]) -> bool:
    return bool(re.search(rf"\w,? {re.escape(word[0])}\b", text[max(0, word.start() - 2000) : word.end() + 2000]))


def _phrases(text: str, tokens: list[re.Match[str]]) -> Iterator[Mention]:
    """Runs of content words that something introduces as a noun would be, or that open or close a clause."""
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
        subject = word in AUXILIARIES and before not in AUXILIARIES | {"to"}
        guessed = not (introduced or subject) or len(run) > LONGEST_PHRASE
        if guessed:
            ends_clause = word in ".,;:)" or word in ("and", "or")
            starts_with_verb = before.isalpha() or len(run) > 2  # most likely
            if not ends_clause or not (starts_with_verb or before == ","):
                run = []
            elif starts_with_verb:
                run = run[max(1, len(run) - 2) :]
        if run and not run[-1][0].endswith(("ed", "ly")):
            yield Mention((run[0].start(), run[-1].end()), "words" if guessed else "phrase")
        run, before = [], word
