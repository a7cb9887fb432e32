"""Blind reading: quizzes from two versions of qg and the book's own questions, shuffled for a reader to label.

    python -m benchmarks.blind write FOLDER --books test-economics test-chemistry --sections 20 [--earlier CHECKOUT]
    python -m benchmarks.blind write FOLDER --other
    python -m benchmarks.blind tally FOLDER

`write` leaves sheet-N.txt for the reader and key.json. The reader adds labels-N.txt, with a line "ITEM LABEL" for each
item, and "sound" or "unsound" after that if it has options. Once sections have guided a change, --skip them.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.common import ROOT, print_table
from qg.reading.blocks import Role
from qg.text import words
from recipes.written import blocks, sections

LABELS = ("keep", "trivial", "unclear", "false")
QUESTIONS, EARLIER_QUESTIONS, DOCUMENTS_A_SHEET = 10, 5, 5
_EXERCISE = re.compile(
    r'"problem" markdown="1">\n([^<\n]+\?)\s*</div>\s*<div data-type="solution"[^>]*>\n([^<\n]{4,300})\n'
)

Document = dict[str, Any]  # its passages as (title, text), its glossary's terms, and its own questions


def textbook_sections(books: list[str], count: int, skip: int) -> dict[str, Document]:
    """As plain prose under its headings: with no bold, summary or glossary to go by."""
    found = {}
    for book in books:
        suitable = {}
        for section in random.Random(0).sample(sorted(sections(book)), len(sections(book))):
            own = blocks(book, section)
            prose = [(block.headings[-1], block.text) for block in own if block.role == Role.BODY and block.headings]
            terms = [block.text[slice(*block.terms[0])] for block in own if block.role == Role.GLOSSARY and block.terms]
            if terms and 700 <= sum(len(text.split()) for _, text in prose) <= 3000:
                suitable[section] = dict(
                    passages=prose, terms=terms, own=_EXERCISE.findall(sections(book)[section])[:1]
                )
        found |= list(suitable.items())[skip // len(books) :][: count // len(books)]
    return found


def other_texts() -> dict[str, Document]:
    texts = map(json.loads, (ROOT / "benchmarks/texts/other.jsonl").read_text(encoding="utf-8").splitlines())
    return {t["id"]: dict(passages=[(t["title"], p) for p in t["paragraphs"]], terms=[], own=[]) for t in texts}


def quizzes(checkout: Path, folder: Path, total: int, *more: str) -> dict[str, list[dict[str, Any]]]:
    command = [sys.executable, "-m", "qg", "generate", ".", f"--total={total}", "--choices=4", "--format=jsonl"]
    done = subprocess.run(
        [*command, *more], cwd=folder, env=os.environ | {"PYTHONPATH": str(checkout)}, stdout=subprocess.PIPE
    )
    found = defaultdict(list)
    for passage in map(json.loads, done.stdout.splitlines()):
        found[passage["source"].partition(".jsonl")[0]] += passage["questions"]
    return found


def write(folder: Path, documents: dict[str, Document], earlier: Path | None, total: int, model: str) -> None:
    (folder / "texts").mkdir(parents=True)
    for name, document in documents.items():
        lines = (json.dumps({"title": title, "text": text}) + "\n" for title, text in document["passages"])
        (folder / "texts" / f"{name}.jsonl").write_text("".join(lines))
    origins = {"new": quizzes(ROOT, folder / "texts", total, f"--model={model}")}
    if earlier:
        origins["earlier"] = quizzes(earlier, folder / "texts", EARLIER_QUESTIONS)
    origins["book"] = {name: [dict(question=q, answer=a) for q, a in d["own"]] for name, d in documents.items()}
    key: list[dict[str, Any]] = []
    for number, (name, document) in enumerate(documents.items()):
        items = [item | dict(origin=origin, document=name) for origin, own in origins.items() for item in own[name]]
        random.Random(name).shuffle(items)
        lines = [f"===== {document['passages'][0][0]}", *(text for _, text in document["passages"]), "----- Items"]
        for item in items:
            key.append(item)
            options = f" | Options: {' / '.join(item['choices'])}" if item.get("choices") else ""
            lines.append(f"{len(key)}. {item['question']} | Answer: {item['answer']}{options}")
        with (folder / f"sheet-{number // DOCUMENTS_A_SHEET + 1}.txt").open("a", encoding="utf-8") as sheet:
            sheet.write("\n".join(lines) + "\n\n")
    (folder / "key.json").write_text(json.dumps({"items": key, "documents": documents}))


def tally(folder: Path) -> None:
    key = json.loads((folder / "key.json").read_text())
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for line in (line for path in folder.glob("labels-*.txt") for line in path.read_text().splitlines() if line):
        number, *labels = line.split()
        item = key["items"][int(number.rstrip(".")) - 1]
        counts[item["origin"]].update(["items", *labels])
        counts[item["origin"]]["options"] += bool(item.get("choices"))
        counts[item["origin"]]["why"] += bool(
            re.search(r"(^|, )(why|how (?!many|much|long|old|often))", item["question"].lower())
        )
    rows = [
        [
            origin,
            own["items"],
            *(100 * own[name] / own["items"] for name in (*LABELS, "why", "options")),
            100 * own["sound"] / max(1, own["options"]),
        ]
        for origin, own in counts.items()
    ]
    print_table(["Origin", "Items", *LABELS, "why or how", "with options", "of those, sound"], rows)

    def plain(text: str) -> str:
        return f" {' '.join(word.removesuffix('s') for word in words(text))} "

    touched = []
    for name, document in key["documents"].items():
        prose = plain(" ".join(text for _, text in document["passages"]))
        own = [item for item in key["items"] if (item["origin"], item["document"]) == ("new", name)]
        said = plain(" ".join(f"{item['question']} {item['answer']}" for item in own))
        terms = [term for term in (plain(term.partition("(")[0]) for term in document["terms"]) if term in prose]
        touched.append((min(sum(term in said for term in terms), QUESTIONS), min(len(terms), QUESTIONS)))
    print(
        "\nGlossary terms touched: {} of the {} within reach of ten items a section".format(
            *map(sum, zip(*touched, strict=True))
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=("write", "tally"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--books", nargs="+", default=["test-economics", "test-chemistry"])
    parser.add_argument("--sections", type=int, default=20)
    parser.add_argument("--model", default="qg-quiz")
    parser.add_argument("--skip", type=int, default=20, help="so many sections have guided a change (%(default)s)")
    parser.add_argument("--other", action="store_true", help="manuals, contracts and stories instead, seven items each")
    parser.add_argument("--earlier", type=Path, help="a checkout of the version to compare with")
    given = parser.parse_args()
    if given.step == "tally":
        tally(given.folder)
    elif given.other:
        write(given.folder, other_texts(), given.earlier, 7, given.model)
    else:
        write(
            given.folder,
            textbook_sections(given.books, given.sections, given.skip),
            given.earlier,
            QUESTIONS,
            given.model,
        )
