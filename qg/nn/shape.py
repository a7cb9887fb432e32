"""Everything by which one transformer's blocks differ from another's."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shape:
    layers: int
    width: int
    heads: int
    head_width: int  # heads × head_width need not equal width
    hidden_width: int  # inside the feed-forward layer
    activation: str
    epsilon: float
    dropout: float
    attention_dropout: float
    hidden_dropout: float = 0.0
    gated: bool = False  # the feed-forward layer multiplies its activation by a second projection
    # BERT and BART follow the original transformer. T5 turns each of these four round.
    bias: bool = True
    scaled_attention: bool = True
    centred_norm: bool = True
    norm_last: bool = True
