"""Several systems side by side: each one's scores, their intervals, and whether a difference from the first is real."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from qg.errors import UserError, require
from qg.evaluation.matching import Match, Matching
from qg.evaluation.metrics import judged
from qg.evaluation.metrics.answerability import qbleu
from qg.evaluation.metrics.bleu import bleu
from qg.evaluation.metrics.meteor import meteor
from qg.evaluation.metrics.rouge import rouge
from qg.evaluation.metrics.scores import Scores, interval, paired_p_value
from qg.evaluation.metrics.tokens import Tokens
from qg.records import Answer, Passage

Metric = Callable[[Sequence[str], Sequence[Sequence[str]], Tokens], Scores]

USUAL_METRICS = ("bleu4", "rouge_l", "meteor")
JUDGE_METRICS = ("round_trip", "round_trip_f1", "distinct")
METRIC_NAMES = (
    "bleu4, rouge_l, rouge_1 to rouge_9, rouge_s, meteor, qbleu, bertscore, round_trip, round_trip_f1, distinct"
)


def word_metric(name: str) -> Metric:
    if variant := re.fullmatch(r"rouge_([1-9ls])", name):
        return lambda predictions, references, tokens: rouge(variant[1].upper(), predictions, references, tokens)
    if metric := {"bleu4": bleu, "meteor": meteor, "qbleu": qbleu}.get(name):
        return metric
    raise UserError(f"`metrics={name}` is unknown: use {METRIC_NAMES}")


class Figure(NamedTuple):
    value: float
    signature: str
    interval: tuple[float, float] | None = None
    p_value: float | None = None  # against the first system
    circular: bool = False  # the judge that gave it also chose the questions


@dataclass
class System:
    name: str
    passages: list[Passage]
    matching: Matching | None = None
    answers: list[list[Answer]] = field(default_factory=list)
    figures: dict[str, Figure] = field(default_factory=dict)  # a threshold's is named like "product>0.5"
    _scores: dict[str, tuple[Scores, Any, bool]] = field(default_factory=dict)  # with its units, and whether circular

    @property
    def matches(self) -> list[Match]:
        return self.matching.matches if self.matching else []

    def score_references(self, name: str, metric: Metric, tokens: Tokens, protocol: str) -> None:
        assert self.matching
        scores = metric([m.prediction.question for m in self.matches], [m.references for m in self.matches], tokens)
        counts = {len(match.references) for match in self.matches}
        signature = f"{scores.signature}|refs:{min(counts) if len(counts) == 1 else 'varied'}|{protocol}"
        signature += "|match:passage" if self.matching.pooled else "|match:own"
        units = self.matches[-1].unit + 1
        grouped = replace(scores, signature=signature).grouped([match.unit for match in self.matches], units)
        self._scores[name] = (grouped, units, False)

    def score_answers(self, judge: str, thresholds: Sequence[float], wanted: Sequence[str] | None) -> None:
        scores = {
            f"{kind}>{t:g}": judged.share_above(self.answers, kind, t, judge)
            for kind in judged.CONFIDENCES
            for t in thresholds
        }
        extra = {"distinct": judged.distinct_answerable(self.answers, judge)}
        if any(question.answer for passage in self.passages for question in passage.questions):
            extra |= {
                name: judged.round_trip(self.passages, self.answers, judge, name == "round_trip")
                for name in JUDGE_METRICS[:2]
            }
        for name in set(wanted or ()) & set(JUDGE_METRICS):
            require(name in extra, f"{self.name}: {name} needs the intended answers, and there are none")
        scores |= {name: value for name, value in extra.items() if wanted is None or name in wanted}
        # Passages are put in the order of their texts, so that two systems' pair off however their files are ordered.
        order = {text: unit for unit, text in enumerate(sorted({passage.context for passage in self.passages}))}
        circular = any(_last_name(passage.judge) == _last_name(judge) for passage in self.passages if passage.judge)
        for name, value in scores.items():
            self._scores[name] = (value.grouped([order[p.context] for p in self.passages], len(order)), order, circular)

    def to_json(self) -> dict[str, Any]:
        confidence: dict[str, dict[str, float]] = {kind: {} for kind in judged.CONFIDENCES}
        for name, figure in self.figures.items():
            if ">" in name:
                confidence[name.split(">")[0]][name.split(">")[1]] = figure.value
        return {
            "name": self.name,
            "metrics": {name: figure.value for name, figure in self.figures.items() if ">" not in name},
            "confidence": confidence,
            "questions": sum(len(passage.questions) for passage in self.passages),
            "matching": self.matching and self.matching.words,
            "circular": any(figure.circular for figure in self.figures.values()),
            "signatures": {name: figure.signature for name, figure in self.figures.items()},
            "intervals": {name: figure.interval for name, figure in self.figures.items() if figure.interval},
            "p_values": {name: figure.p_value for name, figure in self.figures.items() if figure.p_value is not None},
        }


def _last_name(model: str) -> str:
    """The same for "deepset/x", "x@revision" and a folder "weights/deepset--x"."""
    return re.split(r"[/\\]|--", model.rstrip("/\\").split("@")[0])[-1].lower()


def compare(systems: Sequence[System], resamples: int, seed: int) -> None:
    """Fill in every system's figures. Systems that were scored on different items get no p-value."""
    baseline = {}
    for system in systems:
        for name, (scores, units, circular) in system._scores.items():
            figure = Figure(scores.value, scores.signature, circular=circular)
            if resamples:
                resampled = scores.resampled(resamples, seed)
                figure = figure._replace(interval=interval(resampled))
                if system is systems[0]:
                    baseline[name] = (scores.value, resampled, units)
                elif name in baseline and baseline[name][2] == units:
                    figure = figure._replace(
                        p_value=paired_p_value(scores.value - baseline[name][0], resampled - baseline[name][1])
                    )
            system.figures[name] = figure
