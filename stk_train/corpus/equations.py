"""Chemical equations are removed; formulas and other relations stay."""

import re

_ELEMENT = (
    "A[cglmrstu]|B[aehikr]?|C[adeflmnorsu]?|D[bsy]?|E[rsu]|F[elmr]?|G[ade]|H[efgos]?|I[nr]?|Kr?|L[airuv]|M[cdegnot]?"
    "|N[abdehiop]?|O[gs]?|P[abdmortu]?|R[abefghnu]|S[bcegimnr]?|T[abcehilms]|U|V|W|Xe|Yb?|Z[nr]"
)
# Text taken from a PDF has "H 2 O".
_SPACED_COUNT = r"(?<=[A-Za-z]) [2-9](?![A-Za-z0-9]|\.[0-9])(?: (?=[CHNOS](?![a-z])))?"
# Every repeat is bounded or possessive, so the time stays linear in the text's length.
_COUNT = rf"(?:_?[0-9₀-₉]{{1,3}}+(?:\.[0-9]{{1,3}}+)?+|[nmxyzₙₓ](?![a-z])|{_SPACED_COUNT})"
_ATOM = rf"(?:{_ELEMENT}){_COUNT}{{0,2}}+"
_FORMULA = rf"(?:{_ATOM}|[(\[](?:{_ATOM}){{1,8}}+[)\]]{_COUNT}?+|[·•][0-9]{{0,2}}+(?=[A-Z])){{1,12}}+"
_ARROW_SIGNS = "→⟶⇒⇌⇋⇄⇆↔⟷⇔←"
_ARROW = rf"(?:[{_ARROW_SIGNS}]|<?[-=–—]{{1,4}}+>|[=＝]{{1,6}}+)"
# A sign is a charge only where no species follows it: H+ + e-, but not H2+O2.
_CHARGE = (
    rf"(?:[⁰¹²³⁴-⁹]?[⁺⁻]|\^?[0-9]?[-+−](?= ?[+＋]| ?{_ARROW}|(?![A-Za-z0-9(½>])(?<!\+)|(?! ?[A-Z0-9(½])(?![a-z>])))"
)
_STATE = r"(?: ?[(（](?:g|l|s|aq|ads|气|液|固)[)）]|[↑↓*])"
_AMOUNT = r"(?:(?:[0-9]{1,3}+(?:[./][0-9]{1,3}+)?+|[½¼¾nmxyz]|\([0-9nmxyz+\-/. ]{1,12}+\)) ?)"
_SPECIES = rf"{_AMOUNT}?(?:(?:{_FORMULA}|e(?=[-−⁻])|h(?=[+⁺])){_CHARGE}?{_STATE}?|h[νv]|heat|energy)"
_PLUS = r" ?[+＋] ?"
_SIDE = rf"{_SPECIES}(?:{_PLUS}{_SPECIES}){{0,7}}"
_EQUATION = re.compile(rf"(?<![A-Za-z0-9]){_SIDE}(?: ?{_ARROW} ?{_SIDE}){{1,4}}(?![A-Za-z0-9])")
_HAS_SUM = re.compile(r"[+＋] ?[A-Za-z0-9(½]")
_HAS_AMOUNT = re.compile(r"(?<![\w.)\]])[0-9]+[A-Z]")
_HAS_TRUE_ARROW = re.compile(f"[{_ARROW_SIGNS}>]")


def remove_equations(text: str) -> tuple[str, int]:
    """`text` without its chemical equations, and their number. White space must already be single spaces."""
    # Looking for plain signs first is many times faster than the pattern, and most texts have none.
    has_arrow = not text.isascii() and any(map(text.__contains__, _ARROW_SIGNS))
    has_typed_arrow = ">" in text and any(map(text.__contains__, ("->", "=>", "–>", "—>")))
    has_equal_sum = ("+" in text or "＋" in text) and ("=" in text or "＝" in text)
    if not (has_arrow or has_typed_arrow or has_equal_sum):
        return text, 0
    removed = 0

    def drop_reaction(match: re.Match[str]) -> str:
        nonlocal removed
        if not _is_reaction(match[0]):
            return match[0]
        removed += 1
        return " "

    return " ".join(_EQUATION.sub(drop_reaction, text).split()), removed


def _is_reaction(text: str) -> bool:
    """Not a path such as "Mn → V", a definition such as "M = Ni + Co", or a measurement such as "U = 2 V"."""
    if _HAS_TRUE_ARROW.search(text):
        return bool(_HAS_SUM.search(text) or _HAS_AMOUNT.search(text))
    return bool(_HAS_SUM.search(text)) and any(map(str.isdigit, text))
