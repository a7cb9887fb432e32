"""What makes a generated question unfit for a quiz, whatever the judge thinks of it."""

import re

from qg.english import AUXILIARIES, POINTERS, PRONOUNS, QUESTION_WORDS, content_words
from qg.text import UNSPACED, words
from qg.tokenizers.spelling import LOST

_ABOUT_THE_TEXT = re.compile(
    r"\b(?:the|this|that) (?:passage|paragraph|text|article|sentence|excerpt|story"
    r"|author|narrator|speaker|writer|answer|context)\b"
    r"|\b(?:mentioned|the following|listed|the above|the former|the latter|what else"
    r"|the (?:first|last|full) name of the person)\b"
    r"|\bwhat is the main (?:idea|topic)\b|___",
    re.IGNORECASE,
)
SAME_WORDING = 0.7  # the share of content words above which two questions are one


def fault(question: str, context: str, english: bool) -> str | None:
    """Why a question cannot stand on its own, if it cannot."""
    if LOST in question and LOST not in context:
        return "has a letter that the model could not write"
    if not english:
        return None if words(question) else "is empty"
    said, about = words(question), content_words(question)
    if (
        not question.endswith("?")
        or question.count("?") > 1
        or not QUESTION_WORDS & set(said)
        or said[0] in AUXILIARIES
    ):
        return "is not one open question"
    if _ABOUT_THE_TEXT.search(question):
        return "speaks of the passage"
    if _points_outside(question):
        return "has a pronoun with nothing to refer to"
    known = {word[:5] for word in words(context)}
    if len(about) < 2 or not any(word[:5] in known for word in about):
        return "is too vague"
    if any(word[:5] not in known for name in re.findall(r"(?<=\s)[A-Z\d]\w+", question) for word in words(name)):
        return "has a name or a number that the passage does not"
    return None


def _points_outside(question: str) -> bool:
    """ "When did he leave?" does; "When did Amundsen leave his ship?" does not."""
    tokens = re.findall(r"\w+", question)
    for at, token in enumerate(tokens):
        word, earlier = token.lower(), tokens[1:at]
        if word in POINTERS and tokens[at + 1 : at + 2] != ["as"]:
            return True
        if (
            word in PRONOUNS - {"you", "your"}
            and token not in ("US", "IT")
            and not (token == "I" and at and tokens[at - 1].istitle())
        ):
            empty_it = word == "it" and {"take", "called", "cost"} & set(tokens[at + 1 : at + 2])
            has_subject = any(name[0].isupper() for name in earlier) or len(content_words(" ".join(earlier))) >= 2
            if word in ("i", "me", "my") or not (empty_it or has_subject):
                return True
    return False


def gives_away(question: str, answer: str) -> bool:
    """The question holds its own answer."""
    if re.search(f"[{UNSPACED}]", answer):
        return answer in question
    return set(content_words(answer) or words(answer)) <= set(words(question))


def same_wording(first: str, second: str) -> bool:
    a, b = (
        {word[:5] for word in content_words(text)} | (QUESTION_WORDS & set(words(text))) for text in (first, second)
    )
    return len(a & b) > SAME_WORDING * len(a | b)


def same_answer(first: str, second: str) -> bool:
    """One is the other, or a part of it: "Amundsen" and "Roald Amundsen"."""
    a, b = ({word.removesuffix("s") for word in content_words(text) or words(text)} for text in (first, second))
    return a <= b or b <= a
