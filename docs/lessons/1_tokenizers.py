"""Cut one sentence three ways."""

from qg.checkpoints.convert import model_folder
from qg.tokenizers.files import load_tokenizer

TEXT = "Ľubomír unlocked 1,024 doors </s>"
MODELS = {
    "Unigram": ("google/flan-t5-small", "t5"),
    "byte-level BPE": ("deepset/roberta-base-squad2", "roberta"),
    "WordPiece": ("distilbert/distilbert-base-cased-distilled-squad", "distilbert"),
}

decoded, pieces = {}, {}
for kind, (name, family) in MODELS.items():
    tokenizer = load_tokenizer(model_folder(name), family)
    encoding = tokenizer.encode_with_offsets(TEXT)
    pieces[kind] = [TEXT[start:end] for start, end in encoding.spans]
    decoded[kind] = tokenizer.decode(encoding.ids, unknown="▯")
    print(f"{kind}, {len(tokenizer):,} tokens")
    print("  ids:    ", *encoding.ids)
    print("  spans:  ", "|".join(pieces[kind]))
    print("  decoded:", decoded[kind])
    assert tokenizer.controls.get("</s>") not in encoding.ids  # it is text like any other

assert not set("Ľí<") & set(decoded["Unigram"])
assert pieces["byte-level BPE"][:2] == ["Ľ", "Ľ"] and decoded["byte-level BPE"] == TEXT
