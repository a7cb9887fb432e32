"""What a checkpoint's generation_config.json says about tokens. Each setting is honoured, or refused by name.

Its beams, lengths and sampling are no part of this: a task has its own.
"""

from pathlib import Path
from typing import Any

from qg.errors import require
from qg.files import read_json
from qg.search.options import SpecialTokens

GENERATION = "generation_config.json"
_TOKENS = ("decoder_start_token_id", "eos_token_id", "forced_bos_token_id", "forced_eos_token_id")
_RULES = ("bad_words_ids", "suppress_tokens", "repetition_penalty")
# Each with the value that turns it off.
_NOT_IMPLEMENTED = {
    "begin_suppress_tokens": [],
    "encoder_no_repeat_ngram_size": 0,
    "encoder_repetition_penalty": 1,
    "exponential_decay_length_penalty": None,
    "force_words_ids": [],
    "forced_decoder_ids": [],
    "guidance_scale": 1,
    "sequence_bias": [],
}


def read_settings(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    """The settings that are given. Older checkpoints keep them in `config`."""
    given = config | {key: value for key, value in read_json(folder / GENERATION, {}).items() if value is not None}
    settings = {key: given[key] for key in (*_TOKENS, *_RULES, *_NOT_IMPLEMENTED) if given.get(key) is not None}
    for key in _TOKENS:
        if isinstance(settings.get(key), list):
            require(len(settings[key]) == 1, f"{folder}: several values of {key} are not implemented")
            settings[key] = settings[key][0]
    return settings


def settings_to_save(config: dict[str, Any]) -> dict[str, Any]:
    always = {key: config.get(key) for key in (*_TOKENS, "pad_token_id")}
    return always | {key: config[key] for key in (*_RULES, *_NOT_IMPLEMENTED) if key in config}


def special_tokens(config: dict[str, Any]) -> SpecialTokens:
    start, end = config["decoder_start_token_id"], config["eos_token_id"]
    banned = [tuple(run) for run in config.get("bad_words_ids") or () if run != [end]]
    banned += [(token,) for token in config.get("suppress_tokens") or ()]
    return SpecialTokens(
        start,
        end,
        config.get("forced_bos_token_id"),
        config.get("forced_eos_token_id"),
        tuple(run for run in banned if run and max(run) < config["vocab_size"]),
        config.get("repetition_penalty") or 1.0,
    )


def check_implemented(config: dict[str, Any], folder: Path) -> None:
    for key, off in _NOT_IMPLEMENTED.items():
        require(
            config.get(key) in (None, off),
            f"{folder} sets {key}, which is not implemented: remove it from {GENERATION} and config.json there",
        )
