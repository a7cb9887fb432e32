"""Porter's (1980) English stemmer, with the amendments that NLTK applies, since METEOR is checked against NLTK's."""

import functools

_IRREGULAR = {
    "skies": "sky",
    "dying": "die",
    "lying": "lie",
    "tying": "tie",
    "innings": "inning",
    "outings": "outing",
    "cannings": "canning",
}
_UNCHANGED = frozenset("sky news inning outing canning howe proceed exceed succeed".split())


def _rules(text: str) -> dict[str, str]:
    return dict(rule.partition(">")[::2] for rule in text.split())


_DOUBLE_SUFFIXES = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e ousli>ous ization>ize "
    "ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble fulli>ful"
)
_DERIVATIONS = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_ENDINGS = _rules("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize")


def _form(word: str) -> str:
    """c for each consonant and v for each vowel; y is a vowel after a consonant."""
    form = ""
    for letter in word:
        form += "v" if letter in "aeiou" or (letter == "y" and form[-1:] == "c") else "c"
    return form


def _measure(word: str) -> int:
    return _form(word).count("vc")


def _ends_short(word: str) -> bool:
    return (_form(word).endswith("cvc") and word[-1] not in "wxy") or _form(word) == "vc"


def _replace(word: str, rules: dict[str, str], least_measure: int) -> str:
    """Only the first suffix that matches is considered."""
    suffix = next((suffix for suffix in rules if word.endswith(suffix)), None)
    return word[: -len(suffix)] + rules[suffix] if suffix and _measure(word[: -len(suffix)]) >= least_measure else word


def _without_inflection(word: str) -> str:
    word = word[:-1] if len(word) == 4 and word.endswith("ies") else _replace(word, _rules("sses>ss ies>i ss>ss s"), 0)
    if word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, 1)
    base = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if base == word or "v" not in _form(base):
        return word
    if base.endswith(("at", "bl", "iz")):
        return base + "e"
    if base[-2:] == base[-1] * 2 and _form(base)[-1] == "c":
        return base if base[-1] in "lsz" else base[:-1]
    return base + "e" if _measure(base) == 1 and _ends_short(base) else base


@functools.lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    if word in _IRREGULAR or word in _UNCHANGED or len(word) <= 2:
        return _IRREGULAR.get(word, word)
    word = _without_inflection(word)
    if word.endswith("y") and len(word) > 2 and _form(word)[-2] == "c":
        word = word[:-1] + "i"
    word = _replace(word, {"alli": "al"}, 1)
    word = _replace(word, {"ogi": "og"} if word.endswith("logi") else _DOUBLE_SUFFIXES, 1)
    word = _replace(word, _DERIVATIONS, 1)
    word = _replace(word, {"ion": ""} if word.endswith(("sion", "tion")) else _ENDINGS, 2)
    if word.endswith("e") and (_measure(word[:-1]) > 1 or (_measure(word[:-1]) == 1 and not _ends_short(word[:-1]))):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word[:-1]) > 1 else word
