"""A GPU gives what the CPU gives. The CPU's results are checked against the oracles in the other files."""

import pytest
import torch

import qg
from qg import defaults
from qg.checkpoints.checkpoint import load
from qg.models.seq2seq import Seq2Seq
from tests.conftest import FLAN, JUDGE, TEXT, finish, process, read_lines
from tests.test_models import SOURCES, TARGETS, assert_close, encoded

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
PROMPTS = [f"Ask a question: {text}" for text in SOURCES]


@pytest.fixture
def model(request, tiny):
    return request.param if "/" in request.param else tiny(request.param)


@pytest.mark.parametrize("model", [FLAN, "t5", "mt5", "bart"], indirect=True)
@torch.no_grad()
def test_logits(model):
    checkpoint = load(model, Seq2Seq)
    batch = encoded(checkpoint, SOURCES), encoded(checkpoint, TARGETS)
    expected = checkpoint.model(*batch)
    assert_close(checkpoint.model.cuda()(*batch).cpu(), expected)
    with torch.autocast("cuda", torch.bfloat16):
        assert_close(checkpoint.model(*batch).cpu(), expected, share=0.1)


@pytest.mark.parametrize("model", [FLAN, "bart"], indirect=True)
@pytest.mark.parametrize(
    "search", [dict(beams=1), dict(beams=8, returns=3, no_repeat_ngram=2), dict(top_k=5, top_p=0.9, returns=3)]
)
def test_searches(model, search):
    def tokens(device):
        found = qg.Generator(model, "fp32", device).complete(PROMPTS, max_length=24, **search)
        return [[hypothesis.tokens for hypothesis in best] for best in found]

    assert tokens("cuda") == tokens("cpu")


@pytest.mark.parametrize("model", [JUDGE, "bert", "roberta"], indirect=True)
def test_answers(model):
    pairs = list(zip(TARGETS, [TEXT * 20, TEXT, TEXT[:70]], strict=True))
    ours, expected = (qg.Judge(model, "fp32", device).answer(pairs) for device in ("cuda", "cpu"))
    assert [answer.text for answer in ours] == [answer.text for answer in expected]
    assert [a.confidence for a in ours] == pytest.approx([a.confidence for a in expected], rel=1e-2)


def test_pairs_at_the_default_precision():
    ours, expected = (
        {pair.answer for pair in qg.Generator("qg-small", *setup).generate(TEXT)[0].questions}
        for setup in (("auto", "cuda"), ("fp32", "cpu"))
    )
    assert len(ours & expected) >= max(2, len(expected) - 1)


def test_no_attention_kernel_plans_anew_for_each_shape():
    generator = qg.Generator(FLAN, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU], acc_events=True) as profile:
        generator.complete(PROMPTS, beams=4)
    kernels = {event.key for event in profile.key_averages() if "attention" in event.key}
    assert kernels and not any("cudnn" in kernel for kernel in kernels)
    assert torch.backends.cuda.cudnn_sdp_enabled()  # the user's other models keep it


def test_a_batch_that_does_not_fit_is_halved(tiny):
    generator = qg.Generator(tiny("t5"), "fp32", "cuda")

    def tokens():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        return [best[0].tokens for best in generator.complete(PROMPTS * 40, beams=20, max_length=4)]

    expected, needed = tokens(), torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + needed / 2
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties().total_memory)
    try:
        assert tokens() == expected
        assert torch.cuda.max_memory_reserved() <= allowed
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def training(model, folder, *more):
    settings = ["--max-steps=8", "--learning-rate=0.003", "--dropout=0", "--validate-every=4"]
    return ["train", defaults.SAMPLE, "--model", model, *settings, "--output", folder, *more]


def losses(folder):
    return [record["loss"] for record in read_lines(folder / "log.jsonl")]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("t5", ["--task=pairs"]),
        ("mt5", ["--task=pairs", "--lora=2", "--checkpoint-activations"]),
        ("bart", ["--task=post-train"]),
        ("bert", ["--task=span-qa"]),
    ],
    indirect=["model"],
)
def test_training(model, settings, cli, tmp_path):
    for name in ("cpu-fp32", "cuda-fp32", "cuda-auto"):
        device, precision = name.split("-")
        cli(*training(model, tmp_path / name, *settings, "--device", device, "--precision", precision)).ok()
        load(tmp_path / name, torch.nn.Module)
    assert losses(tmp_path / "cuda-fp32") == pytest.approx(losses(tmp_path / "cpu-fp32"), rel=1e-3)
    assert losses(tmp_path / "cuda-auto") == pytest.approx(losses(tmp_path / "cpu-fp32"), rel=0.05)


def test_two_ranks_train_as_one(tiny, cli, tmp_path):
    """With one GPU they share it through gloo, and with more they use NCCL."""
    finish(process(*training(tiny("t5"), tmp_path / "two", "--precision=fp32", "--batch-size=4"), ranks=2))
    cli(*training(tiny("t5"), tmp_path / "one", "--precision=fp32", "--device=cpu")).ok()
    assert losses(tmp_path / "two") == pytest.approx(losses(tmp_path / "one"), rel=1e-3)
