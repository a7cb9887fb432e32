"""qg turns text into questions worth asking."""

import importlib
from typing import TYPE_CHECKING, Any

from qg.errors import UserError
from qg.records import Answer, Hypothesis, Passage, Question

if TYPE_CHECKING:
    from qg.generator import Generator
    from qg.judge import Judge

__version__ = "0.1.0"
__all__ = ["Answer", "Generator", "Hypothesis", "Judge", "Passage", "Question", "UserError"]


def __getattr__(name: str) -> Any:
    """Import torch only when a model is wanted, so that --help and the word metrics start at once."""
    if name in ("Generator", "Judge"):
        return getattr(importlib.import_module(f"qg.{name.lower()}"), name)
    raise AttributeError(f"module 'qg' has no attribute {name!r}")
