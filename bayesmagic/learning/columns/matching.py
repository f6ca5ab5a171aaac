"""Which column of a table stands behind each variable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bayesmagic.common.names import Lookup
from bayesmagic.common.wording import listing
from bayesmagic.data.readers import open_source
from bayesmagic.data.schema import DataSchema, RowRules, reads_numbers
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError
from bayesmagic.learning.columns.amounts import amounts_among_plain
from bayesmagic.learning.columns.dates import settled_for
from bayesmagic.model.amounts import AmountFormat
from bayesmagic.model.dates import DatePart
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import ColumnRole
from bayesmagic.model.variables import Variable


def open_for(model: CoreModel, data: object, target: str | None = None) -> Source:
    """New data for a model. A table without a header takes the names of the one that it was learned from."""
    return open_source(data, (), model.learned.report if model.learned else model.names, target)


def match_columns(names: Sequence[str], header: Sequence[str]) -> dict[str, str]:
    """The column of each name that has one: spelled exactly so, or else in another letter case."""
    lookup, exact = Lookup(header), set(names)
    columns = {}
    for name in names:
        if (position := lookup.get(name)) is not None:
            column = header[position]
            # Of two names that differ only in letter case, one must not take the other's column.
            if column == name or column not in exact:
                columns[name] = column
    return columns


def match_variables(
    variables: Sequence[Variable], others: Sequence[str], source: Source
) -> tuple[dict[str, str], dict[str, DatePart]]:
    """The column of each of a model's variables and of some other names, and the parts of dates among them.

    A part is read from its date, unless the table has the part itself, as a sample of the model does.
    """
    dates = [variable.date_part.column for variable in variables if variable.date_part]
    columns = match_columns([*(variable.name for variable in variables), *dates, *others], source.names)
    parts = {
        variable.name: replace(part, column=columns[part.column])
        for variable in variables
        if (part := variable.date_part) and variable.name not in columns and part.column in columns
    }
    return columns | {name: name for name in parts}, parts


def amounts_of(variables: Sequence[Variable], columns: Mapping[str, str]) -> dict[str, AmountFormat]:
    return {columns[one.name]: one.amounts for one in variables if one.amounts and one.name in columns}


def data_schema(
    variables: Sequence[Variable],
    columns: Mapping[str, str],
    rules: RowRules,
    target: str | None,
    kinds: Mapping[str, ColumnRole],
) -> DataSchema:
    """From names to positions. A variable that is not among `columns` is unobserved."""
    names = [variable.name for variable in variables]
    return DataSchema(
        tuple(variables),
        tuple(map(columns.get, names)),
        rules,
        None if target is None else names.index(target),
        presence=frozenset(v for v, name in enumerate(names) if kinds.get(name) == "presence"),
        pairs=frozenset(v for v, name in enumerate(names) if kinds.get(name) == "pairs"),
    )


def schema_for(
    model: CoreModel, source: Source, without: int | None = None, weighted: bool = False
) -> DataSchema:
    """How to read a table as evidence for a finished model. A variable with no column is summed out."""
    spec = model.learned.spec if model.learned else None
    weight = spec.weight if spec and weighted else None
    matched, parts = match_variables(model.variables, [] if weight is None else [weight], source)
    hidden = spec.hidden if spec else ()
    wanted = [name for v, name in enumerate(model.names) if v != without]
    columns = {name: matched[name] for name in wanted if name in matched and name not in hidden}
    if wanted and not columns:
        raise DataError(
            f"{source.description} has no column for any variable that could be evidence",
            hint=f"its columns are {listing(source.names)}, and the model has {listing(wanted)}",
        )
    missing_in = spec.missing_in if spec else {}
    plain = [
        columns[v.name] for v in model.variables if v.name in columns and reads_numbers(v) and not v.amounts
    ]
    rules = RowRules(
        missing=spec.missing if spec else (),
        missing_in={matched[name]: words for name, words in missing_in.items() if name in matched},
        declared={columns[v.name]: v.states for v in model.variables if v.name in columns},
        amounts=amounts_of(model.variables, columns) | amounts_among_plain(source, plain),
        date_parts={name: part for name, part in parts.items() if name in columns},
        weight=None if weight is None else matched.get(weight),
    )
    settled = settled_for(source, rules)
    columns = {name: column for name, column in columns.items() if name not in parts or name in settled}
    variables = [
        replace(one, date_part=settled[one.name]) if one.name in settled else one for one in model.variables
    ]
    kinds: dict[str, ColumnRole] = {}
    if isinstance(model, BayesianNetwork) and not model.bare:
        kinds = {
            one.name: model.leaf(v).column_kind for v, one in enumerate(variables) if one.domain == "text"
        }
    target = None if model.class_variable is None else model.names[model.class_variable]
    return data_schema(variables, columns, replace(rules, date_parts=settled), target, kinds)
