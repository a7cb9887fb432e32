"""Stage 1, for a model that has no picker: what to ask about next.

A document is divided into as many regions as questions are wanted. Each round visits sentences in the regions that have
no question yet, and takes one answer from each.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from qg.language.english import is_english_document
from qg.quiz.answers import Subject, subjects
from qg.quiz.candidate import CONTEXT_CHARACTERS, Candidate, Sentence, with_plain_spaces
from qg.quiz.check import ANOTHER_ANSWER
from qg.quiz.repeats import Kept
from qg.records import Passage, Task
from qg.roles.writer import Writer
from qg.text import GAP, Span, grouped, neighbourhood, overlap, sentences

SHORT_SENTENCE, LONGEST_SENTENCE = 50, 600  # characters
TRIES_PER_QUESTION = 8
TRIES_PER_REGION = 4  # before a region is given up, and its question is taken from elsewhere
SPARE = 0.6  # extra tries in a round, so that there is something to choose between


class Chooser:
    def __init__(
        self, documents: Sequence[Sequence[Passage]], count: int, writer: Writer, decoding: Mapping[str, Any]
    ) -> None:
        self.writer, self.decoding = writer, decoding
        if Task.QUIZ not in writer.prompts:  # it is not shown a title, so a name from there would be made up
            documents = [[replace(passage, title="") for passage in passages] for passages in documents]
        self.plans = {number: _Plan(number, passages, count) for number, passages in enumerate(documents)}
        self.seen = 0  # of the candidates that were tried

    def next_round(self, tried: list[Candidate], best: list[Candidate]) -> list[Candidate] | None:
        """New candidates for all documents, so that they share batches; or None if there is nothing more to try."""
        for one in tried[self.seen :]:
            if one.dropped == ANOTHER_ANSWER and one.span and one.sentence.document in self.plans:
                self._consider(one)
        self.seen = len(tried)
        own_best = grouped(best, lambda one: one.sentence.document)
        visits = [s for number, plan in self.plans.items() for s in plan.next_sentences(own_best.get(number, []))]
        self.plans = {sentence.document: self.plans[sentence.document] for sentence in visits}
        if not visits:
            return None
        new = [s for s in dict.fromkeys(visits) if s not in self.plans[s.document].subjects]
        places = [(self.plans[s.document].texts[s.passage], s.span) for s in new]
        for sentence, found in zip(new, subjects(places, self.writer, self.decoding), strict=True):
            self.plans[sentence.document].subjects[sentence] = found
        return [self.plans[s.document].take(s) for s in visits if self.plans[s.document].subjects[s]]

    def _consider(self, failed: Candidate) -> None:
        """A span that the judge gave in place of the intended one may make a good answer itself."""
        plan, sentence, span = self.plans[failed.sentence.document], failed.sentence, failed.answer_span
        is_new = (sentence, span) not in plan.taken and all(span != other.span for other in plan.subjects[sentence])
        is_inside = overlap(span, sentence.span) == span[1] - span[0]
        if is_new and is_inside and self.writer.prompter(Task.ANSWER_AWARE).fits(failed.text, span):
            plan.subjects[sentence].append(Subject(span))


class _Plan:
    """One document's sentences, and what has been tried in them."""

    def __init__(self, number: int, passages: Sequence[Passage], count: int) -> None:
        self.count, self.english = count, is_english_document(passages)
        self.texts = [with_plain_spaces(passage.context) for passage in passages]
        self.titles = [passage.title for passage in passages]
        self.subjects: dict[Sentence, list[Subject]] = {}  # found on the first visit, and used up one by one
        self.taken: set[tuple[Sentence, Span | None]] = set()
        self.visits: Counter[Sentence] = Counter()
        self.tries: Counter[int] = Counter()  # by region
        self.looks: Counter[str] = Counter()
        self.last_round: list[Sentence] = []

        different: dict[str, tuple[int, Span]] = {}  # a sentence that comes again has nothing new
        for index, text in enumerate(self.texts):
            for span in _sentences(text):
                if GAP not in text[slice(*span)]:
                    different.setdefault(text[slice(*span)], (index, span))
        # How far each lies from where its region's question would, if all were evenly spread from start to end.
        self.distances: dict[Sentence, float] = {}
        size, before = sum(map(len, different)), 0
        for text, (index, span) in different.items():
            place = (before + len(text) / 2) / size
            region = int(place * count)
            ideal = region / (count - 1) if count > 1 else 0.5
            self.distances[Sentence(number, index, span, region)] = abs(place - ideal)
            before += len(text)

    def next_sentences(self, best: list[Candidate]) -> list[Sentence]:
        """There are none once there are enough pairs, well spread, or nothing is left to try."""
        self._forget_answers_of(best)
        have = Counter(one.sentence.region for one in best)
        usable = grouped((s for s in self.distances if self.subjects.get(s) != []), lambda s: s.region)
        empty = {region for region in usable if not have[region] and self.tries[region] < TRIES_PER_REGION}
        regions = sorted(empty) if len(best) == self.count else list(usable)
        lacking = max(self.count - len(best), len(empty))
        allowed = TRIES_PER_QUESTION * max(2, min(self.count, 4 * len(self.distances)))
        wanted = min(math.ceil(lacking * (1 + SPARE)), allowed - self.tries.total())

        self.last_round = []
        while regions and len(self.last_round) < wanted:
            regions.sort(key=lambda region: (region not in empty, have[region] + self.tries[region]))
            for region in regions[: wanted - len(self.last_round)]:
                sentence = min(usable[region], key=self._turn)
                self.visits[sentence] += 1
                self.tries[region] += 1
                self.last_round.append(sentence)
        return self.last_round

    def _turn(self, sentence: Sentence) -> tuple[int, bool, float]:
        return self.visits[sentence], sentence.span[1] - sentence.span[0] < SHORT_SENTENCE, self.distances[sentence]

    def _forget_answers_of(self, best: list[Candidate]) -> None:
        """An answer is asked for once."""
        kept = Kept()
        for one in best:
            kept.add(one.sentence.passage, one.pair)
        for sentence in self.last_round:
            text, own = self.texts[sentence.passage], self.subjects[sentence]
            own[:] = [one for one in own if not (one.span and kept.has_answer(text[slice(*one.span)]))]

    def take(self, sentence: Sentence) -> Candidate:
        """The models' own choices first; then the look that was tried least, so that a quiz is not all dates."""
        subject = min(self.subjects[sentence], key=lambda one: (bool(one.look), self.looks[one.look]))
        self.subjects[sentence].remove(subject)
        self.taken.add((sentence, subject.span))
        self.looks[subject.look] += 1
        text = self.texts[sentence.passage]
        window = neighbourhood(text, sentence.span, CONTEXT_CHARACTERS)
        candidate = Candidate(
            sentence, text, window, self.english, subject.span, subject.question, self.titles[sentence.passage]
        )
        how = f"as a {subject.look}" if subject.look else "by a model"
        return candidate.then(f"chosen {how}: {candidate.intended or text[slice(*sentence.span)]}")


def _sentences(text: str) -> Iterator[Span]:
    """Sentences, with any endless one cut into parts."""
    for start, end in sentences(text):
        while end - start > LONGEST_SENTENCE:
            space = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            cut = space + 1 or start + LONGEST_SENTENCE
            yield start, cut
            start = cut
        yield start, end
