"""For the tests of the readers: small .docx and EPUB files, written part by part, and views of what was read."""

import io
import zipfile
from html import escape

from qg.reading.blocks import ASSERTED
from qg.reading.outline import outlined

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = (
    f'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:m="{OFFICE}/math" '
    f'xmlns:r="{OFFICE}/relationships" xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(runs, style="", properties=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{runs}</w:p>'


def relations(**targets):
    listed = (f'<Relationship Type="{OFFICE}/relationships/{kind}" Target="{to}"/>' for kind, to in targets.items())
    return f"<Relationships>{''.join(listed)}</Relationships>"


def docx(body, styles="", notes="", main="document.xml"):
    return zipped(
        {
            "_rels/.rels": relations(officeDocument=f"/word/{main}"),
            f"word/_rels/{main}.rels": relations(styles="styles.xml", footnotes="footnotes.xml"),
            f"word/{main}": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/styles.xml": f"<w:styles {NAMESPACES}>{styles}</w:styles>",
            "word/footnotes.xml": f"<w:footnotes {NAMESPACES}>{notes}</w:footnotes>",
        }
    )


def epub(chapters, guide="", parts=None):
    """`chapters` has each file's address and body, in the order of reading. A body of None is not in the archive."""
    items = [f'<item id="{n}" href="{name}" media-type="application/xhtml+xml"/>' for n, name in enumerate(chapters)]
    order = "".join(f'<itemref idref="{n}"/>' for n in range(len(chapters)))
    pages = {
        f"book/{name.replace('%20', ' ')}": f"<?xml?><html><head><title/></head><body>{body}</body></html>"
        for name, body in sorted(chapters.items())
        if body is not None
    }
    package = (
        f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{"".join(reversed(items))}</manifest>'
        f"<spine>{order}</spine><guide>{guide}</guide></package>"
    )
    container = '<container><rootfiles><rootfile full-path="book/package.opf"/></rootfiles></container>'
    return zipped({"META-INF/container.xml": container, "book/package.opf": package, **pages, **(parts or {})})


def said(blocks):
    """The text of the blocks that questions would come from."""
    return [block.text for block in outlined(blocks) if block.role in ASSERTED]


def roles(blocks):
    return [(block.role.value, block.text) for block in outlined(blocks)]


def terms(blocks):
    return [block.text[start:end] for block in outlined(blocks) for start, end in block.terms]
