"""Byte-pair encoding: start from single symbols, and keep joining the neighbours whose merge was learned first.

The symbols are a word's UTF-8 bytes (BART, RoBERTa), which can spell anything, or its characters (KoBART).
"""

import heapq
from collections.abc import Collection
from typing import Any

from qg.errors import require

# A vocabulary file shows a printable byte as itself, and the others as the characters from U+0100 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
SYMBOL_OF_BYTE = {byte: chr(byte) for byte in _PRINTABLE} | {byte: chr(256 + i) for i, byte in enumerate(_HIDDEN)}
BYTE_OF_SYMBOL = {symbol: byte for byte, symbol in SYMBOL_OF_BYTE.items()}


class BytePairs:
    def __init__(self, spec: dict[str, Any], reserved: Collection[int], byte_level: bool) -> None:
        for option in (
            "dropout",
            "continuing_subword_prefix",
            "end_of_word_suffix",
            "fuse_unk",
            "byte_fallback",
            "ignore_merges",
        ):
            require(not spec.get(option), f"the tokenizer's BPE option {option} is not implemented")
        self.vocabulary: dict[str, int] = spec["vocab"]
        self.byte_level, self.reserved = byte_level, reserved
        # A file that names no unknown token would have the characters that it lacks vanish without a trace.
        self.unknown = self.vocabulary.get(spec.get("unk_token") or "<unk>")
        require(byte_level or self.unknown is not None, "the tokenizer's BPE model has no unknown token")
        merges = (merge if isinstance(merge, str) else " ".join(merge) for merge in spec["merges"])
        self.ranks = {merge: rank for rank, merge in enumerate(merges)}

    def cut(self, word: str) -> list[tuple[int, int, int]]:
        if self.byte_level:
            symbols = [SYMBOL_OF_BYTE[byte] for byte in word.encode()]
            owners = [i for i, character in enumerate(word) for _ in character.encode()]
        else:
            symbols, owners = list(word), list(range(len(word)))
        return [
            (self.vocabulary.get(symbol, self.unknown or 0), owners[at], owners[at + len(symbol) - 1] + 1)
            for at, symbol in enumerate(self._merge(symbols))
            if symbol
        ]

    def _merge(self, symbols: list[str]) -> list[str]:
        """Each merged symbol stands at its first place, and leaves "" in its others. A heap keeps long words quick."""
        queue: list[tuple[int, int, str, str]] = []
        previous = list(range(-1, len(symbols)))

        def consider(left: int) -> None:
            if left >= 0 and (right := left + len(symbols[left])) < len(symbols):
                rank = self.ranks.get(f"{symbols[left]} {symbols[right]}")
                if rank is not None and self.vocabulary.get(symbols[left] + symbols[right]) not in self.reserved:
                    heapq.heappush(queue, (rank, left, symbols[left], symbols[right]))

        for at in range(len(symbols)):
            consider(at)
        while queue:
            _, left, first, second = heapq.heappop(queue)
            right = left + len(first)
            if symbols[left] == first and symbols[right] == second:  # else an earlier merge took one of them
                symbols[left], symbols[right] = first + second, ""
                previous[right + len(second)] = left
                consider(previous[left])
                consider(left)
        return symbols

    def join(self, pieces: list[str]) -> str:
        if not self.byte_level:
            return "".join(pieces).replace("▁", " ")
        return bytes(BYTE_OF_SYMBOL[symbol] for symbol in "".join(pieces)).decode(errors="replace")
