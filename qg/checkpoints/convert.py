"""From a hub name, or a folder in any layout, to the one format that qg loads. This is done once, on first use."""

import logging
import os
import pickle
import re
import shutil
from collections.abc import Callable
from pathlib import Path

import torch

from qg.checkpoints import hub_settings
from qg.checkpoints.card import Card
from qg.checkpoints.hub import Repository, Unavailable
from qg.checkpoints.tensors import WEIGHTS, TensorFile, write_tensors
from qg.errors import UserError, require
from qg.files import fingerprint, locked, read_json, replacing
from qg.tokenizers.files import SETTINGS_FILES, VOCABULARY_FILES

Fetch = Callable[[str], Path | None]

_HUB_NAME = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w./-]*))?", re.ASCII)
_WEIGHT_FILES = (WEIGHTS, f"{WEIGHTS}.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


def weights_home() -> Path:
    if os.environ.get("QG_WEIGHTS"):
        return Path(os.environ["QG_WEIGHTS"]).expanduser()
    checkout = Path(__file__).resolve().parents[2]
    return (
        checkout / "weights"
        if (checkout / "generate.py").exists() and (checkout / "weights").is_dir()
        else hub_settings.cache_home() / "qg"
    )


def model_folder(model: str | os.PathLike[str]) -> Path:
    """A folder with config.json, model.safetensors and a tokenizer, for a folder or for `name` or `name@revision`."""
    given = Path(model).expanduser()
    if given.is_dir():
        require((given / "config.json").exists(), f"{given} is not a model: it has no config.json")
        if (given / WEIGHTS).exists():
            return given
        state = [
            (file.name, file.stat().st_size, file.stat().st_mtime_ns)
            for file in sorted(given.iterdir())
            if file.is_file()
        ]
        given = given.resolve()
        target = weights_home() / f"{given.name}--{fingerprint([given, state])}"
        return made_once(target, lambda folder: _convert(str(given), None, _files_in(given), folder))

    parsed = _HUB_NAME.fullmatch(str(model))
    if not parsed or ".." in str(model) or "--" in str(model):
        raise UserError(f"{model} is neither a folder nor the name of a model on the Hub")
    latest, target = (weights_home() / name.replace("/", "--") for name in (parsed[1], parsed[0]))
    if parsed[2] and latest.exists() and Card.of(latest, parsed[1]).revision == parsed[2]:
        return latest
    return made_once(target, lambda folder: _from_hub(parsed[1], parsed[2] or "main", folder))


def made_once(target: Path, fill: Callable[[Path], None]) -> Path:
    """Fill the folder `target` unless that is done. It appears whole or not at all, and other processes wait for it."""
    if not target.exists():
        with locked(target.parent / ".locks" / target.name):
            if not target.exists():
                with replacing(target) as folder:
                    folder.mkdir()
                    fill(folder)
    return target


def _from_hub(name: str, revision: str, folder: Path) -> None:
    """Download a model or, if the Hub is unavailable, take it from the Hugging Face cache if all of it is there."""
    snapshot = hub_settings.snapshot(name, revision)
    needed = (["config.json"], _WEIGHT_FILES, ["tokenizer.json", *VOCABULARY_FILES])
    cached = all(any((snapshot / file).exists() for file in files) for files in needed)
    downloads = weights_home() / ".downloads" / folder.name  # outlives a failure, so that it can resume
    try:
        repository = Repository(name, revision, downloads, patient=not cached)
        _convert(name, repository.revision, repository.fetch, folder)
    except Unavailable as cause:
        if not cached:
            raise
        if not hub_settings.is_on("HF_HUB_OFFLINE"):
            logging.getLogger("qg").warning("Taking %s from the Hugging Face cache (%s).", name, cause)
        for file in folder.iterdir():  # they may be of another commit
            file.unlink()
        _convert(name, snapshot.name, _files_in(snapshot), folder)
    shutil.rmtree(downloads, ignore_errors=True)


def _files_in(folder: Path) -> Fetch:
    return lambda file: folder / file if (folder / file).exists() else None


def _convert(name: str, revision: str | None, fetch: Fetch, folder: Path) -> None:
    def copy(file: str) -> bool:
        if path := fetch(file):
            shutil.copyfile(path, folder / file)
        return bool(path)

    for file in ("config.json", "generation_config.json", "qg.json", *SETTINGS_FILES):
        copy(file)
    has_tokenizer = copy("tokenizer.json") or sum(copy(file) for file in VOCABULARY_FILES)
    require(has_tokenizer, f"{name} has no tokenizer files")
    Card.of(folder, name, revision).save(folder)
    _convert_weights(name, fetch, folder)


def _convert_weights(name: str, fetch: Fetch, folder: Path) -> None:
    kind, path = next(((file, path) for file in _WEIGHT_FILES if (path := fetch(file))), ("", None))
    if not path:
        raise UserError(f"{name} has no weights: expected {WEIGHTS} or pytorch_model.bin")
    if kind == WEIGHTS:
        TensorFile(path, f"{name} {kind}")  # refuses a damaged file before it is kept
        try:
            os.link(path.resolve(), folder / WEIGHTS)  # takes no space
        except OSError:
            shutil.copyfile(path, folder / WEIGHTS)
        return
    tensors: dict[str, torch.Tensor] = {}
    for file in sorted(set(read_json(path).get("weight_map", {}).values())) if kind.endswith(".json") else [kind]:
        require(re.fullmatch(r"\w[\w.-]*", file), f"{name}: its index names {file!r}, which is not a plain file name")
        if not (shard := fetch(file) if file != kind else path):
            raise UserError(f"{name}: the shard {file} is missing")
        tensors |= _read_shard(shard, f"{name} {file}")
    write_tensors(folder / WEIGHTS, tensors)


def _read_shard(path: Path, label: str) -> dict[str, torch.Tensor]:
    if label.endswith(".safetensors"):
        file = TensorFile(path, label)
        return {name: file[name] for name in file.names}
    try:
        with path.open("rb") as stream:
            tensors = torch.load(stream, map_location="cpu", weights_only=True)  # never runs code from the file
        return {name: tensor.clone() for name, tensor in tensors.items()}  # tied weights must not share memory
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, AttributeError, LookupError) as error:
        raise UserError(f"{label} is cut off, damaged, or holds more than plain tensors") from error
