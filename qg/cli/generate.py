"""Write questions about a text."""

import argparse
import contextlib
import functools
import io
import itertools
import os
import select
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import qg
from qg import defaults
from qg.cli.common import MISTAKE, Parser, check_different, check_free, check_not_input, inputs_of, is_leader, say
from qg.cli.outcomes import Teller
from qg.errors import UserError, printable, require
from qg.export import formats
from qg.files import write_text
from qg.jobs.journal import Done, Journal, resume_file
from qg.quiz.request import Request
from qg.reading.inputs import Input, read_all
from qg.reading.quizzes import edited_quiz
from qg.records import GENERATION_TASKS, Passage, Task

if TYPE_CHECKING:
    from qg.jobs.corpus import CorpusRun, Outcome

PIPE_SECONDS = 3
DECODING = "beams length_penalty no_repeat_ngram min_length max_length top_k top_p temperature seed".split()


def parser() -> Parser:
    parser = Parser(prog="qg generate", description=__doc__)
    add = parser.add_argument
    add(
        "inputs", nargs="*", metavar="INPUT", help="files, folders, or - for standard input (default: a bundled sample)"
    )
    add("--model", default=defaults.GENERATOR, help="a hub name or a folder (default: %(default)s)")
    add("--judge", default=defaults.JUDGE, help="the model that checks each pair (default: %(default)s)")
    add("--task", choices=list(map(str, GENERATION_TASKS)), help="default: what the model was trained for, else pairs")
    add("--questions", type=int, default=5, metavar="N", help="for each passage (default: %(default)s)")
    add("--total", type=int, metavar="N", help="the best N for each whole document instead")
    add("--choices", type=int, metavar="N", help="multiple choice with N options, where the document has them")
    add(
        "--min-confidence",
        type=float,
        default=defaults.MIN_CONFIDENCE,
        metavar="P",
        help="that the judge must have in a pair (default: %(default)s)",
    )
    add("--template", help="the prompt of a model that qg does not know, such as 'generate questions: {context}'")
    add("--language", metavar="CODE", help="of the text (default: detected)")
    add = parser.add_argument_group("decoding (default: the task's own)").add_argument
    add("--beams", type=int, metavar="N")
    add("--length-penalty", type=float, metavar="X", help="a score is log-probability / length ** X")
    add("--no-repeat-ngram", type=int, metavar="N", help="forbid repeating N tokens in a row; 0 allows it")
    add("--min-length", type=int, metavar="TOKENS")
    add("--max-length", type=int, metavar="TOKENS")
    add("--top-k", type=int, metavar="K", help="sample among the K likeliest tokens instead of searching")
    add("--top-p", type=float, metavar="P", help="sample among the likeliest tokens that add up to P")
    add("--temperature", type=float, metavar="T")
    add("--seed", type=int, help="for sampling")
    add = parser.add_argument_group("writing").add_argument
    add(
        "--output", type=Path, metavar="FILE", help="instead of standard output; the same command resumes a stopped run"
    )
    add("--format", choices=formats.FORMATS, help="default: by the output's suffix, else text")
    add("--overwrite", action="store_true", help="replace an existing output")
    add(
        "--resume-anyway", action="store_true", help="finish a stopped run although its models or settings have changed"
    )
    add("--convert", action="store_true", help="write the input's own questions in another format, with no model")
    add("--explain", action="store_true", help="say what was tried in each passage, and why it was dropped")
    add("--trace", type=Path, metavar="FILE.html", help="draw the search behind the first passage's first question")
    parser.add_input_options()
    parser.add_hardware_options()
    return parser


def main(argv: Sequence[str]) -> int:
    arguments = parser().parse_intermixed_args(argv)
    decoding = {name: value for name in DECODING if (value := getattr(arguments, name)) is not None}
    wanted = ("questions", "task", "total", "choices", "min_confidence", "language")
    request = Request(**{name: getattr(arguments, name) for name in wanted}, decoding=decoding)
    check_different({"--output": arguments.output, "--trace": arguments.trace})
    format = formats.choose(arguments.format, arguments.output)
    with inputs_of(arguments.inputs or [_default_input()], arguments) as inputs:
        inputs = _without_own_output(inputs, arguments)
        if arguments.convert:
            return _convert(inputs, format, arguments)
        if arguments.trace and is_leader():
            check_free(arguments.trace, inputs, arguments.overwrite)
        _refuse_unreadable(inputs)
        return _generate(inputs, format, request, arguments)


def _default_input() -> str | Path:
    """Standard input if something is piped or redirected into it, and otherwise the sample."""
    with contextlib.suppress(OSError, ValueError, AttributeError):  # there may be no standard input at all
        mode = os.fstat(sys.stdin.fileno()).st_mode
        # A parent process may hand us a pipe that it never writes to, so the wait has an end.
        piped = stat.S_ISFIFO(mode) and select.select([sys.stdin], [], [], PIPE_SECONDS)[0]
        if stat.S_ISREG(mode) or (piped and sys.stdin.buffer.peek(1)):  # type: ignore[union-attr]
            return "-"
    say("No input was given, so this is the bundled sample. (Give - to wait for standard input.)")
    return defaults.SHORT_SAMPLE


