"""What the commands share: arguments, messages, and turning a user's mistake into one line."""

import argparse
import contextlib
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NoReturn

from qg import defaults
from qg.cli.bars import Bars
from qg.errors import UserError, printable, require
from qg.hardware.progress import watching
from qg.reading.inputs import SUFFIXES, Input, open_inputs

MISTAKE = 2  # the exit status


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message} (see --help)")

    def add_input_options(self) -> None:
        group = self.add_argument_group("reading")
        group.add_argument(
            "--column", metavar="NAME", help="the column or field with the text, if it has no usual name"
        )
        group.add_argument("--encoding", metavar="NAME", help="of the input, if it is not UTF-8")
        group.add_argument("--pages", type=_page_ranges, metavar="A-B", help="of a PDF, such as 12-30 or 3,7-9")
        group.add_argument("--input-format", choices=SUFFIXES, help="if the suffix does not say")

    def add_hardware_options(self) -> None:
        group = self.add_argument_group("hardware")
        group.add_argument(
            "--precision",
            choices=defaults.PRECISIONS,
            help="default: auto, the fastest that keeps results nearly as in fp32",
        )
        group.add_argument("--device", help="cpu, cuda or cuda:N (default: cuda if there is one)")


def _page_ranges(text: str) -> tuple[range, ...]:
    found = [re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part) for part in text.split(",")]
    ranges = tuple(range(int(one[1]), int(one[2] or one[1]) + 1) for one in found if one)
    if len(ranges) < len(found) or not all(ranges):
        raise argparse.ArgumentTypeError(f"write pages as in 12-30 or 3,7-9, not {text}")
    return ranges


def inputs_of(names: Sequence[str | Path], arguments: argparse.Namespace) -> AbstractContextManager[list[Input]]:
    require("-" not in names or not under_torchrun(), "ranks cannot share standard input: give a file")
    return open_inputs(names, arguments.input_format, arguments.column, arguments.encoding, arguments.pages)


def under_torchrun() -> bool:
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_leader() -> bool:
    return not under_torchrun() or os.environ.get("RANK", "0") == "0"


def say(message: str) -> None:
    """A message for the user, once however many ranks there are."""
    if is_leader():
        from tqdm import tqdm

        tqdm.write("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def as_flags(message: str) -> str:
    """The library names arguments, as in `max_length` or `task=pairs`. Here they are --max-length and --task pairs."""

    def flag(argument: re.Match[str]) -> str:
        name, value = argument[1].replace("_", "-"), argument[2]
        return {None: f"--{name}", "False": f"--no-{name}"}.get(value, f"--{name} {value}")

    return re.sub(r"`([a-z_]+)(?:=([^`]+))?`", flag, message)


def say_error(message: str) -> None:
    say(f"error: {as_flags(printable(message))}")


def check_not_input(output: Path, inputs: Iterable[Input]) -> None:
    plain = output.is_file() or output.is_dir() or not output.exists()
    require(plain, f"{output} is not an ordinary file: leave the option out to write to standard output")
    for file in inputs if output.exists() else ():
        inside = output.is_dir() and output.resolve() in file.path.resolve().parents
        require(
            not (inside or output.samefile(file.path)), f"{output} is also an input: choose another name for the output"
        )


def check_free(output: Path, inputs: Iterable[Input], overwrite: bool) -> None:
    check_not_input(output, inputs)
    require(overwrite or not output.exists(), f"{output} exists: choose another name, or add --overwrite")


def check_different(outputs: dict[str, Path | None]) -> None:
    """No option's file may be another's. Names that differ in letter case are one file on many disks."""
    seen: dict[str, str] = {}
    for option, path in outputs.items():
        if path:
            first = seen.setdefault(str(path.resolve()).casefold(), option)
            require(first == option, f"{first} and {option} would both write {path}: give them different names")


def command_name(name: str) -> str:
    """How the user would call another of our commands, going by how this one was called."""
    script = Path(sys.argv[0]).with_name(f"{name}.py")
    return (
        f"python {script}"
        if Path(sys.argv[0]).stem in ("generate", "evaluate", "train") and script.exists()
        else f"qg {name}"
    )


def run(command: Callable[[Sequence[str]], int | None], arguments: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # CSV has its own line ends
    try:
        with contextlib.closing(Bars()) as bars, watching(bars if is_leader() else lambda _: None):
            status = command(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `qg generate | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (UserError, OSError) as error:
        if under_torchrun() and os.environ.get("LOCAL_RANK", "0") != "0":
            # Most errors strike all ranks. Then the first one reports it and torchrun ends the rest, here, unheard.
            time.sleep(5)
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print(f"error: {as_flags(printable(cause))}", file=sys.stderr)
        return MISTAKE
