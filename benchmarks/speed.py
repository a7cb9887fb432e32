"""Time qg and each peer in turn, and print the tables of docs/speed.md.

    python -m benchmarks.speed [PART ...]

Run it on an idle machine. Each measurement is kept in benchmarks/results/, so a stopped run goes on where it was;
delete a file there to take that measurement again.
"""

import argparse

from benchmarks import agreement, commands, generation, growth, pairs, training


def judge() -> None:
    """300 questions of SQuAD 2.0 dev."""
    setups = [("transformers", generation.transformers_precision()), ("qg", "auto"), ("qg", "int8")]
    agreement.judge_table(setups, 300, with_speed=True)


PARTS = {
    part.__name__: part
    for part in (
        generation.headline,
        generation.without_bf16,
        generation.grid,
        generation.memory,
        generation.tokenizing,
        judge,
        pairs.pairs,
        training.training,
        commands.commands,
        commands.metrics,
        commands.growth,
        growth.total,
        growth.one_passage,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        print(f"\n## {name}: {PARTS[name].__doc__}")
        PARTS[name]()
