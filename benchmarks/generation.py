"""Generation speed, memory and agreement with fp32: qg, CTranslate2 and transformers on the same prompts."""

import os
from typing import Any
from unittest import mock

from benchmarks import systems
from benchmarks.common import BART, BASE, PAPER, PROMPT, SMALL, measure, paragraphs, print_table, timed

# Passages in the "many" cells at 1, 5 and 20 beams, sized so that each cell is about the same arithmetic.
COUNTS = {
    SMALL: {"question": (64, 40, 20), "list": (32, 12, 4)},
    BASE: {"question": (16, 10, 6), "list": (8, 4, 2)},
    BART: {"question": (24, 16, 8), "list": (16, 6, 2)},
}
HEADLINE_PASSAGES = 200


def prompts(model: str, count: int) -> list[str]:
    return [("" if model == BART else PROMPT) + paragraph["context"] for paragraph in paragraphs()[:count]]


def cell_options(model: str, output: str, beams: int) -> dict[str, Any]:
    options = PAPER | dict(beams=beams, returns=min(beams, 5))
    if output == "list":
        return options | dict(min_length=100, max_length=100)
    # Untuned BART copies its input, so it is stopped at a question's length.
    return options | dict(max_length=16) if model == BART else options


def run_cells(system: str, model: str, precision: str, cells: list[tuple[int, dict[str, Any]]]) -> list[Any]:
    setups = systems.load(system, model, precision)
    for setup in setups:
        setup(prompts(model, 2), PAPER | dict(beams=2, returns=1, max_length=4))

    def fastest(texts: list[str], options: dict[str, Any], among: list[systems.Setup]) -> tuple[Any, systems.Setup]:
        runs = [(timed(lambda setup=setup: setup(texts, options)), setup) for setup in among]  # type: ignore[misc]
        return min(runs, key=lambda run: run[0]["seconds"])

    results = []
    for count, options in cells:
        among = setups[-1:] if count == 1 else setups  # one passage leaves only the threads to choose: all of them
        if count >= 50 and options["beams"] > 1 and len(setups) > 1:
            among = [fastest(prompts(model, 32), options, setups)[1]]
        results.append(fastest(prompts(model, count), options, among)[0])
    return results


def run(label: str, system: str, model: str, precision: str, cells: list[tuple[int, dict[str, Any]]]) -> list[Any]:
    return measure(f"{system}-{precision}-{label}-{model}", run_cells, system, model, precision, cells)


def transformers_precision() -> str:
    return "bf16" if systems.has_bf16() else "fp32"


def headline() -> None:
    """The Slovak paper's decoding on flan-t5-small, in every precision."""
    setups = [("ctranslate2", "fp32"), ("ctranslate2", "int8"), ("qg", "auto"), ("qg", "fp32"), ("qg", "int8")]
    results = {s: run("paper", s[0], SMALL, s[1], [(HEADLINE_PASSAGES, PAPER)])[0] for s in setups}
    exact, peer = results["qg", "fp32"]["output"], results["ctranslate2", "fp32"]["seconds"]
    rows = [
        [
            " ".join(setup),
            HEADLINE_PASSAGES / result["seconds"],
            peer / result["seconds"],
            f"{sum(a[0] == b[0] for a, b in zip(result['output'], exact, strict=True)) / len(exact):.0%}",
        ]
        for setup, result in results.items()
    ]
    print_table(["System", "Passages/s", "× CTranslate2 fp32", "Best question as in fp32"], rows)


def without_bf16() -> None:
    """The paper's decoding on 24 paragraphs, with every library limited to AVX2."""
    limits = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2"}
    with mock.patch.dict(os.environ, limits):
        rows = [[p, 24 / run("avx2", "qg", SMALL, p, [(24, PAPER)])[0]["seconds"]] for p in ("auto", "fp32")]
    print_table(["Precision", "Passages/s"], rows)


def grid_cells(model: str) -> dict[tuple[str, int, int], tuple[int, dict[str, Any]]]:
    return {
        (output, beams, count): (count, cell_options(model, output, beams))
        for output, counts in COUNTS[model].items()
        for beams, many in zip((1, 5, 20), counts, strict=True)
        for count in (1, many)
    }


def grid() -> None:
    """Every model, number of beams and output length, on one passage and on many."""
    rows = []
    for model in COUNTS:
        cells = grid_cells(model)
        setups = [("qg", "auto"), ("ctranslate2", "fp32"), ("transformers", transformers_precision())]
        columns = [run("grid", system, model, precision, list(cells.values())) for system, precision in setups]
        for (output, beams, count), ours, *peers in zip(cells, *columns, strict=True):
            ratios = [peer["seconds"] / ours["seconds"] for peer in peers]
            rows.append([model.split("/")[1], output, beams, count, count / ours["seconds"], *ratios])
    print_table(["Model", "Output", "Beams", "Passages", "qg, passages/s", "× CTranslate2", "× transformers"], rows)


def peak_memory(system: str, precision: str) -> Any:
    text = PROMPT + " ".join(" ".join(paragraph["context"] for paragraph in paragraphs()[:9]).split()[:330])
    setup = systems.load(system, BASE, precision)[-1]
    return timed(lambda: setup([text] * 4, PAPER))


def memory() -> None:
    """Four prompts of about 512 tokens at 20 beams on flan-t5-base."""
    setups = [("qg", "auto"), ("transformers", transformers_precision())]
    rows = [[s, round(measure(f"{s}-{p}-memory", peak_memory, s, p)["megabytes"])] for s, p in setups]
    print_table(["System", "Peak memory, MB"], rows)


def tokenizing_share() -> float:
    import qg

    generator, texts = qg.Generator(SMALL, device="cpu"), prompts(SMALL, 64)
    cutting = timed(lambda: [generator.writer.tokenizer.encode(text) for text in texts])["seconds"]
    return cutting / timed(lambda: generator.complete(texts))["seconds"]


def tokenizing() -> None:
    """Its share of the lightest job, greedy decoding on flan-t5-small, with no word seen before."""
    print(f"\n{measure('qg-tokenizing', tokenizing_share):.1%}")
