"""Pre-tokenising: cutting text into the words that no token may cross."""

import re
from collections.abc import Callable
from typing import Any

from qg.errors import UserError, require
from qg.text import WHITESPACE, character_class

Word = tuple[str, int]  # its text, and where that starts; a mark put in front of a word takes the place before it
Splitter = Callable[[str, int], list[Word]]

SPACE_MARK = "▁"


def build(spec: dict[str, Any] | None) -> list[Splitter]:
    """The steps that a tokenizer.json's "pre_tokenizer" describes."""
    if spec is None:
        return []
    match spec["type"]:
        case "Sequence":
            return [step for part in spec["pretokenizers"] for step in build(part)]
        case "WhitespaceSplit":
            return [_matches(f"[^{WHITESPACE}]+")]
        case "BertPreTokenizer":
            return [_matches(f"[{_punctuation()}]|[^{_punctuation()}{WHITESPACE}]+")]
        case "Punctuation":
            behaviour = spec.get("behavior", "Isolated")
            require(
                behaviour == "Isolated", f"the tokenizer's pre-tokenizer Punctuation {behaviour} is not implemented"
            )
            return [_matches(f"[{_punctuation()}]|[^{_punctuation()}]+")]
        case "Digits":
            digit = character_class("N")
            return [_matches(f"[{digit}]{'' if spec['individual_digits'] else '+'}|[^{digit}]+")]
        case "Metaspace":
            return [_metaspace(spec)]
        case "ByteLevel":
            return [_gpt2(spec)]
    raise UserError(f"the tokenizer's pre-tokenizer {spec['type']} is not implemented")


def _punctuation() -> str:
    return r"!-/:-@\[-`{-~" + character_class("P")


def _matches(pattern: str) -> Splitter:
    find = re.compile(pattern).finditer
    return lambda text, start: [(match[0], start + match.start()) for match in find(text)]


def _metaspace(spec: dict[str, Any]) -> Splitter:
    """SentencePiece's way: a space becomes a visible mark that begins the next word."""
    scheme = spec.get("prepend_scheme", "always" if spec.get("add_prefix_space", True) else "never")
    require(spec["replacement"] == SPACE_MARK, f"the tokenizer's pre-tokenizer Metaspace must use {SPACE_MARK}")
    split = _matches(f"{SPACE_MARK}[^{SPACE_MARK}]*|[^{SPACE_MARK}]+" if spec.get("split", True) else "(?s).+")

    def mark(text: str, start: int) -> list[Word]:
        text = text.replace(" ", SPACE_MARK)
        if text[0] != SPACE_MARK and (scheme == "always" or (scheme == "first" and start == 0)):
            return split(SPACE_MARK + text, start - 1)
        return split(text, start)

    return mark


def _gpt2(spec: dict[str, Any]) -> Splitter:
    """GPT-2's way: runs of letters, of digits or of other signs, each with the space before it."""
    require(spec.get("use_regex", True), "the tokenizer's pre-tokenizer ByteLevel without its regex is not implemented")
    letter, digit, space = character_class("L"), character_class("N"), WHITESPACE
    split = _matches(
        f"'(?:[stmd]|re|ve|ll)| ?[{letter}]+| ?[{digit}]+| ?[^{space}{letter}{digit}]+"
        f"|[{space}]+(?![^{space}])|[{space}]+"
    )
    if not spec["add_prefix_space"]:
        return split
    return lambda text, start: split(text, start) if text[0] == " " else split(" " + text, start - 1)
