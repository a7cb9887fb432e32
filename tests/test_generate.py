import io
import json
import os
import random
import subprocess
import sys
import time

import pytest

import qg
from qg import Passage, Question
from qg.cli.common import run
from qg.cli.main import dispatch
from qg.hardware.ranks import Ranks
from qg.jobs.corpus import CorpusRun
from qg.jobs.journal import Done
from qg.quiz.request import Request
from qg.reading.inputs import open_inputs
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
        ('{"context": "Abc."}', ["--output=a.html", "--trace=./A.html"], "--output and --trace would both write"),
        ('{"\\u001b[2J\\u009b": "Abc."}', [], "none of \\x1b[2j\\x9b is"),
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
    whole, resumed, resume_file = (
        tmp_path / f"whole.{suffix}",
        tmp_path / f"resumed.{suffix}",
        tmp_path / f".resumed.{suffix}.qg",
    )
    cli(*command, whole).ok()
    started = process(*command, resumed)
    while started.poll() is None and not (
        resume_file.exists() and json.loads(resume_file.read_text())["progress"]["records"] >= 90
    ):
        time.sleep(0.005)
    started.kill()
    finish(started, -9)
    with (resumed if suffix == "jsonl" else tmp_path / ".resumed.csv.jsonl").open("a") as journal:
        journal.write('{"id": "half a li')
    done, seen = json.loads(resume_file.read_text())["progress"]["records"], set()
    started = process(*command, resumed, ranks=ranks)
    while started.poll() is None:
        seen.add(json.loads(resume_file.read_text())["progress"]["records"])
        time.sleep(0.005)
    finish(started)
    assert min(seen) == done  # it went on, rather than starting again
    assert resumed.read_bytes() == whole.read_bytes()


@pytest.mark.parametrize("more", [[], ["--total=3"]])
def test_an_endless_word_costs_at_most_its_own_passage(more, cli, tmp_path):
    letters = "".join(random.Random(0).choices("ACGT", k=900))
    texts = ["Volta built the first battery in 1800.", f"The gene is {letters}.", f"{TEXT * 6} Its code is {letters}."]
    (tmp_path / "a.txt").write_text("\n\n".join(texts))
    status, out, err = cli("generate", tmp_path / "a.txt", "--model=qg-small", "--format=jsonl", *more)
    results = [json.loads(line) for line in out.splitlines()]
    assert status == 2 and "a.txt, line 3: it is mostly one word of 901 characters" in err
    assert [result["context"] for result in results] == texts[::2] and results[1]["questions"]


@pytest.mark.parametrize("whole", [False, True])
def test_a_passage_that_the_work_fails_on_is_named_and_the_rest_written(whole, tiny, corpus):
    class Failing(qg.Generator):
        def fulfil(self, request, passages, explain):
            return [passage for passage in passages if 1 / (passage.id != "p3")]

    said, request = [], Request(task="pairs", total=4 if whole else None)
    with open_inputs([corpus(12)]) as inputs:
        generator = Failing(tiny("t5"), judge=tiny("bert"))
        run = CorpusRun(inputs, lambda: generator, request, Ranks(generator.writer.device), said.append)
        written = [passage.id for passages in run.rounds(Done()) for passage in passages]
    assert written == [f"p{n}" for n in range(12) if n != 3] and run.progress.bad_records == 1
    assert "corpus.jsonl, line 4: qg failed on it (ZeroDivisionError" in "".join(
        error for outcome in said for error in outcome.errors
    )


