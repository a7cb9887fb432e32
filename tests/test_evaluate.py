import csv
import json

import pytest

from qg import defaults
from tests.conftest import SECOND_JUDGE, TEXT, finish, process, read_lines, write_lines

ASKED = ["Where was Marie Curie born?", "In what year was Marie Curie born?", "What did she study at the Sorbonne?"]
ANSWERS = ["Warsaw", "1867", "physics"]


def rows(questions=ASKED):
    return [
        {"id": f"q{n}", "context": TEXT, "question": q, "answer": a, "answer_start": TEXT.index(a)}
        for n, (q, a) in enumerate(zip(questions, ANSWERS, strict=False))
    ]


@pytest.fixture
def references(tmp_path):
    return write_lines(tmp_path / "references.jsonl", rows())


def systems(outcome):
    return json.loads(outcome.ok())["systems"]


def test_predictions_are_matched_by_id_by_passage_or_by_line(cli, references, tmp_path):
    write_lines(tmp_path / "ids.jsonl", rows()[::-1])
    write_lines(tmp_path / "passage.jsonl", [{"context": TEXT, "questions": ASKED[::-1]}])
    (tmp_path / "lines.txt").write_bytes(b"\xef\xbb\xbf" + "\r\n\r\n".join(ASKED).encode())
    for name in ("ids.jsonl", "passage.jsonl", "lines.txt"):
        (found,) = systems(cli("evaluate", tmp_path / name, "--references", references, "--json"))
        assert found["metrics"] == pytest.approx({"bleu4": 100, "rouge_l": 100, "meteor": 100}, abs=0.3)
        assert found["signatures"].keys() == found["metrics"].keys()


def test_a_mismatch_is_an_error(cli, references, tmp_path):
    (tmp_path / "a.txt").write_text(ASKED[0])
    assert "1 predictions but 3 references" in cli("evaluate", tmp_path / "a.txt", "--references", references).mistake
    stray = write_lines(tmp_path / "a.jsonl", [{"id": id, "question": "Who?"} for id in ("q0", "q7")])
    assert "no reference has the id 'q7'" in cli("evaluate", stray, "--references", references).mistake


def test_answer_aware_predictions_without_ids_pair_off_by_answer(cli, references, tmp_path):
    def file(some):
        return write_lines(tmp_path / "a.jsonl", [{"context": TEXT, "questions": [row | {"id": None} for row in some]}])

    (found,) = systems(cli("evaluate", file(rows()[::-1]), "--references", references, "--json"))
    assert found["metrics"]["rouge_l"] == 100 and "refs:1" in found["signatures"]["rouge_l"]
    (found,) = systems(cli("evaluate", file(rows()[1:]), "--references", references, "--json"))
    assert found["metrics"]["rouge_l"] == pytest.approx(200 / 3) and "1 missing or empty" in found["matching"]


def test_several_references_and_grouping_by_sentence(cli, references, tmp_path):
    other = write_lines(tmp_path / "other.jsonl", rows([ASKED[1], "Nothing alike", ASKED[2]]))

    def rouge(*more):
        return systems(cli("evaluate", other, "--references", references, "--metrics", "rouge_l", "--json", *more))[0][
            "metrics"
        ]["rouge_l"]

    assert rouge() < 70 and rouge("--references", other) == 100 and rouge("--group-by-sentence") == 100


def test_systems_get_intervals_and_p_values(cli, tmp_path):
    good = [f"What is the size of thing number {n} here?" for n in range(40)]
    for name, lines in dict(good=good, same=good, bad=[f"What is thing {n % 7}?" for n in range(40)]).items():
        (tmp_path / name).write_text("\n".join(lines))
    _, same, bad = systems(
        cli(
            "evaluate",
            *(tmp_path / name for name in ("good", "same", "bad")),
            "--references",
            tmp_path / "good",
            "--json",
        )
    )
    assert same["p_values"]["bleu4"] == 1 and bad["p_values"]["bleu4"] < 0.01
    assert bad["intervals"]["rouge_l"][0] < bad["metrics"]["rouge_l"] < bad["intervals"]["rouge_l"][1]


def test_the_threshold_table_counts_the_saved_scores(cli, tmp_path):
    file = write_lines(tmp_path / "a.jsonl", rows([*ASKED[:2], "Why is the sea salty?"]))
    (found,) = systems(
        cli(
            "evaluate",
            file,
            "--judge",
            SECOND_JUDGE,
            "--thresholds",
            ".5,.9",
            "--json",
            "--save-answers",
            tmp_path / "saved.jsonl",
        )
    )
    saved = [question for line in read_lines(tmp_path / "saved.jsonl") for question in line["questions"]]
    assert [question["answer"] for question in saved[:2]] == ANSWERS[:2]
    for kind, field in (("product", "confidence"), ("sum", "confidence_sum")):
        assert found["confidence"][kind] == pytest.approx(
            {str(t): 100 * sum(q[field] > t for q in saved) / 3 for t in (0.5, 0.9)}
        )
    assert found["metrics"]["round_trip"] == pytest.approx(200 / 3) and not found["circular"]


