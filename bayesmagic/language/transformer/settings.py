"""The rules for settings."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, TypeAlias, TypeVar

from bayesmagic.common.config import MAX_STATES, check_count
from bayesmagic.common.wording import did_you_mean, listing
from bayesmagic.errors import ParseError, Span, at
from bayesmagic.language import syntax as s
from bayesmagic.language.commas import check_edges
from bayesmagic.language.literals import whole_number
from bayesmagic.model.dates import PART_NAMES
from bayesmagic.model.provenance import Bins

_Names: TypeAlias = tuple[s.Word, ...]
_Option = TypeVar("_Option", bound=str)

# The settings that are a keyword and a list of names.
_LISTINGS: dict[str, type[s.Setting]] = {
    setting.keyword: setting
    for setting in (
        s.ColumnsSetting,
        s.KeepSetting,
        s.IgnoreSetting,
        s.HiddenSetting,
        s.WeightSetting,
        s.ClassSetting,
        s.CategoricalSetting,
        s.GaussianSetting,
    )
}
_VARIANCES: tuple[Literal["sample", "population"], ...] = ("sample", "population")
_MOST_RESAMPLES = _MOST_STEPS = 10_000
# The first of each is the default.
_METHODS: tuple[Literal["em", "gradient"], ...] = ("em", "gradient")
_SCORES: tuple[Literal["bic", "bdeu"], ...] = ("bic", "bdeu")


class SettingRules:
    def every_column(self, span: Span, star: s.Word) -> _Names:
        return (star,)

    def listing(self, span: Span, keyword: s.Word, names: _Names) -> s.Setting:
        if names[0].wildcard:
            return _for_every_column(span, keyword, names[0])
        if keyword.text in ("class", "weight", "variance") and len(names) > 1:
            hint = f"write `{keyword.text} {names[0].text}`"
            raise ParseError(f"`{keyword.text}` takes one word", names[1].span, hint)
        if keyword.text == "variance":
            return s.VarianceSetting(span, (), choice(names[0], _VARIANCES, "variance"))
        return _LISTINGS[keyword.text](span, names)

    def missing(self, span: Span, spellings: _Names) -> s.MissingSetting:
        return s.MissingSetting(span, spellings)

    def missing_in(self, span: Span, names: _Names, spellings: _Names) -> s.MissingInSetting:
        return s.MissingInSetting(span, names, tuple(word.text for word in spellings))

    def date(self, span: Span, names: _Names, parts: _Names) -> s.DateSetting:
        return s.DateSetting(
            span, names, tuple(dict.fromkeys(choice(part, PART_NAMES, "as") for part in parts))
        )

    def text(self, span: Span, names: _Names, how: s.Word | None) -> s.KindSetting:
        if how is None:
            return s.TextSetting(span, names)
        setting = (
            s.PresenceSetting if choice(how, ["presence", "pairs"], "as") == "presence" else s.PairsSetting
        )
        return setting(span, names)

    def counting(self, span: Span, keyword: s.Word, number: s.Number) -> s.Setting:
        if keyword.text == "steps":
            steps = whole_number(number, "`steps`", 1)
            with at(span):
                check_count(
                    steps, _MOST_STEPS, "steps", "leave `steps` out, to go on until nothing is gained"
                )
            return s.StepsSetting(span, (), steps)
        setting = s.SeedSetting if keyword.text == "seed" else s.ParentsSetting
        return setting(span, (), whole_number(number, f"`{keyword.text}`", 0))

    def sequence(self, span: Span, column: s.Word | None) -> s.Setting:
        return s.SequenceSetting(span, (column,) if column else ())

    def tune(self, span: Span) -> s.Setting:
        return s.TuneSetting(span, ())

    def bins_at(self, span: Span, names: _Names, *edges: s.Number) -> s.Setting:
        check_edges(edges[0].span.through(edges[-1].span))
        percentages = any(edge.text.endswith("%") for edge in edges)
        return _bins(
            span, names, Bins(tuple(sorted({float(edge.value) for edge in edges})), None, percentages)
        )

    def bins_into(self, span: Span, names: _Names, number: s.Number) -> s.Setting:
        count = whole_number(number, "the number of bins", 1)
        check_count(count, MAX_STATES, "bins", "ask for fewer")
        return _bins(span, names, Bins(count=count))

    def bins_by(self, span: Span, names: _Names, how: s.Word) -> s.Setting:
        choice(how, ["class"], "by")
        return _bins(span, names, Bins())

    def prior(self, span: Span, row: s.Pairs | s.Uniform) -> s.PriorSetting:
        return s.PriorSetting(span, (), row)

    def smooth_by_adding(
        self, span: Span, names: _Names | None, amount: s.Number | s.Word
    ) -> s.SmoothSetting:
        if isinstance(amount, s.Word):
            amount = s.Number(Fraction(1 if amount.text == "laplace" else 0), amount.text, amount.span)
        return s.SmoothSetting(span, names or (), amount, spread=False, shares=None)

    def smooth_by_spreading(
        self, span: Span, names: _Names | None, amount: s.Number, shares: s.Pairs | None
    ) -> s.SmoothSetting:
        return s.SmoothSetting(span, names or (), amount, spread=True, shares=shares)

    def learn(
        self, span: Span, what: s.Word, how: s.Word | None, start: s.Word | None, count: s.Number | None
    ) -> s.Setting:
        if start and what.text.lower() != "tables":
            raise ParseError(
                "only `learn tables` takes `from`", start.span, "write `learn tables from written`"
            )
        resamples = whole_number(count, "the number of resamples", 2) if count else 0
        with at(span):
            check_count(resamples, _MOST_RESAMPLES, "resamples", "a few hundred are enough")
        match choice(what, ["tables", "structure", "tree"], "learn"):
            case "tables":
                if count:
                    hint = "for how sure an answer is, ask `interval P(…)`"
                    raise ParseError("resamples are for `learn structure`", count.span, hint)
                method = choice(how, _METHODS, "learn tables by") if how else _METHODS[0]
                return s.MethodSetting(span, (), method, bool(start and choice(start, ["written"], "from")))
            case "structure":
                score = choice(how, _SCORES, "learn structure by") if how else _SCORES[0]
                return s.SearchSetting(span, (), score, resamples)
        if how:
            raise ParseError("`learn tree` takes no method", how.span, "write just `learn tree`")
        return s.SearchSetting(span, (), "tree", resamples)

    def forbid(self, span: Span, arcs: s.Arcs) -> s.ForbidSetting:
        return s.ForbidSetting(span, (), arcs)

    def forbid_do(self, span: Span, names: _Names) -> s.ForbidDoSetting:
        return s.ForbidDoSetting(span, names)


def _bins(span: Span, names: _Names, bins: Bins) -> s.Setting:
    return s.EveryColumnSetting(span, (), bins) if names[0].wildcard else s.BinsSetting(span, names, bins)


def _for_every_column(span: Span, keyword: s.Word, star: s.Word) -> s.Setting:
    setting = _LISTINGS.get(keyword.text)
    if setting is s.ColumnsSetting:
        return s.ColumnsSetting(span, ())
    if setting and issubclass(setting, s.KindSetting):
        return s.EveryColumnSetting(span, (), setting.kind)
    hint = "write a name; * stands for every column after `bins`, `gaussian`, `categorical` and `columns`"
    raise ParseError(f"* cannot follow `{keyword.text}`", star.span, hint)


def choice(word: s.Word, options: Sequence[_Option], after: str) -> _Option:
    """The option that a word spells, in any letter case."""
    for option in options:
        if option == word.text.lower():
            return option

    def in_place(option: str) -> str:
        return f"`{after} {option}`"

    every = f"write {listing([in_place(option) for option in options], last=' or ')}"
    hint = did_you_mean(word.text, options, in_place) or every
    raise ParseError(f"{word.text} cannot follow `{after}`", word.span, hint)
