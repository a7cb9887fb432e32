"""BERTScore (Zhang et al. 2020): match each token with the most similar on the other side, by an encoder's vectors."""

from collections.abc import Sequence

from torch import Tensor, nn

from qg.checkpoints.checkpoint import Checkpoint, load
from qg.errors import require
from qg.evaluation.metrics.scores import Scores
from qg.hardware.devices import pick_device
from qg.hardware.workers import map_batches
from qg.models.bert import Bert
from qg.nn.fast import speed_up
from qg.tokenizers.spelling import Speller

# The layers that the metric's authors found best.
LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "xlm-roberta-base": 9,
    "bert-base-multilingual-cased": 9,
    "bert-base-uncased": 9,
    "distilbert-base-uncased": 5,
}
ITEMS_AT_ONCE = 1000


def load_encoder(name: str | None, layer: int | None, english: bool, device: str | None) -> Checkpoint:
    """An encoder in fp32, without its layers after the one that is compared."""
    name = name or ("FacebookAI/roberta-base" if english else "google-bert/bert-base-multilingual-cased")
    layer = LAYERS.get(name.split("/")[-1], 0) if layer is None else layer
    require(layer, f"`bertscore_layer` is needed, since no usual one is known for {name}")
    encoder = load(name, Bert, new_head=True)
    assert isinstance(encoder.model, Bert)
    require(
        1 <= layer <= len(encoder.model.blocks),
        f"`bertscore_layer` must be from 1 to {len(encoder.model.blocks)} for {name}",
    )
    del encoder.model.blocks[layer:]
    speed_up(encoder.model, "fp32", pick_device(device))
    return encoder


def bertscore(predictions: Sequence[str], references: Sequence[Sequence[str]], encoder: Checkpoint) -> Scores:
    """F1, without IDF weights or rescaling."""
    model, tokenizer, name = encoder.model, encoder.tokenizer, encoder.card.name
    assert isinstance(model, Bert)
    script = Speller(tokenizer).unreadable_script(" ".join(own[0] for own in references[:200]))
    require(not script, f"{name} cannot read {script} text: choose another `bertscore_model`")
    space = " " if getattr(tokenizer.model, "byte_level", False) else ""  # so a first word is cut like any other

    def vectors(batch: list[list[int]]) -> list[Tensor]:
        states, rows = model.encode(batch)
        return list(nn.functional.normalize(states, dim=1).split(rows.lengths))

    values = []
    for at in range(0, len(predictions), ITEMS_AT_ONCE):
        items = list(zip(predictions[at : at + ITEMS_AT_ONCE], references[at : at + ITEMS_AT_ONCE], strict=True))
        texts = list({text: None for prediction, own in items for text in (prediction, *own)})
        sources = [tokenizer.frame(tokenizer.encode(space + text.strip()) if text.strip() else []) for text in texts]
        require(
            max(map(len, sources)) <= model.window,
            f"a question is longer than the {model.window} tokens that {name} reads",
        )
        found = dict(zip(texts, map_batches(vectors, sources, len, model.device, 128, 1200, "encoding"), strict=True))
        values += [max(_f1(found[prediction], found[r]) for r in own) for prediction, own in items]
    return Scores.mean(f"BERTScore|mean F1|{name}|layer:{len(model.blocks)}|idf:no|rescale:no", values)


def _f1(first: Tensor, second: Tensor) -> float:
    """The opening and closing tokens can be matched to, but are not scored themselves."""
    if min(len(first), len(second)) <= 2:
        return 0.0
    similarity = first @ second.T
    precision, recall = similarity.amax(dim=1)[1:-1].mean(), similarity.amax(dim=0)[1:-1].mean()
    return float(2 * precision * recall / (precision + recall))
