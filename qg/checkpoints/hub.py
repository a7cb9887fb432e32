"""Fetching a model's files from the Hugging Face Hub, or from the cache that other tools have filled."""

import hashlib
import http.client
import logging
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote, urljoin, urlsplit

from qg.checkpoints import hub_settings
from qg.errors import UserError, require
from qg.hardware.progress import report

Result = TypeVar("Result")

WAITS = (1, 2, 4, 8, 8)  # seconds before each new attempt, unless the Hub asks for another time
LONGEST_WAIT = 600  # the Hub counts requests over five minutes
PASSING_FAULTS = (408, 429, 500, 502, 503, 504)
REDIRECTS = (301, 302, 303, 307, 308)
HUB_HOSTS = ("huggingface.co", "hf.co")  # a mirror may send a request on to these
_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Unavailable(UserError):
    """The Hub cannot or will not serve a model, which a cache may hold all the same."""


class _Remote(NamedTuple):
    url: str
    hash: str
    size: int | None  # the Hub does not say for small files


class Repository:
    """One revision of one model. `fetch` gives a local path for each file that it has."""

    def __init__(self, name: str, revision: str, downloads: Path, patient: bool = True) -> None:
        """Unless `patient`, the first fault is final: there is no use in waiting for what a cache can give."""
        self.name, self.revision, self.downloads = name, revision, downloads
        self.endpoint, self.token = hub_settings.endpoint(), hub_settings.token()
        self.waits = WAITS if patient else ()
        if hub_settings.is_on("HF_HUB_OFFLINE"):
            raise Unavailable(f"{name} is not on this machine, and HF_HUB_OFFLINE forbids downloading it")
        require(self._locate("config.json"), f"{name} is not a model: it has no config.json on the Hub")

    def fetch(self, file: str) -> Path | None:
        if not (remote := self._locate(file)):
            return None
        cache, path = hub_settings.shared_cache(self.name), self.downloads / remote.hash
        # Where there are no symbolic links, the cache has the second of these only.
        for known in (cache / "blobs" / remote.hash, cache / "snapshots" / self.revision / file, path):
            if _is_whole(known, remote):
                return known
        self.downloads.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._retry(lambda: self._download(file, remote, path), progress=lambda: path.stat().st_size)
        if not _is_whole(path, remote):
            path.unlink()
            raise UserError(f"{self.name}: the download of {file} does not match its hash; run the command again")
        return path

    def _locate(self, file: str) -> _Remote | None:
        url = f"{self.endpoint}/{self.name}/resolve/{quote(self.revision, safe='')}/{quote(file)}"
        with self._retry(lambda: self._open(url, "HEAD")) as response:
            status, headers = response.status, response.headers
        if status == 404 and headers.get("X-Error-Code", "EntryNotFound") == "EntryNotFound":
            return None
        if status >= 400:
            raise self._refusal(status, headers, file)
        hash = (headers.get("X-Linked-Etag") or headers.get("ETag") or "").removeprefix("W/").strip('"')
        if not _HASH.fullmatch(hash):
            raise Unavailable(f"{self.name}: {self.endpoint} gave no hash for {file}: check HF_ENDPOINT and any proxy")
        if _HASH.fullmatch(commit := headers.get("X-Repo-Commit", "")):
            self.revision = commit  # so that all files come from one commit
        # A redirect's Content-Length is that of its own message, not the file's.
        size = headers.get("X-Linked-Size", "" if status in REDIRECTS else headers.get("Content-Length", ""))
        return _Remote(url, hash, int(size) if size.isdigit() else None)

    def _refusal(self, status: int, headers: Message, file: str) -> UserError:
        code, said = headers.get("X-Error-Code"), headers.get("X-Error-Message", "")
        remedy = f"check that the token in {self.token.place} may read it" if self.token else "set HF_TOKEN"
        if code == "RevisionNotFound":
            return UserError(f"{self.name} has no revision {self.revision}")
        if code == "GatedRepo":
            return Unavailable(f"{self.name} is gated: accept its terms on the Hub, and {remedy}")
        if status == 401 and self.token and re.search("credentials|expired", said):
            return Unavailable(
                f"the Hub does not accept the token in {self.token.place}, which may have expired: "
                f"renew or remove it to download {self.name}"
            )
        if status in (401, 404):
            return Unavailable(
                f"{self.name} is neither a folder nor a model on the Hub: "
                f"check the spelling; if it is private, {remedy}"
            )
        if status == 403:
            return Unavailable(f"the Hub refuses access to {self.name} ({said or status}): {remedy}")
        return Unavailable(f"{self.name}: the Hub answered {status} for {file}")

    def _download(self, file: str, remote: _Remote, path: Path) -> None:
        have = path.stat().st_size
        with self._open(remote.url, "GET", {"Range": f"bytes={have}-"} if have else {}) as response:
            if response.status == 416:  # nothing is left to send
                return
            if response.status not in (200, 206):
                raise self._refusal(response.status, response.headers, file)
            have = have if response.status == 206 else 0  # 200 means that the server starts over
            size = remote.size if response.length is None else have + response.length
            with path.open("ab" if have else "wb") as output:
                while chunk := response.read1(2**20):
                    have += output.write(chunk)
                    report(f"{self.name} {file}", have, size, "B")
        if size is not None and path.stat().st_size < size:
            raise ConnectionError("the download broke off")

    def _open(self, url: str, method: str, headers: dict[str, str] | None = None) -> Any:
        """Follow redirects by hand: urllib would carry the token to any host, and turn HEAD into GET."""
        opener = urllib.request.build_opener(_NoRedirects)
        for _ in range(10):
            require(urlsplit(url).scheme in ("http", "https"), f"{url} is no web address: check HF_ENDPOINT")
            sent = {"Accept-Encoding": "identity", "User-Agent": "qg", **(headers or {})}
            if self.token and self._is_endpoint(url):
                sent["Authorization"] = f"Bearer {self.token.secret}"
            try:
                request = urllib.request.Request(url, headers=sent, method=method)
                return opener.open(request, timeout=hub_settings.timeout())
            except urllib.error.HTTPError as response:
                if response.code in PASSING_FAULTS:
                    raise
                url = urljoin(url, response.headers.get("Location", ""))
                # Only the Hub knows a file's hash. The ETag of the server that stores the file is something else.
                leaves_hub = not self._is_endpoint(url) and urlsplit(url).hostname not in HUB_HOSTS
                is_last_word = method == "HEAD" and ("X-Linked-Etag" in response.headers or leaves_hub)
                if response.code not in REDIRECTS or is_last_word:
                    return response
                response.close()
        raise Unavailable(f"{self.name}: the Hub redirects without end")

    def _is_endpoint(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.endpoint)[:2]

    def _retry(self, attempt: Callable[[], Result], progress: Callable[[], int] = lambda: 0) -> Result:
        """Try until the waits are used up. An attempt that gets further than any before it earns them all back."""
        waits, furthest = list(self.waits), progress()
        while True:
            try:
                return attempt()
            except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError, ssl.SSLError) as e:
                if progress() > furthest:
                    waits, furthest = list(self.waits), progress()
                time.sleep(self._wait_after(e, waits.pop(0) if waits else None))

    def _wait_after(self, error: Exception, usual: int | None) -> int:
        """The seconds until the next attempt. If there is to be none, this raises the error that says why."""
        host, reason = urlsplit(self.endpoint).hostname, getattr(error, "reason", error)
        if not isinstance(error, urllib.error.HTTPError):
            # Waiting cures neither an unknown host nor a closed port.
            hopeless = isinstance(error, urllib.error.URLError) and not isinstance(reason, ConnectionResetError)
            if usual is None or hopeless:
                raise Unavailable(f"cannot download {self.name}: no answer from {host} ({reason})") from error
            return usual
        asked = _seconds_asked(error)
        trouble = f"{host} answers {error.code}"
        if error.code == 429:
            trouble = f"this machine is rate-limited by {host}"
            trouble += "" if self.token else " (a token in HF_TOKEN raises the limit)"
        if usual is None or (asked or 0) > LONGEST_WAIT:
            when = f"in {asked} s" if asked else "later"
            raise Unavailable(f"cannot download {self.name}: {trouble}; try again {when}") from error
        wait = usual if asked is None else asked + 1  # the Hub rounds its figure down
        logging.getLogger("qg").warning("Waiting %d s to download %s: %s.", wait, self.name, trouble)
        return wait


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


def _seconds_asked(response: urllib.error.HTTPError) -> int | None:
    """From `RateLimit: "resolvers";r=0;t=172`, where r counts the requests that are left, or from Retry-After."""
    if limit := re.search(r";\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)", response.headers.get("RateLimit", "")):
        return int(limit[1])
    after = response.headers.get("Retry-After", "").strip()
    return int(after) if after.isdigit() else None


def _is_whole(path: Path, remote: _Remote) -> bool:
    """Large files go by the SHA-256 of their content, and small ones by git's hash, which has a header."""
    if not path.is_file() or remote.size not in (None, path.stat().st_size):
        return False

    def hashed(algorithm: str, header: bytes) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.new(algorithm, header)).hexdigest()

    git = b"blob %d\0" % path.stat().st_size
    ways = [("sha1", git)] if len(remote.hash) == 40 else [("sha256", b""), ("sha256", git)]
    return any(hashed(*way) == remote.hash for way in ways)
