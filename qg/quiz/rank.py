"""Stage 1, for a model that has a picker: ask about what matters most, without crowding one part of the document."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from qg.language.english import is_english_document
from qg.quiz.candidate import CONTEXT_CHARACTERS, Candidate, Sentence, with_plain_spaces
from qg.quiz.likeness import key_words
from qg.records import Passage
from qg.roles.picker import Pick
from qg.text import GAP, neighbourhood, overlap, sentence_around

TRIES_PER_QUESTION = 5
SPARE = 1.0  # extra tries in a round, since many are dropped, and so that there is something to choose between
# An answer's worth is multiplied by these, once for each better one that is...
SAME_SENTENCE, SAME_PASSAGE, SAME_REGION = 0.3, 0.8, 0.8
SAME_ANSWER = 0.2


class Ranker:
    def __init__(self, documents: Sequence[Sequence[Passage]], picks: list[list[Pick]], count: int) -> None:
        self.count = count
        self.waiting = [_ranked(n, passages, picks[n], count) for n, passages in enumerate(documents)]
        self.tries = [0] * len(documents)

    def next_round(self, tried: list[Candidate], best: list[Candidate]) -> list[Candidate] | None:
        """New candidates for all documents, so that they share batches; or None if there is nothing more to try."""
        have, chosen = Counter(one.sentence.document for one in best), []
        for number, waiting in enumerate(self.waiting):
            allowed = TRIES_PER_QUESTION * max(2, self.count) - self.tries[number]
            wanted = min(math.ceil((self.count - have[number]) * (1 + SPARE)), allowed)
            chosen += [one for _, one in zip(range(wanted), waiting, strict=False)]
            self.tries[number] += wanted
        return chosen or None


def _ranked(number: int, passages: Sequence[Passage], picks: list[Pick], count: int) -> Iterator[Candidate]:
    """Best first. Each one that is taken lowers the worth of those near it, so the heap's top is checked anew."""
    english, heap = is_english_document(passages), [(-pick.worth, at) for at, pick in enumerate(picks)]
    heapq.heapify(heap)
    texts = {index: with_plain_spaces(passages[index].context) for index in {pick.passage for pick in picks}}
    taken: Counter[object] = Counter()
    spans: dict[object, list[tuple[int, int]]] = {}
    while heap:
        _, at = heapq.heappop(heap)
        pick, text = picks[at], texts[picks[at].passage]
        sentence, answer = sentence_around(text, pick.span), text[slice(*pick.span)]
        place = (pick.passage, sentence)
        is_variant = any(
            overlap(pick.span, span) > 0.5 * (max(pick.span[1], span[1]) - min(pick.span[0], span[0]))
            for span in spans.get(place, ())
        )
        if is_variant or GAP in text[slice(*sentence)]:
            continue
        factors = {
            place: SAME_SENTENCE,
            ("passage", pick.passage): SAME_PASSAGE,
            ("region", at * count // len(picks)): SAME_REGION,
            frozenset(key_words(answer)): SAME_ANSWER,
        }
        worth = pick.worth * math.prod(factor ** taken[key] for key, factor in factors.items())
        if heap and worth < -heap[0][0]:
            heapq.heappush(heap, (-worth, at))
            continue
        taken.update(factors.keys())
        spans.setdefault(place, []).append(pick.span)
        window = neighbourhood(text, sentence, CONTEXT_CHARACTERS)
        own = Sentence(number, pick.passage, sentence, region=at)  # its worth has the spreading in it
        candidate = Candidate(own, text, window, english, pick.span, title=passages[pick.passage].title, worth=worth)
        yield candidate.then(f"chosen with the worth {worth:.2f}: {answer}")
