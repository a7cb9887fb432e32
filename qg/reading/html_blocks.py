"""From the pieces that a page is cut into, to blocks: what belongs together is joined, and menus are told from text."""

from collections.abc import Iterable, Iterator

from qg.reading.blocks import LOWEST_LEVEL, Block, Role
from qg.reading.html_text import Piece, closed, text_and_spans
from qg.reading.plain import ends_sentence, looks_like_heading
from qg.text import GAP

LONGEST_JOINED = 1500  # in characters; a longer list goes on in another block
LONGEST_TERM = 80  # more bold text than this is only stressed


def as_blocks(pieces: Iterable[Piece]) -> Iterator[Block]:
    for piece in _with_items_joined(map(_judged, _with_sentences_joined(pieces))):
        text, terms, _ = text_and_spans(piece.text)
        terms = [(start, start + len(text[start:end].rstrip(":,; "))) for start, end in terms]
        if text:
            kept = tuple((start, end) for start, end in terms if 0 < end - start <= LONGEST_TERM)
            yield Block(text, piece.role, f"line {piece.line}", piece.level, kept)


def _with_sentences_joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A sentence that goes on after a formula is one paragraph, though the formula ended a block."""
    held: Piece | None = None
    for piece in pieces:
        goes_on = piece.text[:1].islower() or piece.text.startswith(tuple(",.;)"))
        if held and goes_on and piece.role == held.role and not piece.is_item and len(held.text) < LONGEST_JOINED:
            space = " " if piece.text[0].isalpha() else ""
            piece = held._replace(text=held.text + space + piece.text, ends_in_formula=piece.ends_in_formula)
        elif held:
            yield held
        held = piece if piece.ends_in_formula and not ends_sentence(piece.text) else None
        if not held:
            yield piece
    if held:
        yield held


def _judged(piece: Piece) -> Piece:
    """The role that a piece has by what it is made of: links, bold type or a formula, and nothing else."""
    if piece.role not in (Role.BODY, Role.SUMMARY):
        return piece
    text, terms, links = text_and_spans(piece.text)
    letters = sum(map(str.isalnum, text))
    linked = sum(sum(map(str.isalnum, text[start:end])) for start, end in links)
    # An encyclopedia's sentence may be mostly links; a menu has no sentences.
    if linked >= letters * (1 if ends_sentence(text) else 0.75):
        return piece._replace(role=Role.NAVIGATION)
    if text.rstrip(".,") == GAP:
        return piece._replace(role=Role.CODE)
    if piece.is_item:
        return piece._replace(role=Role.LIST) if piece.role == Role.BODY else piece
    if terms == [(0, len(text))] and looks_like_heading(text):
        return piece._replace(role=Role.HEADING, level=LOWEST_LEVEL)
    return piece


def _with_items_joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A list is one passage, with each item closed like a sentence."""
    joined: Piece | None = None
    for piece in pieces:
        if joined and piece.is_item and piece.role == joined.role and len(joined.text + piece.text) < LONGEST_JOINED:
            joined = joined._replace(text=f"{joined.text} {closed(piece.text)}")
            continue
        if joined:
            yield joined
        joined = piece._replace(text=closed(piece.text)) if piece.is_item else None
        if not joined:
            yield piece
    if joined:
        yield joined
