"""English word lists, for the few places where qg knows about a language: everything else works on any."""

from collections.abc import Iterable, Sequence

from qg.records import Passage
from qg.text import words

QUESTION_WORDS = frozenset("what which who whom whose when where why how".split())
DETERMINERS = frozenset("a an the its their his her our your my each every another".split())
PRONOUNS = frozenset("i me my we us our you your he him his she her it its they them their".split())
POINTERS = frozenset("this these those here such".split())
PREPOSITIONS = frozenset(
    "about above across after against along among around as at before behind below beneath beside between beyond by "
    "despite down during except for from in inside into like near of off on onto out outside over past per since "
    "than through throughout to toward towards under until up upon via with within without".split()
)
AUXILIARIES = frozenset(
    "am is are was were be been being do does did has have had having "
    "can could may might must shall should will would".split()
)
FUNCTION_WORDS = (
    QUESTION_WORDS
    | DETERMINERS
    | PRONOUNS
    | POINTERS
    | PREPOSITIONS
    | AUXILIARIES
    | frozenset(
        "and or but nor so yet if because although though while whereas unless whether that there then not no yes "
        "also only just even still very too more most less least much many some any all both either neither other "
        "same own few several now often never always again ever once however therefore thus instead almost already "
        "soon later today itself himself herself themselves s t".split()
    )
)
# Common in English and rare in its neighbours, which "a", "in", "on" and "was" are not.
_TELLING = frozenset(
    "the of and what which who when where why how is are were did does with that from for it this".split()
)


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in FUNCTION_WORDS]


def is_english(texts: Iterable[str]) -> bool:
    found = [word for text in texts for word in words(text)]
    return sum(word in _TELLING for word in found) >= 0.06 * len(found) > 0


def is_english_document(passages: Sequence[Passage]) -> bool:
    """Going by its beginning, so that a long one costs no more."""
    return is_english(passage.context[:2000] for passage in passages[:50])
