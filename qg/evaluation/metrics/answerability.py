"""Q-BLEU (Nema and Khapra 2018): BLEU mixed with a score for the words that make a question answerable.

"University address?" can be answered and "What is the address?" cannot, though BLEU prefers the second.
"""

from collections.abc import Sequence

import numpy as np

from qg.errors import require
from qg.evaluation.metrics.bleu import from_statistics, statistics
from qg.evaluation.metrics.pools import Bags, by_pool
from qg.evaluation.metrics.scores import Numbers, Scores
from qg.evaluation.metrics.tokens import Tokens
from qg.language.english import FUNCTION_WORDS, QUESTION_WORDS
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


def _agreement(words: list[str], pool: Bags) -> Numbers:
    """With each reference, the F-score of BLEU-1 taken both ways. Where neither has such words, they agree."""
    shared, own = pool.shared(words), np.full_like(pool.sizes, len(words))
    precision, recall = (
        from_statistics(np.stack([length, other, shared, length], axis=1)) / 100
        for length, other in ((own, pool.sizes), (pool.sizes, own))
    )
    return np.where(shared > 0, 2 * precision * recall / np.maximum(precision + recall, 1e-300), own + pool.sizes == 0)


def _answerability(predictions: Sequence[str], references: Sequence[str]) -> list[float]:
    theirs = [_classes(reference) for reference in references]
    pools = {name: Bags(classes[name] for classes in theirs) for name in WEIGHTS}
    return [
        np.max(sum(weight * _agreement(ours[name], pools[name]) for name, weight in WEIGHTS.items()))
        if any(ours.values())
        else 0.0  # or an empty question would agree with every reference that has no name in it
        for ours in map(_classes, predictions)
    ]


def qbleu(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
    require(
        tokens.english and not tokens.characters,
        "qbleu rests on English word lists and means nothing in another language (for English, add `language=en`)",
    )
    answerability = [value for texts, own in by_pool(predictions, references) for value in _answerability(texts, own)]
    bleu1 = from_statistics(statistics(predictions, references, tokens, order=1)) / 100
    values = (DELTA * np.array(answerability) + (1 - DELTA) * bleu1).tolist()
    return Scores.mean(
        f"Q-BLEU-1|mean|{tokens.describe(True)}|weights:{','.join(map(str, WEIGHTS.values()))}|delta:{DELTA}", values
    )
