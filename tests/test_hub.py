"""Downloads, against a stand-in for the Hub. Where `client` is used, huggingface_hub must behave in the same way."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import huggingface_hub
import pytest
from huggingface_hub import errors

from qg import defaults
from qg.checkpoints.adapters import Adapter
from qg.checkpoints.convert import model_folder
from qg.errors import UserError
from tests.conftest import ROOT
from tests.oracles.mock_hub import BREAK_AFTER, COMMIT, TOKEN, Hub

LIMITED = (429, {"RateLimit": '"resolvers";r=0;t=172', "RateLimit-Policy": '"fixed window";"resolvers";q=3000;w=300'})
FILES = ["model.safetensors", "tokenizer.json"]  # one for each kind of redirect


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that were waited for, on a clock that does not run."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def theirs(site, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "DOWNLOAD_CHUNK_SIZE", 1000)  # it keeps whole chunks only

    def download(name, revision="main"):
        settings = dict(
            endpoint=site.endpoint, cache_dir=os.environ["HF_HUB_CACHE"], token=os.environ["HF_TOKEN"] or False
        )
        paths = [huggingface_hub.hf_hub_download(name, file, revision=revision, **settings) for file in files(site)]
        return Path(paths[0]).parent

    return download


@pytest.fixture(params=["qg", "huggingface_hub"])
def client(request, theirs):
    def ours(name, revision=None):
        return model_folder(f"{name}@{revision}" if revision else name)

    chosen = ours if request.param == "qg" else theirs
    chosen.is_ours = chosen is ours
    return chosen


def files(site):
    return site.models["org/model"]


def assert_complete(folder, site):
    assert all((folder / name).read_bytes() == content for name, content in files(site).items())


@pytest.mark.parametrize("is_mirror", [False, True])
@pytest.mark.parametrize("name", ["org/model", "old-name"])
def test_a_model_downloads_and_the_token_goes_to_the_hub_alone(name, is_mirror, client, site):
    site.is_mirror = is_mirror
    assert_complete(client(name), site)
    assert {(request.to_store, request.token) for request in site.requests} == {
        (False, f"Bearer {TOKEN}"),
        (True, None),
    }


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("faults", [["break"], ["break", "ignore range"], [429, "break"]])
def test_a_broken_download_resumes(file, faults, client, site):
    site.faults[file] = faults.copy()
    assert_complete(client("org/model"), site)
    assert f"bytes={BREAK_AFTER}-" in [request.range for request in site.requests if request.file == file]


def test_a_download_that_keeps_getting_further_is_not_given_up(client, site):
    files(site)["tokenizer.json"] += b" " * 10 * BREAK_AFTER
    site.faults["tokenizer.json"] = ["break"] * 9
    assert_complete(client("org/model"), site)


@pytest.mark.parametrize("refusal", [LIMITED, (429, {"Retry-After": 172}), (503, {"Retry-After": 172})])
def test_a_rate_limit_is_waited_out(refusal, client, site, waits, caplog):
    site.refusals += [refusal] * 2
    assert_complete(client("org/model"), site)
    assert set(waits) == {173}
    if client.is_ours:
        assert "Waiting 173 s" in caplog.text and ("rate-limited" in caplog.text) == (refusal[0] == 429)


@pytest.mark.parametrize(
    ("name", "revision", "token", "refusal", "error", "message"),
    [
        ("org/modle", "main", "", None, errors.HfHubHTTPError, "check the spelling; if it is private, set"),
        ("org/modle", "main", TOKEN, None, errors.RepositoryNotFoundError, "neither a folder nor a model"),
        ("org/model", "v2", TOKEN, None, errors.RevisionNotFoundError, "has no revision v2"),
        ("org/empty", "main", TOKEN, None, errors.EntryNotFoundError, "has no config.json"),
        ("org/gated", "main", "", None, errors.GatedRepoError, "is gated: .* set HF_TOKEN"),
        ("org/gated", "main", TOKEN, None, errors.GatedRepoError, "is gated: .* the token in HF_TOKEN"),
        ("org/model", "main", "expired", None, errors.HfHubHTTPError, "does not accept the token in HF_TOKEN"),
        ("org/model", "main", TOKEN, (403, {}), errors.LocalEntryNotFoundError, "refuses .* the token in HF_TOKEN"),
        ("org/model", "main", TOKEN, LIMITED, errors.LocalEntryNotFoundError, "rate-limited .* try again in 172 s"),
        ("org/model", "main", TOKEN, (502, {}), errors.LocalEntryNotFoundError, "answers 502"),
        ("org/model", "main", TOKEN, (200, {}), errors.LocalEntryNotFoundError, "check HF_ENDPOINT"),
    ],
)
def test_both_clients_fail_alike(name, revision, token, refusal, error, message, client, site, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", token)
    site.models |= {"org/empty": {}, "org/gated": files(site)}
    site.gated.add("org/gated")
    site.refusals += [refusal] * 20 if refusal else []
    with pytest.raises(UserError, match=message) if client.is_ours else pytest.raises(error):
        client(name, revision)


@pytest.mark.parametrize("refusal", ["expired token", (401, {}), (403, {}), LIMITED, (500, {})])
def test_a_filled_cache_serves_at_once_when_the_hub_will_not(refusal, client, theirs, site, waits, caplog, monkeypatch):
    theirs("org/model")
    if refusal == "expired token":
        monkeypatch.setenv("HF_TOKEN", "expired")
    else:
        site.refusals += [refusal] * 20
    assert_complete(client("org/model"), site)
    assert not waits
    if client.is_ours and refusal == "expired token":
        assert "the token in HF_TOKEN" in caplog.text


def test_a_cache_with_part_of_a_model_does_not_hide_the_cause(theirs, site, monkeypatch):
    (theirs("org/model") / "model.safetensors").unlink()
    monkeypatch.setenv("HF_TOKEN", "expired")
    with pytest.raises(UserError, match="does not accept the token"):
        model_folder("org/model")


@pytest.mark.parametrize("offline", [False, True])
def test_what_the_cache_holds_is_not_downloaded_again(offline, theirs, site, monkeypatch):
    theirs("org/model")
    site.requests.clear()
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(offline)))
    assert_complete(model_folder("org/model"), site)
    assert {request.method for request in site.requests} == (set() if offline else {"HEAD"})


@pytest.mark.parametrize(
    ("variables", "sent"),
    [
        ({}, "at home"),
        ({"HF_TOKEN_PATH": "$HF_HOME/other"}, "elsewhere"),
        ({"HF_TOKEN_PATH": "$HF_HOME/other", "HF_TOKEN": "given"}, "given"),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
    ],
)
def test_the_token_is_found_where_huggingface_hub_finds_it(variables, sent, site, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/token").write_text("at home\n")
    (tmp_path / "home/other").write_text("elsewhere\r\n")
    monkeypatch.delenv("HF_TOKEN_PATH")
    for name, value in ({"HF_TOKEN": ""} | variables).items():
        monkeypatch.setenv(name, value)
    program = "import huggingface_hub as hub; hub.hf_hub_download('org/modle', 'config.json')"
    subprocess.run([sys.executable, "-c", program], capture_output=True)
    with pytest.raises(UserError):
        model_folder("org/modle")
    assert [request.token for request in site.requests if request.file == "config.json"] == [
        sent and f"Bearer {sent}"
    ] * 2


def test_a_second_use_asks_nothing_nor_does_a_pinned_revision_that_is_already_here(site):
    latest = model_folder("org/model")
    site.requests.clear()
    assert model_folder("org/model") == model_folder(f"org/model@{COMMIT}") == latest and not site.requests
    site.commits.add("ab" * 20)
    assert model_folder(f"org/model@{'ab' * 20}") != latest and site.requests


@pytest.mark.parametrize("file", FILES)
def test_a_download_resumes_in_the_next_run(file, site):
    site.faults[file] = ["break"] + [503] * 5
    with pytest.raises(UserError, match="answers 503"):
        model_folder("org/model")
    site.requests.clear()
    assert_complete(model_folder("org/model"), site)
    assert {r.range for r in site.requests if (r.method, r.file) == ("GET", file)} == {f"bytes={BREAK_AFTER}-"}


@pytest.mark.parametrize("file", FILES)
def test_a_corrupt_download_is_not_kept(file, site):
    site.faults[file] = ["corrupt"]
    with pytest.raises(UserError, match=f"{file} does not match its hash"):
        model_folder("org/model")
    assert_complete(model_folder("org/model"), site)


def test_a_mistyped_name_offline_mode_and_no_network_each_give_one_line(site, cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("Some text.")

    def message(name):
        return cli("generate", tmp_path / "a.txt", "--model", name).mistake

    assert "org/modle is neither a folder nor a model" in message("org/modle")
    assert "neither a folder" in message("../no/such/folder")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{unused.getsockname()[1]}")
        assert "cannot download org/model: no answer from 127.0.0.1" in message("org/model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "HF_HUB_OFFLINE" in message("org/model")


def test_the_first_command_runs_from_empty_caches(tmp_path):
    """With the real default models, as the Hub would serve them."""
    base = Adapter.named(defaults.GENERATOR).card
    models = {
        name.partition("@")[0]: {p.name: p.read_bytes() for p in model_folder(name).iterdir() if p.name != "qg.json"}
        for name in (f"{base.name}@{base.revision}", defaults.JUDGE)
    }
    with Hub(models) as hub:
        hub.commits.add(base.revision)
        environment = os.environ | hub.environment(tmp_path)
        command = [sys.executable, ROOT / "generate.py"]
        done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    shutil.rmtree(tmp_path / "weights")  # over 2 GB
    assert done.returncode == 0 and done.stdout.count("Answer: ") >= 10, done.stderr
    assert sum(request.to_store for request in hub.requests) == 2
