import functools
import itertools
import math
import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg import Passage, Question
from qg.tokenizers.files import load_tokenizer
from qg.training.batches import Plan
from qg.training.corpus import clean, split_by_article
from qg.training.corruptions import infill, unspace
from qg.training.objectives import Example, Item
from qg.training.optimizer import learning_rate_share
from qg.training.options import Options, resolve
from qg.training.run import make_items
from qg.training.setup import prepare
from tests.conftest import TEXT, paragraphs

PASSAGE = Passage(TEXT, [Question("Where was Curie born?", "Warsaw", 24), Question("When was she born?", "1867", 34)])


def check_infilling(tokens, seed):
    damaged = infill(tokens, -1, random.Random(seed))
    assert len(tokens) - sum(token != -1 for token in damaged) == math.ceil(0.3 * len(tokens))
    # Each mask stands for one run of tokens, perhaps empty, and the rest is untouched.
    pattern = "".join("(?:<\\d+>)*" if token == -1 else f"<{token}>" for token in damaged)
    assert re.fullmatch(pattern, "".join(f"<{token}>" for token in tokens))
    assert not any(a == b == -1 for a, b in itertools.pairwise(damaged))
    return damaged


@given(st.lists(st.integers(0, 9), max_size=60), st.integers())
def test_infilling_masks_three_tenths_in_spans(tokens, seed):
    assert check_infilling(tokens, seed) == infill(tokens, -1, random.Random(seed))


def test_span_lengths_have_mean_three():
    assert 0.3 * 30000 / infill(range(30000), -1, random.Random(0)).count(-1) == pytest.approx(3, abs=0.1)


@given(st.text(" \t가나다ab?"))
def test_spacing_removes_spaces_and_nothing_else(text):
    assert unspace(text) == re.sub(r"\s", "", text)


def test_corruptions_on_real_korean_questions(tiny):
    tokenizer, ends = load_tokenizer(tiny("kobart"), "bart"), Counter()
    questions = [qa["question"] for p in paragraphs("korean/KorQuAD_v1.0_dev.json") for qa in p["qas"]]
    for seed, question in enumerate(questions):
        tokens = tokenizer.encode(question)
        damaged = check_infilling(tokens, seed)
        ends.update(first=damaged[0] == -1, last=damaged[-1] == -1)
        assert " " not in tokenizer.decode(tokenizer.encode(unspace(question))) or "BI" in question  # an "emoticon"
    assert ends["first"] / len(questions) == pytest.approx(ends["last"] / len(questions), abs=0.03)  # no end is spared


@pytest.fixture
def shown(tiny):
    """Each example of a passage as (source, target, objective) in readable tokens."""

    def examples(kind, passage=PASSAGE, **settings):
        options = Options(model=str(tiny(kind)), **settings)
        checkpoint = prepare(options)
        found = [
            e for item in make_items(checkpoint, [passage], options, Counter()) for e in item.examples(random.Random(0))
        ]
        assert all(len(example.source) <= (options.window or 512) for example in found)

        def text(ids):
            return "".join(map(checkpoint.tokenizer.piece, ids)).strip()

        if options.task == "span-qa":
            return [text(e.source[e.target[0] : e.target[1] + 1]) for e in found]
        return [(text(e.source), text(e.target), e.objective) for e in found]

    return examples


def test_the_slovak_papers_layout(shown):
    assert shown("t5", task="questions") == [
        (f"generate questions: {TEXT}<sep></s>", "Where was Curie born?<sep> When was she born?<sep></s>", 0)
    ]


def test_the_korean_papers_layouts(shown):
    passage = Passage("세종은 한글을 만들었다.", [Question("누가 한글을 처음 만들었는가?", "세종", 0)])
    assert shown("kobart", passage, task="answer-aware", layout="paper") == [
        ("세종은 한글을 만들었다.<unused0> 세종", "누가 한글을 처음 만들었는가?</s>", 0)
    ]
    infilled, spaced = shown("kobart", passage, task="post-train")
    assert re.fullmatch("세종은 한글을 만들었다.<unused0>.*<mask>.*</s>", infilled[0]) and infilled[2] == 0
    assert spaced == ("세종은 한글을 만들었다.<unused0> 누가한글을처음만들었는가?</s>", infilled[1], 1)


