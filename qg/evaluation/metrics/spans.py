"""Exact match and F1 of an answer, as SQuAD scores them; by characters for Korean, as KorQuAD does, and for Chinese."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

from qg.evaluation.metrics.rouge import bag_f1
from qg.text import HANGUL, UNSPACED

_BY_CHARACTER = re.compile(f"[{HANGUL}{UNSPACED}]")


def _tokens(answer: str, characters: bool) -> list[str]:
    kept = (
        c
        for c in answer.lower()
        if c not in string.punctuation and not (characters and unicodedata.category(c)[0] == "P")
    )
    return [c for c in kept if not c.isspace()] if characters else re.sub(r"\b(a|an|the)\b", " ", "".join(kept)).split()


def answer_match(answer: str, truths: Sequence[str]) -> tuple[float, float]:
    """(exact match, F1) against the best of the true answers. With none, only an empty answer is right."""
    characters = any(_BY_CHARACTER.search(text) for text in (answer, *truths))
    ours = _tokens(answer, characters)
    theirs = [tokens for truth in truths if (tokens := _tokens(truth, characters))] or [[]]
    return float(ours in theirs), max(
        1.0 if ours == tokens else bag_f1(Counter(ours), Counter(tokens)) for tokens in theirs
    )


def span_scores(answers: Sequence[str], truths: Sequence[Sequence[str]]) -> dict[str, float]:
    matches = [answer_match(answer, own) for answer, own in zip(answers, truths, strict=True)]
    return {name: 100 * sum(match[i] for match in matches) / len(matches) for i, name in enumerate(("em", "f1"))}
