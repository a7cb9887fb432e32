"""Training in one process. test_training_processes.py has ranks, kills and signals."""

import json
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file

import qg
from qg import defaults
from qg.checkpoints.checkpoint import load
from qg.hardware.ranks import Ranks
from qg.models.bert import Bert
from qg.models.seq2seq import Seq2Seq
from qg.reading.inputs import Input, read_all
from qg.training.batches import Plan
from qg.training.folder import RunFolder
from qg.training.loop import train
from qg.training.options import Options
from qg.training.run import make_items
from qg.training.setup import prepare
from tests.conftest import TEXT, change_weights, paragraphs, read_lines, write_lines
from tests.oracles.reference import pad
from tests.oracles.texts import SLOVAK
from tests.test_models import assert_close

PASSAGES = read_all([Input(defaults.SAMPLE, "")])


def reference_loss(model, batch, label_smoothing):
    ids, mask = pad([example.source for example in batch], model.config.pad_token_id)
    if model.config.is_encoder_decoder:
        labels = pad([example.target for example in batch], -100)[0]
        output = model(input_ids=ids, attention_mask=mask.long(), labels=labels)
        smoothed = torch.nn.functional.cross_entropy(output.logits.mT, labels, label_smoothing=label_smoothing)
        return smoothed if label_smoothing else output.loss
    # One at a time: transformers counts padding among the places where an answer might start.
    losses = []
    for example in batch:
        start, end = torch.tensor(example.target)[:, None]
        segments = (torch.arange(len(example.source)) >= example.second_start).long()[None]
        losses.append(
            model(
                torch.tensor([example.source]), token_type_ids=segments, start_positions=start, end_positions=end
            ).loss
        )
    return torch.stack(losses).mean()


@pytest.mark.parametrize(
    ("kind", "task", "smoothing"),
    [("t5", "pairs", 0), ("mt5", "questions", 0.1), ("bart", "answer-aware", 0), ("bert", "span-qa", 0)],
)
def test_twenty_steps_match_transformers(kind, task, smoothing, tiny, tmp_path):
    options = Options(
        model=str(tiny(kind)),
        task=task,
        max_steps=20,
        batch_size=3,
        accumulate=2,
        learning_rate=3e-3,
        dropout=0.0,
        precision="fp32",
        label_smoothing=smoothing,
    )
    checkpoint = prepare(options)
    checkpoint.save(tmp_path)  # with its added tokens
    plan = Plan(make_items(checkpoint, PASSAGES, options, Counter()), 6, seed=0)
    train(checkpoint.model, plan, options, Ranks(torch.device("cpu")), RunFolder(tmp_path), dict, lambda: None)

    theirs = (
        (hf.AutoModelForQuestionAnswering if task == "span-qa" else hf.AutoModelForSeq2SeqLM)
        .from_pretrained(tmp_path)
        .eval()
    )
    groups = [
        {"params": [w for w in theirs.parameters() if (w.dim() > 1) == decays], "weight_decay": 0.01 * decays}
        for decays in (True, False)
    ]
    adam, log = torch.optim.AdamW(groups), read_lines(tmp_path / "log.jsonl")
    assert len(log) == 20
    for step, record in enumerate(log):
        loss = reference_loss(theirs, plan.batches(step, 0, 1, 99)[0], smoothing)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        for group in groups:
            group["lr"] = record["learning_rate"]
        adam.step()
        adam.zero_grad()
        assert record["loss"] == pytest.approx(loss.item(), rel=2e-4)


@pytest.mark.parametrize(
    ("kind", "more"),
    [
        ("t5", []),
        ("mt5", ["--lora=2"]),
        ("bart", ["--lora=2"]),
        ("bart", ["--lora=2", "--precision=int8"]),
        ("bart", ["--precision=bf16"]),
        ("bert", ["--task=span-qa", "--lora=2"]),
        ("bert", ["--task=span-qa", "--lora=2", "--precision=int8"]),
        ("roberta", ["--task=span-qa"]),
    ],
)
@torch.no_grad()
def test_what_is_written_opens_in_transformers(kind, more, tiny, cli, tmp_path):
    with torch.enable_grad():
        cli("train", "--model", tiny(kind), "--output", tmp_path, "--max-steps=2", "--learning-rate=0.01", *more).ok()
    spans = "--task=span-qa" in more
    ours, tokenizer = load(tmp_path, Bert if spans else Seq2Seq), hf.AutoTokenizer.from_pretrained(tmp_path)
    theirs, loading = (hf.AutoModelForQuestionAnswering if spans else hf.AutoModelForSeq2SeqLM).from_pretrained(
        tmp_path, output_loading_info=True
    )
    assert not loading["missing_keys"] and not loading["unexpected_keys"]
    if spans:
        source, start = ours.tokenizer.frame_pair(ours.tokenizer.encode("Who?"), ours.tokenizer.encode(TEXT))
        inputs = tokenizer("Who?", TEXT, return_tensors="pt")
        assert inputs.input_ids[0].tolist() == source
        assert_close(ours.model([source], [start])[:, 0], theirs(**inputs).start_logits)
    else:
        text = f"ask: {TEXT} <hl> Paris<hl>. Who?<sep> When? <sep>"
        source = ours.tokenizer.frame(ours.tokenizer.encode_marked(text))
        assert tokenizer(text).input_ids == source and source.count(ours.tokenizer.controls["<sep>"]) == 2
        assert_close(
            ours.model([source], [source]), theirs(torch.tensor([source]), labels=torch.tensor([source])).logits[0]
        )


