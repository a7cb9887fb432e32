"""What `qg generate` says of its work: bad records, too few questions and, with --explain, every candidate's fate."""

from typing import TYPE_CHECKING

from qg.cli.common import say, say_error
from qg.errors import printable
from qg.quiz.request import Request
from qg.records import Task

if TYPE_CHECKING:
    from qg.jobs.corpus import Outcome

SHORTFALLS_NAMED = 3


class Teller:
    def __init__(self) -> None:
        self.shortfalls: list[str] = []
        self.unnamed = self.without_options = 0

    def tell(self, outcome: "Outcome") -> None:
        for error in outcome.errors:
            say_error(error)
        for passage, candidates in outcome.tried:
            if candidates:
                say(printable(f"[{passage.id}] {passage.context[:90]}"))
            for candidate in candidates:
                say("  " + "\n      ".join(map(printable, candidate.history)))

    def count(self, outcome: "Outcome", request: Request) -> None:
        """Note the places that gave fewer questions than were asked for."""
        if request.choices:
            self.without_options += sum(not q.choices for passage in outcome.passages for q in passage.questions)
        wanted = request.total or request.questions
        for group in [outcome.passages] if request.total else [[passage] for passage in outcome.passages]:
            found = sum(len(passage.questions) for passage in group)
            if found >= wanted or request.task == Task.ANSWER_AWARE:
                continue
            if len(self.shortfalls) == SHORTFALLS_NAMED:
                self.unnamed += 1
            else:
                name = group[0].source.rsplit(", ", 1)[0] if request.total else f"passage {group[0].id}"
                self.shortfalls.append(f"{found} of {wanted} in {name}")

    def finish(self) -> None:
        if self.without_options:
            say(f"Too few good options were found for {self.without_options:,} of the questions, which have none.")
        more = f", and {self.unnamed:,} more" if self.unnamed else ""
        if self.shortfalls:
            say(f"Fewer good, different questions were found than asked for: {'; '.join(self.shortfalls)}{more}.")
