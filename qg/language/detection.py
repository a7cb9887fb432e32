"""Telling English from other languages in Latin script, by how their words are spelled.

Each run of a few letters has a learned weight, and a word's weights add up to the log-odds that it is English.
recipes/language.py learns them.
"""

import functools
import re
import unicodedata
import zlib

import numpy as np
from numpy.typing import NDArray

from qg.defaults import ASSETS

WEIGHTS = ASSETS / "english.npy"
BUCKETS = 2**17  # runs of letters are hashed into so many weights
STEP = 1 / 32  # a weight is stored as a byte, in these units
SUREST = 3.0  # no word counts for more than this: English borrows words from everywhere
NAME_SHARE = 0.15  # of a capitalised word's say, since a name is the same in any language
ALL_NAMES = 2.0  # the most that they count for together
DOUBT = 3.0  # the log-odds against English that a text may have, and still be taken for it
SAMPLE = 2000  # characters
# A word in Latin letters that is no part of a number, a path, a web address or a name in a program.
_LETTERS = "A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ"
_WORD = re.compile(rf"(?<![\w/\\@.])[{_LETTERS}]{{2,30}}(?![\w/\\@(=]|\.\w)")


def latin_words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text))


def features(word: str) -> list[int]:
    """The buckets of a lower-case word, and of its runs of one to four letters, with its two ends marked."""
    marked = f"<{word}>"
    runs = [marked[at : at + size] for size in range(1, 5) for at in range(len(marked) - size + 1)]
    return [zlib.crc32(run.encode()) % BUCKETS for run in (f" {word}", *runs)]


def english_log_odds(text: str) -> float:
    """A long text is judged by its start, its middle and its end."""
    if len(text) > SAMPLE:
        part = SAMPLE // 3
        text = " ".join(text[at : at + part] for at in (0, len(text) // 2, len(text) - part))
    # Each word counts once, or a list of a few odd terms would add up to a language.
    found = sorted(set(latin_words(text)))
    if text.isupper():  # names cannot be told from other words
        return sum(_word_log_odds(word.lower()) for word in found) / 2
    names = NAME_SHARE * sum(_word_log_odds(word.lower()) for word in found if not word.islower())
    return max(-ALL_NAMES, min(ALL_NAMES, names)) + sum(_word_log_odds(word) for word in found if word.islower())


def is_other_language(text: str) -> bool:
    """Whether a text is plainly not English. One that is too short to tell is given the benefit of the doubt."""
    return english_log_odds(text) < -DOUBT


@functools.lru_cache(maxsize=2**16)
def _word_log_odds(word: str) -> float:
    return max(-SUREST, min(SUREST, STEP * int(_weights()[features(word)].sum())))


@functools.cache
def _weights() -> NDArray[np.int8]:
    return np.load(WEIGHTS)
