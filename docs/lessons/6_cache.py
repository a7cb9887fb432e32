"""Time a search with and without the cache, and count what sharing it saves."""

import time

import torch

import qg
from qg.models.seq2seq import Decoding
from qg.search.beam import beam_search
from qg.search.options import SearchOptions

PROMPT = "Generate a question about this paragraph: Worker bees gather nectar and fan it until it thickens into honey."
OPTIONS = SearchOptions(beams=8, min_length=24, max_length=24)
writer = qg.Generator("google/flan-t5-small", precision="fp32", device="cpu").writer
source = writer.tokenizer.frame(writer.tokenizer.encode(PROMPT))


class Forgetful:
    """A decoder with no cache: in each step, each beam reads the passage and its whole past again."""

    count, device = 1, writer.device

    def __init__(self):
        self.paths = [[]]

    def step(self, tokens, parents):
        self.paths = [[*self.paths[p], t] for p, t in zip(parents[0].tolist(), tokens[0].tolist(), strict=True)]
        logits = writer.model([source] * len(self.paths), [[*path[1:], 0] for path in self.paths])
        return logits.unflatten(0, (1, len(self.paths), -1))[:, :, -1].contiguous()


found = []
with torch.inference_mode():
    cached = Decoding(writer.model, [source])
    for name, decoder in (("no cache", Forgetful()), ("cache", cached)):
        started = time.perf_counter()
        best = beam_search(decoder, OPTIONS, writer.special)[0][0]
        found.append(best)
        print(
            f"{name:9} {time.perf_counter() - started:5.2f} s  {best.score:.4f}  {writer.tokenizer.decode(best.tokens)}"
        )
assert found[0].tokens == found[1].tokens and abs(found[0].score - found[1].score) < 1e-4

ancestors = cached.cache.ancestors[0]
ancestors = ancestors[:, ancestors.any(dim=0)]
print("\nEach row is a beam, and each column a stored token that it descends from:")
for row in ancestors:
    print("  " + "".join("█" if seen else "·" for seen in row))
print(f"A copy for each beam would hold {int(ancestors.sum())} tokens; the tree needs {ancestors.shape[1]}.")
print(f"The passage's {len(source)} tokens are held once, not {OPTIONS.beams} times.")
assert ancestors.shape[1] < ancestors.sum() and cached.memory.entries[0].shape[1] == 1
