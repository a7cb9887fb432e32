"""Stage 3: drop what is unfit for a quiz. The first check that a candidate fails gives its name as the reason.

The wording comes first, since it costs no model time. Then the judge, given the question alone, must find the answer.
Last, a critic may read the question with its answer.
"""

from collections.abc import Callable
from dataclasses import replace

from qg.language.english import is_english
from qg.quiz import wording
from qg.quiz.candidate import Candidate
from qg.quiz.likeness import gives_away
from qg.records import Answer
from qg.roles.critic import Critic
from qg.roles.judge import Judge
from qg.roles.windows import fits_window
from qg.text import GAP, Span, overlap, shifted, words
from qg.tokenizers.spelling import LOST

Checks = dict[str, Callable[[Candidate], object]]
Asked = tuple[str, str, Span | None]  # a question, its context and, if it is a clause, its answer

LEAST_QUALITY = 0.5
ANOTHER_ANSWER = "the judge finds another answer"
IN_ANY_LANGUAGE: Checks = {
    "it is empty": lambda one: not words(one.question),
    "it has a letter that the model could not write": lambda one: LOST in one.question and LOST not in one.context,
    "it is built across a formula": lambda one: GAP in one.question,
    "it holds its own answer": lambda one: one.intended and gives_away(one.question, one.intended),
    "it asks how many of what is no count": lambda one: wording.asks_for_another_kind(one.question, one.intended),
    "it guesses who he or she is": lambda one: wording.guesses_who(
        one.question, one.text[slice(*one.sentence.span)], one.context
    ),
}


def check(candidates: list[Candidate], judge: Judge, min_confidence: float) -> list[Candidate]:
    worded = [_apply(_on_wording(one, judge), one) for one in candidates]
    keys = {n: _for_the_judge(one) for n, one in enumerate(worded) if not one.dropped}
    # Two candidates often get one question. The judge's answer decides which of them it belongs to.
    short = list(dict.fromkeys((question, context) for question, context, span in keys.values() if span is None))
    clauses = [(question, context, span) for question, context, span in keys.values() if span]
    asked: list[Asked] = [(question, context, None) for question, context in short]
    answers = dict(zip([*asked, *clauses], judge.find(short) + judge.weigh(clauses), strict=True))
    return [_judged(one, answers[keys[n]], min_confidence) if n in keys else one for n, one in enumerate(worded)]


def criticise(candidates: list[Candidate], critic: Critic) -> list[Candidate]:
    passed = [one for one in candidates if not one.dropped]
    scores = critic.score_placed([(one.question, one.pair.answer or "", one.text, one.answer_span) for one in passed])
    scored = [one.then(f"criticised: {score:.2f}", quality=score) for one, score in zip(passed, scores, strict=True)]
    checks: Checks = {"the critic finds it false or unclear": lambda one: (one.quality or 0) < LEAST_QUALITY}
    return [one for one in candidates if one.dropped] + [_apply(checks, one) for one in scored]


def _for_the_judge(one: Candidate) -> Asked:
    return one.question, one.context, shifted(one.span, -one.window[0]) if one.span and one.is_clause else None


def _on_wording(candidate: Candidate, judge: Judge) -> Checks:
    checks = dict(IN_ANY_LANGUAGE)
    checks["it is too long for the judge"] = lambda one: not fits_window(judge.tokenizer, one.question, judge.settings)
    if candidate.english or is_english([candidate.question]):
        for name, fails in wording.IN_ENGLISH.items():
            checks[name] = lambda one, fails=fails: fails(one.question, f"{one.title}\n{one.context}")  # type: ignore[misc]
    return checks


def _judged(candidate: Candidate, answer: Answer, min_confidence: float) -> Candidate:
    verdict = replace(answer, start=candidate.window[0] + answer.start)
    checks: Checks = {
        "the judge is not sure enough": lambda _: answer.confidence < min_confidence,
        "the judge thinks that the text does not say": lambda _: not answer.text_if_any,
        "it holds the judge's answer": lambda one: gives_away(one.question, answer.text),
        "the judge's answer is cut off": lambda one: wording.is_fragment(one.pair.answer or ""),
        ANOTHER_ANSWER: lambda one: not _is_intended(verdict, one),
    }
    return _apply(checks, candidate.then(f"judged: {answer.text} ({answer.confidence:.2f})", verdict=verdict))


def _apply(checks: Checks, candidate: Candidate) -> Candidate:
    return next((candidate.drop(name) for name, fails in checks.items() if fails(candidate)), candidate)


def _is_intended(verdict: Answer, candidate: Candidate) -> bool:
    """The judge found the answer, give or take its edges; or, where none was intended, something in the sentence."""
    if candidate.span is None:
        return overlap(verdict.span, candidate.sentence.span) > 0
    shorter = min(len(candidate.intended), len(verdict.text))
    return verdict.text == candidate.intended or 2 * overlap(verdict.span, candidate.span) > shorter
