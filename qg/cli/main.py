"""The `qg` command."""

import ctypes
import gc
import importlib
import platform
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


def keep_freed_memory() -> None:
    """Have the C library keep freed memory for the next step, which wants the same again.

    Left alone it hands large tensors straight back to Linux, which then clears every page anew. This holds for
    the whole process, so only a command may ask for it.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3  # mallopt's names for its settings
        for setting, megabytes in {trim_threshold: 1024, top_pad: 64, mmap_threshold: 256}.items():
            ctypes.CDLL(None).mallopt(setting, megabytes << 20)


def main(*command: str) -> int:
    # Importing torch makes many objects that never become garbage. This spares searching them, then and at exit.
    gc.set_threshold(100_000)
    keep_freed_memory()
    status = run(dispatch, [*command, *sys.argv[1:]])
    gc.freeze()
    return status
