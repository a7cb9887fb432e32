"""A record of one search and one judgement, for the page that `--trace` draws.

It runs the real search again with a watcher, and listens to the real layers through hooks, so the ordinary path
carries no tracing code.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qg.errors import require
from qg.generator import Generator
from qg.nn.attention import Attention, attention_weights
from qg.quiz.candidate import CONTEXT_CHARACTERS
from qg.quiz.mentions import mentions
from qg.quiz.request import Request
from qg.records import Answer, Passage, Task
from qg.roles.judge import Judge
from qg.roles.windows import windows
from qg.roles.writer import Writer
from qg.search.beam import Step
from qg.search.options import SearchOptions
from qg.search.rules import repeats
from qg.text import neighbourhood, sentences, shifted


class Node(NamedTuple):
    token: str
    parent: int  # which of the last step's kept nodes it continues
    fate: str  # kept, finished, dropped or banned
    score: float


class Finished(NamedTuple):
    text: str
    log_probability: float
    length: int
    score: float


@dataclass(frozen=True)
class Trace:
    context: str
    options: SearchOptions
    steps: list[list[Node]]
    finished: list[Finished]  # best first
    source: list[str]  # the prompt's tokens
    attention: list[tuple[str, list[float]]]  # for each token of the best hypothesis, its weights over the source
    question: str
    answer: Answer
    judged: list[tuple[str, float, float]]  # each stretch of the context, with its start and end probability


@torch.inference_mode()
def trace(generator: Generator, passage: Passage, request: Request) -> Trace:
    """The search behind a passage's first question. `passage` is a result of `generator.generate`."""
    writer, context = generator.writer, passage.context
    if request.task == Task.QUESTIONS or Task.ANSWER_AWARE not in writer.prompts:
        task = Task.QUESTIONS
        context = context[slice(*writer.prompter(task).pieces(context)[0])]
        source = writer.prompter(task).whole(context)
    else:
        spans = [q.span for q in passage.questions] or [
            s.span for sentence in sentences(context)[:9] for s in mentions(context, sentence)
        ]
        require(spans, "`trace` found nothing to ask about in the first passage")
        start, end = (
            neighbourhood(context, spans[0], CONTEXT_CHARACTERS) if request.task == Task.PAIRS else (0, len(context))
        )
        in_a_quiz = request.task == Task.PAIRS and Task.QUIZ in writer.prompts
        task, context = Task.QUIZ if in_a_quiz else Task.ANSWER_AWARE, context[start:end]
        source = writer.prompter(task).around(context, shifted(spans[0], -start), title=passage.title)
    options = writer.options(task, request.decoding)
    require(not options.samples, "`trace` draws beam search, and this model samples: add `beams`")

    steps: list[Step] = []
    best = writer.search([source], options, watch=steps.append)[0][0].tokens
    items = writer.prompter(task).parse(best, context)
    question, piece = items[0]["question"] if items else "", writer.tokenizer.piece
    (answer,) = generator.judge.find([(question, context)])
    return Trace(
        context=context,
        options=options,
        steps=[_nodes(writer, source, step, options) for step in steps],
        finished=_finished(writer, steps, options),
        source=[piece(token) for token in source],
        attention=list(zip(map(piece, best), cross_attention(writer, source, best).tolist(), strict=True)),
        question=question,
        answer=answer,
        judged=_judged(generator.judge, question, context, answer),
    )


def _nodes(writer: Writer, source: list[int], step: Step, options: SearchOptions) -> list[Node]:
    """The kept candidates first, in the order of the next step's beams, and then the others."""
    kept = [i for i in step.kept[0].tolist() if step.tokens[0, i] != writer.special.end and not step.finished[0, i]]
    nodes = []
    for i in kept + [i for i in range(step.scores.shape[1]) if i not in kept and step.scores[0, i] > -torch.inf]:
        fate = "kept" if i in kept else "finished" if step.finished[0, i] else "dropped"
        nodes.append(
            Node(
                writer.tokenizer.piece(int(step.tokens[0, i])), int(step.parents[0, i]), fate, float(step.scores[0, i])
            )
        )
    if not 0 < options.no_repeat_ngram <= step.history.shape[2]:
        return nodes
    # The search forgets a banned token's probability, so the model is asked again. Only bans that mattered are shown.
    tokens, banned = repeats(step.history, options.no_repeat_ngram)
    worst_kept = min((node.score for node in nodes if node.fate == "kept"), default=-torch.inf)
    for beam in banned[0].any(dim=1).nonzero()[:, 0].tolist():
        target = [*step.history[0, beam, 1:].tolist(), writer.special.end]
        scores = writer.model([source], [target])[-1].float().log_softmax(dim=0) + step.beam_scores[0, beam]
        for token in sorted(set(tokens[0, beam][banned[0, beam]].tolist())):
            if scores[token] > worst_kept:
                nodes.append(Node(writer.tokenizer.piece(token), beam, "banned", float(scores[token])))
    return nodes


def _finished(writer: Writer, steps: list[Step], options: SearchOptions) -> list[Finished]:
    found = []
    for length, step in enumerate(steps, 1):
        for i in (step.finished[0] & step.scores[0].isfinite()).nonzero()[:, 0].tolist():
            tokens, total = (
                [*step.history[0, step.parents[0, i], 1:].tolist(), int(step.tokens[0, i])],
                float(step.scores[0, i]),
            )
            found.append(
                Finished(writer.tokenizer.decode(tokens), total, length, total / length**options.length_penalty)
            )
    return sorted(found, key=lambda one: -one.score)[: options.beams]


@torch.inference_mode()
def cross_attention(writer: Writer, source: list[int], target: list[int]) -> Tensor:
    """Where the decoder looks while it writes each token, as a mean over layers and heads: (target, source)."""
    layers: list[Tensor] = []

    def listen(attention: Attention, inputs: tuple[Any, ...]) -> None:
        query, key, _, bias = attention.project(*inputs)
        layers.append(attention_weights(query, key, bias, attention.scale)[0].float().mean(dim=0))

    hooks = [attention.register_forward_pre_hook(listen) for attention in writer.model.decoder.cross_attentions()]
    try:
        writer.model([source], [target])
    finally:
        for hook in hooks:
            hook.remove()
    return torch.stack(layers).mean(dim=0)


def _judged(judge: Judge, question: str, context: str, answer: Answer) -> list[tuple[str, float, float]]:
    """The judge's probabilities in the window where it found its answer."""
    encoding = judge.tokenizer.encode_with_offsets(context)
    views = windows(judge.tokenizer, question, encoding, judge.settings)
    holding = [
        w
        for w in views
        if w.tokens and encoding.spans[w.tokens[0]][0] <= answer.start < encoding.spans[w.tokens[-1]][1]
    ]
    window = (holding or views)[0]
    starts, ends = judge.probabilities([window])[0, :, window.offset :].tolist()
    cuts = [encoding.spans[i][1] for i in window.tokens]
    texts = (
        [context[a:b] for a, b in zip([encoding.spans[window.tokens[0]][0], *cuts], cuts, strict=False)] if cuts else []
    )
    return list(zip(texts, starts, ends, strict=False))
