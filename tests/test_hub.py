"""Downloads, against a stand-in for the Hub on this machine. Large files redirect to a second server."""

import hashlib
import http.server
import socket
import threading

import pytest

from qg.checkpoints import hub
from qg.checkpoints.convert import model_folder
from qg.errors import UserError

COMMIT = "c0" * 20


def etag(name, content):
    return (
        hashlib.sha256(content).hexdigest()
        if name.endswith("safetensors")
        else hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    )


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for key, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(key, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        state, name = self.server.state, self.path.rsplit("/", 1)[1]
        store = self.server is state.store
        state.requests.append((store, self.command, name, self.headers.get("Authorization"), self.headers.get("Range")))
        content = state.files.get(name)
        if store:
            fault = state.faults.pop(0) if state.faults else None
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if fault != "ignore range" else 0
            body = content[start:][::-1] if fault == "corrupt" else content[start:]
            return self.reply(
                503 if fault == "busy" else 206 if start else 200,
                {"Content-Length": len(body)},
                body[:5000] if fault == "break" else body,
            )
        if self.path.startswith("/old-name/"):
            return self.reply(307, {"Location": self.path.replace("/old-name/", "/org/model/")})
        if not self.path.startswith("/org/model/"):
            return self.reply(401, {"X-Error-Code": "RepoNotFound"})
        if content is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound"})
        if name.endswith("safetensors"):
            link = {"X-Linked-Etag": f'"{etag(name, content)}"', "X-Linked-Size": len(content)}
            return self.reply(302, link | {"Location": f"http://127.0.0.1:{state.store.server_port}/{name}"})
        return self.reply(200, {"ETag": f'W/"{etag(name, content)}"', "X-Repo-Commit": COMMIT}, content)

    do_HEAD = do_GET


class Hub:
    def __init__(self, files):
        self.files, self.requests, self.faults = files, [], []
        self.site, self.store = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
        for server in (self.site, self.store):
            server.state = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()


@pytest.fixture
def site(tiny, tmp_path, monkeypatch):
    state = Hub({path.name: path.read_bytes() for path in tiny("slovak").iterdir()})
    monkeypatch.setattr(hub, "WAITS", (0, 0))
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    settings = dict(
        HF_ENDPOINT=f"http://127.0.0.1:{state.site.server_port}",
        HF_TOKEN="secret",
        HF_HUB_CACHE=tmp_path / "cache",
        QG_WEIGHTS=tmp_path / "weights",
        no_proxy="127.0.0.1",
    )
    for key, value in settings.items():
        monkeypatch.setenv(key, str(value))
    yield state
    for server in (state.site, state.store):
        server.shutdown()
        server.server_close()


def assert_complete(folder, site):
    assert all((folder / name).read_bytes() == content for name, content in site.files.items())


@pytest.mark.parametrize("name", ["org/model", "old-name"])
def test_the_token_goes_to_the_hub_alone_and_a_second_use_asks_nothing(name, site):
    assert_complete(model_folder(name), site)
    assert {(store, token) for store, _, _, token, _ in site.requests} == {(False, "Bearer secret"), (True, None)}
    site.requests.clear()
    assert_complete(model_folder(name), site)
    assert not site.requests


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
