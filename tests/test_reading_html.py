import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qg.errors import UserError
from qg.reading import html_text, html_tree, web
from qg.reading.outline import outlined
from qg.reading.tex import tex_text
from qg.text import GAP
from tests.documents import roles, said, terms

FACT = "Bees pollinate clover."


def read(page):
    return list(web.read_html(page.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("6.02×10<sup>23</sup> and 10<sup>−3</sup> in 4 m<sup>2</sup>", "6.02×10²³ and 10⁻³ in 4 m²"),
        ("CO<sub>2</sub>, Ca<sup>2+</sup> and <sup>14</sup>C", "CO₂, Ca²⁺ and ¹⁴C"),
        ("V<sub>max</sub> grows as e<sup>k+1</sup> or 2<sup>n</sup>", "V_max grows as e^(k+1) or 2ⁿ"),
        ("the 19<sup>th</sup> century, 9 metres<sup>2</sup>", "the 19th century, 9 metres²"),
        ("In 1789<sup>4</sup> the prison<sup>12, 13</sup> fell.<sup>5</sup>", "In 1789 the prison fell."),
        ('It fell<sup><a href="#n">a</a></sup> at 6<a href="#n"><sup>2</sup></a>.', "It fell at 6."),
        ('It fell.<a href="#n">[7]</a><sup>[<i>who?</i>]</sup>', "It fell."),
        ('It fell<a epub:type="noteref" href="n.xhtml">3</a>.', "It fell."),
        ('It <span hidden>never </span>fell<i style="DISPLAY: none"> up</i><del> down</del>.', "It fell."),
        ("<ruby>京<rt>kyō<rp>)</ruby>都 is ca&shy;lm &amp; o<b>l</b>d", "京都 is calm & old"),
        ('2<span class="sr-only">+</span><span>1</span>⁄<span>4</span> cups', "2 1⁄4 cups"),
        pytest.param(f"a &#{'9' * 5000}; b", "a \ufffd b", id="no such character"),
        ("one<br>two\n  three <![if x]>four<![odd]>", "one two three four"),
        ('Ribs (see <a href="#f">[link]</a><b>a</b>) curve. <a href="#tab1">[link]</a> lists them.',
         "Ribs curve. The table lists them."),
        (r"So \(a^2\) and [latex]b_1[/latex] cost $5, $6 in <code>\(c\)</code>", r"So a² and b₁ cost $5, $6 in \(c\)"),
        ('So <span class="katex"><math><mi>x</mi></math><span aria-hidden="true">x</span></span>.', "So x."),
        (r'So <img class="latex" alt="\pi r^2"> or <script type="math/tex">\pi d</script>.', "So π r² or π d."),
    ],
)  # fmt: skip
def test_a_paragraph_reads_as_a_browser_shows_it(page, text):
    assert said(read(f"<p>{page}</p>")) == [text]


@pytest.mark.parametrize(
    ("tex", "mathml", "text"),
    [
        (r"3\frac14", "<mn>3</mn><mfrac><mn>1</mn><mn>4</mn></mfrac>", "3 1/4"),
        (r"\frac{a+b}{2c}", "<mfrac><mtext>a+b</mtext><mrow><mn>2</mn><mi>c</mi></mrow></mfrac>", "(a+b)/(2c)"),
        (r"y=x_1^2", "<mi>y</mi><mo>=</mo><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup>", "y = x₁²"),
        (r"\sqrt[3]{ab}", "<mroot><mi>ab</mi><mn>3</mn></mroot>", "∛(ab)"),
        (r"\bar x", "<mover><mi>x</mi><mo>¯</mo></mover>", "x\u0304"),
        (r"\Delta", "<semantics><mi>Δ</mi><annotation>{Delta}</annotation></semantics>", "Δ"),
        (r"2\binom nk", '<mn>2</mn><mfrac linethickness="0"><mi>n</mi><mi>k</mi></mfrac>', GAP),
        (r"\begin{matrix}1\\2\end{matrix}", "<mtable><mtr></mtr><mtr></mtr></mtable>", GAP),
    ],
)
def test_a_formula_is_the_same_line_of_text_in_tex_and_mathml(tex, mathml, text):
    assert tex_text(tex) == text
    assert said(read(f"It is <math>{mathml}</math> here.")) == [f"It is {text} here."]


@pytest.mark.parametrize(
    ("part", "role"),
    [
        ("<nav><h2>Menu.</h2></nav>", "navigation"),
        ('<ul><li><a href="a">Home</a><li><a href="b">About us</a></ul>', "navigation"),
        ('<div class="hatnote">For the film, look elsewhere.</div>', "navigation"),
        ("<pre>x = 1</pre>", "code"),
        ("<figure><figcaption>A bee lands.</figcaption></figure>", "caption"),
        ('<ol class="references"><li>Frisch (1927).</ol>', "reference"),
        ('<aside role="doc-footnote">So he said.</aside>', "reference"),
        ('<div class="textbox textbox--exercises"><h3>Try</h3><p>Bees bark.</div>', "exercise"),
        ('<section epub:type="learning-objectives"><p>Bees and wasps.</section>', "objective"),
    ],
)
def test_marks_give_a_role_that_ends_with_their_element(part, role):
    *marked, last = roles(read(f"{part}<p>{FACT}"))
    assert {found for found, _ in marked} == {role} and last == ("body", FACT)


