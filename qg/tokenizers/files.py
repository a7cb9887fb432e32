"""Reading a model's tokenizer. Older kinds of file are first described as the tokenizer.json that they amount to."""

import base64
import struct
from pathlib import Path
from typing import Any

from qg.errors import UserError
from qg.files import read_json
from qg.tokenizers import unigram
from qg.tokenizers.tokenizer import CONTROL, Tokenizer

Spec = dict[str, Any]

SENTENCEPIECE_FILES = ("spiece.model", "sentencepiece.bpe.model")
VOCABULARY_FILES = (*SENTENCEPIECE_FILES, "vocab.json", "merges.txt", "vocab.txt")
SETTINGS_FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json")
_METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}


def load_tokenizer(folder: Path, family: str) -> Tokenizer:
    try:
        return Tokenizer(describe(folder, family))
    except UserError as error:
        raise UserError(f"{folder}: {error}") from error
    except (LookupError, TypeError, ValueError, RuntimeError, struct.error) as error:
        raise UserError(f"{folder}: the tokenizer's files are damaged ({type(error).__name__}: {error})") from error


def describe(folder: Path, family: str) -> Spec:
    settings = read_json(folder / "tokenizer_config.json", {})
    spec = read_json(folder / "tokenizer.json") or _from_older_files(folder, family, settings)
    added = {token["content"]: token for token in spec.get("added_tokens") or []}
    for id, token in settings.get("added_tokens_decoder", {}).items():
        added.setdefault(token["content"], _added(token["content"], int(id), special=False) | token)
    for text, id in read_json(folder / "added_tokens.json", {}).items():
        added.setdefault(text, _added(text, id, special=False))
    spec["added_tokens"] = sorted(added.values(), key=lambda token: token["id"])
    # SentencePiece, which such a model was trained with, ignores spaces at the ends. Flan's file forgets to.
    if "'Precompiled'" in str(spec.get("normalizer")) and (spec.get("pre_tokenizer") or {}).get("type") == "Metaspace":
        spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, _METASPACE]}
    return spec


def _from_older_files(folder: Path, family: str, settings: Spec) -> Spec:
    for name in SENTENCEPIECE_FILES:
        if (folder / name).exists():
            return _from_sentencepiece((folder / name).read_bytes(), family, settings)
    if (folder / "vocab.json").exists() and (folder / "merges.txt").exists():
        return _from_merges(read_json(folder / "vocab.json"), _lines(folder / "merges.txt"), settings)
    if (folder / "vocab.txt").exists():
        return _from_word_list(_lines(folder / "vocab.txt"), settings)
    raise UserError(
        "there is no tokenizer: expected tokenizer.json, spiece.model, vocab.json with merges.txt, or vocab.txt"
    )


def _from_sentencepiece(content: bytes, family: str, settings: Spec) -> Spec:
    pieces, table = unigram.read_model(content)
    control = unigram.CONTROL
    if "roberta" in family:  # fairseq put its own four tokens first, and <mask> last
        first = [
            ("<s>", 0.0, control),
            ("<pad>", 0.0, control),
            ("</s>", 0.0, control),
            ("<unk>", 0.0, unigram.UNKNOWN),
        ]
        pieces = [*first, *pieces[3:], ("<mask>", 0.0, control)]
    else:  # T5's sentinels count down from the end; mT5 has them among its pieces
        extra = settings.get("extra_ids", 100 if family == "t5" else 0)
        pieces += [(f"<extra_id_{n}>", 0.0, control) for n in reversed(range(extra))]
    ids = {text: id for id, (text, _, _) in enumerate(pieces)}
    unknown = next(ids[text] for text, _, kind in pieces if kind == unigram.UNKNOWN)
    return _spec(
        model={"type": "Unigram", "unk_id": unknown, "vocab": [[text, score] for text, score, _ in pieces]},
        added_tokens=[
            _added(text, ids[text], special=kind != unigram.USER_DEFINED)
            for text, _, kind in pieces
            if kind in (unigram.UNKNOWN, control) or (kind == unigram.USER_DEFINED and CONTROL.fullmatch(text))
        ],
        normalizer={"type": "Precompiled", "precompiled_charsmap": base64.b64encode(table).decode()} if table else None,
        pre_tokenizer={"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, _METASPACE]},
        post_processor=_roberta_frame(ids) if "roberta" in family else _t5_frame(ids["</s>"]),
        decoder=_METASPACE,
    )


def _from_merges(vocabulary: dict[str, int], merges: list[str], settings: Spec) -> Spec:
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": settings.get("add_prefix_space", False),
        "trim_offsets": True,
    }
    names = [name for name in ("<s>", "<pad>", "</s>", "<unk>", "<mask>") if name in vocabulary]
    return _spec(
        model={"type": "BPE", "vocab": vocabulary, "merges": [m for m in merges if m and not m.startswith("#version")]},
        added_tokens=[_added(name, vocabulary[name]) | {"lstrip": name == "<mask>"} for name in names],
        normalizer=None,
        pre_tokenizer=byte_level,
        post_processor=_roberta_frame(vocabulary),
        decoder=byte_level,
    )


def _from_word_list(pieces: list[str], settings: Spec) -> Spec:
    ids = {piece: id for id, piece in enumerate(pieces)}
    options = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return _spec(
        model={"type": "WordPiece", "vocab": ids, **options},
        added_tokens=[
            _added(name, ids[name]) for name in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]") if name in ids
        ],
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": settings.get("tokenize_chinese_chars", True),
            "strip_accents": settings.get("strip_accents"),
            "lowercase": settings.get("do_lower_case", True),
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", ids["[CLS]"]], "sep": ["[SEP]", ids["[SEP]"]]},
        decoder={"type": "WordPiece", "prefix": "##", "cleanup": True},
    )


def _spec(**parts: Any) -> Spec:
    return {"version": "1.0", "truncation": None, "padding": None, **parts}


def _added(text: str, id: int, special: bool = True) -> Spec:
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    return {"id": id, "content": text, **flags, "special": special}


def _roberta_frame(ids: dict[str, int]) -> Spec:
    tokens = {"cls": ["<s>", ids["<s>"]], "sep": ["</s>", ids["</s>"]]}
    return {"type": "RobertaProcessing", **tokens, "trim_offsets": True, "add_prefix_space": False}


def _t5_frame(end: int) -> Spec:
    first, second = (
        [{"Sequence": {"id": name, "type_id": 0}}, {"SpecialToken": {"id": "</s>", "type_id": 0}}] for name in "AB"
    )
    tokens = {"</s>": {"id": "</s>", "ids": [end], "tokens": ["</s>"]}}
    return {"type": "TemplateProcessing", "single": first, "pair": first + second, "special_tokens": tokens}


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").removesuffix("\n").split("\n")  # a piece may hold other line separators
