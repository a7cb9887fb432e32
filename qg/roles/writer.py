"""A sequence-to-sequence model as a writer of text: prompts in, questions out."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from qg.checkpoints.checkpoint import load
from qg.checkpoints.generation import check_implemented
from qg.checkpoints.public import INSTRUCTIONS
from qg.defaults import MAX_BEAMS
from qg.errors import PassageError, require
from qg.hardware.devices import check_precision, pick_device
from qg.hardware.workers import map_batches
from qg.language.readable import check_english
from qg.models.seq2seq import Decoding, Seq2Seq
from qg.nn.fast import speed_up
from qg.records import Hypothesis, Question, Task
from qg.roles.prompter import Prompter
from qg.search.beam import Step, beam_search
from qg.search.options import SearchOptions
from qg.search.rules import Found
from qg.search.sample import sample
from qg.text import GAP, Span, occurrences, sentences, shifted, spread, words
from qg.tokenizers.spelling import LOST, Speller

# One worker's batch. Matrix products need this many rows to run at full speed, and more only costs memory.
BATCH_BEAMS = 160
BATCH_TOKENS = 6000


class Writer:
    def __init__(self, model: str | os.PathLike[str], precision: str, device: str | None) -> None:
        self.name, self.device = str(model), pick_device(device)
        check_precision(precision, self.device)
        checkpoint = load(model, Seq2Seq)
        assert isinstance(checkpoint.model, Seq2Seq)
        self.model, self.tokenizer, self.special = checkpoint.model, checkpoint.tokenizer, checkpoint.special_tokens
        self.prompts = dict(checkpoint.card.tasks or INSTRUCTIONS)
        self.default_task = checkpoint.card.default_task or Task.PAIRS
        self.speller = Speller(self.tokenizer)
        check_implemented(checkpoint.config, checkpoint.folder)
        speed_up(self.model, precision, self.device, true_logits=self.special.repetition_penalty != 1)

    def use_template(self, template: str) -> None:
        """Make a user's prompt the model's one way of writing questions."""
        task = self.default_task = Task.ANSWER_AWARE if "{answer}" in template else Task.QUESTIONS
        picking = {name: own for name, own in self.prompts.items() if name == Task.ANSWERS}
        self.prompts = {task: replace(self.prompts.get(task, INSTRUCTIONS[task]), template=template)} | picking
        self.prompter(task)  # refuses a bad template now

    def prompter(self, task: Task) -> Prompter:
        known = ", ".join(self.prompts)
        require(
            task in self.prompts, f"{self.name} was trained for {known}, not {task}: change `task`, or give `template`"
        )
        return Prompter(self.prompts[task], self.speller, self.model.window)

    def options(self, task: Task, decoding: Mapping[str, Any], returns: int = 1) -> SearchOptions:
        """A task's own decoding, with the user's changes. Asking for beams turns a task's sampling off."""
        own = {
            key: value
            for key, value in self.prompts[task].decoding.items()
            if "beams" not in decoding or "top_" not in key
        }
        options = SearchOptions(**own | dict(decoding))
        return replace(
            options, returns=decoding.get("returns") or (returns if options.samples else min(returns, options.beams))
        )

    def search(
        self, sources: Sequence[list[int]], options: SearchOptions, watch: Callable[[Step], None] | None = None
    ) -> list[list[Found]]:
        limit = f"{self.name} takes at most {self.model.longest} tokens"
        require(options.max_length <= self.model.longest, f"`max_length` is too high: {limit}")
        for source in sources:
            require(source, "a prompt is empty", PassageError)
            require(len(source) <= self.model.longest, f"a prompt has {len(source)} tokens, and {limit}", PassageError)

        def run(batch: list[list[int]]) -> list[list[Found]]:
            decoder = Decoding(self.model, batch)
            if options.samples:
                return sample(decoder, options, self.special, names=[str(source) for source in batch])
            return beam_search(decoder, options, self.special, watch)

        rows = options.returns if options.samples else options.beams
        return map_batches(run, sources, len, self.device, max(1, BATCH_BEAMS // rows), BATCH_TOKENS, "writing")

    def complete(self, prompts: Sequence[str], options: SearchOptions, markup: bool) -> list[list[Hypothesis]]:
        encode = self.tokenizer.encode_marked if markup else self.tokenizer.encode
        found = self.search([self.tokenizer.frame(encode(prompt)) for prompt in prompts], options)
        return [[Hypothesis(self.tokenizer.decode(ids), score, tuple(ids)) for ids, score in best] for best in found]

    def write(
        self,
        task: Task,
        places: Sequence[tuple[str, Span | None]],
        options: SearchOptions,
        fields: Sequence[dict[str, str]] | None = None,
    ) -> list[list[dict[str, str]]]:
        """For each context, or span of one, the items of all its hypotheses, best first.

        `fields` has, for each, whatever else its prompt may hold: the title, or the question.
        """
        prompter = self.prompter(task)
        sources = [
            prompter.around(text, span, 0, **more) if span else prompter.whole(text)
            for (text, span), more in zip(places, fields or [{}] * len(places), strict=True)
        ]
        found = self.search(sources, options)
        limit = options.max_length - 1
        return [
            [item for ids, _ in best for item in prompter.parse(ids, _near(text, span), cut_off=len(ids) == limit)]
            for (text, span), best in zip(places, found, strict=True)
        ]

    def questions_about(self, contexts: Sequence[str], count: int, decoding: Mapping[str, Any]) -> list[list[Question]]:
        """Megela et al.: for each context, the first `count` different questions in the best hypotheses."""
        prompter = self.prompter(Task.QUESTIONS)
        options = self.options(Task.QUESTIONS, decoding, min(2 * count, MAX_BEAMS))
        if not options.samples and "returns" not in decoding:  # the paper returns five; the rest stand in for repeats
            options = replace(options, returns=options.beams)
        # The pieces of a long context take turns. With more pieces than questions, those asked are spread evenly.
        pieces = [[own[i] for i in spread(len(own), count)] for own in (_pieces(prompter, text) for text in contexts)]
        places = [(text[start:end], None) for text, spans in zip(contexts, pieces, strict=True) for start, end in spans]
        written = iter(self.write(Task.QUESTIONS, places, options))
        results = []
        for text, spans in zip(contexts, pieces, strict=True):
            lists = [_different(_question(item, text, span) for item in next(written)) for span in spans]
            turns = sorted((turn, piece) for piece, found in enumerate(lists) for turn in range(len(found)))
            results.append(_different(lists[piece][turn] for turn, piece in turns)[:count])
        return results

    def questions_for(self, answers: Sequence[tuple[str, Span]], decoding: Mapping[str, Any]) -> list[str]:
        """Park et al.: one question for each span of a context."""
        written = self.write(Task.ANSWER_AWARE, answers, self.options(Task.ANSWER_AWARE, decoding))
        return [items[0]["question"] if items else "" for items in written]

    def quiz_questions(
        self, answers: Sequence[tuple[str, Span]], titles: Sequence[str], decoding: Mapping[str, Any]
    ) -> list[str]:
        """`questions_for`, in a teacher's manner if the model has learned that."""
        if Task.QUIZ not in self.prompts:
            return self.questions_for(answers, decoding)
        written = self.write(Task.QUIZ, answers, self.options(Task.QUIZ, decoding), [{"title": t} for t in titles])
        return [items[0]["question"] if items else "" for items in written]

    def check_language(self, text: str, language: str | None) -> None:
        if script := self.speller.unreadable_script(text):
            raise PassageError(f"{self.name} cannot read {script} text: choose a model that can with `model`")
        check_english(self.name, text, language, "model")


def _pieces(prompter: Prompter, context: str) -> list[Span]:
    """Each fits the window, and none has a sentence with a gap in it."""
    if GAP not in context:
        return prompter.pieces(context)
    runs = itertools.groupby(sentences(context), lambda span: GAP in context[slice(*span)])
    whole = [(spans[0][0], spans[-1][1]) for spans in (list(run) for has_gap, run in runs if not has_gap)]
    return [shifted(piece, start) for start, end in whole for piece in prompter.pieces(context[start:end])]


def _near(text: str, span: Span | None, reach: int = 8000) -> str:
    return text[max(0, span[0] - reach) : span[1] + reach] if span else text


def _question(item: dict[str, str], context: str, piece: Span) -> Question:
    """Some models write an answer beside each question. It is kept if it is a span of the text."""
    if "answer" in item and (places := occurrences(context[slice(*piece)], item["answer"])):
        start = piece[0] + places[0]
        return Question(item["question"], context[start : start + len(item["answer"])], start)
    return Question(item["question"])


def _different(questions: Iterable[Question]) -> list[Question]:
    seen: dict[str, Question] = {}
    for question in questions:
        seen.setdefault(" ".join(words(question.question)), question)
    return [question for question in seen.values() if question.question.strip(f"{LOST} ")]