def test_scoring_with_the_filtering_judge_is_marked_circular(cli, tiny, tmp_path):
    file = write_lines(tmp_path / "a.jsonl", [row | {"judge": str(tiny("bert"))} for row in rows()])
    assert "a.jsonl (circular)" in cli("evaluate", file, "--judge", tiny("bert")).ok()
    assert "circular" not in cli("evaluate", file, "--judge", tiny("roberta")).ok()


def test_ranks_give_one_result(cli, tiny, tmp_path):
    file = tmp_path / "many.jsonl"
    file.write_text(defaults.SAMPLE.read_text() * 11)
    command = ["evaluate", file, "--judge", tiny("bert"), "--thresholds", "0.001,0.01", "--precision", "fp32"]
    assert finish(process(*command, ranks=2))[0] == cli(*command).ok()


def test_a_rating_study_from_sheet_to_table(cli, references, tmp_path):
    other = write_lines(tmp_path / "other.jsonl", rows(["=Bad one", "Bad two", "Bad three"]))
    sheet = tmp_path / "sheet.csv"
    cli("evaluate", references, other, "--rating-sheet", sheet, "--sample", 3).ok()
    header, *items = csv.reader(sheet.read_text(encoding="utf-8-sig").splitlines())
    assert len(items) == 6 and "jsonl" not in sheet.read_text() and "'=Bad one" in [item[3] for item in items]
    for rater, (mark, separator) in enumerate([(4, ","), (5, ";")]):
        with (tmp_path / f"{rater}.csv").open("w", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(
                [header, *([*item[:4], 1 if "Bad" in item[3] else mark, 3] for item in items[::-1])]
            )
    command = ["evaluate", "--ratings", tmp_path / "0.csv", tmp_path / "1.csv", "--key", tmp_path / "sheet.key.json"]
    summary = json.loads(cli(*command, "--json").ok())
    assert [system["fluency"]["mean"] for system in summary["systems"]] == [4.5, 1] and 0.9 < summary["agreement"][
        "fluency"
    ] < 1
    assert "4.50 ± 0.55" in cli(*command).ok()
    (tmp_path / "1.csv").write_text((tmp_path / "1.csv").read_text().replace(";5;", ";7;"))
    assert "from 1 to 5, not '7'" in cli(*command).mistake
    assert "exists" in cli("evaluate", references, "--rating-sheet", sheet).mistake


def test_mistakes(cli, references, tmp_path):
    (tmp_path / "a.txt").write_text("Who?")
    assert "needs each question's context" in cli("evaluate", tmp_path / "a.txt").mistake
    assert "--thresholds" in cli("evaluate", references, "--thresholds", "high").mistake
    assert "--metrics blue is unknown" in cli("evaluate", references, "--metrics", "blue").mistake
    assert "needs --references" in cli("evaluate", references, "--metrics", "bleu4").mistake
    assert "is also an input" in cli("evaluate", references, "--save-answers", references, "--overwrite").mistake
    same = ["--report", tmp_path / "out", "--save-answers", tmp_path / "x/../OUT"]
    assert "--report and --save-answers would both write" in cli("evaluate", references, *same).mistake


def test_the_judge_gives_an_empty_question_nothing(cli, tmp_path):
    file = write_lines(tmp_path / "a.jsonl", rows([ASKED[0], "", " "]))
    (found,) = systems(cli("evaluate", file, "--judge", SECOND_JUDGE, "--thresholds=0", "--json"))
    assert found["confidence"]["sum"]["0"] == found["metrics"]["round_trip"] == pytest.approx(100 / 3)


def test_the_advice_on_an_encoding_does_not_spoil_the_other_file(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Où est né Zoë ?", encoding="utf-8")
    (tmp_path / "b.txt").write_text("Où est né Zoë ?", encoding="cp1252")
    message = cli("evaluate", tmp_path / "a.txt", "--references", tmp_path / "b.txt").mistake
    assert "b.txt: it is not UTF-8 text: save it as UTF-8" in message and "--encoding" not in message
    assert "--encoding" not in cli("generate", tmp_path, "--convert").mistake
    assert "--encoding" in cli("generate", tmp_path / "b.txt", "--convert").mistake


def test_the_report_shows_the_reference_that_scored(cli, tmp_path):
    for name, text in dict(ours="Who found radium?", far="Is it late?", near="Who found radium first?").items():
        (tmp_path / name).write_text(text)
    references = ["--references", tmp_path / "far", "--references", tmp_path / "near"]
    cli("evaluate", tmp_path / "ours", *references, "--report", tmp_path / "report.html").ok()
    page = (tmp_path / "report.html").read_text()
    assert "reference: Who found radium first?" in page and "Is it late?" not in page


@pytest.mark.parametrize("name", ["out.json", "out.jsonl", "out.csv"])
def test_generated_questions_keep_their_ids_and_are_matched_by_them(name, cli, tiny, tmp_path):
    qas = [{"id": row["id"] + "x", "question": row["question"], "answers": [row["answer"]]} for row in rows()]
    data = write_lines(
        tmp_path / "dev.json", [{"data": [{"title": "t", "paragraphs": [{"context": TEXT, "qas": qas}]}]}]
    )
    settings = ["--model", tiny("t5"), "--task=answer-aware", "--beams=1", "--max-length=4"]
    cli("generate", data, *settings, "--output", tmp_path / name).ok()
    assert "3 references by id" in cli("evaluate", tmp_path / name, "--references", data).ok()
