"""The `qg` command."""

import gc
import importlib
import sys
from collections.abc import Sequence

import qg
from qg.cli.common import Parser, run

COMMANDS = {
    "generate": "write questions about a text",
    "evaluate": "score questions, with references or without",
    "train": "train a generator or a judge",
}


def dispatch(arguments: Sequence[str]) -> int | None:
    if arguments and arguments[0] in COMMANDS:
        return importlib.import_module(f"qg.cli.{arguments[0]}").main(arguments[1:])
    parser = Parser(prog="qg", description=qg.__doc__)
    parser.add_argument("--version", action="version", version=f"qg {qg.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    parser.parse_args(arguments)
    return None


def main(*command: str) -> int:
    # Importing torch makes many objects that never become garbage. This spares searching them, then and at exit.
    gc.set_threshold(100_000)
    status = run(dispatch, [*command, *sys.argv[1:]])
    gc.freeze()
    return status
