"""Which references each prediction is scored against."""

import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qg.errors import UserError
from qg.evaluation.comparison import word_metric
from qg.evaluation.matching import match
from qg.evaluation.metrics.tokens import Tokens
from qg.evaluation.placing import QuestionFile
from qg.records import Passage, Question
from tests.conftest import write_lines

TIDE, MOON = "The tide turns at noon in Brest.", "Luna 2 reached the Moon in 1959."
ROWS = [
    {"id": "a", "context": TIDE, "question": "When does the tide turn?", "answer": "noon"},
    {"id": "b", "context": TIDE, "question": "Which port has slack water?", "answer": "Brest"},
    {"id": "c", "context": MOON, "question": "What probe got there first?", "answer": "Luna 2"},
    {"id": "d", "context": MOON, "question": "In how late a year came success?", "answer": "1959"},
]
ASKED = [row["question"] for row in ROWS]


def only(*keys, rows=ROWS):
    return [{key: row[key] for key in ("question", *keys)} for row in rows]


@pytest.fixture
def evaluate(cli, tmp_path):
    """A list is written as JSON Lines, text that begins with a header as CSV, and other text as it is."""

    def file(name, content):
        if isinstance(content, list):
            return write_lines(tmp_path / f"{name}.jsonl", content)
        path = tmp_path / f"{name}.{'csv' if content.startswith('question') else 'txt'}"
        path.write_text(content)
        return path

    def run(*systems, references=ROWS, more=()):
        files = [file(f"system{n}", content) for n, content in enumerate(systems)]
        return cli("evaluate", *files, "--references", file("gold", references), "--metrics=rouge_2", "--json", *more)

    return run


def scores(outcome):
    return [round(system["metrics"]["rouge_2"]) for system in json.loads(outcome.ok())["systems"]]


def words(outcome):
    return [system["matching"] for system in json.loads(outcome.ok())["systems"]]


@pytest.mark.parametrize("name", ["prediction", "Generated question", "hypothesis"])
def test_the_prediction_is_scored_and_not_the_question_beside_it(name, evaluate):
    assert scores(evaluate(f"question,{name}\n{ASKED[0]},Pears pears?\n", references=ASKED[0])) == [0]
    assert scores(evaluate([row | {name: "Pears pears?"} for row in ROWS])) == [0]
    assert scores(evaluate([{"context": TIDE, "qas": [row | {name: "Pears?"} for row in ROWS[:2]]}])) == [0]


def test_one_file_may_hold_both_sides_but_not_two_predictions(evaluate):
    both = [
        {"prediction": ASKED[0], "references": ASKED[:2], "id": 1},
        {"prediction": "No?", "reference": "Yes?", "id": 2},
    ]
    assert scores(evaluate(both, references=both)) == [50]
    assert "could each be the question" in evaluate([ROWS[0] | {"prediction": "A?", "generated": "B?"}]).mistake


@pytest.mark.parametrize("spell", [str, str.upper, " {}. ".format])
def test_the_spelling_of_an_answer_does_not_change_the_protocol(spell, evaluate):
    crossed = [row | {"question": ROWS[n ^ 1]["question"]} for n, row in enumerate(only("context", "answer"))]
    crossed[0]["answer"] = spell(crossed[0]["answer"])
    outcome = evaluate(crossed[::-1])
    assert scores(outcome) == [0] and "by answer, and each is scored against its own reference" in words(outcome)[0]


def test_answers_that_only_mostly_agree_are_refused_until_the_user_chooses(evaluate):
    rows = only("context", "answer")
    rows[2]["answer"] = "a Soviet probe"
    assert "line 3: mend its answer or, if the system chose its own, add --match passage" in evaluate(rows).mistake
    assert scores(evaluate(rows, more=["--match=passage"])) == [100]


def test_all_systems_are_scored_under_one_protocol(evaluate):
    lines = "\n".join(ASKED[n ^ 1] for n in range(4))
    assert scores(evaluate(lines, ROWS[::-1])) == [0, 100]
    outcome = evaluate(lines, only("context"))
    assert scores(outcome) == [100, 100] and all("all the references of its passage" in own for own in words(outcome))


@pytest.mark.parametrize("empty", ["", "  ", None])
@pytest.mark.parametrize("keys", [["id"], ["context", "answer"], ["context"], []])
def test_an_empty_prediction_scores_0(keys, empty, evaluate):
    rows = only(*keys)
    rows[1]["question"] = empty
    outcome = evaluate(rows)
    assert scores(outcome) == [75] and "3 predictions met 4 references" in words(outcome)[0]
    assert "1 missing or empty, and scored 0" in words(outcome)[0]


