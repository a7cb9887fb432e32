"""WordPiece, BERT's tokenizer: take the longest piece that the word starts with, then the longest of what is left."""

from typing import Any


class WordPiece:
    def __init__(self, spec: dict[str, Any]) -> None:
        self.vocabulary: dict[str, int] = spec["vocab"]
        self.unknown: int | None = self.vocabulary[spec["unk_token"]]
        self.prefix: str = spec["continuing_subword_prefix"]  # marks a piece that does not begin its word
        self.longest_word: int = spec["max_input_chars_per_word"]

    def cut(self, word: str) -> list[tuple[int, int, int]]:
        found, start = [], 0
        while start < len(word) <= self.longest_word:
            prefix = self.prefix if start else ""
            end = next((end for end in range(len(word), start, -1) if prefix + word[start:end] in self.vocabulary), 0)
            if not end:
                break
            found.append((self.vocabulary[prefix + word[start:end]], start, end))
            start = end
        return found if start == len(word) else [(self.unknown or 0, 0, len(word))]

    def join(self, pieces: list[str]) -> str:
        return "".join(f" {piece}" for piece in pieces).replace(f" {self.prefix}", "")
