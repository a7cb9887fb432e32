import functools
import random
import subprocess
import sys

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from qg.errors import UserError
from qg.evaluation.comparison import word_metric
from qg.evaluation.metrics import judged
from qg.evaluation.metrics.porter import stem
from qg.evaluation.metrics.scores import Scores, interval, paired_p_value
from qg.evaluation.metrics.spans import answer_match
from qg.evaluation.metrics.tokens import Tokens
from qg.evaluation.ratings import krippendorff_alpha
from qg.records import Answer
from qg.text import words
from tests.conftest import ROOT, paragraphs

ENGLISH = Tokens(characters=False, english=True)


class NoSynonyms:
    def synsets(self, word):
        return []


@functools.cache
def questions(name="squad/dev-v1.1.json.gz"):
    """One of people's questions about each paragraph as the prediction, and two others as its references."""
    found = [[qa["question"] for qa in p["qas"][:3]] for p in paragraphs(name) if len(p["qas"]) >= 3]
    return [own[0] for own in found], [own[1:] for own in found]


def score(name, predictions, references, tokens=ENGLISH):
    return word_metric(name)(predictions, references, tokens)


@pytest.mark.parametrize(
    ("name", "characters"),
    [("squad/dev-v1.1.json.gz", False), ("korean/KorQuAD_v1.0_dev.json", False), ("xquad/xquad.zh.json.gz", True)],
)
@pytest.mark.parametrize("count", [1, 2])
def test_bleu_equals_sacrebleu(name, characters, count):
    predictions, references = questions(name)
    references = [own[:count] for own in references]
    expected = sacrebleu.corpus_bleu(
        predictions, list(zip(*references, strict=True)), lowercase=True, tokenize="char" if characters else "13a"
    )
    assert score("bleu4", predictions, references, Tokens.suited_to(predictions)).value == pytest.approx(
        expected.score, abs=1e-9
    )


lines = st.lists(st.sampled_from([*"ab1.,-' ?\n", " ", " a ", " b ", "&amp;", "É"]), max_size=25).map("".join)


@given(st.lists(st.tuples(lines, lines), min_size=1, max_size=3))
def test_bleu_equals_sacrebleu_on_any_text(pairs):
    predictions, references = zip(*pairs, strict=True)
    assert all(
        list(ENGLISH.with_punctuation(text)) == Tokenizer13a()(text.lower().rstrip()).split() for text in predictions
    )
    expected = sacrebleu.corpus_bleu(predictions, [references], lowercase=True).score
    assert score("bleu4", predictions, [[text] for text in references]).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("variant", ["L", "1", "2"])
def test_rouge_equals_rouge_score_on_english(variant):
    items = [(text, own) for text, own in zip(*questions(), strict=True) if (text + "".join(own)).isascii()]
    expected = [
        RougeScorer([f"rouge{variant}"]).score_multi(own, text)[f"rouge{variant}"].fmeasure for text, own in items
    ]
    assert score(f"rouge_{variant.lower()}", *zip(*items, strict=True)).statistics[:, 0] == pytest.approx(expected)


def test_meteor_equals_nltk_at_the_same_stages():
    def split(text):
        return Tokenizer13a()(text).split()

    expected = [
        meteor_score([split(r) for r in own], split(text), wordnet=NoSynonyms())
        for text, own in zip(*questions(), strict=True)
    ]
    assert score("meteor", *questions()).statistics[:, 0] == pytest.approx(expected)


def test_the_stemmer_equals_nltks():
    vocabulary = {word for p in paragraphs("squad/dev-v1.1.json.gz") for word in words(p["context"])}
    oracle = PorterStemmer()
    assert [word for word in sorted(vocabulary) if stem(word) != oracle.stem(word)] == []


@pytest.mark.parametrize(
    ("model", "file", "layer"),
    [
        ("FacebookAI/roberta-base", "squad/dev-v1.1.json.gz", 10),
        ("google-bert/bert-base-multilingual-cased", "korean/KorQuAD_v1.0_dev.json", 9),
    ],
)
def test_bertscore_equals_bert_score(model, file, layer):
    import bert_score

    from qg.evaluation.metrics.bertscore import bertscore, load_encoder

    predictions, references = (part[:20] for part in questions(file))
    ours = bertscore(predictions, references, load_encoder(None, None, "squad" in file, "cpu"))
    # bert-score asks RoBERTa's tokenizer for a leading space in a way that transformers 5 ignores.
    scorer = bert_score.BERTScorer(model_type=model, num_layers=layer)
    if "roberta" in model:
        scorer._tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
    assert ours.statistics[:, 0] == pytest.approx(scorer.score(predictions, references)[2].tolist(), abs=1e-4)


def test_rouge_s_on_lins_example():
    found = score(
        "rouge_s",
        ["police kill the gunman", "the gunman kill police", "the gunman police killed"],
        [["police killed the gunman"]] * 3,
    )
    assert found.statistics[:, 0] == pytest.approx([3 / 6, 1 / 6, 2 / 6])


def test_qbleu_on_a_worked_example():
    # Names: {titanic} on both sides, 1. Question words: {who} on both, 1. Function words: none against three, 0.
    # Content: {directed} against {director}, 0. BLEU-1: 3 of 4 tokens, with a reference of 7.
    expected = 0.66 * (0.41 + 0.20) + 0.34 * 3 / 4 * np.exp(1 - 7 / 4)
    assert score("qbleu", ["Who directed Titanic?"], [["Who was the director of Titanic?"]]).value == pytest.approx(
        100 * expected
    )
    # Names: {curie} against {marie, curie}: BLEU-1 is 1/e one way and 1/2 the other. The other classes agree.
    names = 2 * (1 / np.e) * 0.5 / (1 / np.e + 0.5)
    expected = 0.66 * (0.41 * names + 0.59) + 0.34 * np.exp(1 - 5 / 4)
    assert score("qbleu", ["Who was Curie?"], [["Who was Marie Curie?"]]).value == pytest.approx(100 * expected)


