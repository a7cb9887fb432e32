"""The PDF reader, on files drawn line by line and on files that Chromium prints."""

import os
import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont

from qg.errors import UserError
from qg.reading.blocks import Role
from qg.reading.pdf import document, fonts, read_pdf, reader
from qg.reading.web import read_html
from qg.text import GAP
from tests.conftest import ROOT
from tests.oracles.drawing import draw, lines
from tests.oracles.printing import print_with_chromium

TIDES = (
    "The moon pulls on the oceans, and the water nearest to it",
    "rises in a broad swell that travels round the earth as the",
    "planet turns beneath it. A second swell stands on the far",
    "side, so most coasts see two high tides in a day.",
)
RIVERS = (
    "A river that meets the sea drops its load of silt, and in",
    "time the silt builds a low plain that is called a delta.",
)
TIDES_TEXT, RIVERS_TEXT = " ".join(TIDES), " ".join(RIVERS)


@pytest.fixture
def drawn(tmp_path):
    return lambda *pages, **options: draw(tmp_path / "drawn.pdf", *pages, **options)


@pytest.fixture
def printed(tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    return lambda html, tagged=False: print_with_chromium(html, tmp_path / "printed.pdf", tagged)


def texts(path, role=Role.BODY, pages=None):
    return [block.text for block in read_pdf(path, pages) if block.role == role]


def after(text, x, size=10):
    return x + pdfmetrics.stringWidth(text, "Times-Roman", size)


@pytest.mark.parametrize(
    "page",
    [
        lines(*TIDES, "", *RIVERS),
        lines(*TIDES) + lines(RIVERS[0], x=87, top=152) + lines(RIVERS[1], top=165),
        lines(*TIDES[:2], x=40) + lines(*TIDES[2:], "", *RIVERS, x=320),
        lines(*TIDES[2:], "", *RIVERS, x=320) + lines(*TIDES[:2], x=40),
    ],
    ids=["space", "indent", "two columns", "right column first"],
)
def test_paragraphs_are_whole_and_apart(drawn, page):
    assert texts(drawn(page)) == [TIDES_TEXT, RIVERS_TEXT]


def test_a_short_line_ends_a_paragraph(drawn):
    assert texts(drawn(lines(*TIDES[:3], "side.", *RIVERS))) == [" ".join(TIDES[:3]) + " side.", RIVERS_TEXT]


def test_columns_drawn_straight_across_are_read_down(drawn):
    second = (
        "the water nearest to the shore",
        "is also the first to be warmed",
        "by the sun in the spring, and",
        "the last to cool in the autumn.",
    )
    left = lines(*TIDES[:3], "side, and sailors have long known that in any season", x=40)
    across = [line for pair in zip(left, lines(*second, x=320), strict=True) for line in pair]
    assert texts(drawn(across)) == [" ".join([*(line[0] for line in left), *second])]


def test_a_paragraph_goes_on_past_a_footnote_a_page_and_a_caption(drawn):
    first = lines(*RIVERS, "", *TIDES[:2], top=640) + lines("1 The sun pulls too, but less.", top=730, size=8)
    second = lines("Figure 2. The two swells.", top=300) + lines(*TIDES[2:], top=340)
    assert [(block.text, block.role, block.page, block.place) for block in read_pdf(drawn(first, second))] == [
        (RIVERS_TEXT, Role.BODY, 1, "page 1"),
        (TIDES_TEXT, Role.BODY, 1, "page 1"),
        ("1 The sun pulls too, but less.", Role.REFERENCE, 1, "page 1"),
        ("Figure 2. The two swells.", Role.CAPTION, 2, "page 2"),
    ]


def test_a_large_initial_belongs_to_its_word(drawn):
    page = lines("T", top=113, size=28) + lines(TIDES[0][1:], TIDES[1], x=92) + lines(*TIDES[2:], top=126)
    assert texts(drawn(page)) == [TIDES_TEXT]


def book(drawn):
    """Four pages. Left and right ones have different heads, and a paragraph runs from the second to the third."""
    bodies = [RIVERS, TIDES[:2], TIDES[2:], ("Salt marshes grow behind it.",)]
    heads = ["Coasts and Seas", "Chapter 1: Tides"] * 2
    return drawn(
        *(
            lines(head, top=50, size=9) + lines(*body, top=200) + lines(str(number), x=290, top=800)
            for number, (head, body) in enumerate(zip(heads, bodies, strict=True), 11)
        )
    )


def test_running_heads_and_page_numbers_are_navigation(drawn):
    assert texts(book(drawn)) == [RIVERS_TEXT, TIDES_TEXT, "Salt marshes grow behind it."]
    assert texts(book(drawn), Role.NAVIGATION)[:4] == ["Coasts and Seas", "11", "Chapter 1: Tides", "12"]


def test_a_point_that_two_slides_share_is_not_a_running_head(drawn):
    slide = lines("Tides", size=24) + lines("The moon raises them.", top=720, size=14)
    assert texts(drawn(slide, slide)) == ["The moon raises them."] * 2


def test_chosen_pages_keep_their_numbers_and_lose_their_heads(drawn):
    path = book(drawn)
    assert texts(path, pages=[range(2, 4)]) == [TIDES_TEXT]
    assert texts(path, pages=[range(4, 5), range(2, 3)]) == [" ".join(TIDES[:2]), "Salt marshes grow behind it."]
    assert {block.page for block in read_pdf(path, [range(3, 4)])} == {3}
    with pytest.raises(UserError, match="no page 30: the PDF has 4 pages"):
        list(read_pdf(path, [range(2, 31)]))


@pytest.mark.parametrize(
    ("end", "start", "whole"),
    [
        ("evapo-", "rates", "evaporates"),
        ("sea-", "water", "seawater"),  # as it is written elsewhere in the file
        ("low-", "lying", "low-lying"),
        ("salt-", "loving", "salt-loving"),
        ("with-", "out", "without"),
        ("mid-", "Atlantic", "mid-Atlantic"),
        ("12-", "hour", "12-hour"),
        ("pre-", "and postglacial", "pre- and postglacial"),
        ("rises—", "slowly", "rises—slowly"),
        ("https://example.org/tide.", "tables", "https://example.org/tide.tables"),
    ],
)
def test_hyphens_are_mended_and_compounds_keep_theirs(drawn, end, start, whole):
    page = lines(
        "Few salt-loving plants drink seawater.",
        "",
        f"One word that you may meet on the coast is {end}",
        f"{start} again.",
    )
    assert texts(drawn(page))[1] == f"One word that you may meet on the coast is {whole} again."


def test_roles_and_levels_come_from_the_type(drawn):
    page = lines("Coasts", size=20, top=80) + lines("Tides . . . . . . . . . . 3", top=110)
    page += lines("Tides", size=14, top=150) + lines(*TIDES, top=175)
    page += lines("Spring tides", font="Times-Bold", top=250) + lines(*RIVERS, top=270)
    page += lines("height = swell(moon)", "print(height)", font="Courier", top=310)
    page += lines("1. The water rises", "2. It stands still", top=360, x=90) + lines(*RIVERS, top=392)
    assert [(block.role, block.level, block.text) for block in read_pdf(drawn(page)) if block.role != Role.BODY] == [
        (Role.HEADING, 1, "Coasts"),
        (Role.HEADING, 2, "Tides"),
        (Role.HEADING, 3, "Spring tides"),
        (Role.CODE, 0, "height = swell(moon) print(height)"),
        (Role.LIST, 0, "The water rises. It stands still."),
        (Role.NAVIGATION, 0, "Tides . . . . . . . . . . 3"),
    ]


def test_a_table_keeps_its_labels_past_an_empty_cell_and_a_page(drawn):
    def table(*rows):
        return [
            line
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
            for line in lines(cell, x=72 + 110 * x, top=300 + 16 * y)
        ]

    first = table(("Port", "Country", "Range"), ("Brest", "France", "7 m"), ("Atlantis", "", "2 m"))
    second = table(("Cardiff", "Wales", "12 m"), ("Genoa", "Italy", "0.3 m"))
    assert [(block.text, block.page) for block in read_pdf(drawn(first, second)) if block.role == Role.TABLE_ROW] == [
        ("Port: Brest; Country: France; Range: 7 m.", 1),
        ("Port: Atlantis; Range: 2 m.", 1),
        ("Port: Cardiff; Country: Wales; Range: 12 m.", 2),
        ("Port: Genoa; Country: Italy; Range: 0.3 m.", 2),
    ]


def test_a_built_up_formula_is_a_gap_in_its_sentence(drawn):
    page = lines("The pull between two bodies is given by") + lines("F = G", x=200, top=128)
    page += lines("m M", x=232, top=121) + lines("r r", x=236, top=135) + lines("where r is their distance.", top=160)
    assert texts(drawn(page)) == [f"The pull between two bodies is given by {GAP} where r is their distance."]


def test_a_small_fraction_and_a_separate_accent_are_written_as_text(drawn):
    x = after("Add 2", 72)
    page = lines("Add 2") + lines("1", x=x + 1, top=96, size=7) + lines("4", x=x + 1, top=103.5, size=7)
    end = after("cups of caf", x + 8)
    page += lines("cups of caf", x=x + 8) + lines("´", x=end + 0.5) + lines("e to it.", x=end)
    assert texts(drawn(page)) == ["Add 2 1/4 cups of café to it."]


def test_glyphs_become_ordinary_letters():
    assert [fonts.letters(glyph) for glyph in "ﬁﬄ\x1cﻻ⽇𝑥\uf0b7"] == ["fi", "ffl", "fi", "لا", "日", "x", "•"]
    assert fonts.letters("\ue123") == fonts.sign("É", is_named=True) == fonts.sign("P", is_named=False) == fonts.UNKNOWN


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_text_and_turned_pages_are_read_upright(drawn, tmp_path, degrees):
    page = lines(*TIDES, "", *RIVERS, top=300)
    assert texts(drawn(page, turn=degrees)) == [TIDES_TEXT, RIVERS_TEXT]
    with pypdfium2.PdfDocument(drawn(page)) as turned:
        turned[0].set_rotation(degrees)
        turned.save(tmp_path / "turned.pdf")
    assert texts(tmp_path / "turned.pdf") == [TIDES_TEXT, RIVERS_TEXT]


def test_japanese_has_no_spaces_whether_across_or_down(drawn):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    rows = ("月は海の水を引きつけ、地球が回", "るにつれて潮が満ちたり引いたり", "します。")
    assert texts(drawn(lines(*rows, font="HeiseiMin-W3"))) == ["".join(rows)]
    down = [
        (letter, 400 - 16 * x, 300 + 10 * y, 10, "HeiseiMin-W3")
        for x, row in enumerate(rows)
        for y, letter in enumerate(row)
    ]
    assert texts(drawn(down)) == ["".join(rows)]


ARTICLE = f"""
<h1>Coasts</h1>
<p>A <b>spring tide</b> moves 10<sup>8</sup> tonnes of H<sub>2</sub>O over each km<sup>2</sup> of the bay.<sup>3</sup>
It was first measured by officials of the harbour, whose fine inter&shy;national instru&shy;ments still work.</p>
<h2>Kinds</h2>
<ul><li>Spring tides follow the full moon, when the sun and the moon pull along one line<li>Neap tides are weak</ul>
<table><tr><th>Port<th>Remark<tr><td>Brest<td>A deep harbour that ships can enter at any state of the tide
<tr><td>Genoa<td>Almost tideless</table>
{"".join(f"<p>On day {day} it was the same. {TIDES_TEXT} {RIVERS_TEXT * (day % 2)}</p>" for day in range(12))}
"""


@pytest.mark.parametrize(("columns", "tagged"), [(1, False), (2, False), (2, True)])
def test_a_printed_page_gives_the_blocks_of_its_html(printed, columns, tagged):
    style = f"""<style>@page {{ size: 170mm 150mm; margin: 20mm; @top-left {{ content: "Coasts"; font-size: 8pt }}
    @bottom-center {{ content: counter(page) }} }} td, th {{ padding: 2pt 8pt }}
    body {{ font: 10pt/1.3 serif; columns: {columns}; text-align: justify }}</style>"""
    blocks = [block for block in read_pdf(printed(style + ARTICLE, tagged)) if block.role != Role.NAVIGATION]
    assert [(block.text, block.role, block.level) for block in blocks] == [
        (block.text, block.role, block.level) for block in read_html([ARTICLE])
    ]
    assert blocks[1].text.startswith("A spring tide moves 10⁸ tonnes of H₂O over each km² of the bay. It was")
    assert [blocks[1].text[start:end] for start, end in blocks[1].terms] == ["spring tide"]
    assert blocks[-1].page > 1


def test_tags_say_what_the_type_does_not(printed):
    html = "<style>* { font: 10pt serif; margin: 0 }</style><h2>Neap tides</h2><p>They are weak.</p>"
    blocks = read_pdf(printed(html, tagged=True))
    assert [(block.text, block.level) for block in blocks] == [("Neap tides", 2), ("They are weak.", 0)]


def test_hebrew_and_arabic_are_in_reading_order(printed):
    paragraphs = [
        "הירח מושך את מי הים (וגם את היבשה) כבר 4500 מיליון שנה, ולכן יש גאות ושפל בכל יום לפי NASA ואחרים.",
        "يجذب القمر مياه البحر فيرتفع الماء 12 مترا في بعض البلاد ثم ينخفض مرة أخرى في اليوم نفسه.",
    ]
    html = "<body dir=rtl style='width: 20em'>" + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    assert texts(printed(html)) == paragraphs


def test_pages_without_text_or_without_real_letters_are_reported(drawn, tmp_path):
    path = drawn(lines(*TIDES), [], lines("abc abc abc", font="Helvetica-Oblique"), pageCompression=0)
    # The same length, so that the file's offsets stay true.
    unnamed = path.read_bytes().replace(b"(abc abc abc)", b"(" + b"\1" * 11 + b")")
    (tmp_path / "unnamed.pdf").write_bytes(unnamed)
    blocks = read_pdf(tmp_path / "unnamed.pdf")
    assert [(block.text, block.place) for block in blocks] == [(TIDES_TEXT, "page 1"), ("", "page 2"), ("", "page 3")]


@pytest.mark.parametrize("stamped", [False, True])
def test_a_scan_is_refused(drawn, stamped):
    pages = [lines(f"Scanned page {number}", top=820) if stamped else [] for number in (1, 2, 3)]
    with pytest.raises(UserError, match=r"no text .* scan"):
        list(read_pdf(drawn(*pages)))


def test_a_locked_file_is_refused_unless_it_opens_without_a_password(drawn):
    assert texts(drawn(lines(*TIDES), encrypt=StandardEncryption("", "owner", canCopy=0))) == [TIDES_TEXT]
    with pytest.raises(UserError, match="locked"):
        list(read_pdf(drawn(lines(*TIDES), encrypt="secret")))


@pytest.mark.parametrize(("kept", "message"), [(0, "empty"), (4, "damaged"), (300, "damaged")])
def test_a_damaged_file_is_refused_and_nothing_is_printed(drawn, capfd, kept, message):
    path = drawn(lines(*TIDES))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=message):
        list(read_pdf(path))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (document, "MAX_BYTES", "MB at most"),
        (document, "MAX_PAGES", "pages at most"),
        (document, "MAX_PAGE_CHARACTERS", "a page of the PDF has more than"),
        (reader, "MAX_CHARACTERS", "characters: choose"),
    ],
)
def test_a_file_past_a_limit_is_refused(drawn, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(UserError, match=message):
        list(read_pdf(book(drawn)))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize(
    ("instruction", "count", "message"),
    [
        (b"0 0 m 1 1 l S ", 5_000_000, "unpacks to more than"),
        (b"BT (%b) Tj ET " % (b"ab" * 50), 200_000, "has more than"),
    ],
    ids=["shapes", "text"],
)
def test_a_page_that_unpacks_to_too_much_is_refused_under_a_memory_cap(tmp_path, instruction, count, message):
    stream = zlib.compress(instruction * count, 1)
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>",
        b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
    ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    (tmp_path / "large.pdf").write_bytes(b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>")
    program = "import pathlib, qg.reading.pdf as pdf; list(pdf.read_pdf(pathlib.Path('large.pdf')))"
    command = ["sh", "-c", 'ulimit -v 1500000; exec "$0" -c "$1"', sys.executable, program]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert f"UserError: a page of the PDF {message}" in done.stderr


def test_threads_may_read_at_once(drawn):
    path = book(drawn)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(texts, [path] * 16)) == [texts(path)] * 16
