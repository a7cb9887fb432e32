"""Score questions: by a judge's confidence, against references, or by people's ratings."""

import argparse
import contextlib
import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path

import qg
from qg import defaults
from qg.cli import ratings
from qg.cli.common import Parser, check_different, check_free, inputs_of, is_leader, say
from qg.errors import UserError, require
from qg.evaluation import matching
from qg.evaluation.comparison import JUDGE_METRICS, METRIC_NAMES, USUAL_METRICS, Metric, System, compare, word_metric
from qg.evaluation.metrics.scores import Scores
from qg.evaluation.metrics.tokens import Tokens
from qg.evaluation.placing import WAYS, QuestionFile, is_blank
from qg.export import report
from qg.export.datasets import json_line
from qg.files import write_text, writing
from qg.hardware import progress
from qg.reading.inputs import Input, Purpose, answerable, read_all
from qg.records import Answer, Passage, Task

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
QUESTIONS_AT_ONCE = 256
NO_ANSWER = Answer("", 0, 0.0, 0.0, 1.0)  # to an empty question


def parser() -> Parser:
    parser = Parser(prog="qg evaluate", description=__doc__)
    add = parser.add_argument
    add(
        "predictions",
        nargs="*",
        metavar="PREDICTIONS",
        help="a file for each system: qg's output, SQuAD data, or a question a line (default: a sample's)",
    )
    add("--metrics", metavar="A,B", help=METRIC_NAMES)
    add("--model", default=defaults.GENERATOR, help="the generator to use when no file is given (default: %(default)s)")
    add(
        "--language",
        default="auto",
        metavar="CODE",
        help="en allows stemming, qbleu and the default judge (default: detected)",
    )
    add = parser.add_argument_group("without references").add_argument
    add("--thresholds", metavar="A,B", help="default: .5,.6,.7,.8,.9")
    add("--judge", help=f"a hub name or a folder (default: {defaults.JUDGE})")
    add("--save-answers", type=Path, metavar="FILE.jsonl", help="each question's answer and score")
    add = parser.add_argument_group("with references").add_argument
    add("--references", action="append", default=[], metavar="FILE", help="give it again for several references")
    add(
        "--tokenize",
        choices=("auto", "word", "char"),
        default="auto",
        help="auto: characters where a script has no spaces",
    )
    add("--match", choices=WAYS, help="how predictions meet references (default: the surest way that the files allow)")
    add("--group-by-sentence", action="store_true", help="QG-Bench's protocol")
    add("--bertscore-model", metavar="NAME", help="default: roberta-base for English, else multilingual BERT")
    add("--bertscore-layer", type=int, metavar="N")
    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--report", type=Path, metavar="FILE.html", help="one page with tables, curves and examples")
    add(
        "--resamples",
        type=int,
        metavar="N",
        help="for intervals and p-values (default: 1000 for several systems or a report)",
    )
    add("--seed", type=int, default=0)
    add("--overwrite", action="store_true", help="replace existing output files")
    ratings.add_options(parser)
    parser.add_input_options()
    parser.add_hardware_options()
    return parser


def main(argv: Sequence[str]) -> None:
    arguments = parser().parse_intermixed_args(argv)
    if arguments.ratings:
        ratings.print_summary(arguments)
        return
    names = (
        [name.strip().lower().replace("-", "_") for name in arguments.metrics.split(",")] if arguments.metrics else None
    )
    usual = USUAL_METRICS if arguments.references else ()
    wanted = [name for name in names or usual if name not in JUDGE_METRICS]
    metrics = {name: _bertscore(arguments) if name == "bertscore" else word_metric(name) for name in wanted}
    require(arguments.references or not metrics, f"--metrics {next(iter(metrics), '')} needs --references")
    require(
        arguments.predictions or not arguments.references, "--references needs a file of predictions to compare with"
    )
    require((arguments.resamples or 0) >= 0 and arguments.seed >= 0, "--resamples and --seed must not be negative")
    thresholds = _thresholds(arguments.thresholds)

    outputs = {"--report": arguments.report, "--save-answers": arguments.save_answers}
    check_different(outputs | {"--rating-sheet": arguments.rating_sheet})
    with contextlib.ExitStack() as stack:
        files = [
            stack.enter_context(inputs_of([name], arguments))
            for name in [*arguments.predictions, *arguments.references]
        ]
        for output in filter(None, (arguments.report, arguments.save_answers, arguments.rating_sheet)):
            check_free(output, (file for group in files for file in group), arguments.overwrite or not is_leader())
        count, alone = len(arguments.predictions), sum(map(len, files)) == 1
        predicted = [
            QuestionFile(name, _questions(group, "predictions", alone))
            for name, group in zip(_names(arguments.predictions), files[:count], strict=True)
        ]
        references = [
            QuestionFile(name, _questions(group, "references", alone))
            for name, group in zip(arguments.references, files[count:], strict=True)
        ]
    systems = [System(name, [p for p in passages if not is_blank(p)]) for name, passages in predicted]
    if arguments.rating_sheet:
        ratings.write_sheet(systems, arguments)
        return

    texts = [q.question for file in references[:1] for passage in file.passages for q in passage.questions]
    tokens = Tokens.suited_to(texts, arguments.tokenize, arguments.language)
    if references:
        for system, found in zip(systems, matching.match(predicted, references, arguments.match), strict=True):
            system.matching = matching.by_sentence(found) if arguments.group_by_sentence else found
            for name, metric in metrics.items():
                grouping = f"group:{'sentence' if arguments.group_by_sentence else 'no'}"
                system.score_references(name, metric, tokens, grouping)
    asked_for = (
        arguments.thresholds or arguments.judge or arguments.save_answers or set(names or ()) & set(JUDGE_METRICS)
    )
    curves = (
        arguments.report and not names and all(passage.context for system in systems for passage in system.passages)
    )
    if asked_for or curves or not references:
        systems = _judge(systems, arguments)
        for system in systems:
            system.score_answers(arguments.judge or defaults.JUDGE, thresholds, names)
    if is_leader():
        _write_results(systems, tokens, arguments)


