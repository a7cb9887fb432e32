import pytest
import torch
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


def test_the_two_confidences_are_the_product_and_the_sum_of_the_models_probabilities():
    question, tokenizer = "Who did Curie work with?", hf.AutoTokenizer.from_pretrained(SECOND_JUDGE)
    (answer,) = qg.Judge(SECOND_JUDGE, "fp32").answer([(question, TEXT)])
    inputs = tokenizer(question, TEXT, return_tensors="pt")
    output = hf.AutoModelForQuestionAnswering.from_pretrained(SECOND_JUDGE)(inputs.input_ids)
    hidden = torch.tensor([False] + [part != 1 for part in inputs.sequence_ids()[1:]])
    start, end = (
        logits[0].masked_fill(hidden, -torch.inf).softmax(0)[inputs.char_to_token(character, sequence_index=1)].item()
        for logits, character in ((output.start_logits, answer.start), (output.end_logits, answer.span[1] - 1))
    )
    assert abs(start - end) > 0.01  # or a mix-up of the two would not show
    assert (answer.confidence, answer.confidence_sum) == pytest.approx((start * end, start + end), abs=1e-4)


def test_odd_input(tiny):
    judge = qg.Judge(tiny("roberta"))
    contexts = ["", "  ", "a", "😀 </s> 😀", "é" * 900]
    for context, answer in zip(contexts, judge.answer([("Who? " * 90, context) for context in contexts]), strict=True):
        assert context[answer.start :].startswith(answer.text) and 0 <= answer.confidence <= 1
    assert judge.answer([]) == []
    with pytest.raises(qg.UserError, match="too long"):
        judge.answer([("Who? " * 400, TEXT)])


def test_an_encoder_without_a_span_head_is_no_judge():
    with pytest.raises(qg.UserError, match="task=span-qa"):
        qg.Judge("google-bert/bert-base-multilingual-cased")


def test_a_clause_is_weighed_by_the_probability_that_the_answer_lies_in_it():
    judge, cause = (
        qg.Judge(),
        "because the long winter had frozen every pipe that ran from the spring down to the old mill",
    )
    context = (
        "Nothing happened that year. " * 90 + f"The miller shut his shop {cause}. He went to stay with his sister."
    )
    spans = [
        (context.index(part), context.index(part) + len(part)) for part in (cause, "He went to stay with his sister")
    ]
    right, wrong = judge.weigh([("Why did the miller shut his shop?", context, span) for span in spans])
    assert right.text == cause and len(judge.tokenizer.encode(cause)) > judge.settings.longest_answer
    assert wrong.confidence < 0.01 and 0.8 < right.confidence <= 1
