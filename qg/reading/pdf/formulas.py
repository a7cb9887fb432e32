"""A formula that is built upwards, such as a fraction or a sum, reaches us as scraps. They become one gap."""

import itertools
import re
from dataclasses import replace

from qg.reading.pdf.lines import Line, as_one_line
from qg.reading.pdf.spelling import Text
from qg.text import GAP

_WORD = re.compile(r"[A-Za-zÀ-ɏЀ-ӿ]{4,}|[\u0590-\u1cff\u3040-\ud7af]")
_RELATION = re.compile("[=≈≤≥≠≡∑∫∏√]")


def with_gaps(lines: list[Line]) -> list[Line]:
    result: list[Line] = []
    for scraps in _clusters(lines):
        mathematical = any(line.mathematical or _RELATION.search(line.text) for line in scraps)
        if mathematical and _is_scrap(scraps[0]) and _is_built_up(scraps):
            main = max(scraps, key=lambda line: (line.size, len(line.text)))
            left, right = min(line.left for line in scraps), max(line.right for line in scraps)
            stop = "." if any(line.text.endswith(".") for line in scraps[-2:]) else ""
            result.append(replace(main, content=Text(GAP + stop), left=left, right=right, bold=False, monospaced=False))
        elif mathematical and _is_one_equation(scraps):
            result.append(as_one_line(scraps))
        else:
            result += scraps
    return result


def _clusters(lines: list[Line]) -> list[list[Line]]:
    """Neighbouring lines with hardly a word go together. Any other line is alone."""
    clusters: list[list[Line]] = []
    for line in lines:
        last = clusters[-1][-1] if clusters else None
        near = last and abs(line.baseline - last.baseline) < 3.5 * max(line.size, last.size)
        if last and near and _is_scrap(line) and _is_scrap(last):
            clusters[-1].append(line)
        else:
            clusters.append([line])
    return clusters


def _is_scrap(line: Line) -> bool:
    if line.monospaced or line.tag.row or line.tag.role:
        return False
    words = _WORD.findall(line.text.replace(GAP, ""))
    return len(words) < 3 and sum(map(len, words)) < 0.5 * len(line.text)


def _is_built_up(scraps: list[Line]) -> bool:
    """Two scraps side by side are neither level nor a whole line apart, which does not happen in a table."""
    gaps = sum(line.text.count(GAP) for line in scraps)
    return (
        gaps > 1
        or (gaps > 0 and len(scraps) > 1)
        or any(
            0.2 < abs(b.baseline - a.baseline) / max(a.size, b.size) < 0.95 and b.left - a.right < 4 * a.size
            for a, b in itertools.pairwise(scraps)
        )
    )


def _is_one_equation(scraps: list[Line]) -> bool:
    """Only wide spaces part them, as round its sign or before its number."""
    level = all(abs(line.baseline - scraps[0].baseline) < 0.2 * line.size for line in scraps)
    return len(scraps) > 1 and level and any(_RELATION.search(line.text) for line in scraps)
