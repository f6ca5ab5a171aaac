"""Why a column of data was read as it was. Code tests a reason's `code`, and never its wording."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from bayesmagic.common.names import spell
from bayesmagic.common.wording import listing

ReasonCode: TypeAlias = Literal[
    "class",
    "asked",
    "not_kept",
    "not_in_graph",
    "hidden",
    "empty",
    "no_values",
    "constant",
    "free_text",
    "row_counter",
    "too_many_values",
    "all_different",
    "mostly_different",
    "identifier_name",
    "codes",
    "date",
    "date_parts",
    "mostly_one_value",
    "far_from_normal",
    "given_edges",
    "quantile_edges",
    "one_bin",
    "class_edges",
    "no_class_edges",
    "as_saved",
]

# In a wording, {0} and {1} are the reason's numbers, and {edges} is all of them.
WORDINGS: Mapping[ReasonCode, str] = {
    "class": "the class",
    "asked": "as asked",
    "not_kept": "not kept",
    "not_in_graph": "not in the graph",
    "hidden": "hidden",
    "empty": "empty",
    "no_values": "it has no values",
    "constant": "it is constant",
    "free_text": "free text",
    "row_counter": "a row counter",
    "too_many_values": "an identifier: over {0:,.0f} different values",
    "all_different": "an identifier: every value is different",
    "mostly_different": "an identifier: {0:,.0f} different values in {1:,.0f} cells",
    "identifier_name": "an identifier, by its name and its values",
    "codes": "its numbers are codes",
    "date": "a date",
    "date_parts": "its parts are used",
    "mostly_one_value": "mostly one value, so cut at {edges}",
    "far_from_normal": "far from normal, so cut at {edges}",
    "given_edges": "cut at {edges}",
    "quantile_edges": "cut at its quantiles {edges}",
    "one_bin": "left as one bin",
    "class_edges": "cut by class at {edges}",
    "no_class_edges": "no cut helps to tell the classes apart",
    "as_saved": "{saved}",
}


@dataclass(frozen=True)
class Reason:
    code: ReasonCode
    numbers: tuple[float, ...] = ()
    saved: str = ""  # for "as_saved": the words of a file that holds no code

    def __str__(self) -> str:
        edges = listing([spell(number) for number in self.numbers])
        return WORDINGS[self.code].format(*self.numbers, edges=edges, saved=self.saved)

    @property
    def is_identifier(self) -> bool:
        """Whether the column was left out because it seems only to name its rows."""
        codes = ("row_counter", "too_many_values", "all_different", "mostly_different", "identifier_name")
        return self.code in codes
