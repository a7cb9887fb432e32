"""Markdown and reStructuredText."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reading import MARKUP
from qg.errors import UserError
from qg.reading import markdown, rst
from qg.reading.outline import outlined
from tests.conftest import shared
from tests.documents import roles, said, terms

FACT = "Tides follow the Moon."


def md(source):
    return list(markdown.read_markdown(source.splitlines(keepends=True)))


def restructured(source):
    return list(rst.read_rst(source.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("It holds if a<b and c>d.", "It holds if a<b and c>d."),
        ("<prefix> names a List<String>.", "<prefix> names a List<String>."),
        ("A <script> tag runs code, and <b>this</b> is bold.", "A <script> tag runs code, and this is bold."),
        ("**이순신**은 장군이다. 这是**「潮」**的。", "이순신은 장군이다. 这是「潮」的。"),
        ("The *Ginkgo—*a tree—has **seeds **(two).", "The Ginkgo—a tree—has seeds (two)."),
        (r"Take 2*(a+b) * 3, *args, \*x\* and `*y*` from a_b_c.", "Take 2*(a+b) * 3, *args, *x* and *y* from a_b_c."),
        ('![A map](my map.png "Coast (west)") See [it][1] now.[^a]\n\n[1]: /x\n[^a]: A note.', "See it now."),
        ("It is 2×10<sup>5</sup> m, or $\\frac{1}{5}$ Mm, for $5 to $10.", "It is 2×10⁵ m, or 1/5 Mm, for $5 to $10."),
        ('A **neap**{: data-type="term" .x} tide, [low]{.smallcaps} as {1, 2}.', "A neap tide, low as {1, 2}."),
        ("Ask [us]({{ site.url }}/a) of [[Tide|tides]]{% include x.html %}.", "Ask us of tides."),
        ("$$\nv =\n- x^2\n$$", "v = - x²"),
    ],
)
def test_markdown_leaves_the_text_and_no_markup(source, text):
    assert said(md(source)) == [text]


@pytest.mark.parametrize(
    "source",
    [
        "---\n\n{}\n\n---\n",
        "---\nlayout: page\ntags:\n  - sea\n---\n{}",
        '+++\ndraft = false\n+++\nimport Tabs from "@theme/Tabs";\n\n{}',
        "```\ncode.\n\nmore.\n```\n\n    code.\n\n<script>\n\nrun()\n</script>\n\n<!--\n\nNo.\n-->\n{}",
        "{% highlight c %}\nint a;\n{% endhighlight %}\n{}\n{: .wide}\n^",
        '<div class="a">\n<div markdown="1">\n*{}*\n</div>\n</div>',
        "<div>\n    <p>{}</p>\n</div>",
        ":::tip Good to know\n{}\n:::\n\n::: {.exercise}\nTides follow Mars.\n:::",
        '!!! note "Mind"\n\n    {}\n\n!!! question "Exercise 2"\n\n    Tides follow Mars.',
        "```{note}\n{}\n```",
        "> [!NOTE]\n> {}",
        "- [x] {}",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_text_is_found_in_each_dialect(source, line_end):
    assert said(md(source.replace("{}", FACT).replace("\n", line_end))) == [FACT]


@pytest.mark.parametrize(
    "table",
    [
        "| Port | Range |\n|---|--:|\n| Brest | 7 m |",
        "| Port | Range |\n| Brest | 7 m |",
        '| Port | Range |\n|------\n{: valign="top"}| Brest | 7 m |\n{: .wide}',
        "<table>\n<tr><th>Port</th><th>Range</th></tr>\n\n      <tr><td>Brest</td><td>7 m</td></tr>\n</table>",
    ],
)
def test_each_way_to_write_a_table(table):
    assert said(md(table)) == ["Port: Brest; Range: 7 m."]


def test_markdown_keeps_its_headings_and_lines():
    source = '---\ntitle: "Languages"\n---\n'
    source += "\n## C#\n\n\n<p>It is\ntyped.</p>\n\n- one\n- two\n\n    More.\n\nCLR\n: a runtime"
    assert [(b.place, b.headings, b.text) for b in outlined(md(source))][2:] == [
        ("line 8", ("Languages", "C#"), "It is typed."),
        ("line 11", ("Languages", "C#"), "one. two."),
        ("line 14", ("Languages", "C#"), "More."),
        ("line 16", ("Languages", "C#"), "CLR: a runtime."),
    ]


def test_restructured_text_with_sphinx_s_additions():
    source = (
        "Tides\n=====\n\nA **neap** of 10\\ :sup:`2` cm, :math:`h^2`, is in :func:`~sea.tide` and\n"
        ":ref:`the atlas <atlas>` [#]_, not `here`_.\n\n"
        ".. function:: tide(port)\n   :noindex:\n\n   It gives the *height*.\n\n"
        ".. code-block:: python\n   :linenos:\n\n   tide(1)\n\n.. index:: sea\n\n.. toctree::\n\n   ports\n\n"
        "ebb\n   the falling tide\n\n.. note:: It turns.\n\n.. [#] Of 1900.\n"
    )
    blocks = restructured(source)
    assert said(blocks) == [
        "A neap of 10² cm, h², is in tide and the atlas, not here.",
        "It gives the height.",
        "ebb: the falling tide.",
        "It turns.",
    ]
    assert {("code", "tide(1)"), ("navigation", "ports"), ("reference", "Of 1900.")} <= set(roles(blocks))
    assert [block.place for block in blocks[:2]] == ["line 1", "line 4"] and terms(blocks) == ["neap", "ebb"]


@pytest.mark.parametrize(
    "directive",
    [
        "include:: {}",
        "literalinclude:: {}",
        "raw:: html\n   :file: {}",
        "csv-table::\n   :file: {}",
        "image:: {}\n   :loading: embed",
    ],
)
def test_restructured_text_reads_no_other_file(directive, tmp_path):
    other = tmp_path / "other.svg"
    other.write_text("<p>Private words.</p>")
    blocks = restructured(f".. {directive.format(other)}\n\n{FACT}")
    assert said(blocks) == [FACT] and not any("Private" in block.text for block in blocks)


def test_a_substitution_defined_by_itself_is_named():
    with pytest.raises(UserError, match="not reStructuredText"):
        restructured(".. |a| replace:: b |a| |a|\n\n|a|")


@pytest.mark.parametrize(("read", "mark"), [(md, "> "), (md, "- "), (restructured, "* ")])
def test_deep_nesting_is_read_or_refused_but_never_dropped(read, mark):
    assert said(read(mark * 12 + FACT)) == [FACT]
    with pytest.raises(UserError, match="nested too deeply"):
        read(mark * 2000 + FACT)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(markdown, name) for name in ("MAX_CHARACTERS", "MAX_LINES", "MAX_TOKENS", "MAX_PARAGRAPH")]
    + [(rst, name) for name in ("MAX_CHARACTERS", "MAX_LINES", "MAX_MARKS", "MAX_PARAGRAPH")],
)
def test_limits(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(UserError, match="over the limit of 3 "):
        (md if module is markdown else restructured)(f"*{FACT}*\n\n" * 3)


MARKS = [
    *"*`|[]()<>#$:{}^-=_ a",
    "\n",
    "\n\n",
    "    ",
    "$$",
    ":::",
    "{:",
    "!!! ",
    "[^",
    ".. ",
    "::",
    "<table",
    "| a | b |",
]


@given(st.sampled_from([md, restructured]), st.lists(st.sampled_from(MARKS), min_size=10, max_size=60))
def test_no_marks_disturb_the_paragraph_before_them(read, marks):
    try:
        assert said(read(f"{FACT}\n\nEnd.\n\n{''.join(marks)}"))[0] == FACT
    except UserError as error:
        assert "never closed" in str(error)


@pytest.mark.parametrize("book", ["anatomy", "biology", "microbiology", "sociology", "us-history"])
def test_no_passage_of_a_textbook_holds_markup(book):
    lines = gzip.decompress(shared(f"textbooks/train-{book}.jsonl.gz").read_bytes()).splitlines()
    passages = [text for line in lines for text in said(md(json.loads(line)["markdown"]))]
    assert len(passages) > 10 * len(lines)
    assert [text for text in passages if MARKUP.search(text)] == []
