import collections
import functools
import json
import shutil

import pytest
import torch
import transformers as hf
from hypothesis import given, settings
from hypothesis import strategies as st

import qg
from qg.checkpoints.checkpoint import load
from qg.hardware.workers import map_batches
from qg.models.seq2seq import Decoding, Seq2Seq
from qg.search.beam import beam_search
from qg.search.options import SearchOptions, SpecialTokens
from qg.search.sample import draw
from tests.conftest import FLAN, TEXT, paragraphs
from tests.oracles import plain, reference

PAPER = dict(beams=20, returns=5, length_penalty=0.3, no_repeat_ngram=3, max_length=128)


@pytest.fixture(scope="module")
def small_vocabulary(tiny, tmp_path_factory):
    """Models of 24 tokens, so that endings and repeats are common: (ours, transformers')."""

    @functools.cache
    def pair(kind):
        theirs = hf.AutoModelForSeq2SeqLM.from_pretrained(tiny(kind)).eval()
        theirs.resize_token_embeddings(24)
        folder = tmp_path_factory.mktemp(kind)
        theirs.save_pretrained(folder)
        (folder / "tokenizer.json").symlink_to(tiny(kind) / "tokenizer.json")
        return load(folder, Seq2Seq), theirs

    return pair


sources = st.lists(st.lists(st.integers(3, 23), min_size=1, max_size=9), min_size=1, max_size=4)
common = dict(
    beams=st.integers(2, 6),
    length_penalty=st.sampled_from([-0.5, 0.0, 0.3, 1.0, 2.0]),
    no_repeat_ngram=st.integers(0, 3),
    max_length=st.integers(4, 16),
)


@settings(max_examples=200)
@given(
    st.sampled_from(["t5", "bart"]),
    sources,
    st.fixed_dictionaries(
        common | dict(min_length=st.integers(0, 4), early_stopping=st.sampled_from([True, False, "never"]))
    ),
)
@torch.no_grad()
def test_beam_search_equals_transformers(small_vocabulary, kind, sources, options):
    ours, theirs = small_vocabulary(kind)
    options |= dict(returns=options["beams"])
    if kind == "bart" and options["no_repeat_ngram"] == 1:
        options["no_repeat_ngram"] = 2  # its start token is its end token, which would then be banned
    found = beam_search(Decoding(ours.model, sources), SearchOptions(**options), ours.special_tokens)
    for own, expected in zip(found, reference.generate(theirs, sources, scores=True, **options), strict=True):
        assert [score for _, score in own] == pytest.approx([score for _, score in expected], rel=1e-4, abs=1e-5)
        assert [tokens for tokens, _ in own] == [tokens for tokens, _ in expected]


@given(st.sampled_from(["t5", "bart"]), sources, st.integers(2, 12))
@torch.no_grad()
def test_one_beam_equals_greedy_decoding(small_vocabulary, kind, sources, max_length):
    ours, theirs = small_vocabulary(kind)
    options = dict(beams=1, returns=1, length_penalty=1.0, no_repeat_ngram=2, max_length=max_length)
    found = beam_search(Decoding(ours.model, sources), SearchOptions(**options), ours.special_tokens)
    assert [own[0].tokens for own in found] == [best[0][0] for best in reference.generate(theirs, sources, **options)]


@settings(max_examples=15)
@given(sources, st.fixed_dictionaries(common))
@torch.no_grad()
def test_beam_search_equals_the_plain_version(small_vocabulary, sources, options):
    model = small_vocabulary("t5")[0].model
    found = beam_search(
        Decoding(model, sources), SearchOptions(**options, returns=options["beams"]), SpecialTokens(0, 1)
    )

    def scores(tokens):
        return model(sources[:1], [[*tokens[1:], 0]])[-1].log_softmax(0).tolist()

    assert [tokens for tokens, _ in found[0]] == [tokens for tokens, _ in plain.beam_search(scores, 0, 1, **options)]


@pytest.mark.parametrize(("name", "count"), [(FLAN, 5), ("facebook/bart-base", 1)])
def test_the_papers_decoding_equals_transformers_on_real_checkpoints(name, count):
    """benchmarks/agreement.py does this on 50 paragraphs."""
    texts = [p["context"] for p in paragraphs("squad/dev-v1.1.json.gz") if name == FLAN or len(p["context"]) < 170][
        :count
    ]
    prompts = ["Generate a question about this paragraph: " * (name == FLAN) + text for text in texts]
    theirs = hf.AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    expected = reference.generate(theirs, hf.AutoTokenizer.from_pretrained(name)(prompts).input_ids, **PAPER)
    found = qg.Generator(name, precision="fp32").complete(prompts, **PAPER)
    assert [[list(h.tokens) for h in best] for best in found] == [[tokens for tokens, _ in best] for best in expected]