@pytest.mark.parametrize("kind", ["t5", "mt5"])
def test_lora_merges_to_the_same_model_and_changes_only_new_rows_of_the_vocabulary(kind, tiny, tmp_path):
    checkpoint = prepare(Options(model=str(tiny(kind)), lora=2))
    with torch.no_grad():
        for weight in (weight for weight in checkpoint.model.parameters() if weight.requires_grad):
            weight.normal_(std=0.1)
        checkpoint.save(tmp_path)
        inputs = [[5, 32100, 32101, 1]], [[7, 32100, 1]]
        assert_close(load(tmp_path, Seq2Seq).model(*inputs), checkpoint.model(*inputs))
    before, after = (load_file(folder / "model.safetensors")["shared.weight"] for folder in (tiny(kind), tmp_path))
    assert (before != after).any(dim=1).nonzero().flatten().tolist() == [32100, 32101]


def test_int8_under_lora_gives_nearly_the_same_gradients():
    def gradients(precision):
        checkpoint = prepare(Options(lora=2, precision=precision))
        texts = (TEXT, "Where was Marie Curie born?")
        source, target = (checkpoint.tokenizer.frame(checkpoint.tokenizer.encode(text)) for text in texts)
        torch.nn.functional.cross_entropy(checkpoint.model([source], [target]), torch.tensor(target)).backward()
        return torch.cat([weight.grad.flatten() for weight in checkpoint.model.parameters() if weight.requires_grad])

    exact, rounded = gradients("fp32"), gradients("int8")
    assert 0 < (exact - rounded).norm() < 0.4 * exact.norm()


def test_checkpointing_activations_changes_no_bit(tiny, cli, tmp_path):
    for name, more in (("plain", []), ("saving", ["--checkpoint-activations"])):
        cli("train", "--model", tiny("slovak"), "--output", tmp_path / name, "--max-steps=3", *more).ok()
    assert (tmp_path / "plain/model.safetensors").read_bytes() == (tmp_path / "saving/model.safetensors").read_bytes()


def test_a_model_learns_a_list_and_generates_it_with_no_other_flag(tiny, cli, tmp_path):
    questions = ["kam sa presťahoval?", "čo učil?"]
    data = write_lines(
        tmp_path / "data.jsonl", [{"context": SLOVAK[0], "question": question} for question in questions]
    )
    command = [
        "train",
        data,
        "--recipe=slovak",
        "--model",
        tiny("slovak"),
        "--output",
        tmp_path / "run",
        "--epochs=250",
        "--learning-rate=0.03",
        "--dropout=0",
    ]
    assert cli(*command).ok().splitlines()[-1].endswith(f"generate --model {tmp_path / 'run'}")
    (line,) = cli(
        "generate", data, "--model", tmp_path / "run", "--questions=2", "--format=jsonl", "--no-repeat-ngram=0"
    ).lines[:1]
    assert [question["question"] for question in line["questions"]] == questions
    assert ElementTree.parse(tmp_path / "run/loss.svg").find(".//{*}polyline") is not None


def test_the_best_model_is_kept_not_the_last(tiny, cli, tmp_path):
    training = write_lines(tmp_path / "a.jsonl", [{"context": "a", "question": "kto to bol?"}])
    validation = write_lines(tmp_path / "b.jsonl", [{"context": "a", "question": "prečo je v lese tma?"}])
    command = ["--validation", validation, "--task=questions", "--learning-rate=0.03", "--warmup=0"]
    cli(
        "train",
        training,
        *command,
        "--model",
        tiny("slovak"),
        "--output",
        tmp_path / "run",
        "--max-steps=120",
        "--validate-every=10",
    ).ok()
    losses = [
        record["validation_loss"] for record in read_lines(tmp_path / "run/log.jsonl") if "validation_loss" in record
    ]
    cli(
        "train",
        validation,
        *command,
        "--model",
        tmp_path / "run",
        "--output",
        tmp_path / "again",
        "--max-steps=1",
        "--dropout=0",
        "--precision=fp32",
    ).ok()
    assert (
        read_lines(tmp_path / "again/log.jsonl")[0]["loss"] == pytest.approx(min(losses), rel=0.01)
        and min(losses) < 0.9 * losses[-1]
    )


