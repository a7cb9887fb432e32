"""The models of one generator. Each but the writer is loaded when it is first needed."""

import functools
import os

from qg import defaults
from qg.checkpoints.identity import picker_file
from qg.records import Task
from qg.roles.critic import Critic
from qg.roles.judge import Judge
from qg.roles.picker import Picker
from qg.roles.writer import Writer


class Roles:
    def __init__(self, writer: Writer, judge: str | os.PathLike[str], precision: str) -> None:
        self.writer, self._judge, self._precision = writer, judge, precision

    @functools.cached_property
    def judge(self) -> Judge:
        return Judge(self._judge, self._precision, str(self.writer.device))

    @functools.cached_property
    def picker(self) -> Picker | None:
        file = picker_file(self.writer.name) if Task.QUIZ in self.writer.prompts else None
        return Picker(self.writer, file) if file else None

    @functools.cached_property
    def critic(self) -> Critic | None:
        """It knows the mistakes of qg's own quiz model, and those only."""
        is_known = self.picker and self.writer.name in defaults.OWN_MODELS
        return Critic(defaults.CRITIC, self._precision, str(self.writer.device)) if is_known else None

    @functools.cached_property
    def sorter(self) -> Writer:
        own = self.writer.name in (defaults.SORTER, defaults.SORTER.partition("@")[0])
        return self.writer if own else Writer(defaults.SORTER, self._precision, str(self.writer.device))
