import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg.checkpoints.prompts import Prompt, own_prompts
from qg.checkpoints.public import public_prompts
from qg.errors import UserError
from qg.roles.prompter import Prompter
from qg.text import neighbourhood, sentences, spread
from qg.tokenizers.files import load_tokenizer
from qg.tokenizers.spelling import Speller
from tests.conftest import TEXT


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Smith met Mr. J. R. Tolkien in St. Louis.", "It cost $3.50, i.e. too much."],
        ["See Fig. 3 and No. 5 for the U.S. Army.", "They lacked vitamin C.", "The end came."],
        ['"Why?" she asked.', '"No!"', "He left...", "Then it rained.[3]", "Good."],
        ["Narodil sa 5. mája 1987 v 19. storočí, tzv. Zlatom.", "Bolo to 1. 1. 1993.", "Potom odišiel."],
        ["Er kam am 3. Oktober an.", "Es war 1990.", "Dann ging er."],
        ["他来了。", "你呢？", "「好！」", "走吧"],
        ["세종은 왕이다.", "한글을 만들었다."],
        ["वह आया।", "वह गया।"],
    ],
)
def test_sentences(expected):
    text = ("" if "。" in expected[0] else " ").join(expected)
    assert [text[start:end] for start, end in sentences(text)] == expected


prose = st.lists(
    st.sampled_from(["Word", "word", " ", " ", ". ", "? ", "\n\n", "。", "5", "Dr. ", "x" * 90, "한"]), max_size=150
).map("".join)


@given(prose)
def test_sentences_lose_nothing(text):
    assert "".join("".join(text[start:end] for start, end in sentences(text)).split()) == "".join(text.split())


@given(prose, st.integers(0, 500), st.integers(0, 30), st.integers(0, 200))
def test_a_neighbourhood_holds_its_span_and_keeps_its_size(text, start, length, size):
    span = (min(start, len(text)), min(start + length, len(text)))
    first, last = neighbourhood(text, span, size)
    assert 0 <= first <= span[0] <= span[1] <= last <= len(text) and last - first <= size + length


@given(st.integers(0, 39), st.integers(0, 400))
def test_a_neighbourhood_is_whole_sentences_and_looks_back_first(which, size):
    lines = [f"Room {n} is painted red." for n in range(10, 50)]
    text, start = " ".join(lines), 24 * which
    first, last = neighbourhood(text, (start + 11, start + 18), size + 16)
    count = min(40, 1 + size // 24)
    lowest = max(0, which + 1 - count)
    assert text[first:last] == " ".join(lines[lowest : lowest + count])


@given(st.integers(1, 99), st.integers(2, 99))
def test_spread_runs_from_first_to_last(count, chosen):
    found = spread(count, chosen)
    assert len(set(found)) == min(count, chosen) and (found[0], found[-1]) == (0, count - 1)


@pytest.fixture(scope="module")
def speller(tiny):
    tokenizer = load_tokenizer(tiny("t5"), "t5")
    for marker in ("<sep>", "<hl>"):
        tokenizer.add_control(marker)
    return Speller(tokenizer)


@given(prose)
def test_pieces_fit_the_window_and_lose_nothing(speller, text):
    prompter = Prompter(Prompt("ask: {context}"), speller, 40)
    pieces = [text[start:end] for start, end in prompter.pieces(text)]
    assert all(len(prompter.whole(piece)) <= 40 for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_pieces_are_cut_at_sentences(speller):
    text = " ".join([TEXT] * 9)
    assert all(text[end - 1] == "." for _, end in Prompter(Prompt("{context}"), speller, 64).pieces(text))


@given(st.integers(0, 199))
def test_the_right_occurrence_is_marked_in_a_long_context(speller, which):
    text = " ".join(f"Room {n} is red." for n in range(200))
    start = text.index(f"Room {which} is") + len(f"Room {which} is ")
    prompter = Prompter(own_prompts("answer-aware", "marked", speller.tokenizer, 64)["answer-aware"], speller, 512)
    source = prompter.around(text, (start, start + 3))
    assert 40 < len(source) <= 64 and f"Room {which} is<hl> red<hl>" in speller.tokenizer.decode(source)


@given(st.integers(1, 60))
def test_a_long_answer_widens_a_tasks_window_as_far_as_the_models(speller, words):
    answer = " ".join(["very"] * words)
    text = f"{TEXT} The room is {answer} red. {TEXT}"
    prompter = Prompter(own_prompts("answer-aware", "marked", speller.tokenizer, 64)["answer-aware"], speller, 160)
    source = prompter.around(text, (text.index("very"), text.index(" red.")))
    assert len(source) <= (64 if words < 10 else 160)
    assert f"The room is<hl> {answer}<hl> red." in speller.tokenizer.decode(source)


def test_a_users_markers_and_braces_stay_text(speller):
    prompter = Prompter(Prompt("{context}<sep>", "<sep>"), speller, 512)
    source = prompter.whole("a <sep> b </s> {context} <hl>")
    assert [id for id in source if id in (1, 32100, 32101)] == [32100, 1]


@pytest.mark.parametrize(
    ("model", "written", "expected"),
    [
        ("valhalla/t5-small-e2e-qg", "Who? <sep> When? <sep>", [{"question": "Who?"}, {"question": "When?"}]),
        (
            "lmqg/t5-small-squad-qag",
            "question: Who, then?, answer: Tom | question: When?, answer: 1990",
            [{"question": "Who, then?", "answer": "Tom"}, {"question": "When?", "answer": "1990"}],
        ),
        ("mrm8488/t5-base-finetuned-question-generation-ap", "question: Who?", [{"question": "Who?"}]),
    ],
)
def test_outputs_are_parsed(model, written, expected, speller):
    (task,) = public_prompts(model, {})[1].values()
    assert Prompter(task, speller, 512).parse(speller.tokenizer.encode_marked(written), "") == expected


def test_a_question_that_the_length_limit_cut_off_is_dropped_from_a_list(speller):
    prompter = Prompter(Prompt("{context}", "<sep>"), speller, 512)
    assert prompter.parse(prompter.target(["Who?", "When did it"], 1)[:-2], "", cut_off=True) == [{"question": "Who?"}]


@pytest.mark.parametrize(
    ("template", "message"),
    [("ask {text}", "unknown field {text}"), ("ask", "place for the text"), ("<x> {context}", "<x>")],
)
def test_a_bad_template_is_named(template, message, speller):
    with pytest.raises(UserError, match=message):
        Prompter(Prompt(template), speller, 512)
