"""A textbook section saved in each format, by the programs that people use: pandoc, LibreOffice and Chromium."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

import pyphen
from PIL import Image

from tests.oracles.printing import print_with_chromium

RUNNING_HEAD = "An Open Textbook"

# A pandoc filter that leaves only what every format can hold.
PLAIN = """
function Link(link) return link.content end
function Image(image) if image.src ~= "figure.png" then return {} end end
"""
DIALECT = "markdown+lists_without_preceding_blankline-implicit_figures-tex_math_dollars-smart-citations"


def pandoc(text: str, folder: Path, *options: str) -> str:
    command = ["pandoc", "--quiet", "--wrap=none", *options]
    return subprocess.run(command, input=text, capture_output=True, text=True, cwd=folder, check=True).stdout


def save_as_text_formats(markdown: str, folder: Path) -> str:
    """Writes section.md, section.html and section.docx, and gives the HTML."""
    Image.new("RGB", (240, 130), "grey").save(folder / "figure.png")
    (folder / "plain.lua").write_text(PLAIN)
    markdown = re.sub(r'\* \* \*\s*\{: data-type="newline"[^}]*\}\s*', " ", markdown)  # the books' way to break a line
    markdown = re.sub(r"\{:[^}]*\}", "", markdown).replace(r"\[link\]", "the figure")
    markdown = re.sub(r"</?span[^>]*>", "", re.sub(r"</?(?:div|section|figure|figcaption)\b[^>]*>", "\n\n", markdown))
    # The pictures are not in the data, so a grey one stands in for each, above its caption.
    markdown = re.sub(r'(?m)^\W*!\[.*\]\(\S+ "\s*(.*)"\)', r"\n![](figure.png)\n\nFigure 1. \1\n", markdown)
    published = pandoc(markdown, folder, f"--from={DIALECT}")
    published = re.sub(r"</p>", "", published)  # raw HTML leaves some where pandoc refuses them, and none is needed
    body = pandoc(published, folder, "--from=html", "--lua-filter=plain.lua")
    (folder / "section.html").write_text(f"<!doctype html><meta charset=utf-8>{body}", encoding="utf-8")
    pandoc(body, folder, "--from=html", "--to=gfm", "--output=section.md")
    pandoc(body, folder, "--from=html", "--output=section.docx")
    return body


def save_with_chromium(body: str, path: Path, columns: int, tagged: bool) -> None:
    """One column is ragged with space between paragraphs; two are justified, with indents and no space."""
    # Chromium downloads its hyphenation patterns, so it is given soft hyphens instead.
    patterns = pyphen.Pyphen(lang="en_US", left=2, right=3)
    body = re.sub(r"<[^>]*>|&\w+;|([A-Za-z]{6,})", lambda m: patterns.inserted(m[1], "\xad") if m[1] else m[0], body)
    style = f"""
        @page {{ size: A4; margin: 25mm 20mm; @top-left {{ content: "{RUNNING_HEAD}"; font-size: 9pt }}
                 @bottom-center {{ content: counter(page); font-size: 9pt }} }}
        body {{ font: 11pt/1.3 "Liberation Serif"; columns: {columns if columns > 1 else "auto"}; column-gap: 7mm }}
        td, th {{ padding: 3pt 6pt; border: 1px solid }} table {{ border-collapse: collapse; margin: 1em 0 }}
    """
    if columns > 1:
        style += "p { text-align: justify; margin: 0 } body > p + p { text-indent: 1.5em }"
    print_with_chromium(f"<html lang=en><style>{style}</style>{body}", path, tagged)


def save_with_libreoffice(body: str, path: Path, columns: int, tagged: bool) -> None:
    """One column is ragged and two are justified. Both have space between paragraphs."""
    folder, odt = path.parent, path.with_suffix(".odt")
    pandoc(body, folder, "--from=html", "--output=plain.odt", "--metadata=lang:en-US")
    with zipfile.ZipFile(folder / "plain.odt") as plain, zipfile.ZipFile(odt, "w") as styled:
        for name in plain.namelist():
            styled.writestr(
                name, _styled(plain.read(name).decode(), columns) if name == "styles.xml" else plain.read(name)
            )
    export = "pdf:writer_pdf_Export:" + json.dumps({"UseTaggedPDF": {"type": "boolean", "value": str(tagged).lower()}})
    profile = f"-env:UserInstallation={(folder / 'libreoffice').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", export, "--outdir", str(folder), str(odt)]
    subprocess.run(command, capture_output=True, check=True)


def _styled(styles: str, columns: int) -> str:
    """Pandoc's styles, which number the pages, with columns, hyphenation and a running head."""
    changes = {
        r"<style:footnote-sep": rf'<style:columns fo:column-count="{columns}" fo:column-gap="0.3in"/>\g<0>',
        r'fo:hyphenate="false"': 'fo:hyphenate="true"',
        r"<style:footer>": rf"<style:header><text:p>{RUNNING_HEAD}</text:p></style:header>\g<0>",
        r"<style:header-style\s*/>": (
            '<style:header-style><style:header-footer-properties fo:margin-bottom="0.2in"/></style:header-style>'
        ),
        r'(?s)style:name="Text_20_body".*?<style:paragraph-properties': (
            rf'\g<0> fo:text-align="{"justify" if columns > 1 else "start"}"'
        ),
    }
    for pattern, replacement in changes.items():
        styles, count = re.subn(pattern, replacement, styles)
        if not count:
            raise RuntimeError(f"This pandoc's styles have no {pattern}")
    return styles
