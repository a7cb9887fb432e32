"""A TeX formula as a line of text. It knows the commands of school mathematics; any other makes the formula a gap."""

import re
import unicodedata
from collections.abc import Iterator

from qg.reading.formulas import accented, fraction, root, whole_formula
from qg.reading.scripts import subscript, superscript
from qg.text import GAP

LONGEST_FORMULA = 300  # a longer one is not worth reading on a line; this also bounds the recursion
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi "
    "omega"
)
_SIGNS = (
    "times× cdot· div÷ pm± mp∓ le≤ leq≤ ge≥ geq≥ ne≠ neq≠ lt< gt> approx≈ equiv≡ sim∼ propto∝ infty∞ to→ rightarrow→ "
    "longrightarrow→ leftarrow← leftrightarrow↔ Rightarrow⇒ rightleftharpoons⇌ circ∘ degree° prime′ partial∂ nabla∇ "
    "sum∑ prod∏ int∫ in∈ notin∉ subset⊂ subseteq⊆ cup∪ cap∩ ldots… cdots… dots… hbarħ ellℓ angle∠ perp⊥ mid| "
    "varepsilonε varphiφ %% $$ && ## __ {{ }}"
)
_SYMBOLS = {sign[:-1]: sign[-1] for sign in _SIGNS.split()}
for _name in _GREEK.split():
    _SYMBOLS[_name] = unicodedata.lookup(f"GREEK SMALL LETTER {_name.replace('lambda', 'lamda')}")
    _SYMBOLS[_name.title()] = _SYMBOLS[_name].upper()
_SYMBOLS |= {name: f" {name}" for name in "sin cos tan cot log ln exp lim max min det".split()}
_SYMBOLS |= dict.fromkeys([" ", ",", ";", ":", "quad", "qquad"], " ")
_SYMBOLS |= dict.fromkeys("! left right big Big displaystyle textstyle limits rm".split(), "")
_FONTS = frozenset("text textrm textit textbf mbox mathrm mathit mathbf mathsf mathtt boldsymbol operatorname".split())
_ACCENTS = {"bar": "¯", "overline": "¯", "hat": "^", "tilde": "~", "dot": "˙", "vec": "→"}


def tex_text(formula: str) -> str:
    formula = " ".join(formula.split())
    if formula.startswith((r"\(", r"\[")) and formula.endswith((r"\)", r"\]")):
        formula = formula[2:-2]
    if len(formula) > LONGEST_FORMULA:
        return GAP
    return whole_formula(_group(iter(_TOKEN.findall(formula)), closer=""))


def _group(tokens: Iterator[str], closer: str) -> str:
    parts = []
    for token in tokens:
        if token == closer:
            break
        parts.append(_written(token, tokens))
    return "".join(parts)


def _argument(tokens: Iterator[str]) -> str:
    return _written(_next_token(tokens), tokens)


def _next_token(tokens: Iterator[str]) -> str:
    return next((token for token in tokens if token != " "), GAP)


def _written(token: str, tokens: Iterator[str]) -> str:
    """One token, with the arguments that it takes from those after it."""
    if token == "{":
        return _group(tokens, closer="}")
    if token == "^":
        return superscript(_argument(tokens))
    if token == "_":
        return subscript(_argument(tokens))
    if not token.startswith("\\"):
        return " " if token in ("~", "&") else token
    command = token[1:]
    if command in ("frac", "dfrac", "tfrac"):
        return fraction(_argument(tokens), _argument(tokens))
    if command == "sqrt":
        following = _next_token(tokens)
        if following != "[":
            return root(_written(following, tokens))
        degree = _group(tokens, closer="]")
        return root(_argument(tokens), degree)
    if command in _ACCENTS:
        return accented(_argument(tokens), _ACCENTS[command])
    return _argument(tokens) if command in _FONTS else _SYMBOLS.get(command, GAP)
