"""What T5 and BART share: an encoder reads the source once, and a decoder writes the target while looking at it."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from qg.nn.block import Stack
from qg.nn.cache import Cache, Memory
from qg.nn.rows import Rows, cache_sized, pack
from qg.nn.scope import Scope


class Seq2Seq(nn.Module):
    tokens: nn.Module  # ids -> vectors, for both stacks
    encoder: Stack
    decoder: Stack
    head: nn.Module  # vectors -> logits
    window: int  # the most source tokens that the model was trained on
    longest: int  # the most that it can take at all, in a source or a target

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        self.start_token: int = config["decoder_start_token_id"]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def read(self, sources: Sequence[Sequence[int]]) -> Tensor:
        """The encoder's vector for each token: (tokens, width)."""
        encoded = []
        # In training, each part would add a gradient of its own to every weight.
        for group in [sources] if self.training else cache_sized(sources, self.device):
            ids, rows = pack(group, self.device)
            encoded.append(self.encoder(self.tokens(ids), Scope.both_ways(rows)))
        return torch.cat(encoded)

    def encode(self, sources: Sequence[Sequence[int]]) -> Memory:
        return self.decoder.remember(self.read(sources), Rows([len(source) for source in sources], self.device))

    def decode(self, ids: Tensor, scope: Scope) -> Tensor:
        """Logits for the token after each given one: (tokens, vocabulary)."""
        return self.head(self.decoder(self.tokens(ids), scope))

    def forward(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> Tensor:
        """Logits for every target token, given the true tokens before it: (target tokens, vocabulary)."""
        ids, rows = pack([[self.start_token, *target[:-1]] for target in targets], self.device)
        return self.decode(ids, Scope.backwards(rows, self.encode(sources)))


class Decoding:
    """A batch of sources being decoded one step at a time: what a search needs of a model."""

    def __init__(self, model: Seq2Seq, sources: Sequence[Sequence[int]]) -> None:
        self.model, self.count, self.device = model, len(sources), model.device
        self.memory = model.encode(sources)
        self.cache = Cache(self.memory)

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        self.cache.advance(parents)
        logits = self.model.decode(tokens.flatten(), Scope.ancestors(self.cache, self.memory))
        return logits.float().unflatten(0, tokens.shape)

    def keep(self, passages: Tensor) -> None:
        self.memory.keep(passages)
        self.cache.keep(passages)
