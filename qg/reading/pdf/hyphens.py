"""Joining lines. Whether a hyphen at the end of one belongs to the word is learned from the rest of the document."""

import bisect
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from qg.reading.pdf.lines import Line
from qg.reading.pdf.spelling import Text, concatenated
from qg.reading.plain import join_lines

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(rf"({_WORD.pattern})([-‐])$")
_BREAKS_WITHOUT_SPACE = re.compile(r"\S[-‐–—/]$")
_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[._=?&:]$")
# English has these in compounds far more often than as syllables.
_FIRST_PARTS = frozenset(
    "self well half long short high low full large small two three four five six seven eight nine twenty thirty forty "
    "fifty sixty seventy eighty ninety so cross".split()
)
_LAST_PARTS = frozenset("based called related known free shaped specific like term made sized old rich".split())
_CLOSED_FIRST_PARTS = frozenset(
    "the with there where here how some any every over under out through for not can per his her man its "
    "them him your what when who after other inter pro con pre sub".split()
)


class Vocabulary:
    """The words of a document that no line end has broken."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self.counts: Counter[str] = Counter()
        breaks = []
        head = None
        for line in lines:
            words = _WORD.findall(line.text.lower().replace("‐", "-"))
            if head and words:
                breaks.append((head, words.pop(0)))
            head = words.pop() if words and line.text.endswith(("-", "‐", "\xad")) else None
            self.counts.update(words)
        self.compounds = {pair for word in self.counts for pair in itertools.pairwise(word.split("-"))}
        self.first_parts = {first for first, _ in self.compounds if len(first) > 2}
        self.last_parts = {last for _, last in self.compounds if len(last) > 3}
        self.words = sorted(self.counts)
        # Most word processors break a line only at the hyphens that are there already.
        self.never_hyphenated = len(lines) > 100 and not any(head + tail in self.counts for head, tail in breaks)
        # Browsers add a different character from the one that authors type.
        added = sum(line.text.endswith(("‐", "\xad")) for line in lines)
        self.adds_its_own = added > 2 and not any("‐" in line.text[:-1] for line in lines)

    def keeps_hyphen(self, before: str, hyphen: str, after: str) -> bool:
        """`before` and `after` are the letters on each side of the break, with any other hyphens among them."""
        if self.adds_its_own:
            return hyphen == "-"
        head, tail = before.rpartition("-")[2], after.partition("-")[0]
        changes_case = tail[0].isupper() != (head[-1].isupper() and len(head) > 1)  # anti-Semitic, DNA-binding
        head, tail = head.lower(), tail.lower()
        if self.counts[head + tail] > self.counts[f"{head}-{tail}"]:
            return False
        if (head, tail) in self.compounds or changes_case or len(head) == 1 or self.never_hyphenated:
            return True
        if self._starts_a_word(head + tail[:4]):  # another form of the same word
            return False
        if "-" in before + after and (head in self.counts or tail in self.counts):  # state-of-the-art
            return True
        if tail in _LAST_PARTS and len(head) > 3:
            return True
        head_is_word = len(head) > 2 and (head in self.counts or head in self.first_parts)
        tail_is_word = len(tail) > 3 and (tail in self.counts or tail in self.last_parts)
        participle = len(tail) > 5 and tail.endswith(("ed", "ing"))  # acid-forming
        if head in _FIRST_PARTS:
            return len(tail) > 3 and not tail.startswith(("teen", "ness"))
        return head_is_word and head not in _CLOSED_FIRST_PARTS and (tail_is_word or (participle and len(head) > 3))

    def _starts_a_word(self, start: str) -> bool:
        index = bisect.bisect_left(self.words, start)
        return index < len(self.words) and self.words[index].startswith(start)


def joined(lines: Iterable[Line], vocabulary: Vocabulary) -> Text:
    contents = [line.content for line in lines]
    pieces = [
        content._replace(text=_leading_to(content.text, following.text, vocabulary))
        for content, following in itertools.pairwise(contents)
    ]
    return concatenated([*pieces, *contents[-1:]])


def _leading_to(line: str, following: str, vocabulary: Vocabulary) -> str:
    """The line, less its hyphen or with a space, so that the following one can be added."""
    end = line[-80:]
    broken, rest = _BROKEN.search(end), _WORD.match(following)
    if line.endswith("\xad"):
        return line[:-1]
    if broken and rest:
        if rest[0] in ("and", "or", "und", "oder") and not vocabulary.counts[broken[1].lower() + rest[0]]:
            return line + " "  # pre- and postwar
        return line if vocabulary.keeps_hyphen(broken[1], broken[2], rest[0]) else line[:-1]
    if _BREAKS_WITHOUT_SPACE.search(end) or re.match(r"—\S", following):
        return line
    if _ADDRESS.search(end) and not following[0].isupper():
        return line
    return line + join_lines([line[-1], following[0]])[1:-1]
