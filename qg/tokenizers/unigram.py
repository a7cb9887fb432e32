"""SentencePiece's Unigram model: every piece has a probability, and a word is cut the likeliest way.

The sentencepiece library does the cutting. It reads only its own protocol-buffer format, so this file writes that
from a tokenizer.json, and reads it from a .model file.
"""

import struct
from collections.abc import Callable, Collection, Iterator
from typing import Any

import sentencepiece

from qg.errors import require

NORMAL, UNKNOWN, CONTROL, USER_DEFINED = 1, 2, 3, 4  # the kinds of piece


class Unigram:
    def __init__(self, spec: dict[str, Any], reserved: Collection[int]) -> None:
        require(not spec.get("byte_fallback"), "the tokenizer's Unigram byte_fallback is not implemented")
        require(spec.get("unk_id") is not None, "the tokenizer's Unigram model has no unknown token")
        self.unknown: int | None = spec["unk_id"]
        self.vocabulary: dict[str, int] = {text: id for id, (text, _) in enumerate(spec["vocab"])}
        pieces = [
            (text, score, UNKNOWN if id == self.unknown else CONTROL if id in reserved else NORMAL)
            for id, (text, score) in enumerate(spec["vocab"])
        ]
        self._processor = _processor(pieces)

    def cut(self, word: str) -> list[tuple[int, int, int]]:
        found, start = [], 0
        for id, piece in zip(self._processor.encode(word), self._processor.encode(word, out_type=str), strict=True):
            found.append((id, start, start + len(piece)))
            start += len(piece)
        return found

    def join(self, pieces: list[str]) -> str:
        return "".join(pieces).replace("▁", " ")


def normalizer(table: bytes) -> Callable[[str], str]:
    """SentencePiece's own normaliser, from its compiled table of replacements."""
    return _processor([("<unk>", 0.0, UNKNOWN), ("a", 0.0, NORMAL)], table).normalize


def read_model(content: bytes) -> tuple[list[tuple[str, float, int]], bytes]:
    """The pieces (text, score, kind) and the normaliser's table in a .model file."""
    pieces, parts = [], {}
    for number, value in _fields(content):
        parts[number] = part = dict(_fields(value))
        if number == 1:
            pieces.append((part[1].decode(), struct.unpack("<f", part.get(2, bytes(4)))[0], part.get(3, NORMAL)))
    trainer, normalising = parts[2], parts[3]
    require(trainer.get(3, 1) == 1, "SentencePiece models other than Unigram are not implemented")
    require(not trainer.get(35), "SentencePiece's byte_fallback is not implemented")
    require(
        trainer.get(22, 1) and not trainer.get(24),
        "SentencePiece pieces that span or end in spaces are not implemented",
    )
    require(all(normalising.get(flag, 1) for flag in (3, 4, 5)), "SentencePiece's keeping of spaces is not implemented")
    return pieces, normalising.get(2, b"")


def _processor(pieces: list[tuple[str, float, int]], table: bytes = b"") -> Any:
    # A field is a tag, 8 × its number + its type, and then its value. Types: 0 integer, 2 bytes, 5 float.
    proto = [
        _field(1, _field(1, text.encode()) + struct.pack("<BfBB", 8 * 2 + 5, score, 8 * 3, kind))
        for text, score, kind in pieces
    ]
    proto.append(_field(2, bytes([8 * 3, 1])))  # the model is Unigram
    proto.append(_field(3, _field(2, table) + bytes([8 * 3, 0, 8 * 4, 0, 8 * 5, 0])))  # spaces are left to us
    return sentencepiece.SentencePieceProcessor(model_proto=b"".join(proto))


def _field(number: int, value: bytes) -> bytes:
    header, size = [8 * number + 2], len(value)
    while size > 127:
        header.append(size & 127 | 128)
        size >>= 7
    return bytes([*header, size]) + value


def _fields(content: bytes) -> Iterator[tuple[int, Any]]:
    at = 0

    def integer() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = content[at], at + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while at < len(content):
        number, kind = divmod(integer(), 8)
        if kind == 0:
            yield number, integer()
        else:
            size = integer() if kind == 2 else {1: 8, 5: 4}[kind]
            yield number, content[at : at + size]
            at += size
