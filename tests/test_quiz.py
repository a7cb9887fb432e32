"""qg-quiz: what it picks, how it asks, and its critic. The texts were written for these tests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qg
from qg.text import grouped
from recipes.critic import SOUND, auc, labelled
from recipes.written import LABELS, is_held_out, written
from tests.conftest import shared

LESSON = [
    "Last spring my neighbour Tom drove his green van to the coast, where he bought two sandwiches and a newspaper.",
    "The breaking down of rock where it stands is called weathering. Frost splits rock because water expands when it "
    "freezes in the cracks.",
    "Erosion is the carrying away of the loosened pieces by water, wind or ice. Deposition is the dropping of those "
    "pieces where the current slows.",
    "Over time the layers are pressed together, a process known as compaction. Cementation is the gluing of the grains "
    "by dissolved minerals.",
]
TERMS = {"weathering", "erosion", "deposition", "compaction", "cementation"}


@pytest.fixture(scope="module")
def generator():
    return qg.Generator("qg-quiz")


@pytest.fixture(scope="module")
def quiz(generator):
    return generator.generate([qg.Passage(text, title="How rock changes") for text in LESSON], total=5)


def test_a_quiz_asks_about_the_key_terms_and_the_cause_and_not_the_anecdote(quiz):
    said = [f"{q.question} {q.answer}".lower() for passage in quiz for q in passage.questions]
    assert len(said) == 5 and not quiz[0].questions
    assert sum(any(term in item for item in said) for term in TERMS) >= 4
    assert any(item.startswith("why") and "water expands" in item for item in said)


def test_every_item_is_a_span_and_has_passed_the_critic(quiz):
    for passage in quiz:
        assert all(passage.context[slice(*q.span)] == q.answer and 0.5 <= q.quality <= 1 for q in passage.questions)


def test_the_critic_tells_held_out_mistakes_from_sound_items():
    shared("textbooks")
    items = labelled(held_out=True)
    scores = qg.Critic().score((question.question, question.answer, context) for question, context, _ in items)
    by_soundness = grouped(zip(scores, items, strict=True), lambda pair: pair[1][2] in SOUND)
    sound, unsound = ([score for score, _ in by_soundness[side]] for side in (True, False))
    assert 0 <= min(scores) < max(scores) <= 1 and auc(sound, unsound) > 0.78


def test_the_critic_scores_a_wrong_answer_low_and_names_a_malformed_item():
    question, answer = "Why does frost split rock?", "because water expands when it freezes in the cracks"
    right, wrong = qg.Critic().score([(question, answer, LESSON[1]), (question, "weathering", LESSON[1])])
    assert right > 0.5 > wrong
    with pytest.raises(qg.UserError, match="item 1 must be a question, an answer and a context"):
        qg.Critic().score([(question, LESSON[1])])


def test_a_bold_term_is_worth_more(generator):
    text = "Most caves form in limestone, and the dripping water leaves calcite behind."

    def worth(terms):
        (picks,) = generator.roles.picker.pick([[qg.Passage(text, terms=terms)]], 10)
        return max((pick.worth for pick in picks if text[slice(*pick.span)].startswith("calcite")), default=0)

    assert worth(((text.index("calcite"), text.index(" behind")),)) > worth(())


@settings(max_examples=25)
@given(st.lists(st.text("ab Z.,9%é́\n漢😀\u200b", max_size=40), min_size=1, max_size=3), st.integers(1, 60))
def test_picks_are_spans_of_any_text(generator, texts, times):
    passages = [qg.Passage(texts[0] * times), *map(qg.Passage, texts[1:])]
    for pick in generator.roles.picker.pick([passages], 3)[0]:
        answer = passages[pick.passage].context[slice(*pick.span)]
        assert answer and answer == answer.strip() and 0 < pick.worth <= 1


def test_every_written_item_is_found_in_its_passage():
    shared("textbooks")
    items = list(written())  # which raises if the reader no longer gives a passage as it did
    assert sum(len(item.passage.questions) for item in items) >= 4000
    assert sum(len(item.marks) for item in written(LABELS)) >= 3000
    assert any(not item.passage.questions for item in items) and any(is_held_out(item.section) for item in items)
