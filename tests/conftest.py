import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from qg.cli.common import run
from qg.cli.main import dispatch
from tests.oracles.mock_hub import TOKEN, Hub

ROOT = Path(__file__).resolve().parents[1]
FLAN, JUDGE, SECOND_JUDGE = (
    "google/flan-t5-small",
    "deepset/roberta-base-squad2",
    "distilbert/distilbert-base-cased-distilled-squad",
)
TEXT = (
    "Marie Curie was born in Warsaw in 1867. She moved to Paris in 1891 to study physics at the Sorbonne. "
    "With her husband Pierre she discovered two elements, polonium and radium."
)

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
if "PYTEST_XDIST_WORKER" in os.environ:  # two processes with a thread each; set before torch is imported
    os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def shared(name):
    if not os.environ.get("QG_DATA"):
        pytest.skip("QG_DATA is not set: see docs/development.md")
    return Path(os.environ["QG_DATA"]) / name


def paragraphs(name):
    content = shared(name).read_bytes()
    articles = json.loads(gzip.decompress(content) if name.endswith(".gz") else content)["data"]
    return [paragraph for article in articles for paragraph in article["paragraphs"]]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), encoding="utf-8")
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def change_weights(path):
    """Change one value in a file of tensors, and neither its size nor its time."""
    content, before = bytearray(path.read_bytes()), path.stat()
    content[-4] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def process(*arguments, ranks=1, launcher=(), **options):
    """`qg` as a real process, under torchrun if there are several ranks."""
    launcher = launcher or (["--standalone", f"--nproc_per_node={ranks}"] if ranks > 1 else [])
    command = [
        sys.executable,
        *(["-m", "torch.distributed.run", *launcher] if launcher else []),
        "-m",
        "qg",
        *map(str, arguments),
    ]
    pipes = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    return subprocess.Popen(command, **pipes | options)


def finish(started, status=0):
    out, err = started.communicate(timeout=400)
    assert started.returncode == status, err
    return out, err


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def ok(self):
        assert self.status == 0, self.err
        return self.out

    @property
    def lines(self):
        return [json.loads(line) for line in self.ok().splitlines()]

    @property
    def mistake(self):
        """The one line that a user's mistake gives."""
        assert self.status == 2 and not self.out, self
        assert len(self.err.splitlines()) == 1, self.err
        return self.err


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        status = run(dispatch, [str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of a tiny model with random weights, saved by transformers: `tiny("t5")`."""
    from tests.oracles import tiny_models

    root = tmp_path_factory.mktemp("tiny")

    def folder(kind):
        if not (root / kind).exists():
            tiny_models.build(kind, root / kind, shared("kobart") if kind == "kobart" else None)
        return root / kind

    return folder


@pytest.fixture
def site(tiny, tmp_path, monkeypatch):
    """A Hub that holds org/model, and an empty folder for converted models."""
    with Hub({"org/model": {path.name: path.read_bytes() for path in tiny("slovak").iterdir()}}) as hub:
        for key, value in hub.environment(tmp_path).items():
            monkeypatch.setenv(key, value)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield hub


@pytest.fixture(scope="session")
def flan():
    import qg

    return qg.Generator(FLAN, precision="fp32")


@pytest.fixture(scope="session")
def gift_parser():
    """gift-pegjs, a GIFT parser that shares nothing with qg."""

    def parse(path):
        script = "console.log(JSON.stringify(require('gift-pegjs').parse(require('fs').readFileSync(0, 'utf8'))))"
        return json.loads(
            subprocess.run(
                ["node", "-e", script], input=path.read_text(), capture_output=True, text=True, check=True
            ).stdout
        )

    if (
        not shutil.which("node")
        or subprocess.run(["node", "-e", "require('gift-pegjs')"], capture_output=True).returncode
    ):
        pytest.skip("gift-pegjs is not installed: see docs/development.md")
    return parse
