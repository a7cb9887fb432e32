""".docx and EPUB."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg.errors import UserError
from qg.reading import archives, word
from qg.reading.epub import read_epub
from qg.text import GAP
from tests.documents import docx, epub, paragraph, roles, run, said, terms, zipped

FACT = "Glaciers carve valleys."
RAISED = '<w:vertAlign w:val="superscript"/>'
STYLES = "".join(
    f'<w:style w:styleId="{style_id}"><w:name w:val="{name}"/>{settings}</w:style>'
    for style_id, name, settings in [
        ("Nadpis2", "heading 2", ""),
        ("Mine", "My heading", '<w:basedOn w:val="Nadpis2"/>'),
        ("Outlined", "Topic", '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>'),
        ("Obsah1", "toc 1", ""),
        ("Popis", "caption", ""),
        ("Ring", "Ring", '<w:basedOn w:val="Ring"/>'),
        ("Secret", "For teachers", "<w:rPr><w:vanish/></w:rPr>"),
    ]
)


@pytest.fixture
def read(tmp_path):
    def blocks(content, reader=word.read_docx):
        (tmp_path / "file").write_bytes(content)
        return list(reader(tmp_path / "file"))

    return blocks


def math(tag, **parts):
    inside = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath><m:{tag}>{inside}</m:{tag}></m:oMath>"


@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (run("10") + run("-", RAISED) + run("9", RAISED), "10⁻⁹"),
        (run("1914") + run("7", RAISED), "1914"),
        (run("O") + run("3", '<w:position w:val="-2"/>'), "O₃"),
        (run("black ice", '<w:position w:val="4"/>'), "black ice"),
        (run("ice") + '<w:r><w:footnoteReference w:id="2"/></w:r>', "ice"),
        (run("ice") + run(" no", "<w:vanish/>") + run(" no", '<w:rStyle w:val="Secret"/>'), "ice"),
        (run("ice", '<w:vanish w:val="0"/>'), "ice"),
        (f"<w:del>{run('fire')}</w:del><w:moveFrom>{run('air')}</w:moveFrom><w:ins>{run('ice')}</w:ins>", "ice"),
        ('<w:r><w:sym w:font="Symbol" w:char="F057"/></w:r>', "Ω"),
        (run("a\uf062", '<w:rFonts w:ascii="Symbol"/>'), "αβ"),
        (f"<w:r><w:ruby><w:rt>{run('こおり')}</w:rt><w:rubyBase>{run('氷')}</w:rubyBase></w:ruby></w:r>", "氷"),
        (f'<w:fldSimple w:instr="REF a">{run("Map 2")}</w:fldSimple>', "Map 2"),
        (f'<w:sdt><w:sdtContent><w:hyperlink r:id="gone">{run("ice")}</w:hyperlink></w:sdtContent></w:sdt>', "ice"),
        (run("K") + "<w:r><w:noBreakHyphen/></w:r>" + run("2"), "K-2"),
        (math("f", num="3", den="4"), "3/4"),
        (math("sSup", e="x", sup="2"), "x²"),
        (math("rad", deg="", e="a+b"), "√(a+b)"),
        (math("m", mr="1"), GAP),
        ('<w:r><w:object><OLEObject ProgID="Equation.3"/></w:object></w:r>', GAP),
    ],
)
def test_a_paragraph_reads_as_word_shows_it(runs, text, read):
    assert said(read(docx(paragraph(run("It is ") + runs + run(" here.")), STYLES))) == [f"It is {text} here."]


def test_a_deleted_paragraph_mark_joins_two_paragraphs(read):
    body = paragraph(run("Glaciers carve "), properties="<w:rPr><w:del/></w:rPr>") + paragraph(run("valleys."))
    assert roles(read(docx(body))) == [("body", FACT)]


def test_styles_give_roles_by_their_names_and_descent(read):
    numbered = '<w:numPr><w:numId w:val="4"/></w:numPr>'
    body = [
        paragraph(run("Why ice moves. 4"), "Obsah1"),
        paragraph(run("Ice is water."), "Outlined"),
        paragraph(run("Why does it move?"), "Mine"),
        paragraph(""),
        paragraph(run("Glaciers", "<w:b/>") + run(" carve valleys."), "Ring"),
        paragraph(run("cirques"), properties=numbered) + paragraph(run("fjords"), "ListBullet"),
        paragraph(run("A fjord in May."), "Popis"),
        paragraph(run("melt(1)"), "SourceCode"),
        paragraph(run("Ice Ages")),
    ]
    blocks = read(docx("".join(body), STYLES, f"<w:footnote>{paragraph(run('So says Agassiz.'))}</w:footnote>"))
    expected = "navigation heading heading body list caption code heading reference"
    assert [block.role for block in blocks] == expected.split()
    assert [block.level for block in blocks[1:3]] == [1, 2] and blocks[3].place == "paragraph 5"
    assert said(blocks) == [FACT, "cirques. fjords."] and terms(blocks) == ["Glaciers"]


def test_short_cells_are_rows_and_not_headings(read):
    rows = [["Glacier", "Length"], ["Aletsch", "23"], ["Fedchenko", "77"]]
    table = "".join("<w:tr>" + "".join(f"<w:tc>{paragraph(run(c))}</w:tc>" for c in row) + "</w:tr>" for row in rows)
    blocks = read(docx(f"<w:tbl>{table}</w:tbl>"))
    assert said(blocks) == ["Glacier: Aletsch; Length: 23.", "Glacier: Fedchenko; Length: 77."]
    assert [block.place for block in blocks] == ["paragraph 1", "paragraph 3", "paragraph 5"]


def test_a_text_box_is_read_once_after_its_paragraph(read):
    box = f"<w:txbxContent>{paragraph(run('Ice flows.'))}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    body = paragraph(run("Glaciers ") + f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>" + run("carve."))
    assert said(read(docx(body))) == ["Glaciers carve.", "Ice flows."]


def test_the_main_part_may_have_any_name(read):
    assert said(read(docx(paragraph(run(FACT)), main="document22.xml"))) == [FACT]


@given(st.text("ab <&é", min_size=1, max_size=30), st.lists(st.sampled_from(["", "<w:b/>", "<w:i/>"]), min_size=30))
def test_how_word_cuts_text_into_runs_changes_nothing(read, text, looks):
    runs = "".join(map(run, text, looks))
    assert said(read(docx(paragraph(run("A") + runs + run("z."))))) == [" ".join(f"A{text}z.".split())]


def test_tables_nested_up_to_the_limit_are_read(read):
    nested = lambda depth: docx("<w:tbl><w:tr><w:tc>" * depth + paragraph(run(FACT)) + "</w:tc></w:tr></w:tbl>" * depth)  # noqa: E731
    assert said(read(nested(word.MAX_DEPTH // 3 - 2))) == [FACT]
    with pytest.raises(UserError, match="nested more than"):
        read(nested(2000))


def test_a_book_is_read_in_its_own_order_with_its_own_roles(read):
    chapters = {
        "z.xhtml": "<p>All rights are reserved.</p>",
        "text/b%201.xhtml": f'<h1>Ice</h1>\n<a id="p1"/><p>{FACT}</p>',
        "a.xhtml": '<p>Ice flows.</p><aside epub:type="footnote">Slowly.</aside>',
    }
    blocks = read(epub(chapters, guide='<reference type="copyright-page" href="z.xhtml"/>'), read_epub)
    assert said(blocks) == [FACT, "Ice flows."] and blocks[2].place == "line 2 of b 1.xhtml"


def test_a_book_reads_no_file_outside_itself(read, tmp_path):
    (tmp_path / "other.xhtml").write_text(FACT)
    with pytest.raises(UserError, match="no item named"):
        read(epub({str(tmp_path / "other.xhtml"): None}), read_epub)


LOCK = {"META-INF/encryption.xml": '<encryption><CipherReference URI="book/a.xhtml"/></encryption>'}


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (word.read_docx, b"PK\3\4", "not a Word document"),
        (word.read_docx, zipped({"a": ""}), "not a Word document"),
        (word.read_docx, zipped({"word/document.xml": "<workbook/>"}), "not a Word document"),
        (word.read_docx, docx("<w:p>"), "not a Word document"),
        (word.read_docx, docx(paragraph('<w:r><w:sym w:char="x"/></w:r>')), "not a Word document"),
        (word.read_docx, zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "entities"),
        (read_epub, docx(""), "not an EPUB book"),
        (read_epub, epub({"a.xhtml": FACT}, parts=LOCK), "DRM"),
        (read_epub, epub({"a.xhtml": None}, parts={"book/a.xhtml": b"\xe9"}), "book/a.xhtml is not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(reader, content, message, read):
    with pytest.raises(UserError, match=message):
        read(content, reader)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (archives, "MAX_PART_BYTES"),
        (archives, "MAX_UNPACKED_BYTES"),
        (archives, "MAX_XML_TAGS"),
        (word, "MAX_ELEMENTS"),
    ],
)
def test_limits(module, limit, read, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(UserError, match=r" 2 .*split it"):
        read(docx(paragraph(run(FACT))))
