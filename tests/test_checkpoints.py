import json
import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from qg.checkpoints.card import Card
from qg.checkpoints.checkpoint import load
from qg.checkpoints.public import public_prompts
from qg.errors import UserError
from qg.models.bert import Bert
from qg.models.seq2seq import Seq2Seq
from tests.conftest import finish, process


@pytest.fixture(autouse=True)
def own_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("QG_WEIGHTS", str(tmp_path / "weights"))


@pytest.fixture
def copy(tiny, tmp_path):
    """A tiny model's folder without its weights file, and its tensors."""

    def make(kind):
        folder = shutil.copytree(tiny(kind), tmp_path / "model")
        (folder / "model.safetensors").unlink()
        return folder, load_file(tiny(kind) / "model.safetensors")

    return make


def assert_same_weights(first, second):
    assert all(torch.equal(a, b) for a, b in zip(first.model.parameters(), second.model.parameters(), strict=True))


@pytest.mark.parametrize("file", ["pytorch_model.bin", "model.safetensors"])
@pytest.mark.parametrize("shards", [1, 3])
def test_every_container_gives_the_same_model(file, shards, copy, tiny):
    folder, tensors = copy("t5")
    place = {name: file if shards == 1 else f"{n % shards}-{file}" for n, name in enumerate(tensors)}
    for part in set(place.values()):
        (torch.save if file.endswith("bin") else save_file)(
            {n: t for n, t in tensors.items() if place[n] == part}, folder / part
        )
    if shards > 1:
        (folder / f"{file}.index.json").write_text(json.dumps({"weight_map": place}))
    before = sorted(folder.iterdir())
    assert_same_weights(load(folder, Seq2Seq), load(tiny("t5"), Seq2Seq))
    assert sorted(folder.iterdir()) == before


def test_a_changed_folder_is_converted_again(copy):
    folder, tensors = copy("t5")
    for value in (1.0, 2.0):
        torch.save(
            tensors | {"encoder.final_layer_norm.weight": torch.full((16,), value)}, folder / "pytorch_model.bin"
        )
        assert load(folder, Seq2Seq).model.encoder.norm.weight[0] == value


def test_old_names_are_read(copy, tiny):
    folder, tensors = copy("bart")
    shared = tensors.pop("model.shared.weight")
    old = {name.removeprefix("model."): tensor for name, tensor in tensors.items() if name != "final_logits_bias"}
    torch.save(
        old | {"encoder.embed_tokens.weight": shared, "decoder.embed_tokens.weight": shared},
        folder / "pytorch_model.bin",
    )
    assert_same_weights(load(folder, Seq2Seq), load(tiny("bart"), Seq2Seq))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.pop("encoder.final_layer_norm.weight"), "lacks the tensor encoder.final_layer_norm.weight"),
        (lambda t: t.update({"encoder.extra.weight": torch.ones(1)}), "unknown tensor encoder.extra.weight"),
        (lambda t: t.update({"shared.weight": torch.ones(3, 16)}), r"shared.weight is \(3, 16\)"),
    ],
)
def test_a_missing_unknown_or_misshapen_tensor_is_an_error(change, message, copy):
    folder, tensors = copy("t5")
    change(tensors)
    save_file(tensors, folder / "model.safetensors")
    with pytest.raises(UserError, match=message):
        load(folder, Seq2Seq)


@pytest.mark.parametrize("file", ["pytorch_model.bin", "model.safetensors"])
@pytest.mark.parametrize("kept", [0, 0.001, 0.5, 0.999])
def test_a_cut_off_weights_file_gives_one_line(file, kept, copy, cli, tmp_path):
    folder, tensors = copy("t5")
    (torch.save if file.endswith("bin") else save_file)(tensors, folder / file)
    os.truncate(folder / file, int((folder / file).stat().st_size * kept))
    (tmp_path / "a.txt").write_text("Some text.")
    assert f"{file} is cut off" in cli("generate", tmp_path / "a.txt", "--model", folder).mistake


def test_a_pickle_that_holds_an_object_is_not_run(copy, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder, _ = copy("t5")
    torch.save({"shared.weight": Marker()}, folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="more than plain tensors"):
        load(folder, Seq2Seq)
    assert not (tmp_path / "ran").exists()


def test_a_shard_outside_the_folder_is_refused(copy):
    folder, _ = copy("t5")
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"a": "../other.safetensors"}}')
    with pytest.raises(UserError, match="not a plain file name"):
        load(folder, Seq2Seq)


def test_the_wrong_kind_of_model_is_named(tiny):
    with pytest.raises(UserError, match="is a t5 model, but a BERT-family"):
        load(tiny("t5"), Bert)


def test_processes_may_convert_at_once(copy, tmp_path):
    folder, tensors = copy("t5")
    torch.save(tensors, folder / "pytorch_model.bin")
    started = [
        process("generate", "--model", folder, "--task=questions", "--beams=1", "--max-length=4") for _ in range(3)
    ]
    assert len({finish(one)[0] for one in started}) == 1
    assert len(list((tmp_path / "weights").glob("[!.]*"))) == 1


def test_a_card_of_format_1_opens_and_a_later_one_is_refused(tmp_path):
    stored = {"format": 1, "name": "x", "revision": None, "default_task": "questions", "span": {}}
    task = {
        "template": "ask: {context}<sep>",
        "separator": "<sep>",
        "item": "{question}",
        "decoding": {"beams": 3},
        "window": 512,
    }
    (tmp_path / "qg.json").write_text(json.dumps(stored | {"tasks": {"questions": task}}))
    assert vars(Card.of(tmp_path, "y").tasks["questions"]) == task
    (tmp_path / "qg.json").write_text(json.dumps(stored | {"format": 2}))
    with pytest.raises(UserError, match="newer qg"):
        Card.of(tmp_path, "y")


@pytest.mark.parametrize(
    ("name", "config", "task", "template"),
    [
        ("valhalla/t5-small-e2e-qg", {}, "questions", "generate questions: {context}"),
        ("valhalla/t5-base-qg-hl", {}, "answer-aware", "generate question: {left} <hl> {answer} <hl> {right}"),
        ("models/t5-small-qa-qg-hl/", {}, "answers", "extract answers: {left} <hl> {sentence} <hl> {right}"),
        (
            "lmqg/t5-small-squad-qg",
            {"add_prefix": True},
            "answer-aware",
            "generate question: {left}<hl> {answer} <hl>{right}",
        ),
        ("lmqg/bart-base-squad-qg", {}, "answer-aware", "{left}<hl> {answer} <hl>{right}"),
        ("lmqg/mt5-small-koquad-qg-ae", {"add_prefix": False}, "answers", "{left}<hl> {sentence} <hl>{right}"),
        ("lmqg/t5-base-squad-qag", {"add_prefix": True}, "questions", "generate question and answer: {context}"),
        (
            "mrm8488/t5-base-finetuned-question-generation-ap",
            {},
            "answer-aware",
            "answer: {answer}  context: {context}",
        ),
        ("doc2query/all-with_prefix-t5-base-v1", {}, "questions", "answer2question: {context}"),
        ("doc2query/all-t5-base-v1", {}, "questions", "{context}"),
        ("BeIR/query-gen-msmarco-t5-base-v1", {}, "questions", "{context}"),
        ("castorini/doc2query-t5-base-msmarco", {}, "questions", "{context}"),
    ],
)
def test_public_checkpoints_get_their_templates(name, config, task, template):
    assert public_prompts(name, config)[1][task].template == template
