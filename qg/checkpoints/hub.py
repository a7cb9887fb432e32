"""Fetching a model's files from the Hugging Face Hub, or from the cache that other tools have filled."""

import hashlib
import http.client
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urljoin, urlsplit

from tqdm import tqdm

from qg.errors import UserError, require

Result = TypeVar("Result")

WAITS = (1, 2, 4, 8, 8)  # seconds before each new attempt
TIMEOUT = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 30)
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
REDIRECTS = (301, 302, 303, 307, 308)
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Unreachable(UserError):
    """The Hub gave no answer at all."""


class _Remote(NamedTuple):
    url: str
    hash: str
    size: int


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")


def _hub_home() -> Path:
    return Path(os.environ.get("HF_HOME") or cache_home() / "huggingface").expanduser()


class Repository:
    """One revision of one model. `fetch` gives a local path for each file that it has."""

    def __init__(self, name: str, revision: str, downloads: Path) -> None:
        self.name, self.revision, self.downloads = name, revision, downloads
        self.endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        shared = Path(os.environ.get("HF_HUB_CACHE") or _hub_home() / "hub").expanduser()
        self.cache = shared / f"models--{name.replace('/', '--')}"
        self.snapshot: Path | None = None  # set when the cache must serve alone
        try:
            if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
                raise Unreachable(f"{name} is not on this machine, and HF_HUB_OFFLINE forbids downloading it")
            require(self._locate("config.json"), self._not_found())
        except Unreachable:
            reference = self.cache / "refs" / revision
            self.revision = reference.read_text().strip() if reference.is_file() else revision
            self.snapshot = self.cache / "snapshots" / self.revision
            if not (self.snapshot / "config.json").exists():
                raise

    def fetch(self, file: str) -> Path | None:
        if self.snapshot:
            return self.snapshot / file if (self.snapshot / file).exists() else None
        if not (remote := self._locate(file)):
            return None
        cached, path = self.cache / "blobs" / remote.hash, self.downloads / remote.hash
        if _is_whole(cached, remote):
            return cached
        self.downloads.mkdir(parents=True, exist_ok=True)
        self._retry(lambda: self._download(file, remote, path))
        if not _is_whole(path, remote):
            path.unlink()
            raise UserError(f"{self.name}: the download of {file} does not match its hash; run the command again")
        return path

    def _not_found(self) -> str:
        return f"{self.name} is neither a folder nor a model on the Hub: check the spelling (or HF_TOKEN)"

    def _locate(self, file: str) -> _Remote | None:
        url = f"{self.endpoint}/{self.name}/resolve/{quote(self.revision, safe='')}/{quote(file)}"
        with self._retry(lambda: self._open(url, "HEAD")) as response:
            headers = response.headers
        code = headers.get("X-Error-Code")
        require(code != "RevisionNotFound", f"{self.name} has no revision {self.revision}")
        require(code != "GatedRepo", f"{self.name} is gated: accept its terms on the Hub, and set HF_TOKEN")
        if response.status == 404:
            return None
        require(response.status not in (401, 403), self._not_found())
        require(response.status < 400, f"{self.name}: the Hub answered {response.status} for {file}")
        hash = (headers.get("X-Linked-Etag") or headers.get("ETag") or "").removeprefix("W/").strip('"')
        size = headers.get("X-Linked-Size") or headers.get("Content-Length") or ""
        require(_HASH.fullmatch(hash) and size.isdigit(), f"{self.name}: the Hub gave no hash and size for {file}")
        if _HASH.fullmatch(commit := headers.get("X-Repo-Commit") or ""):
            self.revision = commit  # so that all files come from one commit
        return _Remote(url, hash, int(size))

    def _download(self, file: str, remote: _Remote, path: Path) -> None:
        path.touch()
        if (have := path.stat().st_size) >= remote.size:
            return
        with self._open(remote.url, "GET", {"Range": f"bytes={have}-"} if have else {}) as response:
            require(response.status in (200, 206), f"{self.name}: the Hub answered {response.status} for {file}")
            have = have if response.status == 206 else 0  # 200 means that the server starts over
            bar = tqdm(desc=f"{self.name} {file}", total=remote.size, initial=have, unit="B", unit_scale=True, delay=1)
            with path.open("ab" if have else "wb") as output, bar:
                while chunk := response.read1(2**20):
                    bar.update(output.write(chunk))
        if path.stat().st_size < remote.size:
            raise ConnectionError("the download broke off")

    def _open(self, url: str, method: str, headers: dict[str, str] | None = None) -> Any:
        """Follow redirects by hand: urllib would carry the token to any host, and turn HEAD into GET."""
        opener = urllib.request.build_opener(_NoRedirects)
        for _ in range(10):
            require(urlsplit(url).scheme in ("http", "https"), f"{url} is no web address: check HF_ENDPOINT")
            sent = {"Accept-Encoding": "identity", "User-Agent": "qg", **(headers or {})}
            if urlsplit(url)[:2] == urlsplit(self.endpoint)[:2] and (token := _token()):
                sent["Authorization"] = f"Bearer {token}"
            try:
                return opener.open(urllib.request.Request(url, headers=sent, method=method), timeout=TIMEOUT)
            except urllib.error.HTTPError as response:
                if response.code in PASSING_FAULTS:
                    raise
                if response.code not in REDIRECTS or (method == "HEAD" and "X-Linked-Etag" in response.headers):
                    return response
                url = urljoin(url, response.headers.get("Location", ""))
                response.close()
        raise UserError(f"{self.name}: the Hub redirects without end")

    def _retry(self, attempt: Callable[[], Result]) -> Result:
        waits = list(WAITS)
        while True:
            try:
                return attempt()
            except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
                # A bare URLError means no connection was made, which waiting does not cure.
                if not waits or type(error) is urllib.error.URLError:
                    where, why = urlsplit(self.endpoint).hostname, getattr(error, "reason", error)
                    raise Unreachable(f"cannot download {self.name}: no answer from {where} ({why})") from error
                asked, wait = getattr(error, "headers", {}).get("Retry-After", ""), waits.pop(0)
                time.sleep(min(int(asked), 60) if asked.isdigit() else wait)


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


def _token() -> str:
    stored = _hub_home() / "token"
    return (os.environ.get("HF_TOKEN") or (stored.read_text() if stored.is_file() else "")).strip()


def _is_whole(path: Path, remote: _Remote) -> bool:
    """Large files go by the SHA-256 of their content, and small ones by git's hash, which has a header."""
    if not path.is_file() or path.stat().st_size != remote.size:
        return False

    def hashed(algorithm: str, header: bytes) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header)).hexdigest()

    git = b"blob %d\0" % remote.size
    ways = [("sha1", git)] if len(remote.hash) == 40 else [("sha256", b""), ("sha256", git)]
    return any(hashed(*way) == remote.hash for way in ways)
