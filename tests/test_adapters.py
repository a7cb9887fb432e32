"""An adapter and its base add up to the model that was trained."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file

from qg import defaults
from qg.checkpoints.adapters import ADAPTER, Adapter
from qg.checkpoints.checkpoint import load
from qg.errors import UserError
from tests.conftest import TEXT, write_lines
from tests.oracles.mock_hub import COMMIT


@pytest.fixture
def train(site, tiny, cli, tmp_path):
    """Train org/model a little, and give the run's folder and one that holds only its adapter."""

    def run(kind, *more):
        site.models["org/model"] = {path.name: path.read_bytes() for path in tiny(kind).iterdir()}
        data = write_lines(tmp_path / "a.jsonl", [{"context": TEXT, "question": "Where?", "answer": "Warsaw"}])
        settings = ["--model=org/model", "--lora=2", "--max-steps=2", "--learning-rate=0.05"]
        cli("train", data, *settings, "--output", tmp_path / "run", *more).ok()
        (tmp_path / "small").mkdir()
        for name in (ADAPTER, "qg.json"):
            shutil.copy(tmp_path / "run" / name, tmp_path / "small")
        return tmp_path / "run", tmp_path / "small"

    return run


@pytest.mark.parametrize(
    ("kind", "task"), [("mt5", "pairs"), ("t5", "post-train"), ("bart", "pairs"), ("roberta", "span-qa")]
)
def test_an_adapter_alone_gives_the_trained_model_on_another_machine(kind, task, train, site, tmp_path):
    run, small = train(kind, f"--task={task}")
    shutil.rmtree(tmp_path / "weights")
    before = torch.get_rng_state()
    whole, merged = (load(folder, torch.nn.Module) for folder in (run, small))
    assert torch.equal(torch.get_rng_state(), before)  # or ranks that train on it would start from different weights
    assert merged.card == whole.card and merged.card.revision == COMMIT
    assert merged.tokenizer.controls == whole.tokenizer.controls
    torch.testing.assert_close(merged.model.state_dict(), whole.model.state_dict(), atol=2e-4, rtol=0)

    site.requests.clear()
    shutil.rmtree(tmp_path / "weights" / f"org--model@{COMMIT}")
    assert load(small, torch.nn.Module).card == whole.card and not site.requests  # merged once


def test_a_changed_adapter_is_merged_anew_and_a_wrong_one_refused(train):
    _, small = train("t5")
    first, tensors = Adapter(small).merged_path, load_file(small / ADAPTER)
    save_file({name: tensor[:1].clone() for name, tensor in tensors.items()}, small / "other")
    (small / "other").replace(small / ADAPTER)
    assert Adapter(small).merged_path != first
    with pytest.raises(UserError, match="does not fit org/model@"):
        load(small, torch.nn.Module)
    assert not Adapter(small).merged_path.exists()
    (small / "qg.json").unlink()
    with pytest.raises(UserError, match="names its base"):
        load(small, torch.nn.Module)


def test_no_adapter_is_written_for_a_base_that_cannot_be_fetched_again(train, cli, tmp_path):
    """The card of a model that was trained twice still names the first base."""
    run, _ = train("t5")
    cli("train", "--model", run, "--lora=2", "--max-steps=1", "--output", tmp_path / "again").ok()
    assert json.loads((tmp_path / "again/qg.json").read_text())["name"] == "org/model"
    assert not (tmp_path / "again" / ADAPTER).exists()


def test_the_bundled_adapters_are_small_pinned_and_serve_every_task():
    adapters = {name: Adapter.named(name) for name in defaults.ADAPTERS}
    assert all(adapter.file.path.stat().st_size <= 12_000_000 for adapter in adapters.values())
    assert all(len(adapter.card.revision) == 40 for adapter in adapters.values())
    assert adapters[defaults.GENERATOR].base == adapters["qg-quiz"].base == defaults.SORTER  # one download serves all
    for name in defaults.OWN_MODELS:
        own = {"quiz", "options"} if name == "qg-quiz" else {"answers"}
        assert adapters[name].card.tasks.keys() == {"questions", "answer-aware"} | own


def test_quiz_training_goes_on_with_an_adapter_and_keeps_its_tasks(train, cli, tmp_path):
    _, small = train("t5")
    item = {"title": "Curie", "context": TEXT, "question": "Where?", "answer": "Warsaw", "choices": ["Warsaw", "Paris"]}
    data = write_lines(tmp_path / "quiz.jsonl", [item])
    settings = ["--task=quiz", "--lora=2", "--max-steps=1", "--learning-rate=1e-3", "--augment", tmp_path / "a.jsonl"]
    outcome = cli("train", data, "--model", small, *settings, "--output", tmp_path / "quiz")
    assert outcome.ok() and "as 4 examples" in outcome.err  # its question, its options, and each of the two other tasks
    before, after = Adapter(small), Adapter(tmp_path / "quiz")
    assert list(after.card.tasks) == ["questions", "answer-aware", "quiz", "options"] and after.base == before.base
    changes = [(after.file[name] - before.file[name]).abs().max() for name in before.file.names]
    assert 0 < max(changes) < 2e-3 < max(before.file[name].abs().max() for name in before.file.names if ".up" in name)
