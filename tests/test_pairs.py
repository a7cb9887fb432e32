import itertools
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import qg
from qg import defaults
from qg.quiz import wording
from qg.quiz.figures import comparable, figure_kind
from qg.quiz.likeness import gives_away, same_answer, same_wording
from qg.quiz.mentions import mentions
from qg.quiz.repeats import Kept
from qg.quiz.request import Request
from qg.quiz.wording import asks_for_another_kind, guesses_who
from qg.reading.inputs import Input, read_all
from qg.text import GAP, overlap
from tests.conftest import FLAN, TEXT

SAMPLE = [passage.context for passage in read_all([Input(defaults.SAMPLE, "")])]


@pytest.fixture(scope="module")
def generator():
    return qg.Generator()


def test_pairs_are_exact_confident_and_different(generator):
    (passage,) = generator.generate([SAMPLE[2]], questions=3)
    assert len(passage.questions) == 3 and passage.judge == defaults.JUDGE
    for question, answer in zip(
        passage.questions, generator.judge.answer((q.question, passage.context) for q in passage.questions), strict=True
    ):
        assert (
            passage.context[question.answer_start :].startswith(question.answer)
            and question.answer not in question.question
        )
        assert answer.text == question.answer and question.confidence >= 0.5
    assert not any(overlap(a.span, b.span) for a, b in itertools.combinations(passage.questions, 2))


def test_wrapping_and_no_break_spaces_change_no_pair(generator):
    text = "Alessandro Volta built the first battery in March 1800."
    plain, odd = generator.generate([text, text.replace("o V", "o\nV").replace("h 1", "h\xa01")], questions=2)
    assert plain.questions and [(q.question, q.span) for q in plain.questions] == [
        (q.question, q.span) for q in odd.questions
    ]
    assert all(odd.context[slice(*q.span)] == q.answer for q in odd.questions)


def test_a_thin_text_is_not_padded_and_the_user_is_told(cli, tmp_path):
    (tmp_path / "a.txt").write_text("Ľubomír Šťastný moved to Žilina.")
    outcome = cli("generate", tmp_path / "a.txt", "--format=jsonl")
    questions = outcome.lines[0]["questions"]
    assert 1 <= len(questions) <= 2 and f"{len(questions)} of 5" in outcome.err
    assert any("Ľubomír Šťastný" in q["question"] and q["answer"] == "Žilina" for q in questions)


def explained(generator, texts, **wanted):
    """The results, and every candidate that was tried."""
    tried, request = [], generator.settle(Request(**wanted))
    return generator.fulfil(request, [qg.Passage(text) for text in texts], lambda _, own: tried.extend(own)), tried


def fault(question, context):
    return next((name for name, fails in wording.IN_ENGLISH.items() if fails(question, context)), None)


def test_a_total_is_spread_over_the_document_with_work_in_proportion(generator):
    passages, tried = explained(generator, [text for text in SAMPLE[:9] for _ in range(30)], total=3)
    assert [sum(len(p.questions) for p in passages[at : at + 90]) for at in (0, 90, 180)] == [1, 1, 1]
    assert 3 <= len(tried) <= 24


def test_explaining_changes_nothing_and_accounts_for_every_candidate(cli, tmp_path):
    (tmp_path / "a.txt").write_text(TEXT)
    command = ["generate", tmp_path / "a.txt", "--model=qg-small", "--questions=2", "--format=jsonl"]
    outcome = cli(*command, "--explain")
    assert outcome.ok() == cli(*command).ok()
    told = [line for line in outcome.err.splitlines() if line.startswith("  ")]
    stories = "\n".join(told).split("  chosen")[1:]
    kept = [re.search("asked: (.*)", story)[1] for story in stories if story.strip().endswith("kept")]
    assert sorted(kept) == sorted(question["question"] for question in outcome.lines[0]["questions"])
    assert len(stories) == len(kept) + outcome.err.count("dropped: ") > len(kept)
    assert "--explain works with --task pairs only" in cli(*command, "--explain", "--task=questions").mistake


def test_one_callback_hears_the_progress_and_may_cancel(generator):
    heard, threads = [], torch.get_num_threads()
    with qg.watching(heard.append):
        (passage,) = generator.generate(TEXT, questions=2)
    assert {"writing", "judging"} < {progress.stage for progress in heard}
    assert [progress for progress in heard if progress.stage == "pairs"][-1][1:3] == (2, 2)

    def stop(_):
        raise qg.Cancelled

    with pytest.raises(qg.Cancelled), qg.watching(stop):
        generator.generate(TEXT, questions=2)
    assert torch.get_num_threads() == threads and generator.generate(TEXT, questions=2) == [passage]


