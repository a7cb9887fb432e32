"""Beam search: follow the few likeliest beginnings at once, since the likeliest next token may lead nowhere good.

Each step extends every beam by every token and keeps the best. A beam that ends joins a pool of finished hypotheses,
ranked by log-probability / length ** penalty. All passages of a batch and all their beams move as one tensor.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from qg.nn.largest import largest
from qg.search.options import SearchOptions, SpecialTokens
from qg.search.rules import Decoder, Found, fill_gaps, forced_token, next_token_scores


class Step(NamedTuple):
    """One step as a watcher sees it."""

    history: Tensor  # (passages, beams, length), before the step
    beam_scores: Tensor  # (passages, beams)
    parents: Tensor  # this and the next three are (passages, candidates), best first
    tokens: Tensor
    scores: Tensor
    finished: Tensor
    kept: Tensor  # (passages, beams): which candidates go on


class Pool:
    """Each passage's best finished hypotheses, best first. An empty place scores -inf."""

    def __init__(self, passages: int, options: SearchOptions, device: torch.device) -> None:
        self.scores = torch.full((passages, options.beams), -torch.inf, device=device)
        self.tokens = torch.full((passages, options.beams, options.max_length), -1, device=device)

    def offer(self, tokens: Tensor, scores: Tensor) -> None:
        padded = torch.nn.functional.pad(tokens, (0, self.tokens.shape[2] - tokens.shape[2]), value=-1)
        self.scores, best = torch.cat([self.scores, scores], dim=1).topk(self.scores.shape[1])
        self.tokens = torch.cat([self.tokens, padded], dim=1).take_along_dim(best[:, :, None], dim=1)

    def best(self, passage: int, count: int) -> list[Found]:
        rows = zip(self.tokens[passage, :count].tolist(), self.scores[passage, :count].tolist(), strict=True)
        return [Found([t for t in tokens[1:] if t >= 0], score) for tokens, score in rows if score > -torch.inf]

    def keep(self, passages: Tensor) -> None:
        self.scores, self.tokens = self.scores[passages], self.tokens[passages]


def beam_search(
    decoder: Decoder, options: SearchOptions, special: SpecialTokens, watch: Callable[[Step], None] | None = None
) -> list[list[Found]]:
    """For each passage, its best `options.returns` hypotheses."""
    results: list[list[Found]] = [[] for _ in range(decoder.count)]
    searching = list(range(decoder.count))
    pool = Pool(decoder.count, options, decoder.device)
    # There is one beam until there is something to choose between.
    history = torch.full((decoder.count, 1, 1), special.start, device=decoder.device)  # (passages, beams, length)
    beam_scores = torch.zeros(decoder.count, 1, device=decoder.device)  # summed log-probabilities
    beam_parents = torch.zeros_like(history[:, :, 0])

    for length in range(1, options.max_length):
        token_scores = next_token_scores(decoder.step(history[:, :, -1], beam_parents), history, options, special)

        # Every beam might end here, so twice as many candidates are needed to be sure of enough that go on.
        count = 2 * options.beams if forced_token(length, options, special) is None else history.shape[1]
        scores, parents, tokens = largest(token_scores, count, offsets=beam_scores)  # (passages, candidates)
        candidates = torch.cat([history.take_along_dim(parents[:, :, None], dim=1), tokens[:, :, None]], dim=2)

        # An ending counts only if it would have won a beam.
        ended = (tokens == special.end) | (length == options.max_length - 1)
        finished = ended & (torch.arange(scores.shape[1], device=decoder.device) < options.beams)
        pool.offer(candidates, torch.where(finished, scores / length**options.length_penalty, -torch.inf))

        kept_scores, kept = scores.masked_fill(ended, -torch.inf).topk(min(options.beams, scores.shape[1]))
        if watch:
            watch(Step(history, beam_scores, parents, tokens, scores, finished, kept))
        history = candidates.take_along_dim(kept[:, :, None], dim=1)
        beam_scores, beam_parents = kept_scores, parents.gather(1, kept)

        done = _is_done(pool, beam_scores, length, options).tolist()  # the step's one wait for a GPU
        if any(done):
            for row in (row for row, over in enumerate(done) if over):
                results[searching[row]] = pool.best(row, options.returns)
            if all(done):
                break
            going_on = fill_gaps(done)
            searching, rows = [searching[row] for row in going_on], torch.tensor(going_on, device=decoder.device)
            history, beam_scores, beam_parents = history[rows], beam_scores[rows], beam_parents[rows]
            pool.keep(rows)
            decoder.keep(rows)
    return results


def _is_done(pool: Pool, beam_scores: Tensor, length: int, options: SearchOptions) -> Tensor:
    """Early stopping is content with a full pool. Otherwise no live beam may look able to enter it."""
    best_live, worst_finished = beam_scores[:, 0], pool.scores[:, -1]
    if options.early_stopping is True:
        return (worst_finished > -torch.inf) | (best_live == -torch.inf)
    if options.early_stopping == "never" and options.length_penalty > 0:
        length = options.max_length - 1
    return best_live / length**options.length_penalty <= worst_finished
