"""Why a line is not in the language, and what its writer most likely meant."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TypeAlias

from bayesmagic.common.names import RESERVED, as_number
from bayesmagic.common.wording import did_you_mean, is_one_slip, shared_start
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import syntax as s
from bayesmagic.language.keywords import ALIASES, KEYWORDS, Keyword
from bayesmagic.language.literals import QUOTATION, QUOTES, SourceLine, masked

Start: TypeAlias = Literal["statement", "table_row", "evidence", "formula"]  # what a line is read as

LOOKED_AT = 500  # characters of a line; patterns that backtrack would be slow on more
_ROW = "a row is `0.2`, `sunny 0.7, cloudy 0.3`, `0.7, 0.3`, `uniform` or `normal(73, 6.2)`"
_KEYS = "a row gives one state for each condition, a colon and its numbers: `yes, no: 0.8`"
_EVENT = "an event reads like `Smoker`, `not Smoker`, `Sky = sunny`, `Sky in (sunny, cloudy)` or `A or B`"
_MATRIX = r"\w+\s*[:=]\s*\[\[[\d.]"
_GRAPH_PARTS = (
    "nodes",
    "variables",
    "vars",
    "vertices",
    "edges",
    "arcs",
    "graph",
    "dag",
    "structure",
    "network",
)
_UNKNOWN_LINE = (
    "indent it if it is a row of a table, or put # before it if it is a note; %bayesnet shows every statement"
)
_ANY_LINE = (
    "a line declares states (`Sky: sunny, cloudy`), "
    "arcs (`A -> B`) or an entry (`P(A) = 0.2`), or asks P(A | B)"
)


def syntax_error(line: SourceLine, code: str, offset: int, start: Start) -> ParseError:
    """The mistake in a line that the grammar could not read past `offset`."""
    word = re.match(r"[\w.]+|\S", code[offset : offset + 60])
    span = line.span(offset, offset + len(word[0]) if word else offset)
    cause = f"{word[0]} was not expected here" if word else "the line ends too soon"
    unquoted = masked(code)
    error = _open_quotation(line, code) or _known_mistake(line, unquoted, span) or _unpaired(unquoted, span)
    if error:
        return error
    if start == "table_row":
        return ParseError(cause, span, _row_hint(unquoted, code[:offset]))
    if start == "evidence":
        return ParseError(cause, span, _EVENT)
    return _no_statement(line, code, span) or ParseError(cause, span, _statement_hint(code, offset))


def _open_quotation(line: SourceLine, code: str) -> ParseError | None:
    for quotation in re.finditer(QUOTATION, code):
        if len(quotation[0]) < 2 or quotation[0][-1] not in QUOTES:
            span = line.span(*quotation.span())
            return ParseError("this quotation is never closed", span, "add the closing quote")
    return None


@cache
def _hints() -> dict[str, list[dict[str, str]]]:
    import tomllib  # only a mistake needs it

    text = Path(__file__).with_name("hints.toml").read_text(encoding="utf-8")
    asking = "|".join(word for word, keyword in KEYWORDS.items() if keyword.takes_probability)
    return tomllib.loads(text.replace("<keyword before P>", asking))


def _known_mistake(line: SourceLine, unquoted: str, span: Span) -> ParseError | None:
    for mistake in _hints()["mistake"]:
        if match := re.search(mistake["looks"], unquoted[:LOOKED_AT]):
            marked = line.span(*match.span("at")) if "at" in match.groupdict() else span
            return ParseError(mistake["cause"], marked, match.expand(mistake["fix"]))
    return None


def _topic_hint(unquoted: str) -> str | None:
    for topic in _hints()["topic"]:
        if re.search(rf"(?i)\b(?:{topic['words']})\b", unquoted[:LOOKED_AT]):
            return f"{topic['fix']}\nthen remove this line, or put # before it to keep it as a note"
    return None


def _unpaired(unquoted: str, span: Span) -> ParseError | None:
    if unquoted.count("(") > unquoted.count(")"):
        return ParseError("a bracket is never closed", span, "add the missing )")
    if unquoted.count("(") < unquoted.count(")"):
        hint = "remove the extra ) or add its ("
        return ParseError("a bracket is closed that was never opened", span, hint)
    return None


def _row_hint(unquoted: str, before: str) -> str:
    if re.match(r"(?i)\s*pr?\(", unquoted) or unquoted.split()[0] in KEYWORDS:
        return "this line is indented, so it is read as a row of the table above: remove the indent"
    return _ROW if ":" in before else _KEYS


def _no_statement(line: SourceLine, code: str, span: Span) -> ParseError | None:
    """The mistake, if the line is a stray row or header, or starts with a word that no statement does."""
    unquoted = masked(code)
    looks_like_row = re.match(r"\s+\S", line.text) and re.fullmatch(r"[\w\s,.%/]+(:[\d\s,.%/]+)?", unquoted)
    if looks_like_row and unquoted.split()[0].lower() not in KEYWORDS:
        hint = "if it is a row, end the line above with a colon: `P(G | I, D):`, then `i0, d0: 0.3, 0.4, 0.3`"
        return ParseError("this indented line is in no table", span, hint)
    if re.fullmatch(r"[\w\s,;|.-]+", unquoted) and _is_header(unquoted[:LOOKED_AT]):
        hint = "if it heads a table of rows, write `data:` above it, and indent the whole table"
        return ParseError("this line is only a list of names", line.span(0, len(code)), hint)
    first = re.match(r"\s*([^\W\d]\w*)(?![^\s(])(?!\s*([,:=→]|->))", code)
    is_moment = re.match(r"\s*([E𝔼]|(?i:mean|var|sd))\s*[(\[]", code)
    is_utility = re.match(r"\s*([Uu]|M?EU)\s*\(", code)
    if first and first[1].lower() not in (*KEYWORDS, "p", "pr") and not (is_moment or is_utility):
        hint = _first_word_hint(first[1], unquoted)
        return ParseError(f"{first[1]} does not start a statement", line.span(*first.span(1)), hint)
    return None


def _is_header(text: str) -> bool:
    """Names with commas, tabs or bars between them, or several that are no sentence."""
    words = re.findall(r"[\w.-]+", text)
    if len(words) < 3 or words[0].lower() in (*KEYWORDS, *ALIASES):
        return False
    separators = re.findall(r"[,;|\t]|  +", text)
    return len(separators) >= len(words) - 1 or all(word[0].isupper() for word in words)


def _first_word_hint(word: str, unquoted: str) -> str:
    guess = did_you_mean(word, (one for one in KEYWORDS if _is_typo(word.lower(), one)), _usage_of)
    topic = _topic_hint(unquoted)
    is_sentence = topic and len(unquoted.split()) > 3
    if (alias := ALIASES.get(word.lower())) and not is_sentence:
        guess = f"did you mean {alias.usage}?"
    has_long_name = re.match(r"[\w\s]+(->|→|:\s*[\w.]+\s*(,|$))", unquoted[:200])
    if has_long_name and not (guess and word.islower()):
        return 'put a name with spaces in quotes, "Wet grass", and commas between names'
    return guess or topic or _UNKNOWN_LINE


def _is_typo(word: str, keyword: str) -> bool:
    """One slip away or, in a long word, a few that leave its start and about its length."""
    is_close = len(word) > 8 and abs(len(word) - len(keyword)) < 2 and shared_start(word, keyword) > 3
    return is_close or (word[0] == keyword[0] and is_one_slip(word, keyword))


def _usage_of(word: str) -> str:
    return KEYWORDS[word].usage


def _statement_hint(code: str, offset: int) -> str:
    """How to write the part of a statement in which the grammar stopped."""
    before, after = code[:offset], code[offset:]
    in_brackets = before.count("(") > before.count(")")
    in_row = re.search(r"\)\s*=", before)
    keyword = None if in_brackets else _keyword_of(code)
    is_prose = not (keyword or in_brackets or re.search(r":|->|→", code))
    if is_prose and (topic := _topic_hint(masked(code))):
        return topic
    if not in_row and (pair := _words_with_no_comma(before, after)):
        hint = f'put a comma between two items, or quotes around one with spaces: "{pair}"'
        return f"write {keyword.usage}\n{hint}" if keyword else hint
    if keyword:
        return f"write {keyword.usage}"
    if in_row:
        return _ROW
    return _EVENT if in_brackets else _ANY_LINE


def _keyword_of(code: str) -> Keyword | None:
    first = re.match(r"\s*(\w+)(?!\w|\s*(,|->|→))", code)
    return KEYWORDS.get(first[1].lower()) if first else None


def _words_with_no_comma(before: str, after: str) -> str | None:
    """The two words on either side of where the grammar stopped, if neither belongs to the language."""
    last, following = re.search(r"([^\s,:|()=<>]+)\s+$", before[-200:]), re.match(r"\w+", after)
    if last and following and last[1].lower() not in KEYWORDS and following[0] not in RESERVED:
        return f"{last[1]} {following[0]}"
    return None


def check_disguised(definitions: Sequence[s.Definition]) -> None:
    """`class: Play`, `seed = 7` and `p = 0.3` are in the language, but cannot be what was meant."""
    for one in definitions:
        if isinstance(one, s.Declaration | s.Logical) and re.match(_MATRIX, one.span.typed):
            hint = "start it with `transition:` or `emission:`, below `states: a, b`; or with `P(B | A) =`"
            raise ParseError("this matrix is not read as the table of any variable", one.span, hint)
        if isinstance(one, s.Declaration) and len(one.names) == len(one.states) == 1:
            _check_not_keyword(one.names[0], definitions)
        elif isinstance(one, s.Declaration) and one.names[0].text.lower() in _GRAPH_PARTS:
            _check_not_graph(one, definitions)
        elif isinstance(one, s.Logical) and isinstance(one.event, s.Bare):
            name, value = one.name.text, one.event.word.text
            _check_not_keyword(one.name, definitions)
            if value == "?" and not one.event.word.quoted:
                hint = (
                    "remove this line; to find an entry, give it a value and ask `solve P(A) for P(B) = 0.3`"
                )
                raise ParseError(f"{name} cannot be asked for as an unknown", one.span, hint)
            if as_number(value) is not None and not one.event.word.quoted:
                if alias := ALIASES.get(name.lower()):
                    hint = f"did you mean {alias.usage}?"
                    raise ParseError(f"{name} does not start a statement", one.name.span, hint)
                raise ParseError(
                    f"{name} is set to a number, and only an event can stand there",
                    one.span,
                    f"for a probability write P({name}) = {value}; a Python variable is set in another "
                    f"cell, and used here as ${name}; evidence goes after a bar: P(A | {name} = {value}); "
                    "counts share a line: `counts: heads 7, tails 3`",
                )


def _check_not_graph(declaration: s.Declaration, definitions: Sequence[s.Definition]) -> None:
    """`edges: A->B, B->C` and `nodes: A, B` would each add a variable to the graph that they describe."""
    name = declaration.names[0]
    others = [one for one in definitions if one is not declaration]
    if name.quoted or any(_uses_as_variable(one, name.text) for one in others):
        return
    linked = {word.text for one in others if isinstance(one, s.Arcs) for word in one.words}
    if any(state in linked or "->" in state or "→" in state for state in declaration.states):
        hint = "write just the arcs, one chain on each line; or put the name in quotes, if it is a variable"
        raise ParseError(f"{name.text} would be a variable, with these as its states", name.span, hint)


def _check_not_keyword(name: s.Word, definitions: Sequence[s.Definition]) -> None:
    """A keyword is taken for a variable's name only if another line uses it as one."""
    keyword = KEYWORDS.get(name.text.lower())
    if keyword and not name.quoted and not any(_uses_as_variable(one, name.text) for one in definitions):
        raise ParseError(
            f"`{keyword.word}` takes no colon or equals sign",
            name.span,
            f'write {keyword.usage}; or "{name.text}" in quotes, if it is a variable',
        )


def _uses_as_variable(statement: s.Definition, name: str) -> bool:
    if isinstance(statement, s.Declaration):
        return len(statement.states) > 1 and any(word.text == name for word in statement.names)
    return isinstance(statement, s.Arcs | s.TableStatement) and name in statement.span.text
