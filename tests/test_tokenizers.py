import functools
import json
import unicodedata
from pathlib import Path

import pytest
import tokenizers
import transformers as hf
from huggingface_hub import hf_hub_download
from hypothesis import given, settings
from hypothesis import strategies as st

from qg.errors import UserError
from qg.tokenizers.files import load_tokenizer
from qg.tokenizers.spelling import Speller
from qg.tokenizers.tokenizer import Tokenizer
from tests.conftest import FLAN, JUDGE, SECOND_JUDGE, paragraphs, shared
from tests.oracles.texts import SLOVAK
from tests.oracles.tiny_models import slovak_tokenizer

XLMR, MBERT = "FacebookAI/xlm-roberta-base", "google-bert/bert-base-multilingual-cased"
KINDS = {  # model, family, files
    "flan": (FLAN, "t5", ["tokenizer.json"]),
    "t5 .model": ("google-t5/t5-small", "t5", ["spiece.model"]),
    "xlm-r": (XLMR, "xlm-roberta", ["tokenizer.json"]),
    "xlm-r .model": (XLMR, "xlm-roberta", ["sentencepiece.bpe.model"]),
    "bart": ("facebook/bart-base", "bart", ["tokenizer.json"]),
    "roberta merges": (JUDGE, "roberta", ["vocab.json", "merges.txt"]),
    "mbert": (MBERT, "bert", ["tokenizer.json"]),
    "distilbert vocab": (SECOND_JUDGE, "distilbert", ["vocab.txt", "tokenizer_config.json"]),
}
ALL = [*KINDS, "kobart", "kobart original", "slovak", "uncased"]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """(ours, the reference)"""

    @functools.cache
    def make(kind):
        if kind in KINDS:
            name, family, files = KINDS[kind]
            folder = tmp_path_factory.mktemp("tokenizer")
            for file in files:
                (folder / file).symlink_to(hf_hub_download(name, file))
            return load_tokenizer(folder, family), hf.AutoTokenizer.from_pretrained(name).backend_tokenizer
        if kind == "slovak":
            text = slovak_tokenizer().to_str()
        elif kind == "uncased":
            text = make("mbert")[1].to_str().replace('"lowercase":false', '"lowercase":true')
        else:
            text = shared(
                "kobart/tokenizer.original.json" if "original" in kind else "kobart/tokenizer.json"
            ).read_text()
        reference = tokenizers.Tokenizer.from_str(text)
        reference.no_truncation()  # KoBART's file asks for it, and qg never cuts text short
        return Tokenizer(json.loads(text)), reference

    return make


@functools.cache
def corpus():
    files = [
        "squad/dev-v1.1.json.gz",
        "squad/dev-v2.0.json.gz",
        "korean/KorQuAD_v1.0_dev.json",
        *(f"xquad/xquad.{code}.json.gz" for code in ("de", "ro", "ru", "zh")),
    ]
    return list(dict.fromkeys(p["context"] for file in files for p in paragraphs(file))) + SLOVAK


@pytest.mark.parametrize("kind", ALL)
def test_ids_equal_the_reference_on_all_shared_paragraphs(kind, pair):
    ours, theirs = pair(kind)
    expected = theirs.encode_batch(corpus())
    assert [text for text, e in zip(corpus(), expected, strict=True) if ours.frame(ours.encode(text)) != e.ids] == []


@pytest.mark.parametrize("kind", ["bart", "mbert", "flan", "kobart"])
def test_offsets_equal_the_reference(kind, pair):
    ours, theirs = pair(kind)
    for text in corpus()[::25]:
        found, expected = ours.encode_with_offsets(text), theirs.encode(text, add_special_tokens=False)
        assert found.ids == expected.ids
        for (a, b), (c, d), token in zip(found.spans, expected.offsets, expected.tokens, strict=True):
            # The reference gives a lone mark the next character.
            assert text[a:b] == text[c:d].strip() or token == "▁"


# The reference has Unicode tables of its own, so characters that are new to either side are left out.
old_characters = st.characters(codec="utf-8").filter(
    lambda c: unicodedata.ucd_3_2_0.category(c) == unicodedata.category(c) != "Cn"
)
texts = st.lists(
    st.one_of(
        st.text(old_characters, max_size=4),
        st.sampled_from([" ", "  ", "\n", "'s", "é", "é", "ﬁ", "①", "한", "\x1c", ":)", "the", "1999"]),
    ),
    max_size=9,
).map("".join)


@settings(max_examples=200)
@pytest.mark.parametrize("kind", ["bart", "mbert", "uncased", "kobart", "slovak"])
@given(texts)
def test_ids_equal_the_reference_on_any_text(kind, pair, text):
    ours, theirs = pair(kind)
    assert ours.encode(text) == theirs.encode(text, add_special_tokens=False).ids


