"""Text for a console that cannot show every character, as one on Windows with code page 1252 cannot."""

from __future__ import annotations

import re
import sys
import unicodedata

_IN_ASCII = {
    entry[0]: entry[1:]
    for entry in """
        ─- ━- ═= █# ░. ◂< ◀< ▸> ▶> −- –- —-- ×x ·- …... ÷/ ±+/- ≤<= ≥>= ≠!= ≈~ ∼~ ∝~ ⊥_|_ ⫫_|_ ∣| ∞inf
        →-> ⟶-> ←<- ↔<-> ⇒=> ¬~ ∧& ∨or ∩& ∪or ∈in Σsum ∑sum ∏prod √sqrt ∂d ✓ok ✗X ′' ‘' ’' “" ”" ⟨< ⟩>
        ↑^ ↓v ●* ★* ∅{} ≡== ⊆<= ⊗x ‖|| │| ├+ └`
    """.split()  # noqa: SIM905
}
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁻]+")


def for_console(text: str) -> str:
    return encodable(text, getattr(sys.stdout, "encoding", None) or "utf-8")


def encodable(text: str, encoding: str, keep_letters: bool = False) -> str:
    """With ASCII for each character that the encoding lacks: `<=` for ≤, and at worst `\\u53f7`."""

    def has(characters: str) -> bool:
        try:
            characters.encode(encoding)
        except UnicodeEncodeError:
            return False
        return True

    def replaced(found: re.Match[str]) -> str:
        character = found[0]
        if has(character) or (keep_letters and character.isalpha() and character not in _IN_ASCII):
            return character
        return _in_ascii(character)

    if has(text):
        return text
    text = _SUPERSCRIPTS.sub(lambda power: power[0] if has(power[0]) else _exponent(power[0]), text)
    return re.sub(r"[^\0-\x7f]", replaced, text)


def _exponent(superscript: str) -> str:
    return "^" + unicodedata.normalize("NFKC", superscript)


def _in_ascii(character: str) -> str:
    if character in _IN_ASCII:
        return _IN_ASCII[character]
    if greek := re.fullmatch(r"GREEK \w+ LETTER (\w+)", unicodedata.name(character, "")):
        return greek[1].title() if character.isupper() else greek[1].lower()
    plain = "".join(_IN_ASCII.get(part, part) for part in unicodedata.normalize("NFKC", character))
    return plain.encode("ascii", "backslashreplace").decode()
