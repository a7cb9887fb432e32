"""How an exercise, an objective, a caption or a reference is known by its wording."""

import re

from qg.reading.blocks import Block, Role
from qg.reading.plain import ends_sentence
from qg.reading.titles import titled
from qg.text import sentences

LONGEST_LOOK = 2000  # a block's first so many characters say what it is

# The verbs with which teachers set tasks. A manual's "Open the file" is an instruction, and worth asking about.
_TASK_VERBS = frozenset(
    "analyze analyse calculate classify compare contrast define describe differentiate discuss distinguish evaluate "
    "explain identify outline prove recognize recognise summarize summarise understand".split()
)
_MORE_TASK_VERBS = _TASK_VERBS | frozenset(
    "apply assess characterize compute convert demonstrate derive determine draw estimate find give illustrate "
    "interpret know label learn list match name predict relate show sketch solve state suppose trace write "
    "erkläre erklären beschreibe beschreiben berechne berechnen nenne nennen expliquez expliquer décrivez décrire "
    "calculez explica explique explicar describa describir calcula calcule spiega descrivi calcola descreva "
    "wyjaśnij oblicz opisz vysvetlite vysvetliť vypočítajte opíšte vysvětlete popište объясните опишите найдите".split()
)
_ITEM = re.compile(r"(?:[-*•◦▪–]|\(?\d{1,3}(?:\.\d{1,3})*[.)]|\(?[A-Ha-h][.)]) ")
_OPTIONS = re.compile(r"(?:^| )\(?[Aa][.)] .{1,200}? \(?[Bb][.)] .{1,200}? \(?[Cc][.)] ")
_WHEN_LEARNT = re.compile(
    r"(?:(?:by|at) the end of|after|upon|on complet\w+|when you|once you|in) .{0,40}?\b"
    r"(?:this|the) (?:section|chapter|lesson|unit|module|course|tutorial|lecture)\b.{0,40}?"
    r"\b(?:you|students?|learners?|readers?)(?: will| should|['’]ll)(?: be able| learn| know| understand|:)",
    re.IGNORECASE,
)
_OBJECTIVES_FOLLOW = re.compile(
    r"(?:(?:you|students|learners) (?:will|should) be able to|(?:nach|am ende) diese[ms] \w+ (?:können|kannst|soll)|"
    r"à la fin de ce(?:tte)? \w+,? vous|al (?:final|finalizar|terminar) (?:de )?est[ae] \w+,? (?:podrá|será|usted)|"
    r"alla fine di quest[oa] \w+,? sar|ao final dest[ae] \w+,? você|po (?:preštudovaní|prostudování) )",
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\bwhich (?:one )?of (?:the following|these)\b[^.?]*[?:]$", re.IGNORECASE)
_BLANK_TO_FILL = re.compile(r"\w _{4,}(?:[.,?]| \w)")
_CAPTION = re.compile(
    r"(?i:figure|fig\.|table|chart|diagram|plate|abbildung|abb\.|tabelle|tableau|figura|tabla|tabella|tabela|figuur|"
    r"tabel|rysunek|rys\.|obrázok|obrázek|obr\.|tabuľka|tabulka|рисунок|рис\.|таблица)"
    r" (?:[A-Z]\.?)?\d+(?:[.-]\d+)*[a-z]?(?P<after>$|[.:]| [-–—|] | .)"
)
_NUMBERED_TASK = re.compile(r"(\w+ \d+(?:\.\d+)*)[.:] ")
_CONTENTS_LINE = re.compile(r"(?:\. ?|…){5} ?\d{1,4}(?: |$)")
_CITATION = re.compile(
    r"\. \(?\d{4}[a-z]?\)?[.;] |\bpp\. \d|\bdoi[:.]|\bISBN\b|^\[\d+\] |\bRetrieved |\bAvailable from"
)
_YEAR_OR_ADDRESS = re.compile(r"\b(?:1[5-9]|20)\d\d\b|https?://|www\.")
_JUMP = re.compile(r"(?:Jump|Skip|Go back|Back) to (?:the )?(?:next|previous|top|main content|content|navigation)\b")
_SENDS_AWAY = re.compile(
    r"(?:visit|watch|view|click|check out|go to|listen to|explore|browse|read)\b.{0,80}?"
    r"\b(?:videos?|animations?|web ?site|site|link|article|interactive|podcast|simulation)\b.{0,80}?"
    r"\b(?:to (?:learn|see|view|explore|find out)|for (?:more|additional|an? ))",
    re.IGNORECASE,
)


def announces(text: str) -> Role | None:
    """The role of the list that a lead-in introduces: "By the end of this section, you will be able to:"."""
    text = text[:LONGEST_LOOK]
    if _WHEN_LEARNT.match(text) or _OBJECTIVES_FOLLOW.match(text):
        return Role.OBJECTIVE if not text.endswith(".") else None
    return Role.EXERCISE if _CHOICE.search(text[-300:]) or _BLANK_TO_FILL.search(text) else None


def role_by_wording(block: Block) -> Role | None:
    """The role that a block has wherever it stands."""
    text = block.text[:LONGEST_LOOK]
    if block.role in (Role.TABLE_ROW, Role.GLOSSARY):
        return None
    if _WHEN_LEARNT.match(text) or _OBJECTIVES_FOLLOW.match(text):
        return Role.OBJECTIVE
    caption = _CAPTION.match(text)
    if caption and not caption["after"][-1:].islower() and caption["after"] != " (":  # not "Figure 2 shows…"
        return Role.CAPTION
    if _CONTENTS_LINE.search(text) or re.fullmatch(r"https?://\S+", text):
        return Role.NAVIGATION
    numbered = _NUMBERED_TASK.match(text)
    if numbered and (title := titled(numbered[1])) and title.role == Role.EXERCISE:
        return Role.EXERCISE
    said = _sentences(text)
    if _SENDS_AWAY.match(text) and len(said) <= 4 and block.role != Role.LIST:
        return Role.NAVIGATION
    if _JUMP.match(text) and len(text) < 120:
        return Role.NAVIGATION
    if all(map(_is_question, said)) or ("?" in text and _OPTIONS.search(text.partition("?")[2][:700])):
        return Role.EXERCISE
    tasks = sum(_first_word(sentence) in _TASK_VERBS for sentence in said)
    if tasks > len(said) / 2 and (block.role == Role.SUMMARY or (block.role == Role.LIST and tasks > 1)):
        return Role.OBJECTIVE
    return None


def looks_like(role: Role, block: Block, strictly: bool = False) -> bool:
    """Whether a block fits the role that its title suggests. `strictly` is for a title that may be only a topic."""
    text = block.text[:LONGEST_LOOK]
    is_item = block.role == Role.LIST or bool(_ITEM.match(text))
    if not strictly and (is_item or text.endswith(":") or titled(text)):
        return True
    said = _sentences(text)
    sets_task = [_first_word(sentence) in _MORE_TASK_VERBS for sentence in said]
    if role == Role.EXERCISE:
        asks = [is_task or _is_question(sentence) for is_task, sentence in zip(sets_task, said, strict=True)]
        # A topic may open with a question, but it goes on to answer it.
        return "___" in text or (any(asks[-1:]) and (len(said) <= 4 or is_item)) or sum(asks) > len(said) / 2
    if role == Role.OBJECTIVE:
        return any(sets_task[:1]) or announces(text) == role or (not strictly and text[:1].islower())
    if role == Role.REFERENCE:
        # History has dates too, but in sentences; a reference is mostly names, titles and numbers.
        words = text.split()
        is_prose = sum(word.isalpha() and word.islower() for word in words) > 0.55 * len(words)
        return bool(_CITATION.search(text) or (_YEAR_OR_ADDRESS.search(text) and not is_prose))
    return len(text) < 100 * len(said) and (is_item or not ends_sentence(text))


def _sentences(text: str) -> list[str]:
    text = text[item.end() :] if (item := _ITEM.match(text)) else text
    return [text[start:end] for start, end in sentences(text)]


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def _first_word(sentence: str) -> str:
    return sentence.partition(" ")[0].lower().rstrip(",")
