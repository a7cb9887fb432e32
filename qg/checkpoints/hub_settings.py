"""What qg shares with Hugging Face's own tools: their environment variables, their token and their cache."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from qg.errors import require


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    place: str  # the variable or the file, for messages


def is_on(variable: str) -> bool:
    return os.environ.get(variable, "").upper() in ("1", "ON", "YES", "TRUE")


def endpoint() -> str:
    return (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def timeout() -> float:
    return float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 30)


def cache_home() -> Path:
    return _path("XDG_CACHE_HOME", Path.home() / ".cache")


def token() -> Token | None:
    if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN"):
        return None
    file = _path("HF_TOKEN_PATH", _home() / "token")
    places = {name: os.environ.get(name, "") for name in ("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN")}
    places[str(file)] = file.read_text(errors="replace") if file.is_file() else ""
    for place, text in places.items():
        if secret := text.strip():
            require(secret.isascii() and secret.isprintable(), f"{place} does not hold a token: renew or remove it")
            return Token(secret, place)
    return None


def shared_cache(name: str) -> Path:
    """A model's folder in the Hugging Face cache, which qg reads and never writes to."""
    return _path("HF_HUB_CACHE", _home() / "hub") / f"models--{name.replace('/', '--')}"


def snapshot(name: str, revision: str) -> Path:
    """Where that cache keeps the files of a revision. The folder is named after the commit."""
    reference = shared_cache(name) / "refs" / revision
    return shared_cache(name) / "snapshots" / (reference.read_text().strip() if reference.is_file() else revision)


def _home() -> Path:
    return _path("HF_HOME", cache_home() / "huggingface")


def _path(variable: str, usual: Path) -> Path:
    return Path(os.path.expandvars(os.environ.get(variable) or usual)).expanduser()