@pytest.mark.parametrize(
    "page",
    [
        '<body class="toc"><div class="wy-nav-content has-sidebar">{}',
        '<article class="category-exercise"><section id="references">{}',
        '<div class="highlight">{}</div>',
        '<article class="math"><p>{}<img alt="A bee"></article>',
        '<div><span data-type="title">Bees</span> {}</div>',
        '<a href="next"><p>{}</p></a>',
        "<div>Accept all cookies.</div><main>{}</main><p>All rights reserved.",
        '<div hidden="until-found">{}</div><p hidden>Wasps sting.',
        "<details><summary>What they do</summary>{}</details>",
        "<details><summary>Show answer</summary>Bees bark.</details>{}",
        "<table><tr><td><h1>Bees</h1>{}<td><a href='a'>Home</a></table>",
        "<font><div>" * 3000 + "{}",
    ],
    ids=lambda page: page[:30],
)
def test_the_text_is_found_in_any_layout(page):
    assert said(read(page.format(FACT))) == [FACT]


def test_headings_lines_and_terms():
    page = (
        '<h1>Insects<a class="headerlink" href="#i">¶</a></h1>\n'
        '<h2>Bees<span class="mw-editsection">[edit]</span></h2>\n'
        '<div class="note"><h3>Note</h3>Wasps differ.</div>\n'
        "<div>\n  A<b> drone </b>is <dfn>male</dfn>.<br><br>\nIt has no sting.</div>"
    )
    *_, drone, sting = blocks = list(outlined(read(page)))
    assert (drone.text, drone.place, drone.headings) == ("A drone is male.", "line 5", ("Insects", "Bees"))
    assert (sting.text, sting.place) == ("It has no sting.", "line 6")
    assert terms(blocks) == ["drone", "male"]


def test_a_sentence_goes_on_after_a_formula():
    page = f"<p>The speed <math><mi>v</mi></math>\n<p>, in m/s, is high.<p>So <math><mi>v</mi></math><p>{FACT}"
    assert said(read(page)) == ["The speed v, in m/s, is high.", "So v", FACT]


def test_lists_and_definitions_are_whole_passages():
    page = "<ul><li>eggs<ul><li>white</ul><li>larvae!</ul><dl><dt>comb<dt>honeycomb<dd>wax cells<dd>It is built.</dl>"
    assert roles(read(page)) == [
        ("list", "eggs. white. larvae!"),
        ("glossary entry", "comb, honeycomb: wax cells."),
        ("body", "It is built."),
    ]
    assert terms(read(page)) == ["comb", "honeycomb"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("<tr><th>Caste<th>Days<tr><td>Queen<td>16", ["Caste: Queen; Days: 16."]),
        ("<tr><td>Caste<td>Days<tr><td>Queen<td>16", ["Caste: Queen; Days: 16."]),
        ("<tr><th>Order<td>Hymenoptera<tr><th>Wings:<td>4", ["Order: Hymenoptera.", "Wings: 4."]),
        ("<tr><td>Order<td>Hymenoptera<tr><td>Food<td>nectar", ["Order: Hymenoptera.", "Food: nectar."]),
        (
            "<tr><th colspan=3>Bees<tr><th rowspan=2>Caste<th colspan=2>Days as<tr><th>egg<th>larva"
            "<tr><td>Queen<td rowspan=2>3<td>5<tr><td>Drone<td>",
            ["Caste: Queen; Days as egg: 3; Days as larva: 5.", "Caste: Drone; Days as egg: 3."],
        ),
    ],
)
def test_a_row_makes_sense_alone(rows, expected):
    assert said(read(f"<table>{rows}</table>")) == expected


@pytest.mark.parametrize("opener", ["<!-- ", "<script>", '<a href="'])
def test_what_is_never_closed_is_named_and_not_dropped(opener):
    with pytest.raises(UserError, match=r"^line 2: .* never closed"):
        read(f"<p>{FACT}\n{opener}<p>{FACT}</p>")


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (web, "MAX_CHARACTERS", "2 characters"),
        (html_text, "MAX_RECORD_CHARACTERS", "line 1: a paragraph"),
        (html_tree, "MAX_TAGS", "2 tags"),
        (html_tree, "MAX_TAG_WORDS", "line 1: a tag"),
    ],
)
def test_limits(module, limit, message, monkeypatch):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(UserError, match=message):
        read(f"<p a b c>{FACT}<p><p>")


@given(st.lists(st.tuples(st.text("abé<&1", min_size=1), st.sampled_from(["b", "i", "span"]), st.sampled_from(" \n"))))
def test_inline_marks_change_no_text_and_bold_text_is_a_term(words):
    blocks = read(
        "So " + "".join(f"<{tag}>{html.escape(word)}{space}</{tag}>" for word, tag, space in words) + "it is."
    )
    assert said(blocks) == [" ".join(["So", *(word for word, _, _ in words), "it is."])]
    assert terms(blocks) == [word for word, tag, _ in words if tag == "b"]


TAGS = "p b sup sub table tr td th ul li dl dt dd math mfrac msup h1 br details summary main pre".split()
SOUP = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), "<a href=#>", "[link]", "a", " ", "1.", "\ufdd0"]


@given(st.lists(st.sampled_from(SOUP), min_size=20, max_size=80))
def test_any_tags_give_tidy_blocks(parts):
    for block in outlined(read("".join(parts))):
        assert block.text and block.text == " ".join(block.text.split()) and block.text.isprintable()
        assert all(0 <= start < end <= len(block.text) for start, end in block.terms)


@given(st.lists(st.sampled_from([*"{}^_[] x2", r"\frac", r"\sqrt", r"\bar", r"\odd", "\\"]), max_size=400))
def test_any_tex_is_text_or_a_gap(tokens):
    text = tex_text("".join(tokens))
    assert text == GAP or ("\\" not in text and GAP not in text)