@pytest.mark.parametrize(("kind", "mask"), [("t5", "<extra_id_0>"), ("bart", "<mask>")])
def test_each_objective_can_be_switched_off_and_the_question_survives_a_long_context(kind, mask, shown):
    long = Passage(TEXT * 30, PASSAGE.questions[:1])
    ((infilled, _, _),), ((spaced, _, _),) = (
        shown(kind, long, task="post-train", window=64, **{off: False}) for off in ("spacing", "infilling")
    )
    assert mask in infilled and spaced.endswith("WherewasCurieborn?</s>")


def test_pairs_teaches_three_tasks(shown):
    examples = shown("t5", task="pairs")
    assert [source.split(":")[0] for source, _, _ in examples] == [
        "generate questions",
        *["generate question for"] * 2,
        "extract answers",
    ]
    assert examples[-1][:2] == (
        "extract answers: Marie Curie was born in Warsaw in 1867.</s>",
        "Warsaw<sep> 1867<sep></s>",
    )


def test_a_long_paragraphs_questions_go_with_their_piece(shown):
    text = "Nothing happens here at all. " * 30 + TEXT
    ((source, target, _),) = shown(
        "t5", Passage(text, [Question("Which element?", "radium", text.index("radium"))]), task="questions", window=64
    )
    assert "radium" in source and target.startswith("Which element?")


def test_span_windows_point_at_the_answer_or_at_no_answer(shown):
    text = "Nothing happens here at all. " * 30 + TEXT
    passage = Passage(
        text, [Question("Which element?", "radium", text.index("radium")), Question("Why?", unanswerable=True)]
    )
    targets = Counter(shown("roberta", passage, task="span-qa", window=64))
    assert targets.keys() == {"radium", "<s>"} and targets["<s>"] > 8


def test_cleaning_repairs_and_counts():
    questions = [
        Question("a?", "Warsaw", 20),
        Question("b?", "Rome", 0),
        Question("c?", unanswerable=True),
        Question("", "Paris"),
        Question("d?", "paris"),
    ]
    tally = Counter()
    (passage,) = clean([Passage(TEXT, questions[:2]), Passage(TEXT, questions[2:])], "pairs", tally)
    assert [(q.answer, q.answer_start) for q in passage.questions] == [("Warsaw", 24), ("Paris", TEXT.index("Paris"))]
    assert sorted(reason.split(":")[0] for reason in tally.elements()) == ["repaired", "skipped", "skipped", "skipped"]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=60))
def test_no_article_is_on_both_sides_of_the_split(titles):
    passages = [Passage(str(n), PASSAGE.questions, title=str(title)) for n, title in enumerate(titles)]
    training, validation = split_by_article(passages)
    assert training and len(training) + len(validation) == len(passages) and bool(validation) == (len(passages) > 1)
    assert len(set(titles)) == 1 or not {p.title for p in training} & {p.title for p in validation}


@given(st.integers(1, 150), st.integers(1, 5), st.integers(1, 4), st.integers(0, 2))
def test_an_epoch_holds_every_item_once(count, ranks, batch_size, epoch):
    items = [Item(n % 7, functools.partial(lambda n, _: [Example([n], [])], n)) for n in range(count)]
    plan = Plan(items, ranks * batch_size, seed=0)
    steps = range(epoch * plan.steps_per_epoch, (epoch + 1) * plan.steps_per_epoch)
    seen = [
        e.source[0]
        for step in steps
        for rank in range(ranks)
        for batch in plan.batches(step, rank, ranks, batch_size)
        for e in batch
    ]
    assert sorted(seen) == list(range(count))


@given(st.integers(1, 400), st.sampled_from(["linear", "cosine"]), st.sampled_from([0, 0.1, 0.9]))
def test_the_rate_climbs_once_and_falls_once(steps, schedule, warmup):
    rates = [learning_rate_share(step, steps, Options(schedule=schedule, warmup=warmup)) for step in range(steps)]
    peak = rates.index(1.0)
    assert (
        min(rates) > 0 and rates[:peak] == sorted(rates[:peak]) and rates[peak:] == sorted(rates[peak:], reverse=True)
    )


def test_recipes_hold_the_papers_settings_and_flags_override_them():
    slovak, korean = resolve("slovak"), resolve("korean", epochs=2)
    assert (slovak.step_size(1), slovak.learning_rate, slovak.epochs, slovak.task) == (64, 1e-5, 7, "questions")
    assert (korean.step_size(1), korean.learning_rate, korean.epochs, korean.schedule, korean.post_trains) == (
        16,
        3e-5,
        2,
        "cosine",
        True,
    )
