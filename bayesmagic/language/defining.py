"""What each of the grammar's definitions turns into."""

from __future__ import annotations

import re
from fractions import Fraction

from lark import Token

from bayesmagic.common.config import MAX_STATES, check_count
from bayesmagic.common.names import state_text
from bayesmagic.common.wording import listing, nearest
from bayesmagic.errors import ParseError, Span
from bayesmagic.language import definitions as d
from bayesmagic.language import syntax as s
from bayesmagic.language.literals import whole
from bayesmagic.language.parts import Parts, cover, current_line, edge, joined, path_of
from bayesmagic.model.provenance import Bins

_LEARN = {"tables": ("em", "gradient"), "structure": ("bic", "bdeu"), "tree": ()}


def _choice(word: s.Word, options: tuple[str, ...], after: str) -> str:
    if word.text.lower() in options:
        return word.text.lower()
    close = nearest(word.text, options)
    allowed = f"write {listing([f'`{after} {option}`' for option in options], last=' or ')}"
    raise ParseError(
        f"{word.text} cannot follow `{after}`",
        word.span,
        f"did you mean `{after} {close}`?" if close else allowed,
    )


def _formula(span: Span) -> ParseError:
    return ParseError(
        "a table entry is a number, not a formula",
        span,
        "give the tables, then ask with P(A | B) alone; `explain P(A | B)` shows the formula. "
        "A factorisation has one factor for each variable: P(A, B) = P(A) P(B | A)",
    )


def _names_in(terms: tuple[s.Term, ...]) -> tuple[s.Word, ...]:
    if stray := next((term for term in terms if not isinstance(term, s.Bare)), None):
        raise _formula(stray.span)
    return tuple(term.word for term in terms if isinstance(term, s.Bare))


class Definitions:
    def declaration(self, parts: Parts) -> d.Declaration:
        names, listed = parts
        if isinstance(listed, Token):
            line, (low, high) = current_line.get(), re.split(r"\s*\.+\s*", listed)
            first = line.read_number(low, listed.start_pos or 0).value
            last = line.read_number(high, (listed.end_pos or 0) - len(high)).value
            if first > last or first.denominator != 1 or last.denominator != 1:
                raise ParseError(
                    f"{listed} is not a range",
                    edge(listed, 0),
                    "a range is two whole numbers, smaller first: 1..6",
                )
            check_count(
                int(last - first) + 1, MAX_STATES, f"states of {names[0].text}", "group them, or use bins"
            )
            return d.Declaration(names, tuple(map(str, range(int(first), int(last) + 1))), cover(parts))
        seen: set[str] = set()
        for state in listed:
            if state.text in seen:
                raise ParseError(
                    f"the state {state_text(state.text)} is listed twice", state.span, "remove one"
                )
            if not state.quoted and state.text in ("...", "…", "..", "*"):
                hint = (
                    "list every state, or write a range such as `Roll: 1..6`; or quote it, if it is a state"
                )
                raise ParseError(f"{state.text} cannot stand for states here", state.span, hint)
            seen.add(state.text)
        ends = listed[0].text[:1] + listed[-1].text[-1:]
        if (
            ends in ("[]", "<>")
            and not listed[0].quoted
            and len(seen) > 1
            and not seen.intersection(ends)
            and all("".join(seen).count(end) == 1 for end in ends)
        ):
            raise ParseError(
                "states need no brackets around them", cover(listed), "write `Sky: sunny, cloudy`"
            )
        return d.Declaration(names, tuple(state.text for state in listed), cover(parts))

    def arcs(self, parts: Parts) -> d.Arcs:
        steps = zip(parts[::2], parts[1::2], parts[2::2], strict=False)
        return d.Arcs(tuple((b, a) if arrow[0] in "<←" else (a, b) for a, arrow, b in steps), cover(parts))

    def factorisation(self, parts: Parts) -> d.Arcs:
        """`P(A, B) = P(A) P(B | A)` gives the arcs."""
        if divides := next((part for part in parts if part in ("/", "÷")), None):
            raise _formula(edge(divides, 0))
        left, *factors = (part for part in parts if not isinstance(part, Token))
        links = tuple((_names_in(factor.given), _names_in(factor.targets)) for factor in factors)
        joint = sorted(word.text for word in _names_in(left.targets))
        children = sorted(word.text for _, its in links for word in its)
        parents = {word.text for its, _ in links for word in its}
        if (
            left.given
            or len(joint) < 2
            or joint != children
            or len(joint) != len(links)
            or parents - {*joint}
        ):
            raise _formula(cover(factors))
        return d.Arcs(links, cover(parts))

    def remainder(self, parts: Parts) -> d.Numbers:
        """`1 - 0.1`."""
        span, taken = cover(parts), parts[1]
        return d.Numbers((s.Number(1 - taken.value, f"1 - {taken.text}", span, taken.unit),), span)

    def worked(self, parts: Parts) -> d.Numbers:
        """`9/14 = 0.643` is the fraction."""
        exact, rounded = parts
        if abs(exact.value - rounded.value) > (rounded.unit or 0):
            message = f"{exact.text} is {float(exact.value):.4g}, not {rounded.text}"
            raise ParseError(message, rounded.span, "correct one of them, or give just one")
        return d.Numbers((exact,), cover(parts))

    def logical(self, parts: Parts) -> d.Logical:
        return d.Logical(parts[0], joined("and", parts[1]), cover(parts))

    def entry(self, parts: Parts) -> d.Entry:
        return d.Entry(parts[0], parts[1], cover(parts))

    def table(self, parts: Parts) -> d.Block:
        return d.Block(parts[0], (), parts[0].span)

    def table_row(self, parts: Parts) -> d.TableRow:
        """Its keys may still be `not A` or `A = a`, which blocks.py turns into states."""
        return d.TableRow(parts[0], parts[1], cover(parts))

    def negated_key(self, parts: Parts) -> s.Negation:
        return s.Negation(s.Bare(parts[1], parts[1].span), cover(parts))

    def named_key(self, parts: Parts) -> s.Comparison:
        return s.Comparison(parts[0], "=", (parts[1],), cover(parts))

    def normal(self, parts: Parts) -> d.Normal:
        opening, mean, word, spread, squared, _ = parts
        if not (word or squared or opening[1].isalpha()):
            hint = "write `normal(73, 6.2)` or `normal(73, variance 38.4)`"
            raise ParseError("N( ) does not say whether it takes a variance", spread.span, hint)
        is_variance = bool(word and re.search("(?i)var|[2²]", word))
        if squared and word and not is_variance:
            raise ParseError("a standard deviation is not squared", edge(squared, 0), "remove the square")
        variance = spread.value if is_variance and not squared else spread.value**2
        if spread.value <= 0 or not Fraction(1, 10**300) < variance < 10**300:
            hint = "write `normal(73, 6.2)` for a standard deviation above 0, or `normal(73, variance 38.4)`"
            raise ParseError(f"a normal density cannot have a spread of {spread.text}", spread.span, hint)
        return d.Normal(float(mean.value), float(variance), cover(parts))

    def noisy_or(self, parts: Parts) -> d.NoisyOr:
        return d.NoisyOr(parts[1].pairs, cover(parts))

    def source(self, parts: Parts) -> s.DataSource:
        path = path_of(parts[1])
        if parts[0]:
            return s.DataSource("example", path.text, (), cover(parts))
        file = path.quoted or not path.text.isidentifier()
        return s.DataSource("file" if file else "python", path.text, (), path.span)

    def sourced(self, parts: Parts) -> d.Sourced:
        return d.Sourced(parts[0].lower(), parts[1], cover(parts))


