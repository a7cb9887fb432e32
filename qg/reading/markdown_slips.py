"""Slips that CommonMark would show as markup, or let swallow text, though what the author meant is plain."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from qg.reading.html_tree import EMPTY_TAGS

_START_TAG = re.compile(r"<([\w:-]+)(.*)>", re.DOTALL)
_END_TAG = re.compile(r"</([\w:-]+)")
_LEFT_OPEN = frozenset("p li dd dt td th tr b i u em strong font span center".split())
_HIDING = frozenset("script style textarea title iframe select button object video audio svg".split())
_ASTERISKS = re.compile(r"\*+")


def mend_slips(state: StateCore) -> None:
    ended = {name.lower() for token in state.tokens if token.type == "html_block" for name in _ended(token)}
    ended |= {name.lower() for token in state.tokens for tag in _tags(token) for name in _ended(tag)}
    open_tables = 0
    for token in state.tokens:
        if token.type == "code_block" and open_tables > 0:  # an empty line in a table does not make the rest code
            token.type = "html_block"
        if token.type == "html_block":
            open_tables += token.content.count("<table") - token.content.count("</table")
        ended_here = {name.lower() for tag in _tags(token) for name in _ended(tag)}
        for tag in _tags(token):
            if _is_text(tag.content, ended, ended_here):
                tag.type = "text"
        if "*" in token.content and token.children:
            _drop_failed_emphasis(token.children)


def _tags(token: Token) -> list[Token]:
    return [child for child in token.children or [] if child.type == "html_inline"]


def _ended(token: Token) -> list[str]:
    return _END_TAG.findall(token.content)


def _is_text(tag: str, ended: set[str], ended_here: set[str]) -> bool:
    """Whether angle brackets hold no tag ("i<p and j>0", "List<String>"), or only name one ("a <script> tag")."""
    start = _START_TAG.fullmatch(tag)
    if not start:
        return False
    name, attributes = start[1].lower(), start[2].strip()
    if name in ended_here or name in EMPTY_TAGS or attributes.endswith("/"):
        return False
    if name in _HIDING:
        return "=" not in attributes or name not in ended
    return "=" not in attributes and (bool(attributes) or (name not in ended and name not in _LEFT_OPEN))


def _drop_failed_emphasis(tokens: list[Token]) -> None:
    """Asterisks fail as emphasis beside punctuation or a space: **「重要」**的, *Gingko—*were, **a term **(here)."""
    dropped: dict[int, list[tuple[int, int]]] = {}
    openers: dict[int, tuple[int, tuple[int, int]]] = {}  # by their length: which token, and where in it
    for index, token in enumerate(tokens):
        for run in _ASTERISKS.finditer(token.content) if token.type == "text" else []:
            length = len(run[0])
            before, after = token.content[run.start() - 1 : run.start()], token.content[run.end() : run.end() + 1]
            is_operator = (before.isspace() and after.isspace()) or _multiplies(before, after)
            ends_paragraph = token is tokens[-1] and before == "." and not after and length not in openers
            if (length == 4 and not is_operator) or (length == 2 and ends_paragraph):  # nothing, in bold
                dropped.setdefault(index, []).append(run.span())
            elif is_operator or length > 3:
                continue
            elif length in openers and (not before.isspace() or (length == 2 and not after.isalnum())):
                opener_index, span = openers.pop(length)
                dropped.setdefault(opener_index, []).append(span)
                dropped.setdefault(index, []).append(run.span())
            elif not after.isspace():
                openers[length] = index, run.span()
    for index, spans in dropped.items():
        cuts = [0, *(offset for span in sorted(spans) for offset in span), None]
        text = tokens[index].content
        tokens[index].content = "".join(text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))


def _multiplies(before: str, after: str) -> bool:
    return (before.isalnum() or before == ")") and (after.isdigit() or after == "(") and before.isascii()