def test_the_korean_recipe_is_two_stages_with_augmentation_in_the_first(tiny, cli, tmp_path):
    found = paragraphs("korean/KorQuAD_v1.0_dev.json")
    data, extra = write_lines(tmp_path / "a.jsonl", found[:3]), write_lines(tmp_path / "b.jsonl", found[50:52])
    outcome = cli(
        "train",
        data,
        "--recipe=korean",
        "--model",
        tiny("kobart"),
        "--augment",
        extra,
        "--max-steps=2",
        "--batch-size=2",
        "--output",
        tmp_path / "run",
    )
    first, second = (int(line.split()[1]) for line in outcome.err.splitlines() if "questions used" in line)
    assert outcome.ok() and first - second == sum(len(p["qas"]) for p in found[50:52])
    assert (
        json.loads((tmp_path / "run/qg.json").read_text())["tasks"]["answer-aware"]["template"]
        == "{context}<unused0>{answer}"
    )
    (line,) = cli(
        "generate",
        write_lines(tmp_path / "c.jsonl", found[:1]),
        "--model",
        tmp_path / "run",
        "--max-length=4",
        "--format=jsonl",
    ).lines
    assert [question["id"] for question in line["questions"]] == [qa["id"] for qa in found[0]["qas"]]


def test_a_judge_learns_and_reports_em_and_f1(tiny, cli, tmp_path):
    qas = [
        {"question": "Where?", "answers": [{"text": "Warsaw", "answer_start": 24}]},
        {"question": "Why not?", "answers": []},
    ]
    data = write_lines(tmp_path / "a.jsonl", [{"context": TEXT, "qas": qas}])
    command = [
        "train",
        data,
        "--validation",
        data,
        "--task=span-qa",
        "--model",
        tiny("bert"),
        "--output",
        tmp_path / "run",
        "--dropout=0",
    ]
    assert "EM 100.00, F1 100.00" in cli(*command, "--max-steps=100", "--learning-rate=0.01").ok()
    assert qg.Judge(tmp_path / "run").answer([("Where?", TEXT)])[0].text == "Warsaw"


def test_a_mask_beyond_the_last_row_gets_one(tiny, cli, tmp_path):
    model = hf.AutoModelForSeq2SeqLM.from_pretrained(tiny("bart"))
    model.resize_token_embeddings(50264)  # as in bart-large-cnn
    model.save_pretrained(tmp_path / "short")
    shutil.copy(tiny("bart") / "tokenizer.json", tmp_path / "short")
    cli("train", "--task=post-train", "--model", tmp_path / "short", "--max-steps=1", "--output", tmp_path / "run").ok()
    assert hf.AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "run").config.vocab_size == 50266


@pytest.mark.parametrize(("text", "letter"), [(SLOVAK[0], "ť"), ("세종은 한글을 만들었다.", "한")])
def test_data_that_the_tokenizer_cannot_spell_stops_the_run(text, letter, tiny, cli, tmp_path):
    data = write_lines(tmp_path / "a.jsonl", [{"context": text, "question": text}])
    message = cli("train", data, "--task=questions", "--model", tiny("t5"), "--output", tmp_path / "run").mistake
    assert letter in message and "google/mt5-small" in message and not (tmp_path / "run").exists()


def test_only_the_same_run_may_use_a_folder(tiny, cli, tmp_path):
    command = ["train", defaults.SAMPLE, "--model", tiny("slovak"), "--max-steps=1", "--output", tmp_path]
    (tmp_path / "mine.txt").write_text("mine")
    assert "holds other files" in cli(*command).mistake and [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
    (tmp_path / "mine.txt").unlink()
    cli(*command).ok()
    written = (tmp_path / "model.safetensors").stat().st_mtime_ns
    assert "already holds this run" in cli(*command).err
    assert "a different run (seed was 0, is 1)" in cli(*command, "--seed=1").mistake
    assert "a different run (data" in cli("train", defaults.SHORT_SAMPLE, *command[2:]).mistake
    assert (tmp_path / "model.safetensors").stat().st_mtime_ns == written


def test_a_run_knows_its_base_by_its_weights_and_says_when_its_model_is_gone(tiny, cli, tmp_path):
    base = shutil.copytree(tiny("slovak"), tmp_path / "base")
    command = ["train", defaults.SAMPLE, "--model", base, "--max-steps=1", "--output", tmp_path / "run"]
    cli(*command).ok()
    (tmp_path / "run/model.safetensors").unlink()
    assert "finished, but its model.safetensors is gone" in cli(*command).mistake
    change_weights(base / "model.safetensors")
    assert "a different run (base model's weights was" in cli(*command).mistake
