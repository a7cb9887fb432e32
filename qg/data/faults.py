"""What makes a generated question unfit for a quiz, whatever the judge thinks of it."""

import functools
import itertools
import re

from qg.data.figures import in_digits
from qg.language.english import AUXILIARIES, FUNCTION_WORDS, POINTERS, PRONOUNS, QUESTION_WORDS, content_words
from qg.text import UNSPACED, words
from qg.tokenizers.spelling import LOST

# "The author" is the passage's. "The author of Frankenstein" and "the writer who died young" are not.
_PART_OF_THE_TEXT = re.compile(
    r"\b(?:the|this|that) (?:passage|paragraph|text|article|sentence|excerpt|story"
    r"|author|narrator|speaker|writer|answer|context)\b(?! (?:of|who|whose)\b)",
    re.IGNORECASE,
)
_ABOUT_THE_TEXT = re.compile(
    r"\b(?:mentioned|the following|listed|the above|the former|the latter|what else"
    r"|the (?:first|last|full) name of the person)\b"
    r"|\bwhat is the main (?:idea|topic)\b|___",
    re.IGNORECASE,
)
_LABEL = re.compile(r"\b(?:[A-Z]|[IVX]+)\b(?!\.\w)")  # as in "vitamin A" and "Henry VIII"
_EMPTY_WORDS = frozenset(
    "name named called type kind sort thing example part main first last long far year time day happen happened "
    "happens take takes place used use person people man woman one reason result purpose".split()
)
_MALE, _FEMALE = frozenset(("he", "him", "his")), frozenset(("she", "her"))
_GARBLED = re.compile(r"\b(\w+) (?:and|or) \1\b|\bhow many number\b", re.IGNORECASE)
_NO_COUNT = re.compile(
    r"%|\bper ?cent\b|(?:\d(?:st|nd|rd|th)|(?:teen|four|fif|six|seven|eigh|nin|ten)th|^(?:first|second|third))$"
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
    # A manual may well speak of "the speaker", and a verdict of "the sentence".
    parts = [
        part for part in _PART_OF_THE_TEXT.findall(question) if f"the {part.split()[1].lower()}" not in context.lower()
    ]
    if parts or _ABOUT_THE_TEXT.search(question):
        return "speaks of the passage"
    if _GARBLED.search(question):
        return "is garbled"
    if _points_outside(question, context):
        return "has a pronoun with nothing to refer to"
    known = {word[:5] for word in words(context)}
    subject = [word for word in about if word not in _EMPTY_WORDS]
    # "What is gluten?" and "How long does the warranty last?" will do. "How long did the drift last?" will not.
    some_event = len(subject) == 1 and f"the {subject[0]}" in question and not {"is", "are", "do", "does"} & set(said)
    if some_event or not any(word[:5] in known for word in subject):
        return "is too vague"
    if any(word[:5] not in known for name in _names(question) for word in words(name)):
        return "has a name or a number that the passage does not"
    return None


def _names(question: str) -> list[str]:
    """Numbers too."""
    return re.findall(r"(?<=\s)[A-Z\d]\w+", question)


def _points_outside(question: str, context: str) -> bool:
    """ "When did he leave?" does; "When did Amundsen leave his ship?" does not."""
    tokens = re.findall(r"\w+", question)
    for at, token in enumerate(tokens):
        word, earlier, following = token.lower(), tokens[1:at], "".join(tokens[at + 1 : at + 2])
        defined = word == "this" and re.search(rf"\b[Tt]his {following.capitalize()}", context)  # "this Agreement"
        if word in POINTERS and following != "as" and not defined:
            return True
        if token == "I" and at and (tokens[at - 1].istitle() or tokens[at - 1] in ("do", "should", "can", "must")):
            continue  # "Charles I", or the reader of a manual
        if word in PRONOUNS - {"you", "your"} and token not in ("US", "IT"):
            empty_it = word == "it" and following in ("take", "called", "cost")
            # "him" cannot be the subject again: in "What did Mira give him?" it is someone else.
            names = sum(capital for capital, _ in itertools.groupby(name[0].isupper() for name in earlier))
            has_subject = names > (word == "him") or (
                word not in _MALE | _FEMALE and len(set(content_words(" ".join(earlier))) - _EMPTY_WORDS) >= 2
            )
            if word in ("i", "me", "my") or not (empty_it or has_subject):
                return True
    return False


def guesses_who(question: str, sentence: str, context: str) -> bool:
    """The question puts a name for the sentence's "he" or "her", in a passage with both sexes. Models mix them up."""
    said, around = set(words(sentence)), set(words(context))
    unsure = (_MALE | _FEMALE) & said and around & _MALE and around & _FEMALE
    return bool(unsure) and any(name.istitle() and name not in sentence for name in _names(question))


def asks_for_another_kind(question: str, answer: str) -> bool:
    """ "How many" is answered by neither a percentage nor a rank."""
    return "how many" in question.lower() and "percent" not in question and bool(_NO_COUNT.search(answer))


def is_fragment(answer: str) -> bool:
    """The span stops in the middle of something: "between 1511–", or "Deep Blue (a"."""
    unclosed = answer.count("(") != answer.count(")") or answer.count('"') % 2 == 1
    return unclosed or answer.endswith(tuple("-–—/,")) or not words(answer)


def gives_away(question: str, answer: str) -> bool:
    """The question holds its own answer."""
    if re.search(f"[{UNSPACED}]", answer):
        return answer in question
    return key_words(answer) <= plain_words(question)


@functools.lru_cache(maxsize=2**14)
def plain_words(text: str) -> set[str]:
    """Without plural endings, and with numbers in digits. 2.5 stays one word, so that 5 is no part of it."""
    text = re.sub(r"(?<=\d)[.,](?=\d)", "x", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
    found = {word if word in FUNCTION_WORDS else in_digits(word).removesuffix("s") for word in words(text)}
    # These are no function words, though they are spelled like them: "vitamin A", "World War I", "the US", "3 May".
    return found | set(re.findall(r"(?<=\s)[AI]\b|\b(?:US|WHO|IT|May)\b", text))


@functools.lru_cache(maxsize=2**14)
def gist(question: str) -> set[str]:
    stems = {word[:5] for word in content_words(question)} | set(_LABEL.findall(question))
    return stems | (QUESTION_WORDS & set(words(question)))


def same_wording(first: str, second: str) -> bool:
    shared, all = gist(first) & gist(second), gist(first) | gist(second)
    return len(shared) > SAME_WORDING * len(all) and not _labelled_apart(first, second)


def key_words(answer: str) -> set[str]:
    return plain_words(answer) - FUNCTION_WORDS or plain_words(answer)


def same_answer(first: str, second: str) -> bool:
    """One is the other, or a part of it: "Amundsen" and "Roald Amundsen"."""
    within = key_words(first) <= key_words(second) or key_words(second) <= key_words(first)
    return within and not _labelled_apart(first, second)


def _labelled_apart(first: str, second: str) -> bool:
    ours, theirs = set(_LABEL.findall(first)), set(_LABEL.findall(second))
    return bool(ours - theirs and theirs - ours)
