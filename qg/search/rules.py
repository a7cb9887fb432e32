"""What both searches share: the model as they see it, and the rules on which token may come next."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from qg.search.options import SearchOptions, SpecialTokens


class Decoder(Protocol):
    count: int  # passages at the start
    device: torch.device

    def step(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Logits (passages, beams, vocabulary) once each beam has added its token to the beam `parents` names."""

    def keep(self, passages: Tensor) -> None:
        """Go on with only these passages, in this order."""


class Found(NamedTuple):
    tokens: list[int]  # without the start token
    score: float


def repeats(history: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """Each n-gram's last token, and whether adding it now would repeat the n-gram: (passages, beams, n-grams)."""
    ngrams = history.unfold(2, size, 1)
    latest = history[:, :, history.shape[2] - size + 1 :]
    return ngrams[..., -1], (ngrams[..., :-1] == latest[:, :, None]).all(dim=3)


def forced_token(length: int, options: SearchOptions, special: SpecialTokens) -> int | None:
    if length == options.max_length - 1 and special.forced_last is not None:
        return special.forced_last
    return special.forced_first if length == 1 else None


def next_token_scores(logits: Tensor, history: Tensor, options: SearchOptions, special: SpecialTokens) -> Tensor:
    """Log-probabilities, in the place of the logits. A forbidden token gets -inf, and the rest are not renormalised."""
    # transformers penalises a beam search's log-probabilities, but the logits of any other search.
    has_beams = options.beams > 1 and not options.samples
    if not has_beams:
        _penalise_repeats(logits, history, special.repetition_penalty)
    scores = torch.log_softmax(logits, dim=2, out=logits)
    if has_beams:
        _penalise_repeats(scores, history, special.repetition_penalty)
    length = history.shape[2]
    _ban(scores, history, special.banned)
    if 0 < options.no_repeat_ngram <= length:
        tokens, banned = repeats(history, options.no_repeat_ngram)
        scores.scatter_add_(2, tokens, torch.where(banned, -torch.inf, 0.0))
    if length < options.min_length:
        scores[:, :, special.end] = -torch.inf
    if (forced := forced_token(length, options, special)) is not None:
        scores.fill_(-torch.inf)[:, :, forced] = 0.0
    return scores


def _penalise_repeats(scores: Tensor, history: Tensor, penalty: float) -> None:
    if penalty != 1:
        history = history.expand(-1, scores.shape[1], -1)
        seen = scores.gather(2, history)
        scores.scatter_(2, history, torch.where(seen < 0, seen * penalty, seen / penalty))


def _ban(scores: Tensor, history: Tensor, runs: tuple[tuple[int, ...], ...]) -> None:
    """Forbid each run's last token wherever the rest of the run has just been written."""
    for *opening, last in runs:
        if not opening:
            scores[:, :, last] = -torch.inf
        elif len(opening) < history.shape[2]:
            begun = (history[:, :, -len(opening) :] == history.new_tensor(opening)).all(dim=2)
            scores[:, :, last].masked_fill_(begun, -torch.inf)


def fill_gaps(done: list[bool]) -> list[int]:
    """The passages that go on. The last ones take the places of those that leave, so that few caches have to move."""
    count = done.count(False)
    spare = [i for i in range(count, len(done)) if not done[i]]
    return [spare.pop() if done[i] else i for i in range(count)]