def _without_own_output(inputs: list[Input], arguments: argparse.Namespace) -> list[Input]:
    """A run that writes into the folder it reads must not take its own results for input when it resumes."""
    if output := arguments.output:
        if resume_file(output).exists():
            named = {str(name) for name in arguments.inputs}
            inputs = [f for f in inputs if f.name in named or not f.path.resolve().is_relative_to(output.resolve())]
        check_not_input(output, inputs)
    return inputs


def _refuse_unreadable(inputs: list[Input]) -> None:
    """One file that gives nothing but an error is refused before torch has taken its seconds and its memory."""
    if len(inputs) == 1:
        first, *more = itertools.islice(inputs[0].records(), 2)
        if isinstance(first, UserError) and not more:
            raise first


def _write(passages: Iterable[Passage], format: str, output: Path | None) -> None:
    if output:
        formats.write_file(passages, format, output)
    elif write := formats.FORMATS[format].write:
        write(passages, sys.stdout)


def _convert(inputs: list[Input], format: str, arguments: argparse.Namespace) -> int:
    if arguments.output:
        check_free(arguments.output, inputs, arguments.overwrite)
    wanted = formats.FORMATS[format]
    passages = edited_quiz(read_all(inputs, purpose="quiz"), wanted.needs_answers, wanted.needs_offsets)
    require(
        any(passage.questions for passage in passages), f"{inputs[0].name}: there are no questions in it to convert"
    )
    if arguments.output or not wanted.write:
        _write(passages, format, arguments.output)
    else:  # all of it or, if a row is refused, nothing
        wanted.write(passages, text := io.StringIO(newline=""))
        sys.stdout.write(text.getvalue())
    return 0


def _generate(inputs: list[Input], format: str, request: Request, arguments: argparse.Namespace) -> int:
    from qg.hardware import ranks
    from qg.jobs.corpus import CorpusRun

    precision = arguments.precision or "auto"
    with ranks.join(arguments.device) as together:

        def load() -> "qg.Generator":
            device = str(together.device)
            generator = qg.Generator(arguments.model, precision, device, arguments.judge, arguments.template)
            task = generator.settle(request).task
            needs_answers = formats.FORMATS[format].needs_answers
            require(task != Task.QUESTIONS or not needs_answers, f"the {format} format needs answers: use --task pairs")
            require(task == Task.PAIRS or not arguments.explain, "--explain works with --task pairs only")
            return generator

        def tell(outcome: "Outcome") -> None:
            teller.tell(outcome)
            if outcome.passages:
                teller.count(outcome, run.request)

        teller = Teller()
        run = CorpusRun(inputs, load, request, together, tell, arguments.explain)
        if arguments.output:
            command = vars(arguments) | {"precision": precision, "decoding": request.decoding, "format": format}
            _write_resumably(run, command)
        else:
            _print((passage for passages in run.rounds(Done()) for passage in passages), format)
        if run.first and str(run.tally):
            say(printable(str(run.tally)))
        teller.finish()
        if arguments.trace and run.first:
            together.on_leader(lambda: _trace(run, arguments.trace))
        return MISTAKE if run.progress.bad_records else 0


def _write_resumably(run: "CorpusRun", command: dict[str, Any]) -> None:
    from qg.jobs.identity import from_format_1, identity

    output, format, ranks = command["output"], command["format"], run.ranks
    own = functools.cache(lambda: identity(run.inputs, run.generator, run.request, command["precision"], format))
    journal = Journal(output, format, own)
    upgrade = functools.partial(from_format_1, inputs=run.inputs, command=command)
    with contextlib.ExitStack() as held:
        opened = journal.open(command["overwrite"], command["resume_anyway"], upgrade)
        done = ranks.on_leader(lambda: held.enter_context(opened))
        if ranks.on_leader(lambda: journal.state.result):
            run.progress = done
            run.recall(done)
            say(f"{output} already holds this command's result.")
            return
        for passages in run.rounds(done):
            ranks.on_leader(functools.partial(journal.append, passages, run.progress))
        ranks.on_leader(journal.finish)


def _print(passages: Iterator[Passage], format: str) -> None:
    """Only the leader prints, and only once there is something to print; the other ranks just do their share."""
    if is_leader() and (first := next(passages, None)):
        _write(itertools.chain([first], passages), format, None)
    for _ in passages:
        pass


def _trace(run: "CorpusRun", path: Path) -> None:
    from qg.trace.page import as_page
    from qg.trace.recording import trace

    assert run.first
    write_text(path, as_page(trace(run.generator, run.first, run.request)))
