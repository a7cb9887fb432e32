"""The path from text to ids, which is the same for every model: normalise, split into words, cut words into pieces.

Control tokens such as </s> and <sep> come only from `encode_marked`, which is for templates. In any other text the
same characters are spelled out like the rest, so nothing that a user writes can steer the model's input.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from qg.errors import UserError, require
from qg.text import Span, trim
from qg.tokenizers import normalizers, splitters
from qg.tokenizers.bpe import BytePairs
from qg.tokenizers.unigram import Unigram
from qg.tokenizers.wordpiece import WordPiece

# What a control token looks like. Other added tokens, such as KoBART's emoticons, are ordinary vocabulary.
CONTROL = re.compile(r"<[\w/|-]+>|\[\w+\]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class Encoding(NamedTuple):
    ids: list[int]
    spans: list[Span]  # the characters of the original text behind each token
    words: list[Span]  # and those of the word that it is part of


class Tokenizer:
    """A tokenizer as a tokenizer.json describes it."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.spec = spec
        self._normalizers = normalizers.build(spec.get("normalizer"))
        self._splitters = splitters.build(spec.get("pre_tokenizer"))
        self._single, self._pair = _frames(spec.get("post_processor"))
        decoder = (spec.get("decoder") or {}).get("type")  # each of these three is what its model's `join` does
        require(
            decoder in (None, "Metaspace", "ByteLevel", "WordPiece"),
            f"the tokenizer's decoder {decoder} is not implemented",
        )
        self._index_added_tokens()
        self.model = _model(spec, set(self.controls.values()))
        self.unknown = self.model.unknown
        self._cut = functools.lru_cache(maxsize=2**16)(self.model.cut)  # most words have been seen before

    def _index_added_tokens(self) -> None:
        self._added = {token["content"]: token for token in self.spec["added_tokens"]}
        self._added_by_id = {token["id"]: token for token in self._added.values()}
        self.controls = {text: token["id"] for text, token in self._added.items() if CONTROL.fullmatch(text)}
        self._control_pattern = self._pattern(self.controls)
        self._vocabulary_pattern = self._pattern(self._added.keys() - self.controls.keys())

    def _pattern(self, texts: Iterable[str]) -> re.Pattern[str]:
        def one(token: dict[str, Any]) -> str:
            edges = (r"(?<!\w)", r"(?!\w)") if token.get("single_word") else ("", "")
            before, after = (r"\s*" if token.get(side) else "" for side in ("lstrip", "rstrip"))
            return before + re.escape(token["content"]).join(edges) + after

        return re.compile("|".join(one(self._added[text]) for text in sorted(texts, key=len, reverse=True)) or "(?!)")

    def __len__(self) -> int:
        return max(len(self.model.vocabulary), max(self._added_by_id, default=0) + 1)

    def add_control(self, text: str) -> int:
        """Add a token such as <sep>. It is not "special", so that any library shows it in decoded text."""
        id = self.model.vocabulary.get(text, len(self))
        flags = {"single_word": False, "lstrip": True, "rstrip": False, "normalized": False, "special": False}
        self.spec["added_tokens"].append({"id": id, "content": text, **flags})
        self._index_added_tokens()
        return id

    def encode(self, text: str) -> list[int]:
        """The ids of a text, without the tokens that `frame` puts round it."""
        ids = []
        for part, start, added in self._parts(text, self._vocabulary_pattern):
            if added is not None:
                ids.append(added)
                continue
            for step in self._normalizers:
                part = step.apply(part)
            ids += [piece[0] for word, _ in self._words(part, start) for piece in self._cut(word)]
        return ids

    def encode_marked(self, template: str, fill: Callable[[str], str] = str) -> list[int]:
        """The ids of text in which control tokens count as such. `fill` makes each stretch between them plain text."""
        ids = []
        for part, _, control in self._parts(template, self._control_pattern):
            ids += self.encode(fill(part)) if control is None else [control]
        return ids

    def encode_with_offsets(self, text: str) -> Encoding:
        encoding = Encoding([], [], [])
        for part, start, added in self._parts(text, self._vocabulary_pattern):
            whole = (0, len(part))
            for id, span, word in self._traced(part, start) if added is None else [(added, whole, whole)]:
                encoding.ids.append(id)
                encoding.spans.append(trim(text, start + span[0], start + span[1]))
                encoding.words.append(trim(text, start + word[0], start + word[1]))
        return encoding

    def _traced(self, text: str, start: int) -> Iterator[tuple[int, Span, Span]]:
        """Each token of a text, with its own span and its word's from before the text was normalised."""
        origins: list[Span] | None = None
        for step in self._normalizers:
            if (result := step.apply(text)) != text:
                latest = step.origins(text, result)
                origins = [(origins[a][0], origins[b - 1][1]) for a, b in latest] if origins else latest
                text = result

        def original(first: int, last: int) -> Span:
            first, last = trim(text, max(first, 0), max(last, 0))  # a token's space is not part of its span
            if not origins:
                return first, last
            begin = origins[first][0] if first < len(origins) else origins[-1][1]
            return begin, origins[last - 1][1] if last > first else begin

        for word, at in self._words(text, start):
            at -= start
            whole = original(at, at + len(word))
            for id, first, last in self._cut(word):
                yield id, original(at + first, at + last), whole

    def _parts(self, text: str, pattern: re.Pattern[str]) -> Iterator[tuple[str, int, int | None]]:
        """A text cut at added tokens: each part, where it starts, and its id if it is such a token."""
        text, done = _SURROGATE.sub("\ufffd", text), 0
        for match in pattern.finditer(text):
            if match.start() > done:
                yield text[done : match.start()], done, None
            yield match[0], match.start(), (self._added.get(match[0]) or self._added[match[0].strip()])["id"]
            done = match.end()
        if done < len(text):
            yield text[done:], done, None

    def _words(self, text: str, start: int) -> list[splitters.Word]:
        words = [(text, start)] if text else []
        for split in self._splitters:
            words = [smaller for word in words for smaller in split(*word)]
        return words

    def frame(self, ids: Sequence[int]) -> list[int]:
        """Ids between the tokens that the model expects round its input: `<s> ... </s>`, say."""
        before, after = self._single
        return [*before, *ids, *after]

    def frame_pair(self, first: Sequence[int], second: Sequence[int]) -> tuple[list[int], int]:
        """Two texts as one input, and where the second starts in it."""
        before, between, after = self._pair
        return [*before, *first, *between, *second, *after], len(before) + len(first) + len(between)

    @functools.cached_property
    def _pieces(self) -> dict[int, str]:
        return {id: piece for piece, id in self.model.vocabulary.items()}

    def piece(self, id: int) -> str:
        """One token as readable text, with the space before it."""
        return (
            self._added_by_id[id]["content"] if id in self._added_by_id else self.model.join([self._pieces.get(id, "")])
        )

    def decode(self, ids: Iterable[int], unknown: str = "") -> str:
        """The text of some ids, without special control tokens, and with `unknown` for the unknown token."""
        hidden = {id for text, id in self.controls.items() if self._added[text]["special"] and id != self.unknown}
        shown = (id for id in ids if id not in hidden)
        parts = []
        for whole, group in itertools.groupby(shown, lambda id: id in self._added_by_id or id == self.unknown):
            if whole:
                parts += [unknown if id == self.unknown else self.piece(id) for id in group]
            else:  # a model may have more rows than its tokenizer has tokens
                parts.append(self.model.join([self._pieces.get(id, "") for id in group]))
        return "".join(parts).strip()


