"""qg.json: what a model was trained to do, and with which prompts, so that training and generation cannot disagree."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from qg.data.public import public_tasks
from qg.data.tasks import Task
from qg.errors import UserError, require
from qg.files import read_json, write_json

FORMAT = 1


@dataclass(frozen=True)
class Card:
    name: str  # the hub name, or what the model was trained from
    revision: str | None = None
    default_task: str | None = None
    tasks: dict[str, Task] = field(default_factory=dict)
    span: dict[str, int] = field(default_factory=dict)  # a trained judge's window, overlap and longest answer

    @staticmethod
    def of(folder: Path, name: str, revision: str | None = None) -> "Card":
        """The folder's own card or, if it has none, what is known of the public model with that name."""
        path = folder / "qg.json"
        if (stored := read_json(path)) is None:
            return Card(name, revision, *public_tasks(name, read_json(folder / "config.json")))
        try:
            require(stored.pop("format") <= FORMAT, f"{path} was written by a newer qg: upgrade to read it")
            return Card(**stored | {"tasks": {key: Task(**task) for key, task in stored.get("tasks", {}).items()}})
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{path} is not a qg model card ({error})") from error

    def save(self, folder: Path) -> None:
        write_json(folder / "qg.json", {"format": FORMAT, **asdict(self)})
