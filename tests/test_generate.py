import json
import os
import subprocess
import time

import pytest

from qg import Passage, Question
from tests.conftest import FLAN, TEXT, finish, process, read_lines, write_lines


@pytest.fixture
def quick(tiny):
    return [
        "--model",
        tiny("slovak"),
        "--task=questions",
        "--beams=2",
        "--max-length=6",
        "--questions=1",
        "--precision=fp32",
    ]


@pytest.fixture
def corpus(tmp_path):
    return lambda count: write_lines(
        tmp_path / "corpus.jsonl", [{"id": f"p{n}", "text": f"{n} " + TEXT[n % 50 :]} for n in range(count)]
    )


def test_questions_are_the_first_different_ones_of_the_papers_decoding(flan):
    (passage,) = flan.generate(TEXT, task="questions", questions=3)
    (best,) = flan.complete(
        [f"Generate a question about this paragraph: {TEXT}"],
        beams=20,
        returns=5,
        length_penalty=0.3,
        no_repeat_ngram=3,
    )
    assert [question.question for question in passage.questions] == [hypothesis.text for hypothesis in best[:3]]


def test_the_end_of_a_long_passage_is_asked_about(flan):
    text = "The weather in the valley was mild that year. " * 110 + "\n\n" + TEXT * 3
    (passage,) = flan.generate(text, task="questions", questions=3, beams=4)
    assert passage.context == text and any("Curie" in question.question for question in passage.questions)


def test_each_answer_gets_its_question_in_order_and_at_its_offset(flan):
    text = (
        "Ľubomír Šťastný founded a bakery in 1990. "
        + "Nothing else happened. " * 200
        + "The old bridge collapsed in 1990."
    )
    given = [Question("", "1990", text.rindex("1990")), Question("", "1990", text.index("1990"))]
    late, early = flan.generate([Passage(text, given)], task="answer-aware")[0].questions
    assert "bridge" in late.question and "Ľubomír Šťastný" in early.question
    assert (late.answer_start, early.answer_start) == (text.rindex("1990"), text.index("1990"))


def test_json_lines_follow_the_contract(quick):
    started = process("generate", *quick, "--format=jsonl", stdin=subprocess.PIPE)
    lines = [json.loads(line) for line in started.communicate(f"{TEXT}\n\nA second one.\n")[0].splitlines()]
    assert [(line["id"], line["context"]) for line in lines] == [("1", TEXT), ("2", "A second one.")]
    assert lines[0]["questions"][0] | {"question": ""} == {
        "question": "",
        "answer": None,
        "answer_start": None,
        "confidence": None,
    }


def test_a_pipe_that_stays_silent_does_not_hang_the_sample(quick):
    reading, writing = os.pipe()
    assert "south-pole" in finish(process("generate", *quick, stdin=reading))[0]
    os.close(reading), os.close(writing)


def test_a_template_is_used(cli, flan, tmp_path):
    (tmp_path / "a.txt").write_text("Good morning.")
    (line,) = cli(
        "generate",
        tmp_path / "a.txt",
        "--model",
        FLAN,
        "--template",
        "Translate to German: {context}",
        "--beams=1",
        "--format=jsonl",
    ).lines
    assert line["questions"][0]["question"] == flan.complete("Translate to German: Good morning.")[0][0].text


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", [], "a.jsonl: there is no text"),
        ('{"context": ', [], "broken JSON"),
        ('{"context": " "}', [], "the text is empty"),
        ('{"context": "Abc.", "answer": "x"}', ["--task=answer-aware"], "line 1: the answer 'x' is not in its context"),
        ('{"context": "a b a", "answer": "a", "answer_start": 2}', ["--task=answer-aware"], "not at offset 2"),
        ('{"context": "Abc."}', ["--task=answer-aware"], "needs answers"),
        ('{"context": "세종은 한글을 만들었다."}', [], "cannot read Hangul text: choose a model that can with --model"),
        ('{"context": "Abc."}', ["--beams=100000"], "--beams must be from 1 to 256"),
        ('{"context": "Abc."}', ["--beams=many"], "--beams"),
        ('{"context": "Abc."}', ["--questions=0"], "at least 1"),
        ('{"context": "Abc."}', ["--device=abacus"], "--device abacus"),
        ('{"context": "Abc."}', ["--output=a.xyz"], "--format"),
        ('{"context": "Abc."}', ["--format=squad"], "needs answers"),
        ('{"context": "Abc."}', ["--total=3"], "--task pairs"),
    ],
)
def test_a_mistake_gives_one_line(content, options, message, cli, quick, tmp_path):
    (tmp_path / "a.jsonl").write_text(content)
    assert message in cli("generate", tmp_path / "a.jsonl", *quick, *options).mistake