def test_a_model_that_takes_no_answers_gives_pairs_too():
    generator = qg.Generator(FLAN, template="Generate a question about this paragraph: {context}")
    questions = generator.generate(TEXT, questions=2, task="pairs", beams=4)[0].questions
    assert questions and all(TEXT[q.answer_start :].startswith(q.answer) for q in questions)


def test_the_model_picks_answers_of_its_own(generator):
    _, tried = explained(generator, ["Marie Curie studied physics at the Sorbonne."], questions=1)
    assert [one.history[0].split(":")[0] for one in tried if not one.dropped] == ["chosen by a model"]


def test_a_model_that_picks_no_answers_gives_pairs_too(flan):
    questions = flan.generate(TEXT, questions=2)[0].questions
    assert questions and all(TEXT[q.answer_start :].startswith(q.answer) for q in questions)


def test_wrong_options_are_of_the_answers_kind(generator):
    def asked(index, answer):
        return qg.Passage(SAMPLE[index], [qg.Question("", answer)])

    document = [
        asked(3, "1944"),
        asked(10, "Wilhelm Steinitz"),
        asked(9, "William Harvey"),
        asked(8, "Charles Babbage"),
        asked(5, "384,400 kilometres"),
    ]
    year, person, _, _, distance = (
        p.questions[0] for p in generator.generate(document, task="answer-aware", choices=3)
    )
    assert (
        len(year.choices) == 3
        and "1944" in year.choices
        and all(figure_kind(choice) == "year" for choice in year.choices)
    )
    people = {
        "Wilhelm Steinitz",
        "Garry Kasparov",
        "William Harvey",
        "Charles Babbage",
        "Ada Lovelace",
        "Lord Byron",
        "Ernst Chain",
        "Howard Florey",
        "Alexander Fleming",
    }
    assert len(person.choices) == 3 and set(person.choices) <= people
    assert distance.choices == ()  # the document has no other distance


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("When did Marie Curie move to Paris with her husband?", None),
        ("When did she move to Paris?", "pronoun"),
        ("Who discovered these elements?", "pronoun"),
        ("Which city is mentioned in the passage?", "speaks of the passage"),
        ("Was Curie born in Warsaw?", "not one open question"),
        ("Curie was born in Warsaw.", "not one open question"),
        ("What happened?", "vague"),
        ("How long did the study last?", "vague"),
        ("How long does the study last?", None),
        ("Where should I study physics?", None),
        ("Where did I study physics?", "pronoun"),
        ("What did Marie Curie give him in Paris?", "pronoun"),
        ("What did Curie and Curie discover?", "garbled"),
        ("When did Curie move to London?", "the passage does not"),
    ],
)
def test_faults(question, reason):
    found = fault(question, TEXT)
    assert found is None if reason is None else reason in found


def test_this_may_point_at_a_defined_term():
    question = "Who may end this agreement in writing?"
    assert fault(question, "Either party may end this Agreement in writing.") is None
    assert "pronoun" in fault(question, "They agreed. Either party may end this agreement in writing.")
    assert "pronoun" in fault(question, "Either party may end his Agreement in writing.")


@pytest.mark.parametrize("sentence", ["Then he greased it with wax.", "Wax greased his lock.", "Wax served him well."])
def test_a_name_for_a_pronoun_is_trusted_only_where_it_is_clear(sentence):
    question = "What did Mira grease the lock with?"
    assert guesses_who(question, sentence, f"Mira took her key to the keeper. {sentence}")
    assert not guesses_who(question, sentence, f"Mira took his key to the door. {sentence}")
    assert not guesses_who("What was the lock greased with?", sentence, f"Mira took her key. {sentence}")


@pytest.mark.parametrize("answer", ["5.9%", "six per cent", "thirteenth", "21st", "second"])
def test_how_many_asks_for_a_count(answer):
    assert asks_for_another_kind("How many sites are there?", answer)
    assert not asks_for_another_kind("Which site is it?", answer)
    assert not asks_for_another_kind("How many sites are there?", "340 metres per second")


def test_repeats():
    assert same_wording("Where was Marie Curie born?", "Where is Marie Curie born?") and not same_wording(
        "Where was Curie born?", "When was Curie born?"
    )
    assert same_answer("Curie", "Marie Curie") and not same_answer("Pierre Curie", "Marie Curie")
    assert gives_away("What are the tides?", "tides") and not gives_away("What is art?", "Sparta")


