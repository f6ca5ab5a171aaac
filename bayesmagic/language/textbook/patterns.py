"""The parts that this folder's regular expressions share, in its code and in its tables alike."""

from __future__ import annotations

import re

# A piece may use those above it.
_PIECES = {
    "word": r"[^\W\d]\w*",
    "name": r'"\d+"|[^\W\d]\w*+(?:[-.]\w++)*+(?:\[[^\[\]]*\])?',  # a wording sees each quotation as a number
    "and": r"\s*,\s*|,? and ",
    "names": r"‹name›(?:‹and›‹name›)*",
    "set": r"‹names›|[{(\[]\s*‹names›\s*[})\]]",
    "one": r"‹name›|\{\s*‹names›\s*\}",
    "decimal": r"\d++(?:\.\d++)?|\.\d++",  # in one way only, or a list of them takes for ever to fail
    "number": r"[-−]?‹decimal›(?:\s*/\s*\d+|\s*%|e-?\d+)?|\$‹word›",
    "arrow": r"\s*(?:->|→)\s*",
    "ruler": r"[\s|:+]*[-=─]{2,}[-=─\s|:+]*|\s*\|[\s|:-]*-[\s|:-]*",  # under a table's header
    # Probabilities
    "inside": r"(?:[^()\[\]]|\([^()]*\)|\[[^\[\]]*\])*",  # of brackets
    "P(": r"\b[Pp]r?\s*[(\[]",
    "P": r"‹P(›‹inside›[)\]]",
    "measure(": r"(?:pr?|e|𝔼|var?|sd|cov|corr)\s*[(\[{]",
    "defined": r"[)\]]\s*(?:=\s*[^\s?]|:\s*$)",  # where the head of an entry or of a table ends
    "bar": r"\s*[|∣]\s*|,? (?:given|if|when|conditioned on|conditional on)(?: that| evidence)? ",
    "given": r"(?:‹bar›(?P<given>.+?))?",
    # Around what a word is about, in `f(X)`, `f of X` or `f: X`
    "of": r"\s*(?P<open>[(\[])\s*|\s*:\s*| (?:(?:of|for|on|about|over) )?(?:(?:node|variable) )?",
    "end": r"(?(open)\s*[)\]])",
    # Words
    "ask": r"(?:find|compute|calculate|determine|query|what is|what are)\b",
    "here": r"(?: (?:of|in|for|does) (?:the|this) (?:\w+ )?(?:network|model|graph|chain)(?: have| need)?)?",
    "by": r",? (?:by|using|with|via) |\s*,\s*| ",
    "likeliest": r"most[ _](?:likely|probable)|likeliest|best|optimal",
}


def pattern(text: str, **own: str) -> str:
    """With each ‹piece› filled in, shared or its `own`. Outside square brackets, a space is one or more."""
    for name, piece in reversed([*_PIECES.items(), *own.items()]):
        text = text.replace(f"‹{name}›", f"(?:{piece})")
    return re.sub(r"\[(?:\\.|[^\]\\])*\]|\\.|( )", lambda part: r"\s+" if part[1] else part[0], text)


STEP_LETTERS = "tnki"  # as in X_t and X_{n+1}
WORD, NUMBER, RULER, DEFINED = map(pattern, ("‹word›", "‹number›", "‹ruler›", "‹defined›"))
