"""A stand-in for huggingface.co on this machine, which answers as huggingface_hub's source expects the real one to.

A small file gets a 307 to /api/resolve-cache/ on the same origin, and a large one a 302 to a store on another.
"""

import functools
import hashlib
import http.server
import re
import threading
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

COMMIT, TOKEN = "c0" * 20, "secret"
BREAK_AFTER = 5000  # bytes


@functools.cache
def etag(name, content):
    if is_large(name):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def is_large(name):
    return name.endswith((".safetensors", ".bin"))


class Request(NamedTuple):
    to_store: bool
    method: str
    file: str
    token: str | None
    range: str | None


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

    def redirect(self, status, location, headers):
        self.reply(status, headers | {"Location": location}, f"Redirecting to {location}".encode())

    def do_GET(self):
        hub, path = self.server.hub, urlsplit(self.path).path
        token = self.headers.get("Authorization")
        to_store = self.server is hub.store
        hub.requests.append(Request(to_store, self.command, path.rsplit("/", 1)[1], token, self.headers.get("Range")))
        if stored := re.fullmatch(r"/(?:store|api/resolve-cache/models)/(.+)/(\w{40})/([^/]+)", path):
            name, commit, file = stored.groups()
            content = hub.models[name][file]
            own = (
                {"ETag": f'"{"5" * 64}"'} if to_store else {"ETag": f'"{etag(file, content)}"', "X-Repo-Commit": commit}
            )
            return self.send_file(file, content, own)
        if hub.refusals:
            return self.reply(*hub.refusals.pop(0))
        if token not in (None, f"Bearer {TOKEN}"):
            return self.reply(401, {"X-Error-Message": "Invalid credentials in Authorization header"})
        self.resolve(hub, token, *map(unquote, re.fullmatch(r"/(.+)/resolve/([^/]+)/(.+)", path).groups()))

    do_HEAD = do_GET

    def resolve(self, hub, token, name, revision, file):
        if name == "old-name":
            return self.redirect(307, self.path.replace("/old-name/", "/org/model/"), {})
        if name not in hub.models:  # to a stranger, the Hub does not say whether it is missing or private
            unknown = (404, {"X-Error-Code": "RepoNotFound", "X-Error-Message": "Repository not found"})
            return self.reply(*unknown if token else (401, {"X-Error-Message": "Invalid username or password."}))
        if name in hub.gated:
            return self.reply(403 if token else 401, {"X-Error-Code": "GatedRepo"})
        commit = COMMIT if revision == "main" else revision
        if commit not in hub.commits:
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if file not in hub.models[name]:
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        content = hub.models[name][file]
        linked = {"X-Repo-Commit": commit, "X-Linked-ETag": f'"{etag(file, content)}"'}
        if is_large(file):
            store = f"http://127.0.0.1:{hub.store.server_port}/store/{name}/{commit}/{file}?signature=1"
            return self.redirect(302, store, linked | {"X-Linked-Size": len(content)})
        if hub.is_mirror:
            return self.send_file(file, content, {"X-Repo-Commit": commit, "ETag": f'W/"{etag(file, content)}"'})
        self.redirect(307, f"/api/resolve-cache/models/{name}/{commit}/{file}?etag=%22{etag(file, content)}%22", linked)

    def send_file(self, file, content, headers):
        faults = self.server.hub.faults.get(file)
        fault = faults.pop(0) if faults and self.command == "GET" else None
        start = 0 if fault == "ignore range" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        if isinstance(fault, int) or start >= len(content) > 0:
            return self.reply(fault or 416, {})
        body = content[start:][::-1] if fault == "corrupt" else content[start:]
        headers |= {"Content-Length": len(body)}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.reply(206 if start else 200, headers, body[:BREAK_AFTER] if fault == "break" else body)


class Hub:
    def __init__(self, models):
        self.models = models  # by name, the content of each file
        self.commits, self.gated, self.is_mirror = {COMMIT}, set(), False
        self.refusals = []  # the status and headers of the site's next answers
        self.faults = {}  # by file, what goes wrong in its next downloads
        self.requests = []
        self.site, self.store = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
        self.endpoint = f"http://127.0.0.1:{self.site.server_port}"

    def environment(self, folder):
        """The variables of a user of this Hub, who has no token and whose caches under `folder` are empty."""
        places = {"HF_HOME": "home", "HF_HUB_CACHE": "cache", "QG_WEIGHTS": "weights"}
        unset = ["HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HUGGING_FACE_HUB_TOKEN"]
        settings = {"HF_ENDPOINT": self.endpoint, "no_proxy": "127.0.0.1"} | dict.fromkeys(unset, "")
        return settings | {variable: str(folder / name) for variable, name in places.items()}

    def __enter__(self):
        for server in (self.site, self.store):
            server.hub = self
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        for server in (self.site, self.store):
            server.shutdown()
            server.server_close()
        etag.cache_clear()