@pytest.mark.parametrize(
    ("text", "unrelated"),
    [
        ("바그너는 1989 년에 무엇을 쓰고자 했는가?", "서울의 인구가 1989 이후 줄어든 까닭은 뭘까?"),
        ("Kam sa Ľubomír Šťastný v máji presťahoval?", "Koľko ďatľov žije pri potoku?"),
        ("भारत की राजधानी कौन सा शहर है?", "गंगा नदी कहाँ से निकलती थी?"),
        ("中国的首都是哪个城市？", "谁发明了造纸术？"),
        ("เมืองหลวงของไทยคืออะไร", "ฝนตกบ่อยแค่ไหน"),
    ],
)
@pytest.mark.parametrize("mode", ["auto", "char"])
def test_any_script_scores_full_marks_for_itself_only(text, unrelated, mode):
    tokens = Tokens.suited_to([text], mode)
    for name in ("bleu4", "rouge_l", "rouge_2", "rouge_s", "meteor"):
        assert score(name, [text], [[text]], tokens).value == pytest.approx(100, abs=0.2 if name == "meteor" else 1e-9)
        assert score(name, [unrelated], [[text]], tokens).value < 45
    with pytest.raises(UserError, match="means nothing"):
        score("qbleu", [text], [[text]], tokens)


def test_english_is_told_from_its_neighbours():
    assert Tokens.suited_to(questions()[0]).english
    assert not any(Tokens.suited_to(questions(f"xquad/xquad.{code}.json.gz")[0]).english for code in ("de", "ro", "ru"))


def test_intervals_and_p_values_agree_with_theory():
    generator = random.Random(0)
    first = np.array([generator.random() for _ in range(400)])
    noise = np.array([generator.gauss(0, 0.1) for _ in first])
    second = (
        first + (noise - noise.mean()) / noise.std() * 0.1 + 1.96 * 0.1 / 20
    )  # a difference of 1.96 standard errors
    a, b = Scores.mean("", first), Scores.mean("", second)
    low, high = interval(a.resampled(4000, 0))
    assert high - low == pytest.approx(100 * 2 * 1.96 * first.std() / 20, rel=0.06)
    assert paired_p_value(b.value - a.value, b.resampled(4000, 0) - a.resampled(4000, 0)) == pytest.approx(
        0.05, abs=0.012
    )
    assert paired_p_value(0, a.resampled(99, 0) - a.resampled(99, 0)) == 1


def test_agreement_equals_nltks_alpha():
    from nltk.metrics.agreement import AnnotationTask
    from nltk.metrics.distance import interval_distance

    items = [[1, 2, 1], [3, 3, 4], [5, 4], [2, 2, 2], [4, 5, 5], [1, 3]]
    task = AnnotationTask(
        [(rater, item, mark) for item, marks in enumerate(items) for rater, mark in enumerate(marks)], interval_distance
    )
    assert krippendorff_alpha([*items, [3]]) == pytest.approx(task.alpha())


def test_distinct_counts_confident_spans_that_do_not_overlap():
    spans = [(0, 20, 0.9), (0, 5, 0.9), (5, 5, 0.9), (7, 2, 0.9), (30, 5, 0.5)]
    assert (
        judged.distinct_answerable([[Answer("x" * size, start, p, 1.0, 0) for start, size, p in spans], []], "").value
        == 1
    )


@pytest.mark.parametrize(
    ("answer", "truths", "expected"),
    [
        ("The Cat!", ["dog", "cat"], (1, 1)),
        ("big cat", ["cat"], (0, 2 / 3)),
        ("", [], (1, 1)),
        ("cat", [], (0, 0)),
        ("교향곡을", ["《교향곡》"], (0, 6 / 7)),
    ],
)
def test_answers_are_scored_as_squad_and_korquad_score_them(answer, truths, expected):
    assert answer_match(answer, truths) == pytest.approx(expected)


def test_word_metrics_and_help_load_no_torch(tmp_path):
    (tmp_path / "a.txt").write_text("What is the time?\n")
    for arguments in (
        ["evaluate", "a.txt", "--references", "a.txt"],
        *([name, "--help"] for name in ("generate", "evaluate", "train")),
    ):
        command = [sys.executable, "-X", "importtime", str(ROOT / f"{arguments[0]}.py"), *arguments[1:]]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stdout and " torch\n" not in done.stderr


@pytest.mark.parametrize("name", ["rouge_l", "rouge_2", "rouge_s", "meteor"])
@given(st.lists(st.lists(st.sampled_from("who what runs running ran the dog dogs ?".split()), max_size=7), min_size=18))
def test_a_large_pool_gives_the_best_of_its_references(name, texts):
    texts, tokens = [" ".join(text) for text in texts], Tokens(characters=False, english=True)
    predictions, pool = texts[:4], texts[4:]
    pooled = word_metric(name)(predictions, [pool] * 4, tokens).statistics[:, 0]
    best = [max(word_metric(name)([text], [[reference]], tokens).value for reference in pool) for text in predictions]
    assert 100 * pooled == pytest.approx(best)