@pytest.mark.parametrize(("keys", "score"), [(["id"], 50), (["context", "answer"], 50), (["context"], 67)])
def test_a_missing_prediction_scores_0(keys, score, evaluate):
    assert scores(evaluate(only(*keys)[:2])) == [score]  # by passage, the other passage counts as one


def test_ids_that_are_only_numbering_do_not_outweigh_the_text(evaluate):
    def numbered(order):
        return [{"id": n, "context": ROWS[at]["context"], "questions": [ASKED[at]]} for n, at in enumerate(order, 1)]

    assert scores(evaluate(numbered([2, 0]), references=numbered([0, 2]))) == [100]
    other = [{"id": 1, "context": "Quite another text.", "questions": ["Who?"]}]
    assert "do not have the passage" in evaluate(other, references=numbered([0, 2])).mistake
    renumbered = [row | {"id": id} for row, id in zip(ROWS, "cdab", strict=True)]
    assert "the id 'c' goes with another passage in each" in evaluate(renumbered).mistake
    assert scores(evaluate(renumbered, more=["--match=answer"])) == [100]


def test_one_missing_id_does_not_turn_the_rest_into_lines(evaluate):
    assert "line 4 has no id" in evaluate([*only("id")[2::-1], only()[3]], references=only("id")).mistake
    assert "has no id" in evaluate([*only("id", "context")[:3], only("context")[3]]).mistake
    assert "has another id" in evaluate(only("id")[::-1], references=[*only("id")[:3], only()[3]]).mistake


@pytest.mark.parametrize("header", ["", "question\n"])
def test_a_blank_line_is_an_empty_question_or_a_gap_and_never_a_guess(header, evaluate):
    def lines(*numbers):
        return header + "".join("\n" if n is None else f"{ASKED[n]}\n" for n in numbers)

    assert scores(evaluate(lines(0, None, 2, 3), references=lines(0, 1, 2, 3))) == [75]
    assert scores(evaluate(lines(0, 1, 2, None), references=lines(0, 1, 2, 3))) == [75]
    assert scores(evaluate(lines(0, None, 1, None, 2, None, None), references=lines(0, 1, 2))) == [100]
    assert "blank lines in different places" in evaluate(lines(0, None, 2, 3), references=lines(0, 1, 2, None)).mistake


def test_lines_are_checked_against_whatever_else_they_say(evaluate):
    assert "line 1 has another answer" in evaluate(only("answer")[::-1]).mistake


def test_a_prediction_for_an_unanswerable_question_is_left_out_and_counted(evaluate):
    references = [{"context": TIDE, "qas": ROWS[:1]}, {"context": MOON, "qas": [ROWS[2] | {"is_impossible": True}]}]
    outcome = evaluate(only("context")[::2], references=references)
    assert scores(outcome) == [100] and "1 left out" in words(outcome)[0]


texts = st.lists(st.sampled_from("who what when built found the tide moon probe".split()), min_size=1, max_size=5)
items = st.tuples(st.sampled_from([TIDE, MOON]), st.sampled_from(["noon", "Brest", "Luna 2"]), texts, texts)


@settings(max_examples=400)
@given(st.lists(items, min_size=1, max_size=6), st.sets(st.sampled_from(["context", "answer"])), st.data())
def test_shuffling_dropping_an_id_or_changing_letter_case_never_raises_a_score(items, fields, data):
    def passage(number, context, answer, text):
        return Passage(context, [Question(" ".join(text), answer, id=f"q{number}")], f"q{number}")

    references = QuestionFile("gold", [passage(n, c, a, text) for n, (c, a, text, _) in enumerate(items)])
    given = [
        passage(n, c if "context" in fields else "", a if "answer" in fields else None, text)
        for n, (c, a, _, text) in enumerate(items)
    ]

    def score(passages):
        (found,) = match([QuestionFile("ours", passages)], [references])
        predictions, own = [m.prediction.question for m in found.matches], [m.references for m in found.matches]
        return word_metric("rouge_l")(predictions, own, Tokens(False, True)).value

    def changed(passage, spell, has_id):
        (q,) = passage.questions
        id = spell(q.id) if has_id else None
        return Passage(
            spell(passage.context), [Question(spell(q.question), q.answer and spell(q.answer), id=id)], id or ""
        )

    spellings = data.draw(st.lists(st.sampled_from([str, str.upper, str.lower]), min_size=6, max_size=6))
    shuffled = data.draw(st.permutations(given))
    assert score([changed(p, spell, True) for p, spell in zip(shuffled, spellings, strict=False)]) == pytest.approx(
        score(given)
    )
    dropped = data.draw(st.sampled_from(given))
    with contextlib.suppress(UserError):
        without = [changed(p, spell, p is not dropped) for p, spell in zip(shuffled, spellings, strict=False)]
        assert score(without) <= score(given) + 1e-9
