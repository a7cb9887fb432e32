import csv
import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg.export.formats import write_file
from qg.export.quizzes import one_line
from qg.reading.inputs import Input, read_all
from qg.records import Passage, Question, shuffled_choices
from tests.conftest import TEXT, read_lines, write_lines
from tests.oracles.texts import AWKWARD

CHOICES = shuffled_choices("When was Curie born?", "1867", ["1891", "=1+1", "{~=#:} <b>"])
QUIZ = [
    Passage(
        TEXT,
        [
            Question("Where was Curie born?", "Warsaw", 24, 0.9),
            Question("When was Curie born?", "1867", 34, 0.8, choices=CHOICES),
        ],
        "a",
    ),
    Passage(f"=Look: {AWKWARD} ends.", [Question(f"={AWKWARD}?", AWKWARD, 7, 0.7)], 'b\t"1"', "<i>title</i>"),
]


@pytest.fixture
def written(tmp_path):
    def write(name, format, passages=QUIZ):
        write_file(passages, format, tmp_path / name)
        return tmp_path / name

    return write


def essentials(passages):
    return [(p.context, q.question, q.answer, q.answer_start) for p in passages for q in p.questions]


@pytest.mark.parametrize(("name", "format"), [("a.jsonl", "jsonl"), ("a.json", "squad"), ("a.csv", "csv")])
@given(st.text("'=+-@\t\",;\n a\u2028é07/", min_size=1, max_size=8).filter(lambda text: text == text.strip()))
def test_data_formats_are_read_back(name, format, written, text):
    passages = [*QUIZ, Passage(f"{text} x", [Question(text, text, 0)], "c")]
    assert essentials(read_all([Input(written(name, format, passages), name)])) == essentials(passages)


