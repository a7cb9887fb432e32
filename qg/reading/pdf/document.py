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
_PACKED_STREAM = re.compile(rb"stream\r?\n(?=[\x08\x18\x28\x38\x48\x58\x68\x78])")  # zlib's possible first bytes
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
    require(len(chosen) <= MAX_PAGES, f"{MAX_PAGES:,} pages at most are read at one time: choose some with --pages")
    return chosen


def _check_streams(path: Path) -> None:
    """A small file can unpack to gigabytes, and PDFium ends the whole process when memory runs out."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for start in [stream.end() for stream in _PACKED_STREAM.finditer(content)]:
            entries = content[max(0, start - 2000) : start].rpartition(b" obj")[2]
            if b"/Form" in entries or not _NOT_INSTRUCTIONS.search(entries):
                require(
                    _unpacked_size(content, start) <= MAX_STREAM_BYTES,
                    f"a page of the PDF unpacks to more than {MAX_STREAM_BYTES // 10**6} MB",
                )


def _unpacked_size(content: mmap.mmap, start: int) -> int:
    """Counted only until it is past the limit."""
    unpacker, size, step = zlib.decompressobj(), 0, 8192
    for offset in range(start, len(content), step):
        try:
            size += len(unpacker.decompress(content[offset : offset + step]))
        except zlib.error:  # encrypted or damaged, which is for PDFium to say
            break
        if unpacker.eof or size > MAX_STREAM_BYTES:
            break
    return size
