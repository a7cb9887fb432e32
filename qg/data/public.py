"""The prompts that public checkpoints were trained with, so that their users need not type them."""

import re
from typing import Any

from qg.data.tasks import KOREAN_DECODING, SEPARATOR, SLOVAK_DECODING, Task

# For Flan-T5, and any model that nothing is known of.
INSTRUCTIONS = {
    "questions": Task("Generate a question about this paragraph: {context}", decoding=SLOVAK_DECODING),
    "answer-aware": Task(
        "{nearby} What is a question that would give the following answer? Answer: {answer}; Question:",
        decoding=KOREAN_DECODING,
    ),
}
_PICKING = {"beams": 4, "max_length": 48}


def public_tasks(name: str, config: dict[str, Any]) -> tuple[str | None, dict[str, Task]]:
    """A model's default task and its tasks, going by its hub name or its folder's. Both are empty if it is unknown."""
    name = re.sub(r"[/\\]snapshots[/\\].*|@.*", "", name.lower()).rstrip("/\\")
    last = re.split(r"[/\\]|--", name)[-1]
    tasks = _lmqg(last, config) if "lmqg" in name or "add_prefix" in config else {}
    if last.endswith("-e2e-qg"):
        tasks = {"questions": Task("generate questions: {context}", SEPARATOR, decoding=SLOVAK_DECODING)}
    elif last.endswith("-qg-hl"):
        tasks = {"answer-aware": Task("generate question: {left} <hl> {answer} <hl> {right}", decoding=KOREAN_DECODING)}
        if last.endswith("-qa-qg-hl"):
            tasks["answers"] = Task(
                "extract answers: {left} <hl> {sentence} <hl> {right}", SEPARATOR, "{answer}", _PICKING
            )
    elif last.endswith("-question-generation-ap"):
        tasks = {
            "answer-aware": Task("answer: {answer}  context: {context}", None, "question: {question}", KOREAN_DECODING)
        }
    elif re.search(r"doc2query|query-gen", name):
        sampling = {"top_k": 10} if "castorini" in name else {"top_p": 0.95}
        template = "answer2question: {context}" if "with_prefix" in last else "{context}"
        tasks = {"questions": Task(template, decoding=sampling | {"max_length": 64})}
    if not tasks:
        return None, {}
    return "questions" if "questions" in tasks else "pairs", tasks


def _lmqg(name: str, config: dict[str, Any]) -> dict[str, Task]:
    def prefixed(prefix: str, template: str) -> str:
        return f"{prefix}: {template}" if config.get("add_prefix") else template

    tasks = {}
    if name.endswith("-qag"):
        template = prefixed("generate question and answer", "{context}")
        tasks["questions"] = Task(
            template, " | ", "question: {question}, answer: {answer}", {"beams": 4, "max_length": 256}
        )
    if name.endswith(("-qg", "-qg-ae")):
        tasks["answer-aware"] = Task(
            prefixed("generate question", "{left}<hl> {answer} <hl>{right}"), decoding=KOREAN_DECODING
        )
    if name.endswith("-ae"):
        tasks["answers"] = Task(
            prefixed("extract answers", "{left}<hl> {sentence} <hl>{right}"), None, "{answer}", _PICKING
        )
    return tasks
