"""A stopped output goes on where it was, or is refused by name. What the first release stored still opens.

tests/stored/format-1 was written by commit c0473ae, with the commands that stand here.
"""

import csv
import io
import json
import os
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from qg import defaults
from qg.checkpoints.checkpoint import load
from qg.jobs import corpus
from tests.conftest import ROOT, change_weights, read_lines

GENERATE = "generate corpus.jsonl --model=base --task=questions --beams=2 --max-length=6 --questions=1 --precision=fp32"
TRAIN = (
    "train data.jsonl --max-steps=40 --batch-size=2 --save-every=10 --dropout=0 --precision=fp32 --learning-rate=0.01"
)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/stored/format-1", tmp_path / "stored"))
    os.utime(
        "base/model.safetensors", (1_700_000_000, 1_700_000_000)
    )  # format 1 knew weights by this, and git drops it


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Run a command, with Ctrl-C at its first message: that of a bad record in the second chunk."""

    class Interrupted(io.StringIO):
        def write(self, _):
            raise KeyboardInterrupt

    def run(*command):
        lines = Path("corpus.jsonl").read_text().splitlines()
        lines[5], lines[40] = lines[40], lines[5]
        Path("corpus.jsonl").write_text("\n".join(lines))
        with monkeypatch.context() as patch:
            patch.setattr("sys.stderr", Interrupted())
            assert cli(*command).status == 130
        return read_lines(Path("out.jsonl"))

    return run


@pytest.mark.parametrize("chunk", [5, 512])
def test_a_run_resumes_with_chunks_of_another_size_as_on_another_device(chunk, interrupted, cli, monkeypatch):
    command = [*GENERATE.split(), "--output=out.jsonl"]
    begun = interrupted(*command)
    monkeypatch.setitem(corpus.CHUNK_PASSAGES, "questions", chunk)
    assert cli(*command).status == 2
    written = read_lines(Path("out.jsonl"))
    assert written[:32] == begun and [line["id"] for line in written] == [str(n) for n in range(1, 131) if n != 41]


def change_template(folder):
    card = json.loads(Path(folder, "qg.json").read_text())
    card["tasks"]["questions"]["template"] = "ask: {context}"
    Path(folder, "qg.json").write_text(json.dumps(card))


@pytest.mark.parametrize(
    ("model", "change", "part"),
    [
        ("base", lambda: change_weights(Path("base/model.safetensors")), "weights"),
        ("adapter", lambda: change_weights(Path("adapter/adapter.safetensors")), "adapter"),
        ("adapter", lambda: change_template("adapter"), "prompts"),
    ],
)
@pytest.mark.parametrize("finished", [False, True])
def test_a_changed_model_is_refused_by_name(model, change, part, finished, interrupted, cli, site):
    site.models["org/model"] = {path.name: path.read_bytes() for path in Path("base").iterdir()}
    command = [*GENERATE.split(), f"--model={model}", "--output=out.jsonl"]
    begun = interrupted(*command)
    if finished:
        cli(*command)
    before = Path("out.jsonl").read_bytes()
    change()
    message = cli(*command).mistake
    assert f"with other {part}" in message and Path("out.jsonl").read_bytes() == before
    if not finished:
        assert "add --resume-anyway" in message and cli(*command, "--resume-anyway").status == 2
        assert read_lines(Path("out.jsonl"))[:32] == begun and len(read_lines(Path("out.jsonl"))) == 129


def test_a_model_may_move_but_the_input_may_not_change(interrupted, cli):
    command = [*GENERATE.split(), "--output=out.jsonl"]
    interrupted(*command)
    text = Path("corpus.jsonl").read_text()
    Path("corpus.jsonl").write_text(text.replace("Rieka", "Potok"))
    assert "begun with other input" in cli(*command, "--resume-anyway").mistake
    Path("corpus.jsonl").write_text(text)
    Path("base").rename("moved")
    cli(*command, "--model=moved")
    assert len(read_lines(Path("out.jsonl"))) == 129


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_killed_output_of_format_1_goes_on(suffix, cli):
    resume_file = Path(f".killed.{suffix}.qg")
    resume_file.write_text(
        json.dumps(json.loads(resume_file.read_text()) | {"chunks": 7})
    )  # of no use on another device
    assert "--resume-anyway" in cli(*GENERATE.split(), "--beams=3", f"--output=killed.{suffix}").mistake
    for name in ("killed", "whole"):
        status, _, messages = cli(*GENERATE.split(), f"--output={name}.{suffix}")
        assert status == 2 and "corpus.jsonl, line 6" in messages
    assert Path(f"killed.{suffix}").read_bytes() == Path(f"whole.{suffix}").read_bytes()


def test_a_finished_output_of_format_1_is_known(cli):
    assert "already holds" in cli(*GENERATE.split(), "--output=finished.txt").err


@pytest.mark.parametrize("retrained", [False, True])
def test_a_killed_output_of_format_1_keeps_what_it_has_when_the_default_model_changes(retrained, cli, monkeypatch):
    command, begun = (
        ["generate", "english.jsonl", "--questions=1", "--output=default.jsonl"],
        Path("default.jsonl").read_text(),
    )
    if retrained:
        shutil.copytree(defaults.ASSETS / "qg-small", "qg-base")  # a folder of that name stands in for the bundled one
        message = cli(*command).mistake
        assert "begun with other" in message and "adapter" in message and "add --resume-anyway" in message
        assert Path("default.jsonl").read_text() == begun
        command.append("--resume-anyway")
    cli(*command).ok()
    assert Path("default.jsonl").read_text().startswith(begun)
    assert [line["id"] for line in read_lines(Path("default.jsonl"))] == [str(n) for n in range(1, 11)]


def test_a_killed_training_run_of_format_1_ends_as_it_would_have(cli):
    begun = read_lines(Path("run/log.jsonl"))
    cli(*TRAIN.split(), "--model=base", "--output=run").ok()
    log = read_lines(Path("run/log.jsonl"))
    assert log[:20] == begun[:20]
    for ours, unbroken in zip(log, read_lines(Path("unbroken-log.jsonl")), strict=True):
        assert ours == pytest.approx(unbroken, rel=1e-3)


def test_an_adapter_of_format_1_gives_the_model_that_was_trained(site):
    site.models["org/model"] = {path.name: path.read_bytes() for path in Path("base").iterdir()}
    merged = load_file(load("adapter", torch.nn.Module).folder / "model.safetensors")
    torch.testing.assert_close(merged, load_file("merged.safetensors"), atol=2e-3, rtol=0)


def test_a_rating_key_of_format_1_is_read(cli):
    header, *items = csv.reader(Path("sheet.csv").read_text(encoding="utf-8-sig").splitlines())
    with Path("rated.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *([*item[:4], 1 if item[3] == "Zle?" else 5, 3] for item in items)])
    summary = json.loads(cli("evaluate", "--ratings", "rated.csv", "--key", "sheet.key.json", "--json").ok())
    assert {s["name"]: s["fluency"]["mean"] for s in summary["systems"]} == {"data.jsonl": 5, "other.jsonl": 1}
