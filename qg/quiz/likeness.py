"""Whether two answers or two questions say the same, and whether a question holds an answer."""

import functools
import re

from qg.language.english import FUNCTION_WORDS, QUESTION_WORDS, content_words
from qg.quiz.figures import in_digits
from qg.text import UNSPACED, words

SAME_WORDING = 0.7  # the share of content words above which two questions are one
_LABEL = re.compile(r"\b(?:[A-Z]|[IVX]+)\b(?!\.\w)")  # as in "vitamin A" and "Henry VIII"


def gives_away(question: str, answer: str) -> bool:
    """The question holds its own answer."""
    if re.search(f"[{UNSPACED}]", answer):
        return answer in question
    return key_words(answer) <= plain_words(question)


@functools.lru_cache(maxsize=2**14)
def plain_words(text: str) -> set[str]:
    """Without plural endings, and with numbers in digits. 2.5 stays one word, so that 5 is no part of it."""
    text = re.sub(r"(?<=\d)[.,](?=\d)", "x", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    found = {word if word in FUNCTION_WORDS else in_digits(word).removesuffix("s") for word in words(text)}
    # These are no function words, though they are spelled like them: "vitamin A", "World War I", "the US", "3 May".
    return found | set(re.findall(r"(?<=\s)[AI]\b|\b(?:US|WHO|IT|May)\b", text))


@functools.lru_cache(maxsize=2**14)
def gist(question: str) -> set[str]:
    stems = {word[:5] for word in content_words(question)} | set(_LABEL.findall(question))
    return stems | (QUESTION_WORDS & set(words(question)))


def same_wording(first: str, second: str) -> bool:
    shared, all = gist(first) & gist(second), gist(first) | gist(second)
    return len(shared) > SAME_WORDING * len(all) and not _labelled_apart(first, second)


def key_words(answer: str) -> set[str]:
    return plain_words(answer) - FUNCTION_WORDS or plain_words(answer)


def same_answer(first: str, second: str) -> bool:
    """One is the other, or a part of it: "Amundsen" and "Roald Amundsen"."""
    within = key_words(first) <= key_words(second) or key_words(second) <= key_words(first)
    return within and not _labelled_apart(first, second)


def _labelled_apart(first: str, second: str) -> bool:
    ours, theirs = set(_LABEL.findall(first)), set(_LABEL.findall(second))
    return bool(ours - theirs and theirs - ours)
