"""A cell's settings to a `LearningSpec`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

from bayesmagic.common.names import state_text
from bayesmagic.compiler.probabilities import check_probability, makes_one, named_row, shown, total
from bayesmagic.errors import ModelError, Span
from bayesmagic.language import syntax as s
from bayesmagic.model.provenance import Bins, LearningSpec, Shares, Smoothing

# These can change on the counts that a model has kept, without its data.
ESTIMATE_SETTINGS = (s.SmoothSetting, s.PriorSetting, s.VarianceSetting)

_MOST_PSEUDOCOUNTS = 10**100


def settings_in(definitions: Sequence[s.Definition]) -> list[s.Setting]:
    return [one for one in definitions if isinstance(one, s.Setting)]


def check_said_once(settings: Sequence[s.Setting]) -> None:
    """Refuses settings that contradict each other: definitions have no order, so neither could win."""
    said: dict[str, tuple[object, Span]] = {}
    for setting in settings:
        for matter, answer in _answers(setting).items():
            earlier, span = said.setdefault(matter, (answer, setting.span))
            if earlier != answer:
                hint = "keep one of the two lines; to compare, use two cells"
                raise ModelError(
                    f"the model was told {matter} on line {span.line} already", setting.span, hint
                )


def _answers(setting: s.Setting) -> dict[str, object]:
    """What a setting decides, as {the question, worded for a message: its answer}."""
    names, whole = [word.text for word in setting.words], f"its `{setting.keyword}`"
    match setting:
        case s.KeepSetting() | s.IgnoreSetting() | s.MissingSetting() | s.HiddenSetting() | s.ForbidSetting():
            return {}  # several lines add up
        case s.KindSetting():
            return {f"how to read {name}": setting.kind for name in names}
        case s.BinsSetting():
            return {f"how to read {name}": setting.bins for name in names}
        case s.DateSetting():
            return {f"how to read {name}": set(setting.parts) for name in names}
        case s.EveryColumnSetting():
            return {"how to read every column": setting.how}
        case s.SmoothSetting():
            matters = [f"how to smooth {name}" for name in names] or ["how to smooth"]
            return dict.fromkeys(matters, _smoothing(setting))
        case s.PriorSetting(row=s.Pairs() as row):
            return {whole: _shares(row)}
        case s.PriorSetting():
            return {whole: "uniform"}
    # The rest agree if they say the same, wherever they stand.
    return {whole: (names, replace(setting, words=(), span=Span(1)))}


def check_applies(spec: LearningSpec, settings: Sequence[s.Setting]) -> None:
    """A setting that would change nothing in this kind of model is a mistake."""
    has_class = spec.shape == "classifier" or spec.target is not None
    for setting in settings:
        if isinstance(setting, s.ForbidSetting | s.ParentsSetting) and spec.search is None:
            message = f"`{setting.keyword}` restricts a search for arcs"
            raise ModelError(message, setting.span, "add `learn structure`")
        if isinstance(setting, s.StepsSetting) and (spec.search == "tree" or spec.method == "gradient"):
            message = "`steps` counts the steps of plain EM, or the moves of `learn structure`"
            raise ModelError(message, setting.span, "remove this line")
        if isinstance(setting, s.MethodSetting) and setting.from_written and spec.search:
            message = "a search changes the arcs, so written tables cannot be its start"
            raise ModelError(message, setting.span, "remove `from written`, or the search")
        prior_of_nothing = isinstance(setting, s.PriorSetting) and not has_class
        if prior_of_nothing or (isinstance(setting, s.ClassSetting) and spec.shape == "joint"):
            message = f"`{setting.keyword}` is for a classifier, and this is a {spec.shape}"
            raise ModelError(message, setting.span, "start the cell with %%naivebayes")


def with_settings(
    spec: LearningSpec, settings: Sequence[s.Setting], spelled: Callable[[str], str]
) -> LearningSpec:
    """The spec with just what the settings name replaced. `spelled` gives a name as the spec has it."""
    editor = _SpecEditor(spec, spelled)
    # A setting that names its columns overrides the one for all.
    for setting in sorted(settings, key=lambda one: not isinstance(one, s.EveryColumnSetting)):
        editor.apply(setting)
    return editor.spec


class _SpecEditor:
    def __init__(self, spec: LearningSpec, spelled: Callable[[str], str]) -> None:
        self.spelled = spelled
        # Copied once and then changed in place, since a cell may have a setting for each of many columns.
        self.kinds, self.bins, self.states = dict(spec.kinds), dict(spec.bins), dict(spec.states)
        self.smoothing_of, self.places = dict(spec.smoothing_of), dict(spec.places)
        self.spec = replace(
            spec,
            kinds=self.kinds,
            bins=self.bins,
            states=self.states,
            smoothing_of=self.smoothing_of,
            places=self.places,
        )

    def apply(self, setting: s.Setting) -> None:
        names = tuple(word.text for word in setting.words)
        if not isinstance(setting, s.ColumnsSetting | s.MissingSetting):
            names = tuple(map(self.spelled, names))
        field, self.spec = self._changed(setting, names)
        self.places[field, ""] = setting.span
        for name, word in zip(names, setting.words, strict=True):
            self.places[field, name] = word.span

    def _changed(self, setting: s.Setting, names: tuple[str, ...]) -> tuple[str, LearningSpec]:
        """The field that learning's messages about this setting point at, and the new spec."""
        spec = self.spec
        match setting:
            case s.ColumnsSetting():
                return "columns", replace(spec, columns=names)
            case s.KeepSetting():
                return "keep", replace(spec, keep=spec.keep + names)
            case s.IgnoreSetting():
                return "ignore", replace(spec, ignore=spec.ignore + names)
            case s.MissingInSetting():
                more = {
                    name: spec.missing_in.get(name, ()) + setting.spellings
                    for name in map(self.spelled, names)
                }
                return "missing_in", replace(spec, missing_in={**spec.missing_in, **more})
            case s.DateSetting():
                self._forget_reading(names, keep_states=False)
                return "dates", replace(spec, dates={**spec.dates, **dict.fromkeys(names, setting.parts)})
            case s.EveryColumnSetting():
                numbers = [*self.bins, *(name for name, kind in self.kinds.items() if kind == "gaussian")]
                self._forget_reading(numbers, keep_states=False)
                field = "bins" if isinstance(setting.how, Bins) else "kinds"
                return field, replace(spec, every_column=setting.how)
            case s.MissingSetting():
                return "missing", replace(spec, missing=spec.missing + names)
            case s.HiddenSetting():
                return "hidden", replace(spec, hidden=spec.hidden + names)
            case s.WeightSetting():
                return "weight", replace(spec, weight=names[0], weight_optional=False)
            case s.ClassSetting():
                return "target", replace(spec, target=names[0])
            case s.KindSetting():
                self._forget_reading(names, keep_states=setting.kind == "categorical")
                self.kinds.update(dict.fromkeys(names, setting.kind))
                return "kinds", spec
            case s.BinsSetting():
                self._forget_reading(names, keep_states=False)
                self.bins.update(dict.fromkeys(names, setting.bins))
                return "bins", spec
            case s.PriorSetting(row=s.Pairs() as row):
                return "prior", replace(spec, prior=_shares(row))
            case s.PriorSetting():
                return "prior", replace(spec, prior="uniform")
            case s.SmoothSetting() if names:
                self.smoothing_of.update(dict.fromkeys(names, _smoothing(setting)))
                return "smoothing_of", spec
            case s.SmoothSetting():
                return "smoothing", replace(spec, smoothing=_smoothing(setting))
            case s.VarianceSetting():
                return "variance", replace(spec, variance=setting.variance)
            case s.MethodSetting():
                return "method", replace(spec, method=setting.method, from_written=setting.from_written)
            case s.StepsSetting():
                return "steps", replace(spec, steps=setting.count)
            case s.SearchSetting():
                return "search", replace(spec, search=setting.search, resamples=setting.resamples)
            case s.TuneSetting():
                return "tune", replace(spec, tune=True)
            case s.ForbidSetting():
                arcs = tuple(
                    (self.spelled(parent.text), self.spelled(child.text))
                    for parents, children in setting.arcs.links
                    for parent, child in product(parents, children)
                )
                return "forbid", replace(spec, forbid=spec.forbid + arcs)
            case s.ParentsSetting():
                return "max_parents", replace(spec, max_parents=setting.most)
            case s.SeedSetting():
                return "seed", replace(spec, seed=setting.seed)
        raise NotImplementedError(type(setting).__name__)

    def _forget_reading(self, names: Sequence[str], keep_states: bool) -> None:
        """Drop how the model that `use` brought read these columns."""
        for name in names:
            self.kinds.pop(name, None)
            self.bins.pop(name, None)
            if not keep_states:
                self.states.pop(name, None)