def test_a_bad_record_is_reported_and_the_rest_goes_on(cli, quick, corpus, tmp_path):
    lines = corpus(70).read_bytes().splitlines()
    lines[0], lines[40], lines[41] = b'{"text": broken', b'{"text": "\xff"}', b'{"text": ""}'
    (tmp_path / "corpus.jsonl").write_bytes(b"\n".join(lines))
    for _ in range(2):  # a finished run that is started again still says so
        status, _, messages = cli("generate", tmp_path / "corpus.jsonl", *quick, "--output", tmp_path / "out.jsonl")
        assert status == 2 and [
            line.split(", ")[1].split(":")[0] for line in messages.splitlines() if "error" in line
        ] == ["line 1", "line 41", "line 42"]
        assert [line["id"] for line in read_lines(tmp_path / "out.jsonl")] == [
            f"p{n}" for n in range(70) if n not in (0, 40, 41)
        ]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_nothing_is_overwritten_unasked(name, cli, quick, corpus, tmp_path):
    output = tmp_path / name
    command = ["generate", corpus(2), *quick, "--output", output]
    assert "is also an input" in cli(*command[:-1], command[1], "--overwrite").mistake
    os.mkfifo(tmp_path / "pipe.csv")
    assert "not an ordinary file" in cli(*command[:-1], tmp_path / "pipe.csv", "--overwrite").mistake
    output.write_text("mine")
    assert "exists" in cli(*command).mistake and output.read_text() == "mine"
    cli(*command, "--overwrite").ok()
    result = output.read_bytes()
    cli(*command).ok()
    assert "exists" in cli(*command, "--beams=3").mistake and output.read_bytes() == result
    output.write_bytes(result + b"my edit")
    assert "exists" in cli(*command).mistake and output.read_bytes() == result + b"my edit"


def test_output_inside_the_input_folder_is_not_read_back(cli, quick, corpus, tmp_path):
    corpus(2)
    for _ in range(2):
        cli("generate", tmp_path, *quick, "--output", tmp_path / "out.jsonl").ok()
    assert len(read_lines(tmp_path / "out.jsonl")) == 2


@pytest.mark.parametrize(("suffix", "ranks"), [("jsonl", 1), ("csv", 2)])
def test_a_killed_run_resumes_and_ranks_share_it_with_the_single_runs_result(
    suffix, ranks, cli, quick, corpus, tmp_path
):
    command = ["generate", corpus(900), *quick, "--overwrite", "--output"]
    whole, resumed, receipt = (
        tmp_path / f"whole.{suffix}",
        tmp_path / f"resumed.{suffix}",
        tmp_path / f".resumed.{suffix}.qg",
    )
    cli(*command, whole).ok()
    started = process(*command, resumed)
    while started.poll() is None and not (receipt.exists() and json.loads(receipt.read_text())["chunks"] >= 3):
        time.sleep(0.005)
    started.kill()
    finish(started, -9)
    with (resumed if suffix == "jsonl" else tmp_path / ".resumed.csv.jsonl").open("a") as journal:
        journal.write('{"id": "half a li')
    done, seen = json.loads(receipt.read_text())["chunks"], set()
    started = process(*command, resumed, ranks=ranks)
    while started.poll() is None:
        seen.add(json.loads(receipt.read_text())["chunks"])
        time.sleep(0.005)
    finish(started)
    assert min(seen) == done  # it went on, rather than starting again
    assert resumed.read_bytes() == whole.read_bytes()
