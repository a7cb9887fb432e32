"""Refusing text that a model would make nonsense of, and be sure of it."""

from qg import defaults
from qg.errors import PassageError, require
from qg.language.detection import is_other_language


def check_english(model: str, text: str, language: str | None, option: str) -> None:
    """`language` is what the user says that the text is in. `option` is the argument that names the model."""
    if model.partition("@")[0] not in defaults.ENGLISH_MODELS or names_english(language):
        return
    remedy = f"choose a model for that language with `{option}`"
    require(language is None, f"{model} reads English only, not {language}: {remedy}")
    require(
        not is_other_language(text),
        f"{model} reads English only, and this seems to be another language: {remedy}, or add `language=en`",
        PassageError,
    )


def names_english(language: str | None) -> bool:
    return (language or "").lower().replace("_", "-").partition("-")[0] in ("en", "eng", "english")
