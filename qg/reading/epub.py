"""An EPUB book: HTML files in a zip archive, with a list of the order to read them in."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from qg.errors import UserError, require
from qg.reading.archives import Archive, open_archive, part_name
from qg.reading.blocks import Block, Role
from qg.reading.web import read_html

_ROLE_IN_GUIDE = {
    **dict.fromkeys("cover title-page toc index loi lot copyright-page colophon".split(), Role.NAVIGATION),
    **dict.fromkeys(["bibliography", "notes"], Role.REFERENCE),
}


def read_epub(path: Path) -> Iterator[Block]:
    with open_archive(path, "an EPUB book") as book:
        chapters = _chapters(book)
        book.check_sizes(list(chapters))
        require(_locked_parts(book).isdisjoint(chapters), "it is locked (DRM), so its text cannot be read")
        for name, role in chapters.items():
            try:
                for block in read_html([book.read(name).decode("utf-8-sig")]):
                    yield replace(block, role=role or block.role, place=f"{block.place} of {PurePosixPath(name).name}")
            except UnicodeError as error:
                raise UserError(f"its part {name} is not UTF-8 text") from error
            except UserError as error:
                raise UserError(f"its part {name}: {error}") from error


def _chapters(book: Archive) -> dict[str, Role | None]:
    """The files to read, in order, each with the role that the book gives to all of it."""
    root = book.xml("META-INF/container.xml").find(".//{*}rootfile")
    if root is None:
        raise UserError("it is not an EPUB book that can be read (it names no package)")
    package_name = root.attrib["full-path"]
    package = book.xml(package_name)
    roles = {
        part_name(package_name, entry.attrib["href"]): _ROLE_IN_GUIDE.get(entry.get("type", ""))
        for entry in package.iterfind("{*}guide/{*}reference")
        if "#" not in entry.attrib["href"]  # a place in a file says nothing of the rest of it
    }
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    in_order = (items[entry.get("idref")] for entry in package.iterfind("{*}spine/{*}itemref"))
    names = [part_name(package_name, item.attrib["href"]) for item in in_order if "html" in item.get("media-type", "")]
    # A short book may be one file, which is then its own title page and contents.
    return {name: roles.get(name) if len(names) > 1 else None for name in names}


def _locked_parts(book: Archive) -> set[str]:
    if "META-INF/encryption.xml" not in book.names:
        return set()
    locked = book.xml("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    return {part_name("", part.get("URI", "")) for part in locked}
