"""Which items go into which step.

The plan depends on the seed and the step's size alone. So a resumed run needs only its step number to find its
place, and a step holds the same items however it is divided between ranks and accumulation.
"""

import math
import random
from collections.abc import Sequence

from qg.training.objectives import Example, Item

STEPS_SORTED_TOGETHER = 32


class Plan:
    def __init__(self, items: Sequence[Item], step_size: int, seed: int) -> None:
        self.items, self.step_size, self.seed = items, step_size, seed
        self.steps_per_epoch = math.ceil(len(items) / step_size)  # the last step is smaller: nothing is dropped
        self._epoch: int | None = None
        self._steps: list[list[int]] = []

    def indices(self, step: int) -> list[int]:
        epoch, at = divmod(step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._epoch, self._steps = epoch, self._shuffled(epoch)
        return self._steps[at]

    def _shuffled(self, epoch: int) -> list[list[int]]:
        """Shuffle, sort each stretch by length so that a step's items are alike, and shuffle the steps."""
        generator = random.Random(f"{self.seed} {epoch}")
        order = generator.sample(range(len(self.items)), len(self.items))
        stretch, steps = self.step_size * STEPS_SORTED_TOGETHER, []
        for start in range(0, len(order), stretch):
            alike = sorted(order[start : start + stretch], key=lambda i: -self.items[i].size)
            steps += [alike[at : at + self.step_size] for at in range(0, len(alike), self.step_size)]
        generator.shuffle(steps)
        return steps

    def batches(self, step: int, rank: int, ranks: int, batch_size: int) -> list[list[Example]]:
        """One rank's share of a step, in batches. It may be empty."""
        epoch, examples = step // self.steps_per_epoch, []
        for index in self.indices(step)[rank::ranks]:
            examples += self.items[index].examples(random.Random(f"{self.seed} {epoch} {index}"))
        examples.sort(key=lambda example: -len(example.source))
        return [examples[at : at + batch_size] for at in range(0, len(examples), batch_size)]