def test_samples_follow_the_seed_and_not_the_batch(flan):
    def texts(prompts, seed):
        return [h.text for h in flan.complete(prompts, top_k=10, returns=4, seed=seed, max_length=12)[-1]]

    prompt = f"Ask a question: {TEXT}"
    assert texts([prompt], 1) == texts(["Say hello.", "Name a colour.", prompt], 1) != texts([prompt], 2)
    assert len(set(texts([prompt], 1))) > 1
    assert flan.complete([prompt], top_k=1)[0][0].text == flan.complete([prompt])[0][0].text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (dict(top_k=2), {3: 5 / 8, 0: 3 / 8}),
        (dict(top_p=0.85), {3: 10 / 19, 0: 6 / 19, 1: 3 / 19}),
        (dict(top_p=0.1), {3: 1}),
    ],
)
def test_sampling_draws_in_proportion_among_the_top(options, expected):
    scores = torch.tensor([0.3, 0.15, 0.05, 0.5]).log().expand(1, 2000, 4)
    counts = collections.Counter(
        draw(scores, torch.linspace(0, 0.9999, 2000)[None], SearchOptions(**options)).flatten().tolist()
    )
    assert {token: count / 2000 for token, count in counts.items()} == pytest.approx(expected, abs=0.002)


@given(st.lists(st.integers(1, 900), max_size=40), st.integers(1, 9), st.integers(1, 6))
def test_batches_keep_order_and_shrink_when_memory_runs_out(lengths, fits, threads):
    def double(batch):
        if len(batch) > fits:
            raise torch.OutOfMemoryError
        return [2 * item for item in batch]

    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    assert map_batches(double, lengths, int, torch.device("cpu"), 8, 2000, "doubling") == [
        2 * length for length in lengths
    ]
    assert torch.get_num_threads() == threads
    torch.set_num_threads(before)


def test_a_long_prompt_is_read_whole_or_refused_but_never_cut(flan):
    assert "Warsaw" in flan.complete(["It rained all day. " * 120 + TEXT + " Where was Marie Curie born?"])[0][0].text
    with pytest.raises(qg.UserError, match="at most 4096"):
        flan.complete([TEXT * 200])


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("file", ["generation_config.json", "config.json"])
@pytest.mark.parametrize("setting", ["bad_words_ids", "suppress_tokens", "repetition_penalty"])
def test_a_checkpoints_own_rules_are_honoured_as_in_transformers(setting, file, beams, tiny, tmp_path):
    options = dict(beams=beams, returns=1, length_penalty=1.0, no_repeat_ngram=0, max_length=9)
    folder, prompts = shutil.copytree(tiny("t5"), tmp_path / "model"), [TEXT, "Good morning."]

    def written(precision):
        return [list(own[0].tokens) for own in qg.Generator(folder, precision).complete(prompts, **options)]

    free = written("fp32")
    values = {"bad_words_ids": [free[0][:2], free[1][:1]], "suppress_tokens": free[0][:1], "repetition_penalty": 9.0}
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | {setting: values[setting]}))
    theirs = hf.AutoModelForSeq2SeqLM.from_pretrained(tiny("t5")).eval()
    theirs.generation_config.update(**{setting: values[setting]})
    checkpoint = load(folder, Seq2Seq)
    sources = [checkpoint.tokenizer.frame(checkpoint.tokenizer.encode(prompt)) for prompt in prompts]
    assert free != written("fp32") == [own[0][0] for own in reference.generate(theirs, sources, **options)]
    checkpoint.save(tmp_path / "saved")
    assert load(tmp_path / "saved", Seq2Seq).special_tokens == checkpoint.special_tokens


@pytest.mark.parametrize("setting", [{"encoder_no_repeat_ngram_size": 3}, {"sequence_bias": [[[5], -1.0]]}])
def test_a_rule_that_is_not_implemented_is_refused_by_name(setting, tiny, tmp_path):
    folder = shutil.copytree(tiny("t5"), tmp_path / "model")
    (folder / "generation_config.json").write_text(json.dumps(setting))
    with pytest.raises(qg.UserError, match=f"sets {next(iter(setting))}, which is not implemented"):
        qg.Generator(folder)
