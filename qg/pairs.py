"""From text to different, verified question-answer pairs.

Asking a model for five questions mostly gets one question in five wordings. So the answers come first: pick spans
across the text, write a question for each, and keep the pair only if the judge, given the question alone, finds that
span with confidence. The text is divided into as many regions as questions are wanted, and each round tries new
spans in the regions that still have none. The work grows with the number wanted, not with the text.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qg.data.faults import fault, gives_away, same_answer, same_wording
from qg.data.spotting import spots
from qg.english import is_english
from qg.errors import require
from qg.judge import Judge
from qg.records import Answer, Passage, Question
from qg.text import Span, neighbourhood, occurrences, overlap, sentences
from qg.writer import Writer

MIN_CONFIDENCE = 0.5
CONTEXT_CHARACTERS = 900  # round a sentence, for the writer and the judge: an ordinary paragraph is read whole
LONGEST_SENTENCE = 600
TRIES_PER_QUESTION = 8
TRIES_PER_REGION = 4  # before a region is given up, and its question is taken from elsewhere
SPARE = 0.6  # extra tries in a round, so that there is something to choose between


class Lead(NamedTuple):
    """Something to try in a sentence: a candidate answer or, from a model that takes no answers, a question."""

    span: Span | None
    question: str = ""


@dataclass(eq=False)
class Site:
    """A sentence to ask about."""

    passage: int
    span: Span
    region: int
    leads: list[Lead] | None = None  # found on the first visit
    tries: int = 0


class Pair(NamedTuple):
    site: Site
    question: Question


class Document:
    """The state of the search in some passages that share one count of questions."""

    def __init__(self, passages: Sequence[Passage], count: int) -> None:
        self.passages, self.count = passages, count
        self.english = is_english(passage.context[:2000] for passage in passages[:50])
        self.regions: dict[int, list[Site]] = {}
        size, before = sum(len(passage.context) for passage in passages), 0
        for index, passage in enumerate(passages):
            for start, end in _sentences(passage.context):
                region = (2 * before + start + end) * count // (2 * size)
                self.regions.setdefault(region, []).append(Site(index, (start, end), region))
            before += len(passage.context)
        self.found: list[Pair] = []
        self.asked: set[str] = set()
        self.tries: Counter[int] = Counter()

    def next_sites(self) -> list[Site]:
        """The sites for another round: none once there are enough pairs, well spread, or nothing is left to try."""
        have = Counter(pair.site.region for pair in self.best())
        open_regions = [region for region, sites in self.regions.items() if any(site.leads != [] for site in sites)]
        empty = [region for region in open_regions if not have[region] and self.tries[region] < TRIES_PER_REGION]
        short = max(self.count - have.total(), len(empty))
        wanted = min(math.ceil(short * (1 + SPARE)), TRIES_PER_QUESTION * max(self.count, 2) - self.tries.total())
        chosen: list[Site] = []
        regions = open_regions if have.total() < self.count else empty
        while regions and len(chosen) < wanted:
            for region in sorted(regions, key=lambda r: (r not in empty, have[r] + self.tries[r]))[
                : wanted - len(chosen)
            ]:
                site = min(
                    (s for s in self.regions[region] if s.leads != []),
                    key=lambda s: (s.tries, -min(s.span[1] - s.span[0], 150)),
                )
                site.tries += 1
                self.tries[region] += 1
                chosen.append(site)
        return chosen

    def best(self) -> list[Pair]:
        """The surest pair of each region, then the second surest, and so on, passing over repeats."""
        waiting = sorted(self.found, key=lambda pair: -(pair.question.confidence or 0))
        chosen: list[Pair] = []
        seen = _Seen()
        while waiting and len(chosen) < self.count:
            served, later = set(), []
            for pair in waiting:
                if pair.site.region in served:
                    later.append(pair)
                elif len(chosen) < self.count and seen.add(pair):
                    served.add(pair.site.region)
                    chosen.append(pair)
            waiting = later
        return chosen

    def results(self, judge: str) -> list[Passage]:
        questions: list[list[Question]] = [[] for _ in self.passages]
        for pair in sorted(self.best(), key=lambda pair: pair.question.span):
            questions[pair.site.passage].append(pair.question)
        return [
            replace(passage, questions=own, judge=judge) for passage, own in zip(self.passages, questions, strict=True)
        ]


class _Seen:
    """The pairs chosen so far."""

    def __init__(self) -> None:
        self.pairs: list[Pair] = []

    def add(self, new: Pair) -> bool:
        """Take a pair in, unless it repeats one in wording, in answer or in place."""
        for site, old in self.pairs:
            if (
                (site.passage == new.site.passage and overlap(old.span, new.question.span))
                or same_answer(old.answer or "", new.question.answer or "")
                or same_wording(old.question, new.question.question)
            ):
                return False
        self.pairs.append(new)
        return True


class _Try(NamedTuple):
    document: Document
    site: Site
    lead: Lead
    offset: int  # of `context` in the passage
    context: str


class PairMaker:
    def __init__(
        self, writer: Writer, judge: Judge, decoding: dict[str, Any], min_confidence: float = MIN_CONFIDENCE
    ) -> None:
        self.writer, self.judge, self.decoding, self.min_confidence = writer, judge, decoding, min_confidence
        require(
            writer.tasks.keys() & {"answer-aware", "questions"},
            f"{writer.name} has not been trained to write questions",
        )

    def make(self, groups: Sequence[Sequence[Passage]], count: int) -> list[Passage]:
        """The passages with their pairs: up to `count` for each group. All groups share each round's batches."""
        documents = searching = [Document(group, count) for group in groups]
        while visits := [(document, site) for document in searching for site in document.next_sites()]:
            searching = list(dict.fromkeys(document for document, _ in visits))
            self._find_leads([(document, site) for document, site in dict.fromkeys(visits) if site.leads is None])
            self._verify(self._write([_try(document, site) for document, site in visits if site.leads]))
        return [passage for document in documents for passage in document.results(self.judge.name)]

    def _find_leads(self, visits: list[tuple[Document, Site]]) -> None:
        places = [(document.passages[site.passage].context, site.span) for document, site in visits]
        if "answer-aware" not in self.writer.tasks:
            written = self.writer.questions_about([text[slice(*span)] for text, span in places], 5, self.decoding)
            leads = [[Lead(None, question.question) for question in questions] for questions in written]
        else:
            picked = self._pick(places) if "answers" in self.writer.tasks else [[] for _ in places]
            spotted = [[spot.span for spot in spots(*place)] for place in places]
            leads = [[Lead(span) for span in dict.fromkeys(a + b)] for a, b in zip(picked, spotted, strict=True)]
        for (_, site), own in zip(visits, leads, strict=True):
            site.leads = own

    def _pick(self, places: list[tuple[str, Span]]) -> list[list[Span]]:
        """The answers that the model itself picks from each sentence, as far as they are really in it."""
        written = self.writer.write("answers", places, self.writer.options("answers", {}, returns=3))
        return [
            [
                (start + at, start + at + len(item["answer"]))
                for item in items
                for at in occurrences(text[start:end], item["answer"])[:1]
            ]
            for (text, (start, end)), items in zip(places, written, strict=True)
        ]

    def _write(self, tries: list[_Try]) -> list[_Try]:
        """Give each candidate answer its question, and drop the questions that are not worth the judge's time."""
        if answers := [(one.context, one.lead.span) for one in tries if one.lead.span]:
            written = self.writer.questions_for(answers, self.decoding)
            tries = [one._replace(lead=Lead(one.lead.span, text)) for one, text in zip(tries, written, strict=True)]
        kept = []
        for one in tries:
            question, document = one.lead.question, one.document
            spoiled = one.lead.span and gives_away(question, one.context[slice(*one.lead.span)])
            if not (spoiled or question in document.asked or fault(question, one.context, document.english)):
                document.asked.add(question)
                kept.append(one)
        return kept

    def _verify(self, tries: list[_Try]) -> None:
        for one, answer in zip(
            tries, self.judge.answer((one.lead.question, one.context) for one in tries), strict=True
        ):
            sure = answer.confidence >= self.min_confidence and answer.text_if_any
            if sure and _is_intended(answer, one) and not gives_away(one.lead.question, answer.text):
                question = Question(one.lead.question, answer.text, one.offset + answer.start, answer.confidence)
                one.document.found.append(Pair(one.site, question))


def _sentences(text: str) -> Iterator[Span]:
    """Sentences, with any endless one cut into parts."""
    for start, end in sentences(text):
        while end - start > LONGEST_SENTENCE:
            cut = (
                max(text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE), 0)
                or start + LONGEST_SENTENCE
            )
            yield start, cut
            start = cut
        yield start, end


def _try(document: Document, site: Site) -> _Try:
    assert site.leads
    text, lead = document.passages[site.passage].context, site.leads.pop(0)
    start, end = neighbourhood(text, site.span, CONTEXT_CHARACTERS)
    span = lead.span and (lead.span[0] - start, lead.span[1] - start)
    return _Try(document, site, Lead(span, lead.question), start, text[start:end])


def _is_intended(answer: Answer, one: _Try) -> bool:
    """The judge found the candidate, give or take its edges; or, where there was none, something in the sentence."""
    if one.lead.span is None:
        return overlap((one.offset + answer.span[0], one.offset + answer.span[1]), one.site.span) > 0
    intended = one.context[slice(*one.lead.span)]
    return answer.text == intended or 2 * overlap(answer.span, one.lead.span) > min(len(intended), len(answer.text))