def _smoothing(setting: s.SmoothSetting) -> Smoothing:
    amount, shares = setting.amount, setting.shares
    if not 0 <= amount.value <= _MOST_PSEUDOCOUNTS:
        hint = "write a number from 0 to 1e100, or `smooth none`"
        raise ModelError(f"smoothing cannot add {amount.text} rows", amount.span, hint)
    if shares and not setting.words:
        hint = "name the variable whose states these are: `smooth income m = 4: low 0.5, high 0.5`"
        raise ModelError("shares of the imagined rows are for one variable", shares.span, hint)
    return Smoothing(amount.value, setting.spread, _shares(shares) if shares else ())


def _shares(row: s.Pairs) -> Shares:
    """Rescaled if they are rounded. If they fall short, only the data can tell whether a state is left to
    take the remainder."""
    position = {word.text: i for i, (word, _) in enumerate(row.pairs)}
    numbers = named_row((position[word.text], word, number) for word, number in row.pairs).values()
    for number in numbers:
        check_probability(number)
    amount = total(numbers)
    if makes_one(numbers, amount):
        return tuple((word.text, number.value / amount) for word, number in row.pairs)
    if amount > 1:
        states = ", ".join(state_text(word.text) for word, _ in row.pairs)
        raise ModelError(
            f"the shares of {states} sum to {shown(amount)}, not 1", row.span, "correct a number"
        )
    return tuple((word.text, number.value) for word, number in row.pairs)
