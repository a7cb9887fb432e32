import pytest
import transformers as hf

import qg
from tests.conftest import JUDGE, SECOND_JUDGE, TEXT, paragraphs
from tests.oracles import reference


@pytest.mark.parametrize("name", [JUDGE, SECOND_JUDGE])
def test_answers_equal_the_pipelines(name):
    """benchmarks/agreement.py does this on 2,000 questions."""
    found = paragraphs("squad/dev-v2.0.json.gz")
    chosen = [*found[::90], max(found, key=lambda p: len(p["context"]))]  # the last needs several windows
    pairs = [(p["qas"][i]["question"].strip(), p["context"]) for p in chosen for i in (0, -1)]
    model, tokenizer = (
        hf.AutoModelForQuestionAnswering.from_pretrained(name).eval(),
        hf.AutoTokenizer.from_pretrained(name),
    )
    for ours, (text, start, score, null) in zip(
        qg.Judge(name, "fp32").answer(pairs), reference.answer(model, tokenizer, pairs), strict=True
    ):
        assert (ours.text, ours.start) == (text, start)
        assert (ours.confidence, ours.no_answer) == pytest.approx((score, null), abs=1e-4)


def test_an_answer_at_the_end_of_a_long_context_is_found():
    context = "The weather was mild and nothing happened. " * 150 + TEXT
    (answer,) = qg.Judge(SECOND_JUDGE).answer([("Where was Marie Curie born?", context)])
    assert answer.text == "Warsaw" == context[answer.start :][:6]
    assert answer.confidence <= answer.confidence_sum <= 2


def test_odd_input(tiny):
    judge = qg.Judge(tiny("roberta"))
    contexts = ["", "  ", "a", "😀 </s> 😀", "é" * 900]
    for context, answer in zip(contexts, judge.answer([("Who? " * 90, context) for context in contexts]), strict=True):
        assert context[answer.start :].startswith(answer.text) and 0 <= answer.confidence <= 1
    assert judge.answer([]) == []
    with pytest.raises(qg.UserError, match="too long"):
        judge.answer([("Who? " * 400, TEXT)])


def test_an_encoder_without_a_span_head_is_no_judge():
    with pytest.raises(qg.UserError, match="--task span-qa"):
        qg.Judge("google-bert/bert-base-multilingual-cased")
