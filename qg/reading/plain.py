"""Plain text, which has no marks: blank lines part its paragraphs, and a heading is known by its shape."""

import re
from collections.abc import Iterable, Iterator

from qg.defaults import MAX_RECORD_CHARACTERS
from qg.errors import require
from qg.language.english import AUXILIARIES, DETERMINERS, FUNCTION_WORDS
from qg.reading.blocks import LOWEST_LEVEL, Block, Role
from qg.text import UNSPACED

WIDEST_WRAP = 150  # a longer line was not broken by an editor
_ENDS_SENTENCE = re.compile(r"[.!?…:;。！？।؟][\"'”’“»)\]*_]*$")
_JOINED_WITHOUT_SPACE = re.compile(rf"(?<=[{UNSPACED}，。])\n(?=[{UNSPACED}])|(?<=\w-)\n(?=\w)")
_RULE = re.compile(r"([-=*_~])\1{2,}")
_ITEM = re.compile(r"[-*] |•|\(?[a-h][.)] |\(?[A-H]\) |[A-E]$")  # the last is the key to an exercise
_CHAPTER = re.compile(r"(?:chapter|part|unit|lesson|kapitel|kapitola|chapitre|cap[ií]t[ou]lo) \w", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"\d+((?:\.\d+)*)\.? ")
_IRREGULAR_PASTS = frozenset(
    "ate became began bore bought broke brought built came caught chose drew drove fell flew fought found gave got "
    "grew held kept knew led lost made met paid ran said sank sent sold spoke stood struck taught took threw told "
    "went won wrote".split()
)


def join_lines(lines: Iterable[str]) -> str:
    """Undo hard wrapping. A line break is a space, except in scripts that have none and after a word's hyphen."""
    text = "\n".join(line.strip() for line in lines)
    return " ".join(_JOINED_WITHOUT_SPACE.sub("", text).split())


def ends_sentence(text: str) -> bool:
    return bool(_ENDS_SENTENCE.search(text.rstrip()[-12:]))


def looks_like_heading(line: str) -> bool:
    """Short, unpunctuated, and neither an item of a list nor a statement."""
    line, words = line.strip(), line.split(maxsplit=11)
    short = len(line) < 70 and 0 < len(words) <= 10
    if not short or line.endswith(",") or _ITEM.match(line) or ends_sentence(line):
        return False
    return not _is_statement(words)


def _is_statement(words: list[str]) -> bool:
    """A fact taken for a heading is lost, while a heading taken for a fact is only a poor passage: so err this way."""
    if AUXILIARIES.intersection(words) or any(sign in word for word in words for sign in "=≈→↔⇌"):
        return True
    # Headings in sentence case are mostly names of things, with no verb. This test for one holds in any language.
    if sum(word.islower() and word not in FUNCTION_WORDS for word in words[1:]) >= 4:
        return True
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        past = word in _IRREGULAR_PASTS or word.endswith("ed")
        takes_object = word.endswith("s") and after in DETERMINERS
        if word.islower() and (past or takes_object) and before.lower() not in FUNCTION_WORDS:
            return True
    dated = len(words) >= 5 and words[-1].isdigit()  # "Volta baute 1800 die Batterie", "Wasser kocht bei 100 Grad"
    return dated or (len(words) >= 4 and words[1].islower() and any(word.isdigit() for word in words[2:]))


def heading_level(text: str) -> int:
    """The depth of a heading's number: 3 for "2.4.1 Enzymes". One with no number has nothing under it."""
    if _CHAPTER.match(text):
        return 1
    number = _SECTION_NUMBER.match(text)
    return number[1].count(".") + 1 if number else LOWEST_LEVEL


def read_plain(lines: Iterable[str]) -> Iterator[Block]:
    for number, paragraph in _paragraphs(lines):
        paragraph = [line for line in paragraph if not _RULE.fullmatch(line.strip())]
        if _opens_with_heading(paragraph):
            heading = join_lines([paragraph.pop(0)])
            yield Block(heading, Role.HEADING, f"line {number}", heading_level(heading))
            number += 1
        if paragraph:
            yield Block(join_lines(paragraph), Role.BODY, f"line {number}")


def _opens_with_heading(lines: list[str]) -> bool:
    if not lines or not looks_like_heading(lines[0]):
        return False
    # The next line must start a sentence, for whose first words there was ample room.
    return len(lines) == 1 or (lines[1].lstrip()[0].isupper() and len(lines[0]) < 0.6 * len(lines[1]))


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The lines between blank lines, with the number of the first."""
    paragraph: list[str] = []
    first = size = 0
    for number, line in enumerate(lines, 1):
        if line.strip():
            first, size = (first, size + len(line)) if paragraph else (number, len(line))
            require(
                size <= MAX_RECORD_CHARACTERS, f"line {first}: a paragraph is over {MAX_RECORD_CHARACTERS:,} characters"
            )
            paragraph.append(line)
        # A long line that ends a sentence is a whole paragraph, as word processors save them.
        if paragraph and (not line.strip() or (len(line) > WIDEST_WRAP and ends_sentence(line))):
            yield first, paragraph
            paragraph = []
    if paragraph:
        yield first, paragraph