def test_no_spreadsheet_cell_is_a_formula(written):
    with written("a.csv", "csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert "'=1+1" in cells and not any(cell.startswith(tuple("=+-@\t")) for cell in cells)


def test_gift_is_read_by_an_independent_parser(written, gift_parser):
    short, multiple, awkward = gift_parser(written("a.gift", "gift"))
    assert (short["type"], short["stem"]["text"], short["choices"][0]["text"]["text"]) == (
        "Short",
        "Where was Curie born?",
        "Warsaw",
    )
    assert multiple["type"] == "MC" and [(c["text"]["text"], c["isCorrect"]) for c in multiple["choices"]] == [
        (c, c == "1867") for c in CHOICES
    ]
    assert awkward["stem"] == {"format": "plain", "text": one_line(f"={AWKWARD}?")}
    assert [choice["text"]["text"] for choice in awkward["choices"]] == [one_line(AWKWARD)]


def test_beir_is_read_by_its_own_loader(written):
    loader = pytest.importorskip("beir.datasets.data_loader", reason="beir is not installed: see docs/development.md")
    corpus, queries, qrels = loader.GenericDataLoader(
        str(written("set", "beir", [*QUIZ, Passage("Twin.", [Question("Who?")], "a")]))
    ).load("train")
    found = [(corpus[document]["text"], queries[query]) for query, documents in qrels.items() for document in documents]
    assert found == [(context, question) for context, question, _, _ in essentials(QUIZ)] + [("Twin.", "Who?")]


def test_anki_cards_have_two_fields_of_escaped_text(written):
    lines = [line for line in written("a.anki", "anki").read_text().splitlines() if not line.startswith("#")]
    assert "#columns" not in written("a.anki", "anki").read_text()  # fields go by position, in any language
    cards = list(csv.reader(lines, delimiter="\t"))
    assert [len(card) for card in cards] == [2, 2, 2] and "<script" not in "".join(lines)
    assert html.unescape(re.sub("<[^>]+>", "", cards[2][0])) == one_line(f"={AWKWARD}?")


def test_text_carries_no_terminal_codes(written):
    assert (
        written("a.txt", "text", [Passage("a\x1b[2J", [Question("b\x1b]0;c\x07?")], "1")]).read_text()
        == "[1] a[2J\n   1. b]0;c?\n\n"
    )


def test_an_edited_csv_converts_without_a_model(written, cli, tmp_path):
    with written("a.csv", "csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    rows[1][:2] = ["Where did Curie study?", "Paris"]
    rows[3][1] = "in other words"
    with (tmp_path / "edited.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["Week 3"], *rows, [], ["A question of my own?", "Yes"]])
    cli("generate", tmp_path / "edited.csv", "--convert", "--output", tmp_path / "b.jsonl", "--model", "unused").ok()
    first, second, third = (line["questions"] for line in read_lines(tmp_path / "b.jsonl"))
    assert (first[0]["answer_start"], tuple(first[1]["choices"])) == (TEXT.index("Paris"), CHOICES)
    assert (second[0]["answer"], second[0]["answer_start"], third[0]["answer"]) == ("in other words", None, "Yes")
    assert cli("generate", tmp_path / "edited.csv", "--convert", "--format", "gift").ok().count("::Question") == 4
    assert (
        "needs an answer that is in the context"
        in cli("generate", tmp_path / "edited.csv", "--convert", "--output", tmp_path / "b.json").mistake
    )
    assert not (tmp_path / "b.json").exists()


@pytest.fixture
def convert(cli, tmp_path):
    def run(*rows, format="jsonl", name="quiz.csv"):
        with (tmp_path / "quiz.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(rows)
        write_lines(tmp_path / "quiz.jsonl", rows)
        return cli("generate", tmp_path / name, "--convert", "--format", format)

    return run


# What Excel saves after opening a cell that holds the first.
IN_EXCEL = {
    "August 1910": "Aug-10",
    "14 December 1911": "14-Dec-11",
    "3-4": "04-Mar",
    "1/2": "02-Jan",
    "007": "7",
    "2.50": "2.5",
    "9:30": "09:30:00",
    "1234567890123": "1.23457E+12",
}


@pytest.mark.parametrize("answer", IN_EXCEL)
def test_an_answer_survives_a_spreadsheet_or_its_row_is_named(answer, written, convert):
    text, wrong = f"The old log gave {answer} as the value.", ["March 1912", "52"]
    question = Question(
        "What did the log give?", answer, 17, choices=shuffled_choices("What did the log give?", answer, wrong)
    )
    with written("a.csv", "csv", [Passage(text, [question], "1")]).open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert not set(row.values()) & {*IN_EXCEL, "March 1912"} and "52" in row.values()
    (kept,) = convert(row).lines[0]["questions"]
    assert (kept["answer"], kept["answer_start"], tuple(kept["choices"])) == (answer, 17, question.choices)
    assert convert(row | {"answer": answer}).lines[0]["questions"] == [kept]
    assert "quiz.csv, line 2: a spreadsheet seems to have" in convert(row | {"answer": IN_EXCEL[answer]}).mistake
    assert "under 'wrong_1'" in convert(row | {"wrong 1": "Mar-12"}).mistake


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("When did Kodaly write the opera?", "1926", ("1926", 54)),
        ("When was the bridge opened?", "1926", ("1926", 3)),
        ("In which year was it?", "1926", ("1926", None)),
        ("Who wrote the opera?", "KODALY", ("Kodaly", 28)),
        ("What did it span?", "ridge", ("ridge", None)),
    ],
)
def test_feedback_is_the_right_sentence_or_none(question, answer, expected, convert):
    row = dict(context="In 1926 the bridge opened.  Kodaly wrote the opera in 1926.", question=question, answer=answer)
    (found,) = convert(row | {"wrong 1": "other"}).lines[0]["questions"]
    assert (found["answer"], found["answer_start"]) == expected and found["answer"] in found["choices"]


def test_a_converted_item_has_exactly_one_right_option_or_is_refused(convert, gift_parser, tmp_path):
    def item(answer, choices, format):
        return convert({"question": "Which?", "answer": answer, "choices": choices}, format=format, name="quiz.jsonl")

    for format in ("gift", "html", "csv", "text"):
        assert (
            "line 1: 'Which?' has the answer 'Oslo', which is not one" in item("Oslo", ["Rome", "Bern"], format).mistake
        )
    assert "=oslo" in item("oslo", ["Rome", "Oslo", ""], "gift").ok()
    many = [f"city {n}" for n in range(12)]
    assert "a CSV has room for 6 choices" in item("city 6", many[:7], "csv").mistake
    assert "l) city 11" in item("city 6", many, "text").ok()


@pytest.mark.parametrize("text", ["%5", "%50%", "%-10%off", "[html]b", "5%"])
def test_a_gift_option_is_shown_as_it_is_written(text, written, gift_parser):
    items = [Question("Which?", answer, choices=(text, "other")) for answer in (text, "other")]
    path = written("a.gift", "gift", [Passage("", items)])
    assert "=%" not in path.read_text()  # after "=", Moodle shows a weight as part of the option
    for item, found in zip(items, gift_parser(path), strict=True):
        options = [(choice["text"]["text"], choice["isCorrect"], choice["weight"]) for choice in found["choices"]]
        assert options == [(choice, choice == item.answer, None) for choice in item.choices]