class Settings:
    def listing(self, parts: Parts) -> d.Setting:
        keyword, words = parts[0].lower(), parts[1]
        if keyword in ("class", "weight", "variance") and len(words) > 1:
            raise ParseError(
                f"`{keyword}` takes one word", words[1].span, f"write `{keyword} {words[0].text}`"
            )
        if keyword == "variance":
            return d.Setting(keyword, (), _choice(words[0], ("sample", "population"), keyword), cover(parts))
        return d.Setting(keyword, words, None, cover(parts))

    def missing(self, parts: Parts) -> d.Setting:
        return d.Setting("missing", parts[1], None, cover(parts))

    def text(self, parts: Parts) -> d.Setting:
        kind = parts[2] and _choice(parts[2], ("presence",), "as")
        return d.Setting("text", parts[1], kind, cover(parts))

    def counting(self, parts: Parts) -> d.Setting:
        keyword = parts[0].lower()
        return d.Setting(keyword, (), whole(parts[1], f"`{keyword}`", 0), cover(parts))

    def bins_at(self, parts: Parts) -> d.Setting:
        edges = tuple(sorted({float(number.value) for number in parts[2:]}))
        return d.Setting("bins", parts[1], Bins(edges=edges), cover(parts))

    def bins_into(self, parts: Parts) -> d.Setting:
        count = whole(parts[2], "the number of bins", 1)
        check_count(count, MAX_STATES, "bins", "ask for fewer")
        return d.Setting("bins", parts[1], Bins(count=count), cover(parts))

    def bins_by(self, parts: Parts) -> d.Setting:
        _choice(parts[2], ("class",), "by")
        return d.Setting("bins", parts[1], Bins(), cover(parts))

    def prior(self, parts: Parts) -> d.Setting:
        return d.Setting("prior", (), parts[1], cover(parts))

    def smooth_by_adding(self, parts: Parts) -> d.Setting:
        amount = parts[2]
        if isinstance(amount, Token):
            amount = s.Number(Fraction(amount.lower() == "laplace"), str(amount), edge(amount, 0))
        return d.Setting("smooth", parts[1] or (), d.Smooth(amount, False, None), cover(parts))

    def smooth_by_spreading(self, parts: Parts) -> d.Setting:
        return d.Setting("smooth", parts[1] or (), d.Smooth(parts[2], True, parts[3]), cover(parts))

    def learn(self, parts: Parts) -> d.Setting:
        what = _choice(parts[1], tuple(_LEARN), "learn")
        if what == "tree":
            if parts[2]:
                raise ParseError("`learn tree` takes no method", parts[2].span, "write just `learn tree`")
            return d.Setting("learn structure", (), "tree", cover(parts))
        how = _choice(parts[2], _LEARN[what], f"learn {what} by") if parts[2] else _LEARN[what][0]
        return d.Setting(f"learn {what}", (), how, cover(parts))

    def forbid(self, parts: Parts) -> d.Setting:
        return d.Setting("forbid", (), parts[1], cover(parts))
