"""Downloads, against a stand-in for the Hub."""

import socket

import pytest

from qg.checkpoints.convert import model_folder
from qg.errors import UserError
from tests.oracles.mock_hub import COMMIT, etag


def assert_complete(folder, site):
    assert all((folder / name).read_bytes() == content for name, content in site.files.items())


@pytest.mark.parametrize("name", ["org/model", "old-name"])
def test_the_token_goes_to_the_hub_alone_and_a_second_use_asks_nothing(name, site):
    assert_complete(model_folder(name), site)
    assert {(store, token) for store, _, _, token, _ in site.requests} == {(False, "Bearer secret"), (True, None)}
    site.requests.clear()
    assert_complete(model_folder(name), site)
    assert not site.requests


def test_a_pinned_revision_that_is_already_here_is_not_fetched_again(site):
    latest = model_folder("org/model")
    site.requests.clear()
    assert model_folder(f"org/model@{COMMIT}") == latest and not site.requests
    assert model_folder(f"org/model@{'ab' * 20}") != latest and site.requests


@pytest.mark.parametrize("faults", [["break"], ["break", "ignore range"], ["busy", "break"]])
def test_a_broken_download_resumes(faults, site):
    site.faults += faults
    assert_complete(model_folder("org/model"), site)
    assert "bytes=5000-" in [request[4] for request in site.requests]


def test_a_download_resumes_in_the_next_run(site):
    site.faults += ["break"] * 3
    with pytest.raises(UserError, match="broke off"):
        model_folder("org/model")
    assert_complete(model_folder("org/model"), site)
    assert [request[4] for request in site.requests if request[0]][-1] == "bytes=15000-"


def test_a_corrupt_download_is_not_kept(site):
    site.faults.append("corrupt")
    with pytest.raises(UserError, match="does not match its hash"):
        model_folder("org/model")
    assert_complete(model_folder("org/model"), site)


@pytest.mark.parametrize("offline", [False, True])
def test_the_hugging_face_cache_is_reused(offline, site, tmp_path, monkeypatch):
    cache = tmp_path / "cache" / "models--org--model"
    for part in ("blobs", "refs", f"snapshots/{COMMIT}"):
        (cache / part).mkdir(parents=True)
    (cache / "refs" / "main").write_text(COMMIT)
    for name, content in site.files.items():
        (cache / "blobs" / etag(name, content)).write_bytes(content)
        (cache / "snapshots" / COMMIT / name).symlink_to(f"../../blobs/{etag(name, content)}")
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(offline)))
    assert_complete(model_folder("org/model"), site)
    assert {request[1] for request in site.requests} == (set() if offline else {"HEAD"})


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
