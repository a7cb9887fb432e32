"""Opening a PDF: what is refused, and why."""

import mmap
import re
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from qg.errors import UserError, require

MAX_BYTES = 500_000_000
MAX_PAGES = 5_000  # to be read at one time
MAX_CHARACTERS = 20_000_000
MAX_PAGE_CHARACTERS = 200_000
MAX_STREAM_BYTES = 25_000_000  # of a page's drawing instructions, unpacked

_ONE_AT_A_TIME = threading.Lock()  # PDFium may not be called from two threads at once, even for two files
_STREAM = re.compile(rb"stream(?<!endstream)\r?\n")
_SHOWN_STRING = re.compile(rb"[(<][^()<>]*[)>](?=\s?[-\d(<\]'T])")
_MOST_BYTES_A_CHARACTER = 10  # two bytes, each escaped, in brackets
_NOT_INSTRUCTIONS = re.compile(rb"/Subtype\s*/(?!Form\b)|/EmbeddedFile|/Length1")  # a picture, attachment or font


@contextmanager
def opened(path: Path) -> Iterator[pypdfium2.PdfDocument]:
    size = path.stat().st_size
    require(size > 0, "the file is empty")
    require(size <= MAX_BYTES, f"a PDF may have {MAX_BYTES // 10**6} MB at most: split it, or shrink its pictures")
    _check_streams(path)
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(path)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UserError("the PDF is locked: open it with its password and save a copy that has none") from None
        raise UserError("the file is damaged, or is not a PDF") from None


def chosen_pages(pages: Sequence[range] | None, count: int) -> set[int]:
    ranges = [span for span in ([range(1, count + 1)] if pages is None else pages) if span]
    for page in (page for span in ranges for page in (span[0], span[-1])):
        require(1 <= page <= count, f"there is no page {page}: the PDF has {count:,} page{'' if count == 1 else 's'}")
    chosen = set().union(*ranges)
    require(chosen, "there are no pages to read")
    require(len(chosen) <= MAX_PAGES, f"{MAX_PAGES:,} pages at most are read at one time: choose some with `pages`")
    return chosen


def require_few_characters(count: int) -> None:
    require(count <= MAX_PAGE_CHARACTERS, f"a page of the PDF has more than {MAX_PAGE_CHARACTERS:,} characters")


def _check_streams(path: Path) -> None:
    """A small file can unpack to gigabytes, and PDFium ends the whole process when memory runs out."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        end = 0
        while stream := _STREAM.search(content, end):
            start = stream.end()
            entries = content[max(end, start - 65536) : start].rpartition(b" obj")[2]
            if (end := content.find(b"endstream", start)) < 0:
                end = len(content)
            if b"/Form" not in entries and _NOT_INSTRUCTIONS.search(entries):
                continue
            instructions = _unpacked(content[start : min(end, start + MAX_STREAM_BYTES + 1)])
            require(
                len(instructions) <= MAX_STREAM_BYTES,
                f"a page of the PDF unpacks to more than {MAX_STREAM_BYTES // 10**6} MB",
            )
            if len(instructions) > _MOST_BYTES_A_CHARACTER * MAX_PAGE_CHARACTERS:
                shown = sum(len(string[0]) for string in _SHOWN_STRING.finditer(instructions))
                require_few_characters(shown // _MOST_BYTES_A_CHARACTER)


def _unpacked(stream: bytes) -> bytes:
    """No further than just past the limit."""
    try:
        return zlib.decompressobj().decompress(stream, MAX_STREAM_BYTES + 1)
    except zlib.error:  # not packed, or else encrypted or damaged, which is for PDFium to say
        return stream
