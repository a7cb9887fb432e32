"""What makes a generated question unfit for a quiz, whatever the judge thinks of it."""

import itertools
import re
from collections.abc import Callable

from qg.language.english import AUXILIARIES, POINTERS, PRONOUNS, QUESTION_WORDS, content_words
from qg.text import GAP, words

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
_EMPTY_WORDS = frozenset(
    "name named called type kind sort thing example part main first last long far year time day happen happened "
    "happens take takes place used use person people man woman one reason result purpose".split()
)
_MALE, _FEMALE = frozenset(("he", "him", "his")), frozenset(("she", "her"))
_GARBLED = re.compile(r"\b(\w+) (?:and|or) \1\b|\bhow many number\b", re.IGNORECASE)
_NO_COUNT = re.compile(
    r"%|\bper ?cent\b|(?:\d(?:st|nd|rd|th)|(?:teen|four|fif|six|seven|eigh|nin|ten)th|^(?:first|second|third))$"
)


def _is_not_open(question: str, _: str) -> bool:
    said = words(question)
    is_one = question.endswith("?") and question.count("?") == 1
    return not (is_one and QUESTION_WORDS & set(said)) or said[0] in AUXILIARIES


def _speaks_of_the_passage(question: str, context: str) -> bool:
    """A manual may well speak of "the speaker", and a verdict of "the sentence"."""
    nouns = [part.split()[1].lower() for part in _PART_OF_THE_TEXT.findall(question)]
    return any(f"the {noun}" not in context.lower() for noun in nouns) or bool(_ABOUT_THE_TEXT.search(question))


def _is_vague(question: str, context: str) -> bool:
    """ "What is gluten?" and "How long does the warranty last?" will do. "How long did the drift last?" will not."""
    subject = [word for word in content_words(question) if word not in _EMPTY_WORDS]
    in_the_present = {"is", "are", "do", "does"} & set(words(question))
    some_event = len(subject) == 1 and f"the {subject[0]}" in question and not in_the_present
    return some_event or not _stems(subject) & _stems(words(context))


def _has_a_new_name(question: str, context: str) -> bool:
    return not _stems(words(" ".join(_names(question)))) <= _stems(words(context))


def _stems(some: list[str]) -> set[str]:
    return {word[:5] for word in some}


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
            names = sum(1 for capital, _ in itertools.groupby(name[0].isupper() for name in earlier) if capital)
            has_name = names >= (2 if word == "him" else 1)
            has_thing = word not in _MALE | _FEMALE and len(set(content_words(" ".join(earlier))) - _EMPTY_WORDS) >= 2
            if word in ("i", "me", "my") or not (empty_it or has_name or has_thing):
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
    return unclosed or GAP in answer or answer.endswith(tuple("-–—/,")) or not words(answer)


# Each takes a question and its context.
IN_ENGLISH: dict[str, Callable[[str, str], object]] = {
    "it is not one open question": _is_not_open,
    "it speaks of the passage": _speaks_of_the_passage,
    "it is garbled": lambda question, _: _GARBLED.search(question),
    "it has a pronoun with nothing to refer to": _points_outside,
    "it is too vague": _is_vague,
    "it has a name or a number that the passage does not": _has_a_new_name,
}
