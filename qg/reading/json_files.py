"""The records of a JSON or JSON Lines file, each with its place. A broken one stands as the error that names it."""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

from qg.defaults import MAX_JSON_CHARACTERS, MAX_JSON_DEPTH
from qg.errors import UserError, require
from qg.reading import layouts


def json_records(lines: Iterator[str]) -> Iterator[tuple[str, Any]]:
    """JSON Lines or one JSON value: the content decides, since each is often saved under the other's suffix."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    head = list(itertools.islice(numbered, 2))
    whole = [bool(re.fullmatch(r'(?s)\{.*\}\s*|".*"\s*', line)) for _, line in head]
    # The first line may be the broken one.
    if len(head) == 2 and (whole[0] or (whole[1] and not head[0][1].rstrip().endswith(("[", "{", ",")))):
        for number, line in itertools.chain(head, numbered):
            for place, record in layouts.records(_parse(line, one_line=True)):
                yield f"line {number}, {place}" if place else f"line {number}", record
    elif head:
        texts, size = ["\n" * (head[0][0] - 1)], 0
        for line in itertools.chain((line for _, line in head), lines):
            texts.append(line)
            size += len(line)
            require(size <= MAX_JSON_CHARACTERS, f"it is over {MAX_JSON_CHARACTERS:,} characters: use JSON Lines")
        for place, record in layouts.records(_parse("".join(texts), one_line=False)):
            yield place or (f"line {head[0][0]}" if len(head) == 1 else ""), record


def _parse(text: str, one_line: bool) -> Any:
    too_deep = UserError(f"the JSON is nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"column {error.pos + 1}" if one_line else f"line {error.lineno}, column {error.colno}"
        return UserError(f"broken JSON at {where} ({error.msg})")
    except RecursionError:
        return too_deep
    except ValueError as error:
        return UserError(f"broken JSON ({error})")
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [item for items in inner for item in items if isinstance(item, dict | list)]):
            return value
    return too_deep
