"""Whole commands, timed from outside: a cold start, a file of passages, the word metrics, and growth with the input."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import BASE, PROMPT, RESULTS, ROOT, SMALL, measure, paragraphs, print_table

TRANSFORMERS = """
import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
tokenizer, model = AutoTokenizer.from_pretrained(sys.argv[1]), AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1])
for text in open(sys.argv[2]).read().split("\\n\\n"):
    found = model.generate(**tokenizer(sys.argv[3] + text, return_tensors="pt"), num_beams=20, num_return_sequences=5,
                           length_penalty=0.3, no_repeat_ngram_size=3, max_length=128, early_stopping=True)
    print(tokenizer.batch_decode(found, skip_special_tokens=True))
"""
CTRANSLATE2 = """
import os, sys, ctranslate2
from tokenizers import Tokenizer
tokenizer, texts = Tokenizer.from_pretrained(sys.argv[1]), open(sys.argv[2]).read().split("\\n\\n")
workers = min(len(texts), os.cpu_count())
model = ctranslate2.Translator(sys.argv[4], inter_threads=workers, intra_threads=os.cpu_count() // workers)
for found in model.translate_batch([tokenizer.encode(sys.argv[3] + text).tokens for text in texts], max_batch_size=4,
        beam_size=20, num_hypotheses=5, length_penalty=0.3, no_repeat_ngram_size=3, max_decoding_length=127):
    print([tokenizer.decode([tokenizer.token_to_id(token) for token in one]) for one in found.hypotheses])
"""
ORACLES = """
import sys, types, sacrebleu
from nltk.translate.meteor_score import meteor_score
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
ours, theirs = (open(name).read().splitlines() for name in sys.argv[1:])
split, rouge, no_synonyms = Tokenizer13a(), RougeScorer(["rougeL"]), types.SimpleNamespace(synsets=lambda word: [])
print(sacrebleu.corpus_bleu(ours, [theirs], lowercase=True))
print(sum(rouge.score(b, a)["rougeL"].fmeasure for a, b in zip(ours, theirs)))
print(sum(meteor_score([split(b).split()], split(a).split(), wordnet=no_synonyms) for a, b in zip(ours, theirs)))
"""


def run(arguments: list[str], files: dict[str, str], repeats: int = 1) -> dict[str, float]:
    """The best time of `python ARGUMENTS` in a folder with some files, and its peak memory."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text, encoding="utf-8")
            started = time.perf_counter()
            offline = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONPATH": str(ROOT)}  # nobody waits for the network
            process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, env=offline)
            _, status, usage = os.wait4(process.pid, 0)
            times.append(time.perf_counter() - started)
            assert status == 0, arguments
    return {"seconds": min(times), "megabytes": usage.ru_maxrss / 1024}


def commands() -> None:
    """The paper's decoding from a cold process, with the model on disk."""
    rows = []
    for model, count in ((SMALL, 1), (BASE, 1), (SMALL, 24)):
        files = {"a.txt": "\n\n".join(" ".join(p["context"].split()) for p in paragraphs()[:count])}
        scripts = {
            "qg": ["-m", "qg", "generate", "a.txt", "--task=questions", "--model", model],
            "transformers": ["-c", TRANSFORMERS, model, "a.txt", PROMPT],
            "ctranslate2": ["-c", CTRANSLATE2, model, "a.txt", PROMPT, str(RESULTS / "ctranslate2" / model)],
        }
        repeats = 2 if count == 1 else 1
        ours, *peers = (
            measure(f"{n}-command-{count}-{model}", run, s, files, repeats)["seconds"] for n, s in scripts.items()
        )
        rows.append([model.split("/")[1], count, ours, *(peer / ours for peer in peers)])
    print_table(["Model", "Passages", "qg generate, s", "× transformers script", "× CTranslate2 script"], rows)


def metrics() -> None:
    """BLEU-4, ROUGE-L and METEOR on SQuAD's 10,570 dev questions, each scored against the next one."""
    questions = [" ".join(qa["question"].split()) for paragraph in paragraphs() for qa in paragraph["qas"]]
    files = {"a.txt": "\n".join(questions), "b.txt": "\n".join([*questions[1:], questions[0]])}
    ours = measure("qg-metrics", run, ["-m", "qg", "evaluate", "a.txt", "--references", "b.txt"], files, 3)["seconds"]
    theirs = measure("oracles-metrics", run, ["-c", ORACLES, "a.txt", "b.txt"], files, 3)["seconds"]
    print_table(["qg evaluate, s", "sacrebleu, rouge-score and NLTK, s", "Ratio"], [[ours, theirs, theirs / ours]])


def growth() -> None:
    """Ten times the input, on a tiny model so that everything but the model shows."""
    from tests.oracles import tiny_models

    model = RESULTS / "tiny"
    if not model.exists():
        tiny_models.build("t5", model)
    texts = [" ".join(paragraph["context"].split()) for paragraph in paragraphs()]
    inputs = {f"{n:,} passages": [f"{i} {texts[i % len(texts)][:300]}" for i in range(n)] for n in (2000, 20000)}
    inputs |= {f"one paragraph of {size / 1e6:g} MB": [" ".join(texts * 4)[:size]] for size in (500_000, 5_000_000)}
    command = ["-m", "qg", "generate", "a.jsonl", "--output=b.jsonl", "--task=questions", "--beams=1", "--max-length=3"]
    rows = []
    for name, contexts in inputs.items():
        files = {"a.jsonl": "".join(json.dumps({"text": text}) + "\n" for text in contexts)}
        result = measure(f"qg-growth-{name}", run, [*command, "--questions=1", f"--model={model}"], files)
        rows.append([name, result["seconds"], round(result["megabytes"])])
    print_table(["Input", "Seconds", "Peak memory, MB"], rows)
