"""The bookkeeping behind `pairs.py`: where in a text to ask next, and which of the pairs found to keep.

The text is divided into as many regions as questions are wanted, and each region should give one.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from qg.language.english import is_english_document
from qg.records import Passage, Question
from qg.repeats import Kept
from qg.text import Span, overlap, sentences

SHORT_SENTENCE, LONGEST_SENTENCE = 50, 600  # characters
TRIES_PER_QUESTION = 8
TRIES_PER_REGION = 4  # before a region is given up, and its question is taken from elsewhere
SPARE = 0.6  # extra tries in a round, so that there is something to choose between


class Lead(NamedTuple):
    """Something to try in a sentence: a candidate answer or, from a model that takes no answers, a question."""

    span: Span | None
    question: str = ""
    kind: str = ""  # "figure", "name" or "phrase"; empty if a model chose it


@dataclass(eq=False)
class Site:
    """A sentence to ask about."""

    passage: int
    span: Span
    region: int
    distance: float  # from where the region's question would lie if all were evenly spread from start to end
    leads: list[Lead] | None = None  # found on the first visit, and used up one by one
    tries: int = 0
    tried: set[Span | None] = field(default_factory=set)

    def suggest(self, span: Span) -> None:
        """A span that the judge gave in place of the candidate may make a good answer itself."""
        known = {*self.tried, *(lead.span for lead in self.leads or [])}
        if self.leads is not None and span not in known and overlap(span, self.span) == span[1] - span[0]:
            self.leads.append(Lead(span))


class Pair(NamedTuple):
    site: Site
    question: Question


class Selection:
    """The state of the search in some passages that share one count of questions."""

    def __init__(self, passages: Sequence[Passage], count: int) -> None:
        self.passages, self.count = passages, count
        # The same offsets, but a line break or a no-break space is the plain space that the models were trained on.
        self.texts = [re.sub(r"[^\S\n ]|(?<!\n)(?<!\n\r)\n(?!\r?\n)", " ", passage.context) for passage in passages]
        self.english = is_english_document(passages)
        self.found: list[Pair] = []
        self._tries: Counter[int] = Counter()  # by region
        self._kinds: Counter[str] = Counter()
        self._visited: list[Site] = []  # in the last round

        different: dict[str, tuple[int, Span]] = {}  # a sentence that comes again has nothing new
        for index, text in enumerate(self.texts):
            for span in _sentences(text):
                different.setdefault(text[slice(*span)], (index, span))
        self._regions: dict[int, list[Site]] = {}
        size, before = sum(map(len, different)), 0
        for text, (index, span) in different.items():
            place = (before + len(text) / 2) / size
            region = int(place * count)
            ideal = region / (count - 1) if count > 1 else 0.5
            self._regions.setdefault(region, []).append(Site(index, span, region, abs(place - ideal)))
            before += len(text)

    def next_sites(self) -> list[Site]:
        """The sites for another round: none once there are enough pairs, well spread, or nothing is left to try."""
        best, kept = self._best()
        for site in self._visited:  # an answer is asked for once
            site.leads = [lead for lead in site.leads or [] if not self._is_taken(site, lead, kept)]
        have = Counter(pair.site.region for pair in best)
        usable = {region: [site for site in sites if site.leads != []] for region, sites in self._regions.items()}
        regions = [region for region, sites in usable.items() if sites]
        empty = {region for region in regions if not have[region] and self._tries[region] < TRIES_PER_REGION}
        if have.total() == self.count:
            regions = sorted(empty)
        short = max(self.count - have.total(), len(empty))
        allowed = TRIES_PER_QUESTION * max(2, min(self.count, sum(map(len, self._regions.values())) * 4))
        wanted = min(math.ceil(short * (1 + SPARE)), allowed - self._tries.total())

        chosen: list[Site] = []
        while regions and len(chosen) < wanted:
            regions.sort(key=lambda region: (region not in empty, have[region] + self._tries[region]))
            for region in regions[: wanted - len(chosen)]:
                site = min(usable[region], key=lambda s: (s.tries, s.span[1] - s.span[0] < SHORT_SENTENCE, s.distance))
                site.tries += 1
                self._tries[region] += 1
                chosen.append(site)
        self._visited = chosen
        return chosen

    def _is_taken(self, site: Site, lead: Lead, kept: Kept) -> bool:
        return bool(lead.span and kept.has_answer(self.texts[site.passage][slice(*lead.span)]))

    def take_lead(self, site: Site) -> Lead:
        """The model's own choices first; then the kind tried least, so that a quiz is not all dates."""
        assert site.leads
        lead = min(site.leads, key=lambda lead: (bool(lead.kind), self._kinds[lead.kind]))
        site.leads.remove(lead)
        site.tried.add(lead.span)
        self._kinds[lead.kind] += 1
        return lead

    def _best(self) -> tuple[list[Pair], Kept]:
        """The surest pair of each region, then the second surest, and so on, passing over repeats."""
        waiting = sorted(self.found, key=lambda pair: -(pair.question.confidence or 0))
        chosen: list[Pair] = []
        kept = Kept()
        while waiting and len(chosen) < self.count:
            served, later = set(), []
            for pair in waiting:
                if pair.site.region in served:
                    later.append(pair)
                elif len(chosen) < self.count and not kept.repeats(pair.site.passage, pair.question):
                    kept.add(pair.site.passage, pair.question)
                    served.add(pair.site.region)
                    chosen.append(pair)
            waiting = later
        return chosen, kept

    def results(self, judge: str) -> list[Passage]:
        questions: list[list[Question]] = [[] for _ in self.passages]
        for pair in sorted(self._best()[0], key=lambda pair: pair.question.span):
            answer = self.passages[pair.site.passage].context[slice(*pair.question.span)]
            questions[pair.site.passage].append(replace(pair.question, answer=answer))
        return [replace(p, questions=own, judge=judge) for p, own in zip(self.passages, questions, strict=True)]


def _sentences(text: str) -> Iterator[Span]:
    """Sentences, with any endless one cut into parts."""
    for start, end in sentences(text):
        while end - start > LONGEST_SENTENCE:
            space = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            cut = space + 1 or start + LONGEST_SENTENCE
            yield start, cut
            start = cut
        yield start, end
