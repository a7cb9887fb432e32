"""What to do about letters that a vocabulary lacks.

English T5 has no Ľ or ť, and would read "Ľubomír Šťastný" as "<unk>ubom<unk>r <unk>astn<unk>". So the model is shown
"Lubomir Stastny", and the passage's own spelling is put back into what it writes. A whole text in a script that the
vocabulary lacks is beyond such help, and is refused.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from qg.text import word_spans
from qg.tokenizers.tokenizer import Tokenizer

LOST = "\ufffd"  # stands for the unknown token in decoded text
_PLAIN = dict(
    zip("ŁłØøĐđĦħıÐð", "LlOoDdHhiDd", strict=True)
)  # letters whose stroke Unicode does not count as an accent


class Speller:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.knows = functools.cache(lambda character: tokenizer.unknown not in tokenizer.encode(character))
        self._originals = functools.lru_cache(maxsize=4)(self._find_originals)  # a context has many hypotheses

    def simplify(self, text: str) -> str:
        """The text with each letter that the vocabulary lacks stripped of its accents, if that makes it known."""
        if text.isascii():
            return text
        text = unicodedata.normalize("NFC", text)
        plain = {c: _PLAIN.get(c, unicodedata.normalize("NFD", c)[0]) for c in set(text) if not self.knows(c)}
        return text.translate(
            {ord(c): letter for c, letter in plain.items() if letter.isalpha() and self.knows(letter)}
        )

    def restore(self, written: str, context: str) -> str:
        """Put the context's words back where the model could only write what it saw of them."""
        if context.isascii() and LOST not in written:
            return written
        originals = self._originals(context)
        pattern = rf"(?<![\w{LOST}])(?:{'|'.join(map(re.escape, originals))})(?![\w{LOST}])"
        return re.sub(pattern, lambda match: originals[match[0]], written) if originals else written

    def _find_originals(self, context: str) -> dict[str, str]:
        """From the words that the model sees differently to the context's own, longest first."""
        own = [context[start:end] for start, end in word_spans(context)]
        units = dict.fromkeys([*own, *(chunk.strip(".,;:!?()\"'") for chunk in context.split())])  # "x^2" is one too
        originals: dict[str, str] = {}
        for unit in (unit for unit in units if not (unit.isascii() and unit.isalnum())):
            seen = self.tokenizer.decode(self.tokenizer.encode(self.simplify(unit)), unknown=LOST)
            originals.setdefault(seen, unit)
            if len(shorter := seen.replace(LOST, "")) > 2:  # models seldom write the unknown token itself
                originals.setdefault(shorter, unit)
        return {seen: originals[seen] for seen in sorted(originals.keys() - {*units, ""}, key=len, reverse=True)}

    def missing_letters(self, texts: Iterable[str]) -> tuple[str, float]:
        """The letters that the vocabulary lacks, commonest first, and their share of all the letters in some texts."""
        counts: Counter[str] = Counter()
        for text in texts:
            counts.update(unicodedata.normalize("NFC", text))
        letters = {character: count for character, count in counts.most_common() if character.isalpha()}
        missing = "".join(letter for letter in letters if not self.knows(letter))
        return missing, sum(letters[letter] for letter in missing) / max(1, sum(letters.values()))

    def unreadable_script(self, text: str) -> str | None:
        """The name of the script that most of a text is in, if the vocabulary lacks it or must spell it out in bits."""
        if text.isascii():
            return None
        sample = text[:: len(text) // 4000 + 1]
        scripts = Counter(unicodedata.name(c, "?").split()[0] for c in sample if c.isalpha())
        foreign = Counter({name: count for name, count in scripts.items() if name != "LATIN"})
        if foreign.total() <= scripts["LATIN"]:
            return None
        found = [word for start, end in word_spans(text[:4000]) if not (word := text[start:end]).isascii()]
        # A model that knows a script needs far less than a token per letter, and about one per syllable or ideograph.
        affordable = sum(1.5 if unicodedata.east_asian_width(c) == "W" else 0.75 for c in "".join(found))
        readable = (
            self.missing_letters(found)[1] < 0.3 and len(self.tokenizer.encode(" ".join(found))) <= affordable + 3
        )
        return None if readable else foreign.most_common(1)[0][0].title().replace("Cjk", "Chinese")
