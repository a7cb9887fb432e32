"""What the benchmarks share: data, one fresh process per measurement, saved results, tables."""

import gzip
import json
import multiprocessing
import os
import random
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from qg.cli.main import keep_freed_memory

ROOT = Path(__file__).resolve().parents[1]
RESULTS = Path(os.environ.get("QG_RESULTS", ROOT / "benchmarks" / "results"))
SMALL, BASE, BART = "google/flan-t5-small", "google/flan-t5-base", "facebook/bart-base"
JUDGE = "deepset/roberta-base-squad2"
PROMPT = "Generate a question about this paragraph: "
PAPER = dict(beams=20, returns=5, length_penalty=0.3, no_repeat_ngram=3, max_length=128)


def data(name: str) -> Path:
    if "QG_DATA" not in os.environ:
        sys.exit("Set QG_DATA to the data folder that docs/development.md describes.")
    return Path(os.environ["QG_DATA"]) / name


def articles(name: str) -> list[dict[str, Any]]:
    content = data(name).read_bytes()
    return json.loads(gzip.decompress(content) if name.endswith(".gz") else content)["data"]


def json_lines(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in gzip.decompress(data(name).read_bytes()).splitlines()]


def paragraphs(name: str = "squad/dev-v1.1.json.gz", seed: int = 0) -> list[dict[str, Any]]:
    """A SQuAD file's paragraphs in a fixed random order, so that any prefix is a fair sample."""
    found = [paragraph for article in articles(name) for paragraph in article["paragraphs"]]
    random.Random(seed).shuffle(found)
    return found


def long_paragraphs() -> list[dict[str, Any]]:
    """Those of 100 words or more, about which people asked five questions."""
    return [p for p in paragraphs() if len(p["context"].split()) >= 100 and len(p["qas"]) >= 5]


def judge_sample(count: int) -> list[tuple[str, str, list[str]]]:
    """(question, context, right answers) drawn from SQuAD 2.0 dev."""
    items = [
        (qa["question"].strip(), paragraph["context"], [answer["text"] for answer in qa["answers"]])
        for paragraph in paragraphs("squad/dev-v2.0.json.gz")
        for qa in paragraph["qas"]
    ]
    random.Random(0).shuffle(items)
    return items[:count]


def timed(work: Callable[[], Any], repeats: int = 1) -> dict[str, Any]:
    """The best time of several runs, the output, and this process's peak memory so far."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        output = work()
        seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"seconds": min(seconds), "output": output, "megabytes": peak}


def measure(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Run `function` in a fresh process, set up as a command's is. The result is kept, so a benchmark can resume."""
    saved = RESULTS / f"{name.replace('/', '--')}.json"
    if not saved.exists():
        print(f"measuring {name}", file=sys.stderr, flush=True)
        set_up = keep_freed_memory if "qg" in name else None  # a peer runs as its own users run it
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), set_up) as pool:
            result = pool.submit(function, *arguments).result()
        RESULTS.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(result))
    return json.loads(saved.read_text())


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
