"""What counts as a token when questions are compared. No script is thrown away."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from qg.language.english import is_english
from qg.language.readable import names_english
from qg.text import UNSPACED, words

_ENTITIES = {"<skipped>": "", "-\n": "", "\n": " ", "&quot;": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">"}
_13A = [  # the rules of NIST's mteval-v13a, which sacreBLEU follows
    (re.compile(r"[!-&(-+/:-@\[-`{-~]"), r" \g<0> "),
    (re.compile(r"([^0-9])([.,])"), r"\1 \2 "),
    (re.compile(r"([.,])([^0-9])"), r" \1 \2"),
    (re.compile(r"([0-9])-"), r"\1 - "),
]


@dataclass(frozen=True)
class Tokens:
    characters: bool  # each character is a token, for scripts in which spaces do not mark words
    english: bool

    @staticmethod
    def suited_to(texts: Sequence[str], mode: str = "auto", language: str = "auto") -> "Tokens":
        sample = texts[:: len(texts) // 500 + 1]
        letters = [character for text in sample for character in text if character.isalpha()]
        unspaced = 2 * len(re.findall(f"[{UNSPACED}]", "".join(letters))) > len(letters)
        english = is_english(sample) if language == "auto" else names_english(language)
        return Tokens(characters=unspaced if mode == "auto" else mode == "char", english=english)

    def with_punctuation(self, text: str) -> tuple[str, ...]:
        """For BLEU and METEOR."""
        return tuple("".join(text.lower().split())) if self.characters else _13a(text.lower().rstrip())

    def without_punctuation(self, text: str) -> tuple[str, ...]:
        """For ROUGE."""
        return tuple("".join(words(text)) if self.characters else words(text))

    def describe(self, punctuation: bool) -> str:
        return f"case:lower|tok:{'char' if self.characters else '13a' if punctuation else 'words'}"


@functools.lru_cache(maxsize=2**16)
def _13a(text: str) -> tuple[str, ...]:
    if re.search(r"[&<\n]", text):
        for written, meant in _ENTITIES.items():
            text = text.replace(written, meant)
    return tuple(token for word in text.split() for token in ((word,) if word.isalnum() else _13a_word(word)))


@functools.lru_cache(maxsize=2**16)
def _13a_word(word: str) -> list[str]:
    word = f" {word} "
    for pattern, replacement in _13A:
        word = pattern.sub(replacement, word)
    return word.split()
