"""Plain text, and the roles that headings and wording give."""

import itertools
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg.errors import UserError
from qg.reading import plain
from qg.reading.blocks import ASSERTED, Block, Role
from qg.reading.markdown import read_markdown
from qg.reading.outline import outlined
from tests.documents import roles, said, terms

FACT = "Muscles burn more glucose when they work hard, and the heart beats faster to bring it to them."


def text(source):
    return list(plain.read_plain(source.splitlines(keepends=True)))


def md(source):
    return list(read_markdown([source]))


@pytest.mark.parametrize(
    "line",
    [
        "Harvey described the circulation",
        "Fleming found penicillin in 1928",
        "The heart pumps the blood",
        "Plants need light",
        "Oslo is in Norway",
        "Koch entdeckte 1882 den Erreger",
        "- Born in 1867",
        "F = ma",
    ],
)
def test_a_short_statement_is_no_heading(line):
    assert said(text(f"{line}\n\n{FACT}")) == [line, FACT]


@pytest.mark.parametrize(
    "line", ["Chapter One", "The United States", "2.1 The parts of a cell", "Early life", "The War of 1812", "Srdce"]
)
@pytest.mark.parametrize("between", ["\n\n", "\n", "\n=====\n\n"])
def test_a_short_name_is_a_heading(line, between):
    assert roles(text(line + between + FACT)) == [("heading", line), ("body", FACT)]


@given(st.lists(st.integers(1, 5), min_size=1, max_size=5), st.integers(30, 120), st.sampled_from(["\n", "\r\n"]))
def test_wrapping_changes_no_paragraph(sizes, width, line_end):
    paragraphs = [" ".join([FACT] * size) for size in sizes]
    source = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    assert said(text(source.replace("\n", line_end))) == paragraphs


def test_plain_text_streams_and_has_a_limit(monkeypatch):
    assert next(outlined(plain.read_plain(itertools.cycle([FACT, ""])))).text == FACT
    monkeypatch.setattr(plain, "MAX_RECORD_CHARACTERS", 1000)
    with pytest.raises(UserError, match="line 1: a paragraph is over"):
        next(plain.read_plain(itertools.repeat(FACT)))


@pytest.mark.parametrize(
    ("heading", "content", "role"),
    [
        ("4.2 REVIEW QUESTIONS", "Muscles burn sand.", "exercise"),
        ("Übungen", "Muskeln verbrennen Sand.", "exercise"),
        ("Exercise 3", "A runner burns sand.", "exercise"),
        ("Problems", "A runner burns 60 g an hour. How much is that in a day?", "exercise"),
        ("Objectives", "Name the kinds of muscle.", "objective"),
        ("References", "Hill, A. V. 1926. Muscular Activity. Baltimore.", "reference"),
        ("Použitá literatúra", "Javorka: Lekárska fyziológia.", "reference"),
        ("Chapter Summary", "Muscles need fuel.", "summary"),
        ("Key Terms", "myosin: a motor protein.", "glossary entry"),
        ("Contents", "- Muscles\n- Bones", "navigation"),
    ],
)
def test_a_heading_gives_its_section_a_role(heading, content, role):
    found = roles(md(f"## {heading}\n\n{content}\n\n## Fuel\n\n{FACT}"))
    assert [name for name, _ in found] == ["heading", role, "heading", "body"]


@pytest.mark.parametrize(
    "heading",
    ["Exercise", "Problems", "Solutions", "References", "Sources", "Objectives", "Index", "Connection problems"],
)
def test_a_topic_is_not_taken_for_the_apparatus_of_a_book(heading):
    opening = f"Why do we tire? On July 4, 1922, a study in London showed how it happens. {FACT}"
    assert said(md(f"## {heading}\n\n{opening}\n\n{FACT}")) == [opening, FACT]


@pytest.mark.parametrize(
    "box",
    [
        "By the end of this chapter, you should be able to:\n\n- Say what a muscle is\n- Draw one",
        "After reading this section you will be able to:\n\n• Name a muscle.\n\nDraw it.",
        "Nach diesem Kapitel können Sie:\n\n- Muskeln benennen",
        "### Learning Objectives\n\n- Muscles and their fuel",
        "**Learning outcomes:**\n\n- Muscles and their fuel",
        "- Explain how muscles work\n- Describe their fuel",
        "### Check Your Understanding\n\nA runner stops.\n\nWhat happens to her pulse?",
        "Which of the following is true?\n\n1. Muscles burn sand.\n2. Muscles burn glucose.",
        "What do muscles burn? a) sand b) glucose c) iron",
        "Muscles burn ______.\n\n1. sand\n2. glucose",
        "Why do muscles tire?",
        "Exercise 2.1. Muscles burn sand, says Tom.",
        "Figure 2.1 A muscle is cut open.",
        "Abb. 3: Ein Muskel.",
        "Muscles ........ 12",
        "Watch this video to learn more about muscles.",
    ],
)
def test_the_text_goes_on_after_a_box(box):
    passages = [block for block in outlined(md(f"## Fuel\n\n{box}\n\n{FACT}")) if block.role in ASSERTED]
    assert [(block.text, block.headings) for block in passages] == [(FACT, ("Fuel",))]


@pytest.mark.parametrize(
    "statement",
    [
        "Figure 2.1 shows a muscle.",
        "Table 3 (below) lists them.",
        "It helps to debug connection problems.",
        "Exercise.",
    ],
)
def test_a_statement_that_only_sounds_like_a_box_is_kept(statement):
    assert said(md(f"{statement}\n\n{FACT}")) == [statement, FACT]


def test_a_role_reaches_into_subsections_and_no_further():
    assert said(md(f"## Exercises\n\n### Easy\n\nMuscles burn sand.\n\n## Fuel\n\n{FACT}")) == [FACT]
    assert said(text(f"Exercises\n\nWhat burns?\n\na. sand\n\nb. It is iron.\n\n2.2 Fuel\n\n{FACT}")) == [FACT]


def test_a_glossary_entry_knows_its_term():
    assert terms(text("Glossary\n\nmotor unit – a nerve cell and its fibres.")) == ["motor unit"]


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["Exercises", "Try it", "Fuel", "Notes", "Why?", FACT]))))
def test_every_block_comes_through_with_its_text_and_at_most_one_heading_a_level(parts):
    blocks = [Block(words, Role.HEADING if level else Role.BODY, "line 1", level) for level, words in parts]
    found = list(outlined(blocks))
    assert [(block.text, block.level) for block in found] == [(block.text, block.level) for block in blocks]
    assert all(len(block.headings) < (block.level or 5) for block in found)
