"""From text to different, verified question-answer pairs.

Asking a model for five questions mostly gets one question in five wordings. So the answers come first: pick spans
across the text, write a question for each, and keep the pair only if the judge, given the question alone, finds that
span with confidence. Each round tries new spans where pairs are still lacking, so the work grows with the number of
questions wanted, not with the text.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from qg.data.faults import asks_for_another_kind, fault, gives_away, guesses_who, is_fragment
from qg.data.spotting import spots
from qg.data.windows import fits_window
from qg.defaults import MIN_CONFIDENCE
from qg.errors import require
from qg.judge import Judge
from qg.language.english import is_english
from qg.records import Answer, Passage, Question
from qg.selection import Lead, Pair, Selection, Site
from qg.text import Span, neighbourhood, occurrences, overlap
from qg.writer import Writer

CONTEXT_CHARACTERS = 900  # round a sentence, for the writer and the judge: an ordinary paragraph is read whole
QUESTIONS_PER_SENTENCE = 5  # from a model that takes no answers
TRIES_AT_ONCE = 64


class _Try(NamedTuple):
    selection: Selection
    site: Site
    offset: int  # of `context` in the passage
    context: str
    span: Span | None  # the candidate answer, in `context`
    question: str


class PairMaker:
    def __init__(
        self, writer: Writer, judge: Judge, decoding: Mapping[str, Any], min_confidence: float = MIN_CONFIDENCE
    ) -> None:
        self.writer, self.judge, self.decoding, self.min_confidence = writer, judge, decoding, min_confidence
        require(
            writer.tasks.keys() & {"answer-aware", "questions"}, f"{writer.name} was not trained to write questions"
        )

    def make(self, groups: Sequence[Sequence[Passage]], count: int) -> list[Passage]:
        """The passages with their pairs: up to `count` for each group. All groups share each round's batches."""
        selections = searching = [Selection(group, count) for group in groups]
        with tqdm(desc="candidates tried", unit="", delay=10, leave=False, disable=None) as bar:
            while visits := [(selection, site) for selection in searching for site in selection.next_sites()]:
                searching = list(dict.fromkeys(selection for selection, _ in visits))
                self._find_leads([(selection, site) for selection, site in dict.fromkeys(visits) if site.leads is None])
                tries = [_try(selection, site) for selection, site in visits if site.leads]
                at_once = TRIES_AT_ONCE if self.writer.device.type == "cpu" else len(visits)
                for at in range(0, len(tries), at_once):
                    self._verify(self._write(tries[at : at + at_once]))
                    bar.update(len(tries[at : at + at_once]))
        return [passage for selection in selections for passage in selection.results(self.judge.name)]

    def _find_leads(self, visits: list[tuple[Selection, Site]]) -> None:
        places = [(selection.texts[site.passage], site.span) for selection, site in visits]
        if "answer-aware" in self.writer.tasks:
            picked = self._pick(places) if "answers" in self.writer.tasks else [[] for _ in places]
            leads, prompter = [], self.writer.prompter("answer-aware")
            for own, place in zip(picked, places, strict=True):
                kinds = {spot.span: spot.family for spot in spots(*place) if spot.span not in own}
                spans = [span for span in _different([*own, *kinds]) if prompter.fits(place[0], span)]
                leads.append([Lead(span, kind=kinds.get(span, "")) for span in spans])
        else:
            written = self.writer.questions_about(
                [text[slice(*span)] for text, span in places], QUESTIONS_PER_SENTENCE, self.decoding
            )
            leads = [[Lead(None, question.question) for question in questions] for questions in written]
        for (_, site), own_leads in zip(visits, leads, strict=True):
            site.leads = own_leads

    def _pick(self, places: list[tuple[str, Span]]) -> list[list[Span]]:
        """The answers that the model itself picks from each sentence, as far as they are really in it."""
        starts = [(text, (start, start + 1)) for text, (start, _) in places]  # a whole sentence may not fit the window
        written = self.writer.write("answers", starts, self.writer.options("answers", {}, returns=3))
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
        if answers := [(one.context, one.span) for one in tries if one.span]:
            written = self.writer.questions_for(answers, self.decoding)
            tries = [one._replace(question=text) for one, text in zip(tries, written, strict=True)]
        kept = []
        for one in tries:
            english = one.selection.english or is_english([one.question])
            answer = one.context[slice(*one.span)] if one.span else ""
            spoiled = answer and (gives_away(one.question, answer) or asks_for_another_kind(one.question, answer))
            sentence = one.selection.texts[one.site.passage][slice(*one.site.span)]
            spoiled = spoiled or guesses_who(one.question, sentence, one.context)
            fits = fits_window(self.judge.tokenizer, one.question, self.judge.settings)
            if fits and not (spoiled or fault(one.question, one.context, english)):
                kept.append(one)
        return kept

    def _verify(self, tries: list[_Try]) -> None:
        # Two candidates often get one question. The judge's answer decides which of them it belongs to.
        asked = list(dict.fromkeys((one.question, one.context) for one in tries))
        answers = dict(zip(asked, self.judge.find(asked), strict=True))
        for one in tries:
            answer = answers[one.question, one.context]
            if (
                answer.confidence < self.min_confidence
                or not answer.text_if_any
                or gives_away(one.question, answer.text)
            ):
                continue
            start, end = answer.span
            if one.span and one.span[0] < end < one.span[1] and one.context[end].isalnum():
                end = one.span[1]  # the judge may stop inside a word, as in "100 °" for "100 °C"
            if is_fragment(one.context[start:end]):
                continue
            if _is_intended(answer, one):
                question = Question(one.question, one.context[start:end], one.offset + start, answer.confidence)
                one.selection.found.append(Pair(one.site, question))
            elif "answer-aware" not in self.writer.tasks or self.writer.prompter("answer-aware").fits(
                one.context, (start, end)
            ):
                one.site.suggest((one.offset + start, one.offset + end))


def _different(spans: list[Span]) -> list[Span]:
    """Spans that differ only at their edges would get the same question, so the first stands for them all."""
    kept: list[Span] = []
    for span in spans:
        if all(3 * overlap(span, other) < max(span[1] - span[0], other[1] - other[0]) for other in kept):
            kept.append(span)
    return kept


def _try(selection: Selection, site: Site) -> _Try:
    text, lead = selection.texts[site.passage], selection.take_lead(site)
    start, end = neighbourhood(text, site.span, CONTEXT_CHARACTERS)
    span = lead.span and (lead.span[0] - start, lead.span[1] - start)
    return _Try(selection, site, start, text[start:end], span, lead.question)


def _is_intended(answer: Answer, one: _Try) -> bool:
    """The judge found the candidate, give or take its edges; or, where there was none, something in the sentence."""
    if one.span is None:
        return overlap((one.offset + answer.span[0], one.offset + answer.span[1]), one.site.span) > 0
    intended = one.context[slice(*one.span)]
    return answer.text == intended or 2 * overlap(answer.span, one.span) > min(len(intended), len(answer.text))
