import csv
import functools
import gzip
import html
import io
import json
import re
import resource
import subprocess
import sys
import textwrap
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfgen.canvas import Canvas

from qg.errors import UserError
from qg.reading.inputs import open_inputs, read_all
from tests.conftest import ROOT, TEXT, finish, process, write_lines

SECOND = 'Ľubomír said; "yes, please" & left for Žilina.'
BOTH = [TEXT, SECOND]


def docx(paragraphs):
    body = "".join(f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{runs}</w:p>' for style, runs in paragraphs)
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<w:document {names}><w:body>{body}</w:body></w:document>")
        archive.writestr(
            "word/styles.xml",
            f'<w:styles {names}><w:style w:styleId="Nadpis1"><w:name w:val="heading 1"/></w:style></w:styles>',
        )
    return packed.getvalue()


def run(text):
    return f"<w:r><w:t>{text.replace('&', '&amp;')}</w:t></w:r>"


def table(rows, mark=","):
    text = io.StringIO()
    csv.writer(text, delimiter=mark, lineterminator="\n").writerows(rows)
    return text.getvalue()


ROWS = [["id", "text"], ["a", TEXT], ["b", SECOND]]
MARKDOWN = f"""---
title: x
---
# Is this a heading?
{textwrap.fill(TEXT, 60).replace("Paris", "[Paris](http://x/a_(b))").replace("Warsaw", "**Warsaw**")}
```python
print('code.')

more()
```

    indented.code()

<script>
run()
</script>

Underlined.
---
![a picture](x.png)

> {SECOND.replace("left", "`left`")}"""
HTML = f"""<!doctype html><title>Title.</title><style>p{{}}</style><nav>Home.</nav><h1>Why?</h1>
<p>{TEXT.replace("Paris", "<b>Par</b>is")}<script>a('<p>x')</script><pre>code.</pre><div>
  {SECOND.replace("&", "&amp;")}</div>"""
FILES = {
    "a.txt": f"{TEXT}\n\n\n{SECOND}\n",
    "wrapped.txt": f"Chapter One\n===========\n\n{textwrap.fill(TEXT, 50)}\n\nA heading\n{SECOND}",
    "paragraph a line.txt": f"{TEXT}\n{SECOND}\n",
    "a.md": MARKDOWN,
    "a.html": HTML,
    "a.docx": docx(
        [
            ("Nadpis1", run("Why is this so?")),
            ("", run(TEXT[:9]) + f"<w:del>{run('gone')}</w:del><w:ins>{run(TEXT[9:])}</w:ins>"),
            ("SourceCode", run("x = 1.")),
            ("", run(SECOND)),
        ]
    ),
    "a.csv": table(ROWS),
    "semicolons.csv": table([["My passages", ""], ["", ""], ["ID", " Text "], ROWS[1], ["", ""], [], ROWS[2]], ";"),
    "hinted.csv": "sep=;\n" + table(ROWS, ";"),
    "one column.csv": table([["Passage"], [TEXT], [SECOND]], ";"),
    "fenced.csv": f"```csv\n{table(ROWS)}```\n",
    "a.tsv": table(ROWS, "\t"),
    "a.json": json.dumps([{"Text": text} for text in BOTH], indent=2),
    "strings.json": json.dumps(BOTH, indent=2),
    "wrapped.json": json.dumps({"passages": [{"content": text} for text in BOTH]}),
    "lines.json": "".join(json.dumps({"context": text}) + "\n" for text in BOTH),
    "squad.json": json.dumps(
        {"data": [{"title": "t", "paragraphs": [{"context": text, "qas": []} for text in BOTH]}]}, indent=1
    ),
    "corpus.jsonl": "\n".join(
        json.dumps({"_id": str(n), "title": "", "text": text}) + "\n" for n, text in enumerate(BOTH)
    ),
    "no suffix": "".join(json.dumps({"text": text}) + "\n" for text in BOTH),
}
SAVINGS = {
    "clean": lambda name, content: (name, content),
    "windows": lambda name, content: (name.upper(), b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")),
    "gzip": lambda name, content: (name + ".gz", gzip.compress(content)),
}


@pytest.fixture
def read(tmp_path):
    def passages(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        with open_inputs([tmp_path / name], **options) as files:
            return read_all(files)

    return passages


@pytest.mark.parametrize(
    ("name", "saving"),
    [(name, saving) for name in FILES for saving in SAVINGS if "docx" not in name or saving == "clean"],
)
def test_every_format_gives_the_same_passages(name, saving, read):
    content = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    assert [passage.context for passage in read(*SAVINGS[saving](name, content))] == BOTH


QA = {"id": "q", "question": "Where?", "answers": [{"text": "Warsaw", "answer_start": 24}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "squad.json",
            json.dumps(
                {
                    "version": "v2.0",
                    "data": [{"title": "t", "paragraphs": [{"context": TEXT, "qas": [QA | {"is_impossible": False}]}]}],
                }
            ),
        ),
        (
            "aihub.json",
            json.dumps(
                {
                    "creator": "x",
                    "data": [
                        {"source": 4, "title": 7, "paragraphs": [{"context": TEXT, "qas": [QA | {"classtype": "w"}]}]}
                    ],
                }
            ),
        ),
        ("flat.jsonl", json.dumps(QA | {"context": TEXT, "answers": {"text": ["Warsaw"], "answer_start": [24]}})),
        (
            "ours.jsonl",
            json.dumps(
                {"context": TEXT, "questions": [{"question": "Where?", "answer": " Warsaw", "answer_start": 23}]}
            ),
        ),
        (
            "sheet.csv",
            table([["Quiz"], ["Context", "QUESTION", "Answer", "Answer Start"], [TEXT, "Where?", "Warsaw", "24"]], ";"),
        ),
    ],
)
def test_every_layout_gives_the_same_question(name, content, read):
    ((question,),) = [passage.questions for passage in read(name, content)]
    assert (question.question, question.answer, question.answer_start) == ("Where?", "Warsaw", 24)


@pytest.mark.parametrize(
    "marks", [{"answers": []}, {"answers": [{"text": " ", "answer_start": -1}]}, {"is_impossible": True}]
)
def test_unanswerable_questions_are_known_in_each_spelling(marks, read):
    assert read("a.json", json.dumps([{"context": TEXT, "qas": [QA | marks]}]))[0].questions[0].unanswerable


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n", "a.txt: there is no text"),
        ("a.csv", "", "no text"),
        ("a.json", '{\n"data": [1,\n', "broken JSON at line 3"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl, line 2: broken JSON"),
        ("a.jsonl", '{"words": "a"}', "`column`"),
        ("a.jsonl", '{"text": "a", "body": "b"}', "text and body could each be the text"),
        ("a.jsonl", '{"text": ["a"]}', "must be text"),
        ("a.jsonl", '{"text": "\\ud800"}', "not UTF-8"),
        ("a.json", "[" * 100 + "]" * 100, "nested more than 64"),
        ("a.json", "[" * 100000, "nested more than 64"),
        ("a.csv", "a,b\n1,2", "`column`"),
        ("a.csv", "id,text\n1,one, two", "line 2: the row has 3 cells"),
        ("a.csv", 'id,text\n1,"open\n2,b', "quotation marks"),
        ("a.txt", SECOND.encode("cp1250"), "`encoding`"),
        ("a.txt", TEXT.encode("utf-16-le"), "`encoding`"),
        ("a.txt", b"%PDF-1.7", "damaged"),
        ("a.docx", b"PK\3\4", "not a Word document"),
        ("a.xlsx", b"PK\3\4", "save it as"),
        ("a.json.gz", gzip.compress(FILES["a.json"].encode())[:50], "a.json.gz"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_named(name, content, message, read):
    with pytest.raises(UserError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "opening", "megabytes", "message"),
    [
        ("a.json.gz", b'[{"text": "', 3000, "over the limit of 200,000,000 characters"),
        ("a.jsonl.gz", b'{"text": "', 3000, "over the limit of 20,000,000 characters"),
        ("a.html.gz", b"<p>", 30, "over the limit of 20,000,000 characters"),
        ("a.txt.gz", b"", 30, "over the limit of 20,000,000 characters"),
    ],
)
def test_a_file_past_a_limit_gets_one_line_in_little_memory(name, opening, megabytes, message, tmp_path):
    (tmp_path / name).write_bytes(gzip.compress(opening) + gzip.compress(b"ab cd ef. " * 100_000) * megabytes)
    capped = functools.partial(resource.setrlimit, resource.RLIMIT_AS, (1_500_000 << 10,) * 2)
    _, said = finish(process("generate", tmp_path / name, preexec_fn=capped), status=2)
    assert message in said and len(said.splitlines()) == 1


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
def test_a_quotation_mark_left_open_does_not_swallow_rows(mark, read):
    rows = ["id|text", '7|"It was late said the cook.', "8|Bread rose.", '9|The tin is 9"', "10|It cooled."]
    with pytest.raises(UserError, match="line 2: a quotation mark is left open"):
        read("a.csv", "\n".join(rows).replace("|", mark))
    assert read("a.csv", table([["id", "text"], [7, "One line,\nand 2, more."]], mark))[0].context.count("\n") == 1


@pytest.mark.parametrize("mark", ["\t", ",", ";"])
def test_a_table_saved_as_text_is_a_table(mark, read):
    content = table([["Week 3"], ["ID", "Text"], *ROWS[1:]], mark).encode("utf-16")
    assert [passage.context for passage in read("a.txt", content, encoding="utf-16")] == BOTH
    assert read("b.txt", f"Title, text and a few other things\n\n{TEXT}")[-1].context == TEXT


CHAPTER = f"""# Radium
By the end of this section, you will be able to:

- Name two elements

## Early life
{TEXT.replace("polonium", "**polonium**")}

```python
print()
```

## Review questions
1. Where was Curie born?
2. What did she study?
"""


def test_one_line_says_what_was_read_and_passed_over(cli, tiny, tmp_path):
    for name, content in {"a.md": CHAPTER, "b.rst": SECOND, "c.tex": "x", "d.png": "x"}.items():
        (tmp_path / name).write_text(content)
    outcome = cli("generate", tmp_path, "--model", tiny("t5"), "--task=questions", "--max-length=3", "--format=jsonl")
    first, second = outcome.lines
    assert (first["headings"], first["role"], second["context"]) == (["Radium", "Early life"], "body", SECOND)
    assert [TEXT[start:end] for start, end in first["terms"]] == ["polonium"]
    told = outcome.err.splitlines()[0]
    assert re.fullmatch(
        r"Read 2 paragraphs\. Passed over \d objectives?, 1 code block, \d exercises?, 2 files .*", told
    )
    assert "c.tex" in told and "d.png" in told
    (tmp_path / "e.md").write_text(CHAPTER[CHAPTER.index("## Review") :])
    assert "it has no text to ask about, only" in cli("generate", tmp_path / "e.md").mistake


def test_pages_are_chosen_and_cited_in_every_export(cli, tiny, tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for name in ("Anna", "Boris", "Clara"):
        canvas.drawString(72, 500, f"{name} rang the bell of the old chapel in the valley.")
        canvas.showPage()
    canvas.save()
    command = ["generate", tmp_path / "a.pdf", "--model", tiny("t5"), "--task=questions", "--max-length=3"]
    found = cli(*command, "--pages=1,3-3", "--format=jsonl").lines
    assert [(line["page"], line["context"].split()[0]) for line in found] == [(1, "Anna"), (3, "Clara")]
    assert "there is no page 4" in cli(*command, "--pages=2-4").mistake
    assert "write pages as in 12-30" in cli(*command, "--pages=3-1").mistake
    asked = {"headings": ["Bells", "Chapel"], "questions": [{"question": "Who?", "answer": "Clara"}]}
    quiz = write_lines(tmp_path / "quiz.jsonl", [found[1] | asked])
    assert "--pages is for a PDF" in cli("generate", quiz, "--pages=1").mistake
    cli("generate", quiz, "--convert", "--output", tmp_path / "quiz.csv").ok()
    for format in ("text", "gift", "anki", "html"):
        written = cli("generate", tmp_path / "quiz.csv", "--convert", "--format", format).ok()
        assert "(Bells > Chapel, page 3)" in html.unescape(written)
    assert '"page": 3' in cli("generate", tmp_path / "quiz.csv", "--convert", "--format=squad").ok()


def test_without_the_extra_a_file_that_needs_it_gets_the_command(tmp_path):
    hidden = "sys.modules.update(dict.fromkeys(['markdown_it', 'mammoth', 'pypdfium2', 'docutils']))"
    program = f"import sys; {hidden}; from qg.reading.inputs import *; print(*Input(Path(sys.argv[1]), '').records())"
    for suffix in ("md", "docx", "pdf", "rst", "html", "txt"):
        (tmp_path / f"a.{suffix}").write_text(TEXT)
        said = subprocess.run([sys.executable, "-c", program, tmp_path / f"a.{suffix}"], capture_output=True, cwd=ROOT)
        assert (b"Warsaw" if suffix in ("html", "txt") else b'pip install ".[documents]"') in said.stdout


def test_column_and_encoding(read):
    assert (
        read(
            "a.csv", table([["n", "Môj stĺpec"], [1, SECOND]]).encode("cp1250"), column="môj stĺpec", encoding="cp1250"
        )[0].context
        == SECOND
    )


def test_passages_keep_their_heading_and_place(read):
    second = read("a.md", f"# One\n\n{TEXT}\n\n## Two\n- first item\n- second item\n")[1]
    assert (second.title, second.context) == ("Two", "first item. second item.") and second.source.endswith(
        "a.md, line 6"
    )


def test_short_statements_and_list_items_are_not_taken_for_headings(read):
    found = read("a.txt", f"Chapter One\n\nParis is in France\n\n- Born in 1867\n\n{TEXT}")
    assert [passage.context for passage in found] == ["Paris is in France", "- Born in 1867", TEXT]


def test_an_indented_paragraph_of_a_list_item_is_not_code(read):
    assert [passage.context for passage in read("a.md", f"1. First.\n\n    {TEXT}\n\nNext.\n\n    code()\n")] == [
        "First.",
        TEXT,
        "Next.",
    ]


def test_a_folder_is_read_in_natural_order(tmp_path):
    for name in ("10.txt", "2.TXT", ".hidden.txt", "picture.png"):
        (tmp_path / name).write_text(f"This is {name}.")
    with open_inputs([tmp_path]) as files:
        assert [passage.context for passage in read_all(files)] == ["This is 2.TXT.", "This is 10.txt."]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                "data paragraphs context qas questions question answers answer text answer_start id choices".split()
            ),
            inner,
            max_size=4,
        )
    ),
)


@given(values, st.sampled_from(["json", "csv", "md", "html", "txt"]), st.text('<>![]-#`|*"\n ,;text&', max_size=40))
def test_any_file_gives_passages_or_a_named_error(tmp_path, value, suffix, text):
    (tmp_path / f"a.{suffix}").write_text(json.dumps(value) if suffix == "json" else text)
    with open_inputs([tmp_path / f"a.{suffix}"]) as (file,):
        records = list(file.records())
    assert records and all(file.name in (str(r) if isinstance(r, UserError) else r.source) for r in records)