def test_one_passage_record_or_pair_stands_for_a_list_of_one(tiny):
    generator, judge = qg.Generator(tiny("t5")), qg.Judge(tiny("bert"))
    settings = dict(task="questions", beams=1, max_length=4)
    expected = generator.generate([TEXT], **settings)
    for given in (TEXT, Passage(TEXT), {"context": TEXT}, [{"Text": TEXT}], iter([TEXT])):
        assert generator.generate(given, **settings) == expected
    record = {"question": "Who?", "context": TEXT}
    for given in (record, [record], ("Who?", TEXT), [["Who?", TEXT]]):
        assert judge.answer(given) == judge.answer([("Who?", TEXT)])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda generator, _: generator.generate([None]), "text 1: it must be text"),
        (lambda generator, _: generator.generate(b"bytes"), "text 1: it must be text"),
        (lambda generator, _: generator.generate(7), "text 1: it must be text"),
        (lambda generator, _: generator.generate({"words": TEXT}), "none of words"),
        (lambda generator, _: generator.generate(Passage(None)), "context must be text"),
        (lambda generator, _: generator.generate(Passage(TEXT, ["Warsaw"])), "list of Question"),
        (lambda generator, _: generator.generate(Passage(TEXT, [Question("", 1867)])), "answer.? must be text"),
        (lambda generator, _: generator.generate(TEXT, num_beams=4), "num_beams is not an option: is it beams"),
        (lambda generator, _: generator.generate(TEXT, beams="4"), "beams.? must be a whole number"),
        (lambda generator, _: generator.generate(TEXT, questions=None), "questions.? must be a whole number"),
        (lambda generator, _: generator.complete([None]), "prompt 1 must be text"),
        (lambda generator, _: generator.complete("a", max_new_tokens=4), "max_new_tokens is not an option"),
        (lambda _, judge: judge.answer([{"question": "Who?"}]), "pair 1 must be a question and a context"),
        (lambda _, judge: judge.answer([("Who?", TEXT), ("Who?", None)]), "pair 2 must be"),
        (lambda _, judge: judge.answer("ab"), "pair 1 must be"),
        (lambda *_: qg.Generator(None), "a hub name or a folder"),
    ],
)
def test_a_wrong_argument_is_a_user_error(call, message, tiny):
    with pytest.raises(qg.UserError, match=message):
        call(qg.Generator(tiny("t5"), judge=tiny("bert")), qg.Judge(tiny("bert")))


HOST = """
import csv, gc, logging, os, random, signal, sys, numpy, torch

def state():
    generators = random.getstate(), torch.get_rng_state().tolist(), numpy.random.get_state()[1].tolist()
    settings = torch.get_num_threads(), torch.is_grad_enabled(), gc.get_threshold(), csv.field_size_limit()
    return generators, settings, dict(os.environ), signal.getsignal(signal.SIGINT), list(logging.root.handlers)

def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

torch.set_num_threads(2)
before = state()
import qg
qg.Generator(sys.argv[1], judge=sys.argv[2]).generate(["Volta built a battery in 1800."] * 2, max_length=4)
assert state() == before
held = megabytes()
arrays = [numpy.ones(50 << 20, numpy.uint8) for _ in range(8)]
del arrays
assert megabytes() - held < 50, "freed memory is kept"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_the_host_program_is_left_as_it_was(tiny):
    done = subprocess.run([sys.executable, "-c", HOST, tiny("t5"), tiny("bert")], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_csv_on_standard_output_keeps_its_line_ends_where_the_system_would_change_them(tmp_path, monkeypatch):
    quiz = write_lines(tmp_path / "a.jsonl", [{"question": "Who?", "answer": "Volta"}])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), newline="\r\n"))  # as on Windows
    assert run(dispatch, ["generate", str(quiz), "--convert", "--format=csv"]) == 0
    assert written.getvalue().count(b"\r") == written.getvalue().count(b"\r\n") == 2


def test_the_library_names_arguments_and_the_command_line_flags(cli, tiny):
    with pytest.raises(qg.UserError, match=r"^`min_confidence` must be from 0 to 1$"):
        qg.Generator(tiny("t5")).generate(TEXT, min_confidence=2)
    assert cli("generate", "--min-confidence=2").mistake == "error: --min-confidence must be from 0 to 1\n"
    neither = ["--task=post-train", "--no-infilling", "--no-spacing"]
    assert (
        "--no-infilling with --no-spacing leaves nothing to learn: --post-train-epochs 0"
        in cli("train", *neither).mistake
    )