def _thresholds(text: str | None) -> list[float]:
    try:
        values = [float(part) for part in text.split(",")] if text is not None else list(THRESHOLDS)
    except ValueError:
        values = [math.nan]
    require(
        all(0 <= value <= 2 for value in values),
        f"--thresholds must be numbers from 0 to 2 with commas between, not {text}",
    )
    return values


def _names(files: Sequence[str]) -> list[str]:
    """Each system goes by its file's name, or by more if two have the same."""
    choices = ([Path(file).name for file in files], list(files), [f"{file} ({n})" for n, file in enumerate(files, 1)])
    return next(names for names in choices if len(set(names)) == len(files))


def _questions(files: list[Input], purpose: Purpose, alone: bool) -> list[Passage]:
    passages = answerable(read_all(files, purpose=purpose, alone=alone))
    questions = [question for passage in passages for question in passage.questions]
    # A system may have written nothing but empty predictions, and then scores 0.
    found = questions if purpose == "predictions" else [question for question in questions if question.question]
    require(found, f"{files[0].name}: there are no questions in it")
    return passages


def _bertscore(arguments: argparse.Namespace) -> Metric:
    def score(predictions: Sequence[str], references: Sequence[Sequence[str]], tokens: Tokens) -> Scores:
        from qg.evaluation.metrics.bertscore import bertscore, load_encoder

        encoder = load_encoder(arguments.bertscore_model, arguments.bertscore_layer, tokens.english, arguments.device)
        return bertscore(predictions, references, encoder)

    return score


def _judge(systems: list[System], arguments: argparse.Namespace) -> list[System]:
    """Have the judge answer every question, each rank its share. With no system, one is generated first."""
    for system in systems:
        if bare := next((passage for passage in system.passages if not passage.context.strip()), None):
            raise UserError(
                f"{bare.source}: the judge needs each question's context, and there is none: give --references instead"
            )

    from qg.hardware import ranks

    with ranks.join(arguments.device) as together:
        hardware = {"precision": arguments.precision or "auto", "device": str(together.device)}
        systems = systems or [together.on_leader(lambda: _generate_sample(arguments.model, hardware))]
        judge = qg.Judge(arguments.judge or defaults.JUDGE, **hardware)
        for system in systems:
            for passage in system.passages:
                try:
                    judge.check_language(passage.context, None if arguments.language == "auto" else arguments.language)
                except UserError as error:
                    raise UserError(f"{passage.source}: {error}") from error
            pairs = [
                (question.question, passage.context) for passage in system.passages for question in passage.questions
            ]
            chunks = [pairs[at : at + QUESTIONS_AT_ONCE] for at in range(0, len(pairs), QUESTIONS_AT_ONCE)]
            answers: list[Answer] = []
            for at in range(together.rank, len(chunks) + together.rank, together.count):
                shares = together.each(functools.partial(judge.find, chunks[at] if at < len(chunks) else []))
                answers += [answer for share in shares for answer in share]
                progress.report(system.name, len(answers), len(pairs), "question")
            remaining = iter(answers)
            system.answers = [
                [answer if q.question else NO_ANSWER for q, answer in zip(passage.questions, remaining, strict=False)]
                for passage in system.passages
            ]
    return systems


def _generate_sample(model: str, hardware: dict[str, str]) -> System:
    """Unfiltered questions, as in the Slovak paper."""
    say("No file was given, so questions are generated for the bundled sample first.")
    generator = qg.Generator(model, **hardware)
    task = Task.QUESTIONS if Task.QUESTIONS in generator.writer.prompts else Task.ANSWER_AWARE
    return System(model, generator.generate(read_all([Input(defaults.SHORT_SAMPLE, "the sample")]), task=task))


def _write_results(systems: list[System], tokens: Tokens, arguments: argparse.Namespace) -> None:
    usual_resamples = 1000 if len(systems) > 1 or arguments.report else 0
    compare(systems, usual_resamples if arguments.resamples is None else arguments.resamples, arguments.seed)
    if arguments.json:
        print(json.dumps({"systems": [system.to_json() for system in systems]}, ensure_ascii=False, indent=2))
    else:
        print(report.as_text(report.tables(systems), report.notes(systems)), end="")
    if arguments.report:
        write_text(arguments.report, report.as_page(systems, tokens))
    if arguments.save_answers:
        with writing(arguments.save_answers) as file:
            for system in systems:
                for passage, answers in zip(system.passages, system.answers, strict=True):
                    questions = [
                        {"question": q.question, "answer": a.text, "answer_start": a.start, "confidence": a.confidence}
                        | {"confidence_sum": a.confidence_sum, "no_answer": a.no_answer, "intended_answer": q.answer}
                        for q, a in zip(passage.questions, answers, strict=True)
                    ]
                    file.write(json_line({"system": system.name} | passage.to_json() | {"questions": questions}))
