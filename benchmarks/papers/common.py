"""What the papers' experiments share: a folder and a size, cuts of the data by article, and qg's own commands."""

import argparse
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import RESULTS, ROOT, articles
from qg.training.folder import RunFolder

Article = dict[str, Any]
KORQUAD, TYDI, SQUAD = "korean/KorQuAD_v1.0_dev.json", "korean/tydiqa-ko-train.json.gz", "squad/train-v2.0.json.gz"


class Experiment:
    """Every command resumes, and does nothing once it is finished. So does a whole experiment."""

    def __init__(self, name: str, size: float) -> None:
        self.size, self.folder = size, (RESULTS / f"papers-{size:g}" / name).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    def data(self, name: str, source: list[Article], questions: int) -> Path:
        """A SQuAD file with paragraphs drawn from some articles until it has enough questions."""
        drawn = [(article["title"], paragraph) for article in source for paragraph in article["paragraphs"]]
        random.Random(0).shuffle(drawn)
        kept, wanted = [], self.scaled(questions)
        for title, paragraph in drawn:
            qas = [qa for qa in paragraph["qas"] if qa["answers"]]
            if qas and wanted > 0:
                kept.append({"title": title, "paragraphs": [paragraph | {"qas": qas}]})
                wanted -= len(qas)
        path = self.folder / f"{name}.json"
        path.write_text(json.dumps({"data": kept}, ensure_ascii=False), encoding="utf-8")
        return path

    def train(self, name: str, *arguments: Any) -> Path:
        qg("train", *arguments, "--output", self.folder / name)
        return self.folder / name

    def ask(self, model: Path, test: Path) -> Path:
        """A question for each of the test's answers."""
        output = self.folder / f"{model.name}.jsonl"
        qg("generate", test, "--model", model, "--task=answer-aware", "--output", output)
        return output


def size_asked_for(description: str | None) -> float:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--size", type=float, default=1, help="times the data and steps; 1 suits two cores and hours")
    return parser.parse_args().size


def qg(*arguments: Any) -> str:
    command = ["qg", *map(str, arguments)]
    print(" ".join(command), file=sys.stderr, flush=True)
    return subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def evaluate(*arguments: Any) -> list[dict[str, Any]]:
    return json.loads(qg("evaluate", *arguments, "--json"))["systems"]


def losses(run: Path, points: int = 6) -> str:
    """The mean training loss in each of some equal stretches of a run."""
    found = [record["loss"] for record in RunFolder(run).records()]
    parts = [found[len(found) * i // points : len(found) * (i + 1) // points] for i in range(points)]
    return " ".join(f"{sum(part) / len(part):.2f}" for part in parts if part)


def shuffled_articles(name: str) -> list[Article]:
    found = articles(name)
    return random.Random(0).sample(found, len(found))


def korquad() -> tuple[list[Article], list[Article]]:
    """Four fifths of KorQuAD dev's articles to train on, and the rest to test on."""
    found = shuffled_articles(KORQUAD)
    return found[len(found) // 5 :], found[: len(found) // 5]
