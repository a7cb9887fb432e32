"""Records as passages: SQuAD and its relatives, the flat layout of one question a row, BEIR, and qg's own output."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from qg.errors import require
from qg.reading.tables import column_key
from qg.records import Passage, Question, shuffled_choices

TEXT_NAMES = ("context", "text", "passage", "paragraph", "content", "contents", "body", "document", "article")
PREDICTION_NAMES = (
    *("prediction", "predictions", "pred", "predicted", "predicted_question"),
    *("generated", "generated_question", "generated_questions", "hypothesis"),
)
REFERENCE_NAMES = ("reference", "references", "ref", "reference_question", "gold", "gold_question")
QUESTION_NAMES = ("question", "query", "prediction", "reference", "questions")
ID_NAMES = ("id", "_id", "doc_id", "docid", "pid")
KNOWN_NAMES = (
    *TEXT_NAMES,
    *QUESTION_NAMES,
    *PREDICTION_NAMES,
    *REFERENCE_NAMES,
    *ID_NAMES,
    "title",
    "answer",
    "answer_start",
    "passage_id",
    "confidence",
)

Record = dict[str, Any]


def records(value: Any) -> Iterator[tuple[str, Any]]:
    """The records in a JSON value, each with its place in it: SQuAD's paragraphs, a list's items, or the value."""
    if isinstance(value, dict) and "paragraphs" in value:
        value = [value]
    elif isinstance(value, dict):
        lists = [item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)]
        wrapper = len(lists) == 1 and not {column_key(key) for key in value} & {*TEXT_NAMES, *QUESTION_NAMES}
        value = value["data"] if isinstance(value.get("data"), list) else lists[0] if wrapper else value
    if not isinstance(value, list):
        yield "", value
        return
    for number, item in enumerate(value, 1):
        if isinstance(item, dict) and isinstance(item.get("paragraphs"), list):
            for inner, paragraph in enumerate(item["paragraphs"], 1):
                titled = {"title": item.get("title")} | paragraph if isinstance(paragraph, dict) else paragraph
                yield f"article {number}, paragraph {inner}", titled
        else:
            yield f"item {number}", item


def passage_of(value: Any, column: str | None, scored: Sequence[str] = ()) -> Passage:
    """If its questions are to be scored, `scored` has the names under which they stand rather than any other."""
    if isinstance(value, str):
        return Passage(value)
    require(isinstance(value, dict), f"expected an object with a text, not {type(value).__name__}")
    record = _keyed(value)
    names = [column_key(column)] if column else [name for name in TEXT_NAMES if name in record]
    require(not column or names[0] in record, f"there is no column {column!r}, only {', '.join(record)}")
    require(
        len(names) < 2 or names[0] == "context", f"{' and '.join(names)} could each be the text: choose with `column`"
    )
    id = _text(record, *ID_NAMES)
    record = _with_scored(record, scored)
    listed = record.get("qas", record.get("questions"))
    if isinstance(listed, list):
        questions = [question for item in listed for question in _questions(item, scored)]
    elif record.keys() & {*QUESTION_NAMES, "answer", "answers"}:
        found = _questions(record | {"id": _text(record, "question_id") or None}, scored)
        questions = [replace(q, id=q.id or id or None) for q in found]
    else:
        require(
            names, f"none of {', '.join(record) or 'no fields'} is a usual name for the text: name it with `column`"
        )
        questions = []
    context = _text(record, *names[:1], strip=False)
    described: dict[str, Any] = {
        key: _text(record, key) for key in ("title", "source", "judge") if isinstance(record.get(key), str)
    }
    return Passage(context, questions, _text(record, "passage_id") or id, **described, **_place_in_document(record))


def _place_in_document(record: Record) -> dict[str, Any]:
    """As qg's own output gives it. Another program's fields of these names may hold anything."""
    headings, page = record.get("headings"), str(record.get("page"))
    if isinstance(headings, str):
        headings = headings.split(" > ") if headings else []
    are_headings = isinstance(headings, list) and all(isinstance(heading, str) for heading in headings)
    return {
        "headings": tuple(_text({"heading": text}, "heading") for text in headings or ()) if are_headings else (),
        "page": int(page) if page.isdecimal() and len(page) < 10 else None,
    }


def _with_scored(record: Record, scored: Sequence[str]) -> Record:
    """A file of predictions often has the reference beside each, under "question"."""
    names = [name for name in scored if name in record]
    require(len(names) < 2, f"{' and '.join(names)} could each be the question to score: keep one of them")
    if not names:
        return record
    others = {key: value for key, value in record.items() if key not in ("qas", *QUESTION_NAMES, *scored)}
    return others | {"question": record[names[0]]}


def _questions(value: Any, scored: Sequence[str]) -> list[Question]:
    """The question in a record. A record with answers and no question asks for a question for each answer."""
    if isinstance(value, str) or (value is None and scored):
        return [Question((value or "").strip())]
    require(isinstance(value, dict), "each question must be text or an object")
    record = _with_scored(_keyed(value), scored)
    if scored and isinstance(record.get("question"), list):
        return [q for text in record["question"] or [""] for q in _questions(record | {"question": text}, scored)]
    text, answers = _text(record, *QUESTION_NAMES), _answers(record)
    if not text and not scored:
        blank = [Question("")] if "question" in record and "answer" not in record else []
        return [Question("", *answer, id=_text(record, "id") or None) for answer in answers] or blank
    impossible = str(record.get("is_impossible")).lower() in ("true", "1") or (
        isinstance(record.get("answers"), list | dict) and not answers
    )
    answer, start = answers[0] if answers and not impossible else (None, None)
    wrong = [cell for key in record if re.fullmatch(r"wrong_?\d+", key) and (cell := _text(record, key))]
    choices = record.get("choices") if isinstance(record.get("choices"), list) else None
    return [
        Question(
            text,
            answer,
            start,
            _number(record, "confidence"),
            _text(record, "id") or None,
            tuple(map(str, choices)) if choices else shuffled_choices(text, answer, wrong) if answer and wrong else (),
            tuple(other for other, _ in answers[1:]),
            impossible,
        )
    ]


def _answers(record: Record) -> list[tuple[str, int | None]]:
    given = record.get("answers", record.get("answer"))
    if isinstance(given, dict):  # one list of texts and one of offsets
        texts, starts = (x if isinstance(x := given.get(key) or [], list) else [x] for key in ("text", "answer_start"))
        require(len(starts) in (0, len(texts)), "the answers' texts and offsets differ in number")
        given = [
            {"text": text, "answer_start": start}
            for text, start in zip(texts, starts or [None] * len(texts), strict=True)
        ]
    elif not isinstance(given, list):
        given = [{"text": given, "answer_start": record.get("answer_start")}]
    found = []
    for answer in (item if isinstance(item, dict) else {"text": item} for item in given):
        text, start = _text(answer, "text", "answer", strip=False), _number(answer, "answer_start")
        if text.strip():
            found.append((text.strip(), None if start is None else int(start) + len(text) - len(text.lstrip())))
    return found


def _keyed(value: Record) -> Record:
    return {column_key(key): item for key, item in value.items()}


def _text(record: Record, *names: str, strip: bool = True) -> str:
    for name in names:
        if (value := record.get(name)) is not None:
            require(isinstance(value, str | int | float), f"{name} must be text, not {type(value).__name__}")
            require(
                not re.search("[\ud800-\udfff\0]", str(value)),
                "it is not UTF-8 text: save the file as UTF-8",
            )
            return str(value).strip() if strip else str(value)
    return ""


def _number(record: Record, name: str) -> float | None:
    if not (text := _text(record, name)):
        return None
    try:
        # A comma is a decimal point in a confidence, which is below 1, and parts thousands in an offset.
        number = float(text.replace(",", "." if name == "confidence" else ""))
    except ValueError:
        number = math.nan
    require(math.isfinite(number), f"{name} must be a number, not {text[:30]!r}")
    return number
