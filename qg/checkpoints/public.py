"""The prompts that public checkpoints were trained with, so that their users need not type them."""

import re
from typing import Any

from qg.checkpoints.prompts import KOREAN_DECODING, SEPARATOR, SLOVAK_DECODING, Prompt
from qg.records import Task

# For Flan-T5, and any model that nothing is known of.
INSTRUCTIONS = {
    Task.QUESTIONS: Prompt("Generate a question about this paragraph: {context}", decoding=SLOVAK_DECODING),
    Task.ANSWER_AWARE: Prompt(
        "{nearby} What is a question that would give the following answer? Answer: {answer}; Question:",
        decoding=KOREAN_DECODING,
    ),
}
_PICKING = {"beams": 4, "max_length": 48}


def public_prompts(name: str, config: dict[str, Any]) -> tuple[Task | None, dict[Task, Prompt]]:
    """A model's default task and its tasks, going by its hub name or its folder's. Both are empty if it is unknown."""
    name = re.sub(r"[/\\]snapshots[/\\].*|@.*", "", name.lower()).rstrip("/\\")
    last = re.split(r"[/\\]|--", name)[-1]
    tasks = _lmqg(last, config) if "lmqg" in name or "add_prefix" in config else {}
    if last.endswith("-e2e-qg"):
        tasks = {Task.QUESTIONS: Prompt("generate questions: {context}", SEPARATOR, decoding=SLOVAK_DECODING)}
    elif last.endswith("-qg-hl"):
        tasks = {
            Task.ANSWER_AWARE: Prompt("generate question: {left} <hl> {answer} <hl> {right}", decoding=KOREAN_DECODING)
        }
        if last.endswith("-qa-qg-hl"):
            tasks[Task.ANSWERS] = Prompt(
                "extract answers: {left} <hl> {sentence} <hl> {right}", SEPARATOR, "{answer}", _PICKING
            )
    elif last.endswith("-question-generation-ap"):
        tasks = {
            Task.ANSWER_AWARE: Prompt(
                "answer: {answer}  context: {context}", None, "question: {question}", KOREAN_DECODING
            )
        }
    elif re.search(r"doc2query|query-gen", name):
        sampling = {"top_k": 10} if "castorini" in name else {"top_p": 0.95}
        template = "answer2question: {context}" if "with_prefix" in last else "{context}"
        tasks = {Task.QUESTIONS: Prompt(template, decoding=sampling | {"max_length": 64})}
    if not tasks:
        return None, {}
    return Task.QUESTIONS if Task.QUESTIONS in tasks else Task.PAIRS, tasks


def _lmqg(name: str, config: dict[str, Any]) -> dict[Task, Prompt]:
    def prefixed(prefix: str, template: str) -> str:
        return f"{prefix}: {template}" if config.get("add_prefix") else template

    tasks = {}
    if name.endswith("-qag"):
        template = prefixed("generate question and answer", "{context}")
        tasks[Task.QUESTIONS] = Prompt(
            template, " | ", "question: {question}, answer: {answer}", {"beams": 4, "max_length": 256}
        )
    if name.endswith(("-qg", "-qg-ae")):
        tasks[Task.ANSWER_AWARE] = Prompt(
            prefixed("generate question", "{left}<hl> {answer} <hl>{right}"), decoding=KOREAN_DECODING
        )
    if name.endswith("-ae"):
        tasks[Task.ANSWERS] = Prompt(
            prefixed("extract answers", "{left}<hl> {sentence} <hl>{right}"), None, "{answer}", _PICKING
        )
    return tasks