def _model(spec: dict[str, Any], reserved: set[int]) -> Unigram | BytePairs | WordPiece:
    model = spec["model"]
    inferred = "BPE" if "merges" in model else "Unigram" if "unk_id" in model else None  # old files name no type
    match model.get("type") or inferred or ("WordPiece" if "max_input_chars_per_word" in model else "WordLevel"):
        case "Unigram":
            return Unigram(model, reserved)
        case "BPE":
            return BytePairs(model, reserved, byte_level="'ByteLevel'" in str(spec.get("pre_tokenizer")))
        case "WordPiece":
            return WordPiece(model)
        case other:
            raise UserError(f"the tokenizer's model {other} is not implemented")


def _frames(spec: dict[str, Any] | None) -> tuple[list[list[int]], list[list[int]]]:
    """The ids before and after one text, and those before, between and after two."""
    if spec is None or spec["type"] == "ByteLevel":
        return [[], []], [[], [], []]
    if spec["type"] in ("RobertaProcessing", "BertProcessing"):
        first, last = [spec["cls"][1]], [spec["sep"][1]]
        return [first, last], [first, last * (2 if spec["type"] == "RobertaProcessing" else 1), last]
    if spec["type"] != "TemplateProcessing":
        raise UserError(f"the tokenizer's post-processor {spec['type']} is not implemented")

    def gaps(template: list[dict[str, Any]]) -> list[list[int]]:
        found: list[list[int]] = [[]]
        for item in template:
            if "Sequence" in item:
                found.append([])
            else:
                found[-1] += spec["special_tokens"][item["SpecialToken"]["id"]]["ids"]
        return found

    return gaps(spec["single"]), gaps(spec["pair"])
