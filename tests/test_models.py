import platform

import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from qg.checkpoints.checkpoint import load
from qg.hardware import linear
from qg.hardware.attention import FEW_TOKENS
from qg.models.bert import Bert
from qg.models.seq2seq import Decoding, Seq2Seq
from qg.nn import fast
from qg.nn.attention import Attention
from qg.nn.largest import largest
from qg.nn.layers import dropout
from qg.nn.rows import Rows
from qg.nn.scope import Scope
from qg.nn.shape import Shape
from tests.conftest import FLAN, JUDGE, SECOND_JUDGE, TEXT
from tests.oracles import plain
from tests.oracles.reference import pad

CPU = torch.device("cpu")
SOURCES = [TEXT * 4, "Short.", TEXT[:70]]  # the first is longer than T5's farthest distance
TARGETS = ["Where?", "When did Marie Curie move to Paris to study physics?", "Who was Pierre?"]


def assert_close(ours, theirs, share=1e-4):
    assert (ours - theirs).abs().max() <= share * theirs.abs().max()


def encoded(checkpoint, texts):
    return [checkpoint.tokenizer.frame(checkpoint.tokenizer.encode(text)) for text in texts]


@pytest.mark.parametrize(
    "name", ["google-t5/t5-small", FLAN, "facebook/bart-base", "t5", "mt5", "slovak", "bart", "kobart"]
)
@torch.no_grad()
def test_generator_logits_equal_transformers(name, tiny):
    name = name if "/" in name else tiny(name)
    ours, theirs = load(name, Seq2Seq), hf.AutoModelForSeq2SeqLM.from_pretrained(name).eval()
    sources, targets = encoded(ours, SOURCES), encoded(ours, TARGETS)
    ids, mask = pad(sources, theirs.config.pad_token_id)
    labels, real = pad(targets, -100)
    assert_close(
        ours.model(sources, targets), theirs(input_ids=ids, attention_mask=mask.long(), labels=labels).logits[real]
    )


@pytest.mark.parametrize(
    "name", [JUDGE, SECOND_JUDGE, "FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased", "bert"]
)
@torch.no_grad()
def test_span_logits_equal_transformers(name, tiny):
    name = name if "/" in name else tiny(name)
    ours, theirs = load(name, Bert, new_head=True), hf.AutoModelForQuestionAnswering.from_pretrained(name).eval()
    if "base" in str(name) and "squad" not in str(name):  # each drew a head of its own
        theirs.qa_outputs.load_state_dict(ours.model.span_head.state_dict())
    encode = ours.tokenizer.encode
    sources, starts = zip(
        *(ours.tokenizer.frame_pair(encode(q), encode(c)) for q, c in zip(TARGETS, SOURCES, strict=True)), strict=True
    )
    ids, mask = pad(sources, theirs.config.pad_token_id)
    segments = {"token_type_ids": (torch.arange(ids.shape[1]) >= torch.tensor(starts)[:, None]).long()}
    output = theirs(input_ids=ids, attention_mask=mask.long(), **segments if theirs.config.model_type == "bert" else {})
    assert_close(
        ours.model(sources, starts).mT[mask], torch.stack([output.start_logits, output.end_logits], dim=2)[mask]
    )


@given(st.lists(st.integers(1, 7), min_size=1, max_size=4), st.booleans(), st.booleans())
@torch.no_grad()
def test_attention_equals_the_plain_formula(lengths, causal, training):
    torch.manual_seed(0)
    layer = Attention(Shape(1, 8, 2, 3, 8, "relu", 1e-6, 0.0, 0.0), 0).train(training)
    for weight in layer.parameters():
        weight.normal_()
    x, rows = torch.randn(sum(lengths), 8), Rows(lengths, CPU)
    expected = []
    for sequence in x.split(lengths):
        query, key, value = layer.query_key_value(sequence).view(-1, 3, 2, 3).permute(1, 2, 0, 3)
        heads = [
            plain.attention(query[h], key[h], value[h], 3**-0.5, lambda i, j: j <= i or not causal) for h in range(2)
        ]
        expected.append(layer.output(torch.cat(heads, dim=1)))
    assert_close(layer(x, Scope.backwards(rows, None) if causal else Scope.both_ways(rows)), torch.cat(expected))


