"""qg.json: what a model was trained to do, and with which prompts, so that training and generation cannot disagree."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from qg.checkpoints.prompts import Prompt
from qg.checkpoints.public import public_prompts
from qg.errors import UserError, require
from qg.files import read_json, write_json
from qg.records import Task

FORMAT = 1


@dataclass(frozen=True)
class Card:
    name: str  # the hub name, or what the model was trained from
    revision: str | None = None
    default_task: Task | None = None
    tasks: dict[Task, Prompt] = field(default_factory=dict)
    span: dict[str, int] = field(default_factory=dict)  # a trained judge's window, overlap and longest answer

    @staticmethod
    def of(folder: Path, name: str, revision: str | None = None) -> "Card":
        """The folder's own card or, if it has none, what is known of the public model with that name."""
        path = folder / "qg.json"
        if (stored := read_json(path)) is None:
            return Card(name, revision, *public_prompts(name, read_json(folder / "config.json")))
        try:
            require(stored.pop("format") <= FORMAT, f"{path} was written by a newer qg: upgrade to read it")
            tasks = {Task(name): Prompt(**prompt) for name, prompt in stored.get("tasks", {}).items()}
            default = stored.get("default_task")
            return Card(**stored | {"tasks": tasks, "default_task": default and Task(default)})
        except UserError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise UserError(f"{path} is not a qg model card ({error})") from error

    def save(self, folder: Path) -> None:
        write_json(folder / "qg.json", {"format": FORMAT, **asdict(self)})
