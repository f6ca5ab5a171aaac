"""Cells that are changed before they are read, by narwhals expressions that every backend runs."""

from __future__ import annotations

import narwhals as nw

from bayesmagic.data.schema import CellRules
from bayesmagic.model.amounts import NEGATIVE, AmountFormat
from bayesmagic.model.dates import BEFORE_TIME, CLOCK, MINUTES


def first_group(library: nw.Implementation) -> str:
    """How a replacement names what the first brackets of its pattern matched."""
    if library.is_polars():
        return "${1}"
    return "$1" if library.is_spark_like() else r"\1"


def rewritten(text: nw.Expr, rules: CellRules, library: nw.Implementation) -> nw.Expr:
    """An amount becomes a plain number. A date keeps only its day or only its hour, which leaves so few
    different texts that `Variable.lookup` can read each."""
    if rules.amounts:
        return _plain_number(text, rules.amounts)
    if rules.date_part is None:
        return text
    if rules.date_part.part != "hour":
        return text.str.replace_all(BEFORE_TIME + CLOCK, "")
    time = text.str.replace_all(f"^.*?{BEFORE_TIME}([0-9]{{1,2}}:)", first_group(library))
    return time.str.replace_all(MINUTES, ":00")


def _plain_number(text: nw.Expr, amounts: AmountFormat) -> nw.Expr:
    """As `AmountFormat.plain`, except that among decimal commas 2.500 is 2500."""
    digits = text
    for pattern, replacement in amounts.steps:
        digits = digits.str.replace_all(pattern, replacement)
    sign = nw.when(text.str.contains(NEGATIVE)).then(nw.lit("-")).otherwise(nw.lit(""))
    return nw.when(text.str.contains(amounts.pattern)).then(nw.concat_str(sign, digits)).otherwise(text)
