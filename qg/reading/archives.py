"""The zip archives that .docx and EPUB files are. Their parts are read into memory, and never from the disk."""

import contextlib
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from qg.errors import UserError, require

MAX_PART_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000  # of the parts that are read: pictures do not count
MAX_XML_TAGS = 2_000_000


class Archive:
    def __init__(self, packed: zipfile.ZipFile) -> None:
        self.packed = packed
        self.names = frozenset(packed.namelist())

    def check_sizes(self, names: list[str]) -> None:
        sizes = [self.packed.getinfo(name).file_size for name in names]
        require(
            max(sizes, default=0) <= MAX_PART_BYTES, f"its text unpacks to more than {MAX_PART_BYTES:,} bytes: split it"
        )
        require(
            sum(sizes) <= MAX_UNPACKED_BYTES, f"its text unpacks to more than {MAX_UNPACKED_BYTES:,} bytes: split it"
        )

    def read(self, name: str) -> bytes:
        self.check_sizes([name])
        with self.packed.open(name) as part:
            return part.read(MAX_PART_BYTES)  # the size that the archive states may be false

    def xml(self, name: str) -> ElementTree.Element:
        content = self.read(name)
        require(content.count(b"<") <= MAX_XML_TAGS, f"it is over the limit of {MAX_XML_TAGS:,} tags: split it")
        require(b"<!ENTITY" not in content, f"{name} defines XML entities, which are not read")
        return ElementTree.fromstring(content)


@contextlib.contextmanager
def open_archive(path: Path, kind: str) -> Iterator[Archive]:
    """`kind` is what a message calls the file: "a Word document"."""
    try:
        with zipfile.ZipFile(path) as packed:
            yield Archive(packed)
    # zipfile gives a RuntimeError for a password or a packing that it does not know, and a KeyError for a missing part.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ElementTree.ParseError) as error:
        raise UserError(f"it is not {kind} that can be read, or it is locked ({error})") from error


def part_name(beside: str, target: str) -> str:
    """The name of the part that an address in another part leads to."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(beside), unquote(target.partition("#")[0]))).lstrip("/")


def local_name(name: str) -> str:
    """A tag or an attribute without its namespace."""
    return name.rpartition("}")[2]
