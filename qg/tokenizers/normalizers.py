"""Normalising: the changes made to text before it is cut up, and how to trace each character back through them."""

import base64
import functools
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from qg.errors import UserError
from qg.text import WHITESPACE, Span
from qg.tokenizers import unigram

LONGEST_CLUSTER = 32  # characters that can merge into one, such as a letter and its accents
_CHINESE = "\u4e00-\u9fff\u3400-\u4dbf\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f\U0002b920-\U0002ceaf\U0002f800-\U0002fa1f"  # noqa: E501


class Rewrite:
    """A change that works on each character, or on a few neighbours together."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self.apply = change
        self._apply_to_cluster = functools.lru_cache(maxsize=2**16)(change)

    def origins(self, text: str, result: str) -> list[Span]:
        """For each character of the result, the span of the text that it came from."""
        found: list[Span] = []
        start = 0
        while start < len(text):
            for end in range(start + 1, min(start + LONGEST_CLUSTER, len(text)) + 1):
                piece = self._apply_to_cluster(text[start:end])
                if result.startswith(piece, len(found)):
                    break
            found += [(start, end)] * len(piece)
            start = end
        return (found + [(len(text) - 1, len(text))] * len(result))[: len(result)]


class Replace:
    """A change that puts fixed text in the place of a pattern."""

    def __init__(self, pattern: str, content: str) -> None:
        self.pattern, self.content = re.compile(pattern), content

    def apply(self, text: str) -> str:
        return self.pattern.sub(lambda _: self.content, text)

    def origins(self, text: str, result: str) -> list[Span]:
        found: list[Span] = []
        done = 0
        for match in self.pattern.finditer(text):
            found += [(i, i + 1) for i in range(done, match.start())] + [match.span()] * len(self.content)
            done = match.end()
        return found + [(i, i + 1) for i in range(done, len(text))]


class _Table(dict[int, str]):
    """A table for `str.translate` that fills itself in."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self.change = change

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, self.change(chr(code)))


def each_character(change: Callable[[str], str]) -> Rewrite:
    table = _Table(change)
    return Rewrite(lambda text: text.translate(table))


def build(spec: dict[str, Any] | None) -> list[Rewrite | Replace]:
    """The steps that a tokenizer.json's "normalizer" describes."""
    if spec is None:
        return []
    match spec["type"]:
        case "Sequence":
            return [step for part in spec["normalizers"] for step in build(part)]
        case "NFC" | "NFD" | "NFKC" | "NFKD":
            return [Rewrite(functools.partial(unicodedata.normalize, spec["type"]))]
        case "Lowercase":
            return [each_character(str.lower)]
        case "StripAccents":
            return [each_character(lambda c: "" if unicodedata.category(c)[0] == "M" else c)]
        case "Precompiled":
            table = base64.b64decode(spec["precompiled_charsmap"] or "")
            return [Rewrite(unigram.normalizer(table))] if table else []
        case "Nmt":
            return [
                Replace("[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]", ""),
                Replace("[\t\n\x0c\r\u1680\u200b-\u200f\u2028\u2029\u2581\ufeff\ufffd]", " "),
            ]
        case "Replace":
            return [Replace(_pattern(spec["pattern"]), spec["content"])]
        case "Strip":
            ends = {"strip_left": rf"\A[{WHITESPACE}]+", "strip_right": rf"(?<![{WHITESPACE}])[{WHITESPACE}]+\Z"}
            return [Replace(pattern, "") for side, pattern in ends.items() if spec[side]]
        case "BertNormalizer":
            return _bert(spec)
    raise UserError(f"the tokenizer's normalizer {spec['type']} is not implemented")


def _pattern(spec: dict[str, str]) -> str:
    if "String" in spec:
        return re.escape(spec["String"])
    # Beyond literals, sets and counts, regular expressions differ between Python and the reference's engine.
    if re.search(r"\\[^nrts.]|\(\?|\[\[|[$^]", spec["Regex"]) or ("[" in spec["Regex"] and r"\s" in spec["Regex"]):
        raise UserError(f"the tokenizer's normalizer Replace is not implemented for the pattern {spec['Regex']}")
    return spec["Regex"].replace(r"\s", f"[{WHITESPACE}]")


def _bert(spec: dict[str, Any]) -> list[Rewrite | Replace]:
    def clean(character: str) -> str:
        control = unicodedata.category(character) in ("Cc", "Cf", "Co") and character not in "\t\n\r"
        return "" if control or character == "\ufffd" else re.sub(f"[{WHITESPACE}]", " ", character)

    steps: list[Rewrite | Replace] = []
    if spec["clean_text"]:
        steps.append(each_character(clean))
    if spec["handle_chinese_chars"]:
        steps.append(each_character(lambda c: f" {c} " if re.match(f"[{_CHINESE}]", c) else c))
    if spec["lowercase"] if spec["strip_accents"] is None else spec["strip_accents"]:
        steps += [*build({"type": "NFD"}), each_character(lambda c: "" if unicodedata.category(c) == "Mn" else c)]
    return steps + (build({"type": "Lowercase"}) if spec["lowercase"] else [])
