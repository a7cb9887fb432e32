"""qg turns text into questions worth asking."""

import importlib
from typing import TYPE_CHECKING, Any

from qg.errors import UserError
from qg.hardware.progress import Cancelled, Progress, watching
from qg.records import Answer, Hypothesis, Passage, Question, Task

if TYPE_CHECKING:
    from qg.generator import Generator
    from qg.roles.critic import Critic
    from qg.roles.judge import Judge

__version__ = "0.1.0"
__all__ = ["Answer", "Generator", "Hypothesis", "Judge", "Passage", "Question", "Task", "UserError"]
__all__ += ["Cancelled", "Critic", "Progress", "watching"]


def __getattr__(name: str) -> Any:
    """Import torch only when a model is wanted, so that --help and the word metrics start at once."""
    if module := {"Generator": "qg.generator", "Judge": "qg.roles.judge", "Critic": "qg.roles.critic"}.get(name):
        return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'qg' has no attribute {name!r}")
