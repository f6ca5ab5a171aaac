"""The role of a column that no definition speaks of, and whether the last column can be the class."""

from __future__ import annotations

from dataclasses import dataclass

from bayesmagic.common.names import name_text, quoted, spell
from bayesmagic.data import identifiers, kinds
from bayesmagic.data.profile import Profile, Survey
from bayesmagic.errors import DataError
from bayesmagic.learning.weights import rows_per_row
from bayesmagic.model.provenance import Bins, ColumnReport, LearningSpec
from bayesmagic.model.reasons import Reason


@dataclass(frozen=True)
class ColumnGuesser:
    spec: LearningSpec
    survey: Survey
    mentioned: set[str]  # the cell names these, so they are used
    parents: set[str]
    features: int  # how many columns there are beside the class and the weights

    def role(self, name: str, profile: Profile) -> ColumnReport:
        spec, may_leave_out = self.spec, name not in self.mentioned
        if kinds.holds_dates(name, profile):
            if may_leave_out:
                return ColumnReport(name, "ignored", Reason("date"))
            if not profile.all_numbers:
                return ColumnReport(name, "categorical")
        # A few words among numbers are no mistake where the numbers are to be states.
        strict = not (
            spec.shape == "joint" or spec.every_column == "categorical" or identifiers.has_label_name(name)
        )
        guess = kinds.guess(name, profile, rows_per_row(self.survey, spec.weight), strict)
        can_be_leaf = spec.shape == "classifier" and name not in self.parents
        if guess == "text" and can_be_leaf and spec.every_column != "categorical":
            return ColumnReport(name, "text")
        if may_leave_out and (reason := self._why_left_out(name, profile, guess)):
            return ColumnReport(name, "ignored", reason)
        if spec.every_column == "categorical" or not profile.all_numbers or profile.categories:
            return ColumnReport(name, "categorical")
        if identifiers.holds_codes(name, profile):
            return ColumnReport(name, "categorical", Reason("codes") if guess == "number" else None)
        if isinstance(spec.every_column, Bins):
            return ColumnReport(name, "binned")
        if spec.every_column == "gaussian" and spec.shape != "joint" and name not in self.parents:
            return ColumnReport(name, "gaussian")
        if guess != "number" or spec.shape == "joint":
            return ColumnReport(name, "categorical")
        return ColumnReport(name, "gaussian" if can_be_leaf else "binned")

    def _why_left_out(self, name: str, profile: Profile, guess: kinds.Guess) -> Reason | None:
        reason = identifiers.identifier(name, profile)
        # A table of counts may have one row for each state, so there different values are no sign.
        may_be_counts = self.spec.weight is not None and (self.spec.shape == "joint" or self.features == 1)
        if may_be_counts and not (reason and reason.code == "identifier_name"):
            return None
        return Reason("free_text") if guess == "text" and self.survey.rows >= identifiers.FEW_ROWS else reason


def why_no_class(name: str, profile: Profile) -> Reason | None:
    """Why the last column is passed over for the one before. Measurements may be what is to be predicted,
    so for those only the user can say."""
    if not profile.cells:
        return Reason("empty")
    if kinds.holds_dates(name, profile):
        return Reason("date")
    is_measure = kinds.is_measure(profile)
    if profile.cells >= identifiers.FEW_ROWS and (profile.all_numbers or not is_measure):
        if kinds.guess(name, profile, strict=False) == "text":
            return Reason("free_text")
        if reason := identifiers.identifier(name, profile):
            return reason
    if is_measure and not identifiers.holds_codes(name, profile):
        example = spell(profile.high) if profile.numeric else quoted(profile.examples[-1])
        typed = name_text(name)
        raise DataError(
            f"the last column, {name}, holds measurements such as {example}, and a class needs a few states",
            hint=f"name the class with `class`; or, to predict {typed}, write `bins {typed} into 4`; "
            f"`class {typed}` makes each value a state",
        )
    return None