@pytest.mark.parametrize("kind", ["slovak", "bart"])
@torch.no_grad()
def test_cached_steps_equal_the_whole_pass_as_beams_reorder_and_passages_leave(kind, tiny):
    torch.manual_seed(1)
    checkpoint = load(tiny(kind), Seq2Seq)
    model, sources = checkpoint.model, encoded(checkpoint, SOURCES)
    decoding, paths = Decoding(model, sources), [[[]] for _ in sources]
    tokens, parents = torch.full((3, 1), model.start_token), torch.zeros(3, 1, dtype=torch.long)
    for step in range(30):
        logits = decoding.step(tokens, parents)
        for source, beams, own in zip(sources, paths, logits, strict=True):
            assert_close(
                own, model([source] * len(beams), [[*path, 0] for path in beams]).view(len(beams), step + 1, -1)[:, -1]
            )
        if step in (11, 20):
            order = [2, 1] if step == 11 else [0]
            decoding.keep(torch.tensor(order))
            sources, paths = [sources[i] for i in order], [paths[i] for i in order]
        parents, tokens = torch.randint(len(paths[0]), (len(paths), 4)), torch.randint(4, 90, (len(paths), 4))
        paths = [
            [[*beams[p], t] for p, t in zip(*row, strict=True)]
            for beams, *row in zip(paths, parents.tolist(), tokens.tolist(), strict=True)
        ]


@pytest.mark.parametrize(("precision", "distance"), [("fp32", 1e-4), ("auto", 0.05), ("bf16", 0.05), ("int8", 0.25)])
@torch.no_grad()
def test_each_precision_stays_near_fp32(precision, distance):
    checkpoint = load(FLAN, Seq2Seq)
    inputs = encoded(checkpoint, [f"Ask a question: {TEXT}"]), encoded(checkpoint, TARGETS[1:2])
    exact = checkpoint.model(*inputs).softmax(1)
    fast.speed_up(checkpoint.model, precision, CPU)
    assert (checkpoint.model(*inputs).float().softmax(1) - exact).abs().max() < distance


@pytest.mark.parametrize("precision", ["auto", "bf16", "int8"])
@torch.no_grad()
def test_a_few_tokens_get_nearly_the_logits_that_they_get_among_many(precision):
    checkpoint = load(FLAN, Seq2Seq)
    fast.speed_up(checkpoint.model, precision, CPU)
    sources, targets = encoded(checkpoint, [f"Ask a question: {TEXT}"]), encoded(checkpoint, ["Who was she?"])
    assert len(targets[0]) <= FEW_TOKENS < 4 * len(targets[0])
    few, many = (checkpoint.model(sources * n, targets * n).float().softmax(1) for n in (1, 4))
    assert (few - many[: len(few)]).abs().max() < 0.1


@pytest.mark.parametrize("stand_in", [linear.CastLinear, linear.PackedLinear, linear.HalfLinear])
def test_each_stand_in_for_a_linear_layer_computes_the_same(stand_in):
    if stand_in is not linear.CastLinear and platform.machine() != "x86_64":
        pytest.skip("its kernel is for x86 processors")
    torch.manual_seed(0)
    x, weight, bias = torch.randn(5, 48), torch.randn(32, 48), torch.randn(32)
    torch.testing.assert_close(stand_in(weight, bias)(x), x @ weight.T + bias, atol=0.02, rtol=0)


@given(st.integers(1, 3), st.integers(1, 700), st.integers(1, 40))
def test_largest_equals_topk(rows, columns, k):
    torch.manual_seed(columns)
    values, offsets = torch.randn(2, rows, columns), torch.randn(2, rows)
    sums, row, column = largest(values, k, offsets)
    expected = (values + offsets[:, :, None]).flatten(1).topk(min(k, rows * columns))
    assert torch.equal(sums, expected.values) and torch.equal(row * columns + column, expected.indices)


def test_dropout_drops_its_share_follows_the_seed_and_passes_gradients_through_the_same_mask():
    x = torch.ones(501, 999, requires_grad=True)
    torch.manual_seed(3)
    first, second = dropout(x, 0.1, True), dropout(x, 0.1, True)
    torch.manual_seed(3)
    assert torch.equal(first, dropout(x, 0.1, True)) and not torch.equal(first, second)
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert first.mean().item() == pytest.approx(1, abs=0.003)
    first.sum().backward()
    assert torch.equal(x.grad, first.detach())
