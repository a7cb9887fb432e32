"""Q-BLEU (Nema and Khapra 2018): BLEU mixed with a score for the words that make a question answerable.

"University address?" can be answered and "What is the address?" cannot, though BLEU prefers the second.
"""

from collections.abc import Sequence

import numpy as np

from qg.english import FUNCTION_WORDS, QUESTION_WORDS
from qg.errors import require
from qg.metrics.bleu import from_statistics, statistics
from qg.metrics.scores import Scores
from qg.metrics.tokens import Tokens
from qg.text import word_spans

WEIGHTS = {"names": 0.41, "content": 0.36, "question": 0.20, "function": 0.03}  # fitted to judgements on SQuAD
DELTA = 0.66


def _classes(text: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in WEIGHTS}
    for start, end in word_spans(text):
        word = text[start:end].lower()
        plain = "names" if text[start].isupper() else "content"
        found["question" if word in QUESTION_WORDS else "function" if word in FUNCTION_WORDS else plain].append(word)
    return found


def _bleu1(prediction: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    return float(from_statistics(np.array(statistics(prediction, references, order=1), dtype=np.float64))) / 100


def _agreement(first: list[str], second: list[str]) -> float:
    """The F-score of BLEU-1 taken both ways. Where neither has such words, they agree."""
    precision, recall = _bleu1(first, [second]), _bleu1(second, [first])
    return 2 * precision * recall / (precision + recall) if precision else float(not first and not second)


def _answerability(prediction: str, reference: str) -> float:
    ours, theirs = _classes(prediction), _classes(reference)
    return sum(weight * _agreement(ours[name], theirs[name]) for name, weight in WEIGHTS.items())


def qbleu(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    require(
        tokens.english and not tokens.characters,
        "qbleu rests on English word lists and means nothing in another language (for English, add --language en)",
    )
    split = tokens.with_punctuation
    values = [
        DELTA * max(_answerability(text, r) for r in own) + (1 - DELTA) * _bleu1(split(text), [split(r) for r in own])
        for text, own in zip(predictions, references, strict=True)
    ]
    return Scores.mean(
        f"Q-BLEU-1|mean|{tokens.describe(True)}|weights:{','.join(map(str, WEIGHTS.values()))}|delta:{DELTA}", values
    )