@pytest.mark.parametrize("kind", ["flan", "xlm-r", "bart", "uncased", "kobart", "slovak"])
@given(texts)
def test_offsets_are_in_order_and_inside_their_words(kind, pair, text):
    found = pair(kind)[0].encode_with_offsets(text)
    assert found.ids == pair(kind)[0].encode(text)
    assert [span[1] for span in found.spans if span[0] < span[1]] == sorted(
        span[1] for span in found.spans if span[0] < span[1]
    )
    assert all(
        0 <= c <= a < b <= d <= len(text) or a == b for (a, b), (c, d) in zip(found.spans, found.words, strict=True)
    )


@given(texts)
def test_byte_level_decoding_gives_the_text_back(pair, text):
    ours = pair("bart")[0]
    assert ours.decode(ours.frame(ours.encode(text))) == text.strip()


@pytest.mark.parametrize("kind", ALL)
def test_control_tokens_in_text_stay_text(kind, pair):
    ours = pair(kind)[0]
    controls = set(ours.controls.values()) - {ours.unknown}
    for token in ours.controls:
        assert not controls & set(ours.encode(f"{token} a{token}b {token}"))
        assert ours.encode_marked(token) == [ours.controls[token]]


def test_kobart_keeps_its_emoticons_and_unknown_characters(pair):
    ours = pair("kobart")[0]
    assert ours.encode("안녕하세요.") == [27616, 25161]
    assert ":)" in ours.decode(ours.encode("좋아요 :) 네"))
    careless = Tokenizer(ours.spec | {"model": ours.spec["model"] | {"unk_token": None}})
    assert careless.unknown in careless.encode("가 ᚠ 나")


@pytest.mark.parametrize("kind", ["t5 .model", "roberta merges", "distilbert vocab"])
def test_older_files_become_a_tokenizer_json_that_the_reference_reads(kind, pair):
    ours = pair(kind)[0]
    assert tokenizers.Tokenizer.from_str(json.dumps(ours.spec)).encode(SLOVAK[0]).ids == ours.frame(
        ours.encode(SLOVAK[0])
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"normalizer": {"type": "Prepend", "prepend": "▁"}}, "Prepend"),
        ({"normalizer": {"type": "Replace", "pattern": {"Regex": r"\p{L}"}, "content": ""}}, "Replace"),
        ({"pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "UnicodeScripts"}]}}, "UnicodeScripts"),
        ({"post_processor": {"type": "Novel"}}, "Novel"),
        ({"decoder": {"type": "CTC"}}, "CTC"),
        ({"model": {"type": "WordLevel", "vocab": {}}}, "WordLevel"),
        ({"model": {"type": "BPE", "vocab": {}, "merges": [], "byte_fallback": True}}, "byte_fallback"),
    ],
)
def test_a_step_that_is_not_implemented_is_refused_by_name(change, named, pair):
    with pytest.raises(UserError, match=named):
        Tokenizer(pair("slovak")[0].spec | change)


def test_added_tokens_are_read_from_their_own_file(tmp_path):
    (tmp_path / "spiece.model").symlink_to(hf_hub_download("google-t5/t5-small", "spiece.model"))
    Path(tmp_path / "added_tokens.json").write_text('{"<sep>": 32100, "<hl>": 32101}')
    ours = load_tokenizer(tmp_path, "t5")
    assert ours.encode_marked("a <hl> b<sep>") == [*ours.encode("a"), 32101, *ours.encode("b"), 32100]


@pytest.mark.parametrize(
    ("written", "context", "expected"),
    [
        ("Where did Lubomir Stastny move to?", SLOVAK[0], "Where did Ľubomír Šťastný move to?"),
        ("Who founded \ufffd?", "Plato founded Ἀκαδημία in Athens.", "Who founded Ἀκαδημία?"),
        ("What is x\ufffd2?", "We call x^2 the square.", "What is x^2?"),
        ("Is Lodz in Poland?", "Lodz, or Łódź, is a city.", "Is Lodz in Poland?"),
    ],
)
def test_letters_that_the_vocabulary_lacks_are_restored(written, context, expected, pair):
    assert Speller(pair("flan")[0]).restore(written, context) == expected


@pytest.mark.parametrize(
    ("kind", "readable"),
    [
        ("flan", "de ro"),
        ("bart", "de ro"),
        ("distilbert vocab", "de ro"),
        ("xlm-r", "de ro ru zh ko"),
        ("mbert", "de ro ru zh ko"),
    ],
)
def test_a_script_is_refused_only_by_models_that_lack_it(kind, readable, pair):
    speller = Speller(pair(kind)[0])
    for code in ("de", "ro", "ru", "zh", "ko"):
        some = paragraphs("korean/KorQuAD_v1.0_dev.json" if code == "ko" else f"xquad/xquad.{code}.json.gz")[:40]
        assert {speller.unreadable_script(p["context"]) is None for p in some} == {code in readable}, code
