"""A stand-in for the Hub on this machine. Large files redirect to a second server."""

import hashlib
import http.server
import threading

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