def test_spots():
    text = "On 3 May 1921 the Bank of England lent $4 million to Ada Byron for a steam engine."
    found = {text[slice(*span)]: kind for span, kind in mentions(text, (0, len(text)))}
    assert found == {
        "3 May 1921": "date",
        "Bank of England": "name",
        "$4 million": "number $",
        "Ada Byron": "name",
        "steam engine": "phrase",
    }


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("twelve", "12", False),
        ("19th century", "nineteenth century", False),
        ("twentieth century", "20th century", False),
        ("eighteenth century", "19th century", True),
        ("twenty-first", "21", False),
        ("ten seconds", "10 seconds", False),
        ("twenty-one", "21", False),
        ("2 million", "2,000,000", False),
        ("3 May 1921", "May 3rd, 1921", False),
        ("3 May 1921", "May 1922", False),
        ("3 May", "May 1922", False),
        ("4", "4,000", False),
        ("four", "12", True),
        ("3 May 1921", "3 June 1921", True),
    ],
)
def test_figures_that_may_stand_side_by_side(first, second, expected):
    assert comparable(first, second) == expected


def test_pairs_that_answer_each_other_are_one():
    kept = Kept()
    kept.add(0, qg.Question("Who discovered oxygen in 1774?", "Priestley", 0))
    assert kept.repeats(0, qg.Question("What year did Priestley find a gas?", "1774", 30)) == "fact"
    assert not kept.repeats(0, qg.Question("Where was Priestley born?", "Birstall", 50))


def phrases(vocabulary, most):
    return st.lists(st.sampled_from(vocabulary.split()), min_size=1, max_size=most).map(" ".join)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 1),
            phrases("who when found oxygen gas Priestley 1774 the A 氧气 发现氧气", 7),
            phrases("oxygen Priestley 1774 the Leeds A air 氧气", 2),
            st.integers(0, 300),
        ),
        max_size=5,
    )
)
def test_the_index_finds_the_repeats_that_comparing_all_pairs_finds(items):
    kept, earlier = Kept(), []
    for passage, *fields in items:
        new = qg.Question(*fields)
        expected = any(
            (passage == other_passage and overlap(new.span, old.span))
            or same_answer(new.answer, old.answer)
            or same_wording(new.question, old.question)
            or (gives_away(new.question, old.answer) and gives_away(old.question, new.answer))
            for other_passage, old in earlier
        )
        assert bool(kept.repeats(passage, new)) == expected
        kept.add(passage, new)
        earlier.append((passage, new))


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("World War I", "World War II", False),
        ("vitamin A", "vitamin C", False),
        ("A major", "C major", False),
        ("Henry I", "Henry VIII", False),
        ("3 May", "3 June", False),
        ("the US navy", "the British navy", False),
        ("World War I", "the war", True),
        ("A honeybee", "the honeybees", True),
        ("the 19th century", "nineteenth century", True),
        ("twelve", "12", True),
        ("1,300 km", "1300 km", True),
    ],
)
def test_answers_are_one_by_what_they_mean(first, second, same):
    assert same_answer(first, second) == same_answer(second, first) == same


def test_a_label_is_part_of_an_answer_and_of_a_question():
    assert not gives_away("Which is a vitamin that carrots have?", "vitamin A")
    assert not same_wording("When did the fighting in World War I end?", "When did the fighting in World War II end?")


@pytest.mark.parametrize(
    ("question", "about_the_passage"),
    [
        ("Who was the author of Frankenstein?", False),
        ("Where did the writer who wrote Frankenstein live?", False),
        ("What did the speaker weigh in Geneva?", False),
        ("Where does the author say Shelley lived?", True),
        ("Who is the author of the passage about Frankenstein?", True),
    ],
)
def test_an_author_need_not_be_the_passages(question, about_the_passage):
    text = "Mary Shelley wrote Frankenstein and lived in Geneva, where the speaker weighed two pounds."
    assert fault(question, text) == ("it speaks of the passage" if about_the_passage else None)


@pytest.mark.parametrize("task", ["pairs", "questions"])
def test_no_question_is_built_across_a_formula(task, flan):
    text = f"Kepler showed in 1619 that the period equals {GAP} for Mars. Galileo was born in Pisa."
    (passage,) = flan.generate(text, task=task, questions=3, beams=3)
    said = " ".join(f"{q.question} {q.answer}" for q in passage.questions)
    assert "Galileo" in said and not re.search("1619|period|Mars|formula", said)
    assert flan.generate(f"The period equals {GAP}.", task=task)[0].questions == []
