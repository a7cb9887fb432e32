"""The settings of a search. They mean what they mean in transformers, since the papers' were written for it."""

import math
from dataclasses import dataclass
from typing import Literal

from qg.defaults import MAX_BEAMS, MAX_OUTPUT_TOKENS
from qg.errors import check_types, require


@dataclass(frozen=True)
class SearchOptions:
    beams: int = 1
    returns: int = 1
    length_penalty: float = 1.0
    no_repeat_ngram: int = 0
    min_length: int = 0  # both lengths count the decoder's start token
    max_length: int = 128
    early_stopping: bool | Literal["never"] = True
    top_k: int | None = None  # either of these two turns the search into sampling
    top_p: float | None = None
    temperature: float = 1.0
    seed: int = 0

    @property
    def samples(self) -> bool:
        return self.top_k is not None or self.top_p is not None

    def __post_init__(self) -> None:
        check_types(self)
        require(1 <= self.beams <= MAX_BEAMS, f"`beams` must be from 1 to {MAX_BEAMS}, not {self.beams}")
        most = MAX_BEAMS if self.samples else self.beams
        require(1 <= self.returns <= most, f"`returns` must be from 1 to {most} with these beams, not {self.returns}")
        require(
            2 <= self.max_length <= MAX_OUTPUT_TOKENS,
            f"`max_length` must be from 2 to {MAX_OUTPUT_TOKENS}, not {self.max_length}",
        )
        require(0 <= self.min_length <= self.max_length, f"`min_length` must be from 0 to {self.max_length}")
        require(
            math.isfinite(self.length_penalty) and abs(self.length_penalty) <= 10, "`length_penalty` must be within ±10"
        )
        require(self.no_repeat_ngram >= 0, "`no_repeat_ngram` must not be negative")
        require(self.early_stopping in (True, False, "never"), 'early_stopping must be True, False or "never"')
        require(self.top_k is None or self.top_k >= 1, "`top_k` must be at least 1")
        require(self.top_p is None or 0 < self.top_p <= 1, "`top_p` must be above 0 and at most 1")
        require(self.temperature > 0, "`temperature` must be above 0")


@dataclass(frozen=True)
class SpecialTokens:
    """What a checkpoint itself says about the tokens that it writes."""

    start: int
    end: int
    forced_first: int | None = None  # BART must begin with <s>...
    forced_last: int | None = None  # ...and close with </s> when it reaches the length limit
    banned: tuple[tuple[int, ...], ...] = ()  # runs of tokens that may never be written
    repetition_penalty: float = 1.0  # above 1, a token that was already written is less likely
