"""The command line's use of the progress callback: a bar for whatever takes long."""

from typing import TYPE_CHECKING, Any

from qg.errors import printable
from qg.hardware.progress import Progress

if TYPE_CHECKING:
    from tqdm import tqdm

DELAYS = {"step": 0, "B": 1, "passage": 3, "question": 3, "pair": 10}  # seconds before a bar appears, by its unit


class Bars:
    def __init__(self) -> None:
        self.open: dict[str, tqdm] = {}

    def __call__(self, progress: Progress) -> None:
        from tqdm import tqdm

        stage, done, total, unit, note = progress
        if unit not in DELAYS:
            return
        if stage not in self.open:
            passing = unit == "pair"  # it is shown on a terminal only, and leaves nothing behind
            looks: dict[str, Any] = dict(unit_scale=unit == "B", leave=not passing, disable=None if passing else False)
            self.open[stage] = tqdm(None, printable(stage), total, unit=unit, initial=done, delay=DELAYS[unit], **looks)
        bar = self.open[stage]
        bar.total = total
        bar.set_postfix_str(note, refresh=False)
        bar.update(done - bar.n)
        if done == total:
            self.open.pop(stage).close()

    def close(self) -> None:
        while self.open:
            self.open.popitem()[1].close()
