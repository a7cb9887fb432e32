"""Learn the weights by which qg tells English from other languages, in about a minute.

    python -m recipes.language

It is logistic regression on single words. The English ones come from SQuAD, the training textbooks and FairytaleQA.
Half of the others come from question sets in nine languages, and half from XLM-R's vocabulary, whose pieces and
their probabilities stand in for the many languages of which there is no text here.
"""

import json
import math
from collections import Counter

import numpy as np
import torch

from benchmarks.common import json_lines, paragraphs
from qg.checkpoints.convert import model_folder
from qg.language import detection

OTHERS = "de-mlqa es-mlqa fi-tydiqa fr-piaf id-tydiqa it-squad pt-faquad sw-tydiqa vi-mlqa".split()
BOOKS = "anatomy biology microbiology sociology".split()  # us-history is left to choose DOUBT on
FLATTENING = 0.75  # a word weighs its count to this power, so that rare ones are learned too
PENALTY = 3e-7


def shares(counts: Counter[str]) -> Counter[str]:
    total = sum(count**FLATTENING for count in counts.values())
    return Counter({word: count**FLATTENING / total for word, count in counts.items()})


def mixed(parts: list[Counter[str]]) -> Counter[str]:
    whole: Counter[str] = Counter()
    for part in parts:
        whole.update({word: share / len(parts) for word, share in part.items()})
    return whole


def words_of(texts: list[str]) -> Counter[str]:
    return shares(Counter(word for text in texts for word in detection.latin_words(text) if word.islower()))


def english() -> Counter[str]:
    squad = [paragraph["context"] for paragraph in paragraphs("squad/train-v2.0.json.gz")]
    books = [section["markdown"] for book in BOOKS for section in json_lines(f"textbooks/train-{book}.jsonl.gz")]
    stories = [str(value) for story in json_lines("stories/fairytaleqa-train.jsonl.gz") for value in story.values()]
    return mixed([words_of(squad), words_of(squad), words_of(books), words_of(stories)])


def others(english: Counter[str]) -> Counter[str]:
    texts = [words_of([p["context"] for p in paragraphs(f"languages/{name}.json.gz")]) for name in OTHERS]
    vocabulary = json.loads((model_folder("FacebookAI/xlm-roberta-base") / "tokenizer.json").read_bytes())
    pieces: Counter[str] = Counter()
    for piece, log_probability in vocabulary["model"]["vocab"]:
        word = piece.removeprefix("▁").lower()
        if piece.startswith("▁") and detection.latin_words(word) == [word]:
            # English is one of XLM-R's languages, so its own words count for little on this side.
            pieces[word] += math.exp(log_probability) * (0.1 if english[word] > 1e-5 else 1)
    return mixed([mixed(texts), shares(pieces)])


def main() -> None:
    ours = english()
    theirs = others(ours)
    words = sorted(ours.keys() | theirs.keys())
    rows = [detection.features(word) for word in words]
    buckets = torch.tensor([bucket for row in rows for bucket in row])
    owners = torch.arange(len(words)).repeat_interleave(torch.tensor([len(row) for row in rows]))
    for_english, against = (torch.tensor([side[word] for word in words]) for side in (ours, theirs))
    weights = torch.zeros(detection.BUCKETS, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        log_odds = torch.zeros(len(words)).index_add(0, owners, weights.index_select(0, buckets))
        softplus = torch.nn.functional.softplus
        total = for_english @ softplus(-log_odds) + against @ softplus(log_odds) + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    print(f"{len(words):,} words, loss {loss().item():.3f}")
    np.save(detection.WEIGHTS, (weights.detach() / detection.STEP).round().clamp(-127, 127).numpy().astype(np.int8))


if __name__ == "__main__":
    main()
