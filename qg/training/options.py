"""The settings of a training run, and the two papers' as recipes."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from qg.errors import require
from qg.records import TRAINING_TASKS, Task

JUDGE_BASE = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Options:
    model: str = "google/flan-t5-small"
    task: Task = Task.PAIRS
    layout: str = "marked"  # of the answer-aware prompt; "paper" is `context <separator> answer`
    window: int | None = None  # source tokens: 512 at most unless set, and 384 for span QA
    epochs: float = 3
    max_steps: int | None = None  # if set, it decides the length instead of `epochs`
    batch_size: int = 8  # on each rank
    accumulate: int = 1
    learning_rate: float | None = None  # by default, the usual one for the model's family
    schedule: str = "linear"
    warmup: float = 0.1  # a share of the steps
    weight_decay: float = 0.01
    epsilon: float = 1e-8
    clip: float = 1.0
    label_smoothing: float = 0.0
    dropout: float | None = None  # by default, the model's own
    lora: int | None = None
    seed: int = 0
    precision: str = "auto"
    validate_every: int = 500
    post_train_epochs: float = 0  # if above 0, post-training comes before the task
    infilling: bool = True
    spacing: bool = True
    augmentation: bool = True
    # These two change no result.
    save_every: int = 200
    checkpoint_activations: bool = False

    def __post_init__(self) -> None:
        def check(names: str, holds: Any, wanted: str) -> None:
            for name in names.split():
                value = getattr(self, name)
                require(
                    value is None or (math.isfinite(value) and holds(value)),
                    f"`{name}` must be {wanted}, not {value}",
                )

        check(
            "epochs max_steps batch_size accumulate learning_rate epsilon lora validate_every save_every",
            lambda v: v > 0,
            "above 0",
        )
        check("weight_decay clip post_train_epochs seed", lambda v: v >= 0, "at least 0")
        check("warmup label_smoothing dropout", lambda v: 0 <= v < 1, "at least 0 and below 1")
        check("window", lambda v: v >= 32, "at least 32")
        require(self.task in TRAINING_TASKS, f"`task={self.task}` is unknown: use {', '.join(TRAINING_TASKS)}")
        require(self.precision != "int8" or self.lora, "`precision=int8` rounds frozen weights only: add `lora=RANK`")
        require(
            self.infilling or self.spacing or not self.post_trains,
            "`infilling=False` with `spacing=False` leaves nothing to learn: `post_train_epochs=0` skips that stage",
        )
        if self.task == Task.SPAN_QA:
            require(
                not self.label_smoothing and not self.post_trains,
                "`task=span-qa` has no label smoothing or post-training",
            )

    @property
    def post_trains(self) -> bool:
        return self.task == Task.POST_TRAIN or self.post_train_epochs > 0

    def identity(self, ranks: int) -> dict[str, Any]:
        """What makes this run this run. How a step is divided between ranks and batches does not."""
        free = ("save_every", "checkpoint_activations", "batch_size", "accumulate")
        return {key: value for key, value in asdict(self).items() if key not in free} | {
            "step_size": self.step_size(ranks)
        }

    def step_size(self, ranks: int) -> int:
        return self.batch_size * self.accumulate * ranks


RECIPES: dict[str, dict[str, Any]] = {
    "slovak": {  # Megela et al., section 5; what it leaves unsaid is as in transformers' Trainer
        "model": "ApoTro/slovak-t5-small",
        "task": Task.QUESTIONS,
        "batch_size": 4,
        "accumulate": 16,
        "learning_rate": 1e-5,
        "epochs": 7,
        "validate_every": 100,
        "warmup": 0.0,
        "weight_decay": 0.0,
    },
    "korean": {  # Park et al., section 5.1; what it leaves unsaid is as in their code
        "model": "gogamza/kobart-base-v1",
        "task": Task.ANSWER_AWARE,
        "layout": "paper",
        "post_train_epochs": 1,
        "batch_size": 16,
        "learning_rate": 3e-5,
        "schedule": "cosine",
        "epsilon": 1e-6,
        "epochs": 10,
        "validate_every": 1000,
    },
}


def resolve(recipe: str | None, **given: Any) -> Options:
    """The defaults, under a recipe, under what the user gave."""
    settings = RECIPES.get(recipe or "", {}) | given
    if settings.get("task") == Task.SPAN_QA:
        settings.setdefault("model", JUDGE_BASE)
    return Options(**settings)
