"""The project's own rules: what may import what, and that the docs are true."""

import ast
import graphlib
import os
import re
import subprocess
import sys

import pytest

from tests.conftest import ROOT

# Imports point down this list only. Names on one line may not import each other.
ABOVE = ["__main__", "cli", "jobs trace", "export", "generator", "quiz", "reading"]
ENGINE = [
    "training", "evaluation", "roles", "checkpoints", "search", "tokenizers", "models", "nn", "hardware language",
    "records", "text files defaults", "errors",
]  # fmt: skip
LAYERS = ABOVE + ENGINE
RUNTIME = {"torch", "sentencepiece", "safetensors", "numpy", "tqdm"}
DOCUMENTS = {"markdown_it", "mdit_py_plugins", "mammoth", "pypdfium2", "docutils"}
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "recipes/README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_down_and_use_the_five_packages_and_the_extra_only():
    depth = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
    for path in set((ROOT / "qg").rglob("*.py")) - {ROOT / "qg/__init__.py"}:
        own = path.relative_to(ROOT / "qg").parts[0].removesuffix(".py")
        for top, *rest in (name.split(".") for name in imports(path)):
            assert top == "qg" or (own == "reading" and top in DOCUMENTS) or top in RUNTIME | sys.stdlib_module_names, (
                path
            )
            if top == "qg":
                assert own == "cli" if not rest else rest[0] == own or depth[rest[0]] > depth[own], (path, rest)


def test_no_module_imports_itself_by_way_of_others():
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "qg").rglob("*.py")}
    graph = {
        name: {module for full in imports(path) for module in (full, full.rpartition(".")[0]) if module in paths}
        for name, path in paths.items()
    }
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle
    assert len(list((ROOT / "qg").glob("*.py"))) <= 8


def test_only_the_command_line_speaks_of_flags_or_draws_bars():
    for path in set((ROOT / "qg").rglob("*.py")) - set((ROOT / "qg/cli").iterdir()):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
        assert not any(re.search(r"(^| )--[a-z]{2}", text) for text in texts), path
        assert not any(name.startswith("tqdm") for name in imports(path)), path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    """A link into the code whose text is a name, like [`beam_search`](...), must lead to that name's definition."""
    for text, target in re.findall(r"\[([^\]]*)\]\((?!https?:)([^)]+)\)", page.read_text()):
        file, _, anchor = target.partition("#")
        path = (page.parent / file) if file else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], target
        if path.suffix == ".py" and re.fullmatch(r"`[\w.]+`", text) and not text.endswith(".py`"):
            assert re.search(rf"(def|class) {text.strip('`').split('.')[-1]}\b", path.read_text()), target


def run_python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        **options,
    )
    assert done.returncode == 0 and done.stdout, done.stderr
    return done.stdout


@pytest.mark.parametrize("program", sorted((ROOT / "docs/lessons").glob("*.py")), ids=lambda path: path.stem)
def test_what_each_lesson_asserts_holds(program, tmp_path):
    run_python(program, cwd=tmp_path)
    assert any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(program.read_text())))
    assert f"({program.name})" in program.with_suffix(".md").read_text()


def test_the_readmes_python_example_runs(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert "?" in run_python("-c", example, cwd=tmp_path)


@pytest.mark.parametrize("command", ["generate", "evaluate", "train"])
def test_every_option_is_in_the_docs(command):
    options = re.findall(r"^  (--[\w-]+)", run_python(ROOT / f"{command}.py", "--help"), re.MULTILINE)
    text = "".join(page.read_text() for page in PAGES)
    assert options and [option for option in options if option not in text] == []
