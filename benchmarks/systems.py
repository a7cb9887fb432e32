"""qg and its peers behind one interface: `load(system, model, precision)` gives the set-ups worth trying.

A set-up is a function from prompts and search options to each prompt's hypotheses. qg has one, its default. A peer
has one for each batch size and thread split, and is credited with the fastest.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

from benchmarks.common import RESULTS

Setup = Callable[[list[str], dict[str, Any]], list[list[str]]]
CORES = len(os.sched_getaffinity(0))


def load(system: str, model: str, precision: str, device: str = "cpu") -> list[Setup]:
    return {"qg": _qg, "transformers": _transformers, "ctranslate2": _ctranslate2}[system](model, precision, device)


def transformers_model(kind: str, name: Any, precision: str, device: str) -> Any:
    import torch
    import transformers

    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    return getattr(transformers, f"AutoModelFor{kind}").from_pretrained(name, dtype=dtype).eval().to(device)


def batch_size(on_a_cpu: int, device: str) -> int:
    return on_a_cpu if device == "cpu" else 16 * on_a_cpu


def has_bf16() -> bool:
    """Without the instructions bf16 is ten times slower than fp32, so fp32 is then transformers' best."""
    with open("/proc/cpuinfo") as processor:
        return "_bf16" in processor.read()


def _qg(model: str, precision: str, device: str) -> list[Setup]:
    import qg

    generator = qg.Generator(model, precision=precision, device=device)
    return [lambda prompts, options: [[h.text for h in best] for best in generator.complete(prompts, **options)]]


def _transformers(name: str, precision: str, device: str) -> list[Setup]:
    from transformers import AutoTokenizer

    from tests.oracles.reference import generate_sorted

    tokenizer = AutoTokenizer.from_pretrained(name)
    model = transformers_model("Seq2SeqLM", name, precision, device)

    def run(rows: int, prompts: list[str], options: dict[str, Any]) -> list[list[str]]:
        found = generate_sorted(model, tokenizer(prompts).input_ids, rows, **options)
        return [[tokenizer.decode(tokens, skip_special_tokens=True).strip() for tokens, _ in best] for best in found]

    return [functools.partial(run, batch_size(rows, device)) for rows in (20, 80)]


def _ctranslate2(name: str, precision: str, device: str) -> list[Setup]:
    import ctranslate2
    from transformers import AutoTokenizer

    folder = RESULTS / "ctranslate2" / name
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(name).convert(str(folder))
    tokenizer = AutoTokenizer.from_pretrained(name)
    kind = {"fp32": "float32", "int8": "int8"}[precision]

    @functools.cache
    def translator(workers: int) -> Any:
        return ctranslate2.Translator(
            str(folder), device, compute_type=kind, inter_threads=workers, intra_threads=CORES // workers
        )

    def run(workers: int, rows: int, prompts: list[str], options: dict[str, Any]) -> list[list[str]]:
        results = translator(workers).translate_batch(
            [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer(prompts).input_ids],
            max_batch_size=max(1, min(rows // options["beams"], len(prompts) // workers)),
            beam_size=options["beams"],
            num_hypotheses=options["returns"],
            length_penalty=options["length_penalty"],
            no_repeat_ngram_size=options["no_repeat_ngram"],
            min_decoding_length=max(1, options.get("min_length", 0) - 1),  # it does not count the start token
            max_decoding_length=options["max_length"] - 1,
        )
        ids = [[tokenizer.convert_tokens_to_ids(tokens) for tokens in result.hypotheses] for result in results]
        return [[tokenizer.decode(tokens, skip_special_tokens=True).strip() for tokens in best] for best in ids]

    return [functools.partial(run, *split) for split in ((CORES, 80), (CORES, 20), (1, 160))]
