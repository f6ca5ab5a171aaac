"""Which column of a table stands behind each variable."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from bayesmagic.common.names import Lookup
from bayesmagic.common.wording import listing
from bayesmagic.data.readers import open_source
from bayesmagic.data.schema import DataSchema, RowRules
from bayesmagic.data.source import Source
from bayesmagic.errors import DataError
from bayesmagic.model.network import CoreModel
from bayesmagic.model.variables import Variable


def open_for(model: CoreModel, data: object, target: str | None = None) -> Source:
    """New data for a model. A table without a header takes the names of the one that it was learned from."""
    return open_source(data, (), model.learned.report.names if model.learned else model.names, target)


def match_columns(names: Sequence[str], source: Source) -> dict[str, str]:
    """The column of each name that has one: spelled exactly so, or else in another letter case."""
    lookup, exact = Lookup(source.names), set(names)
    columns = {}
    for name in names:
        if (position := lookup.get(name)) is not None:
            column = source.names[position]
            # Of two names that differ only in letter case, one must not take the other's column.
            if column == name or column not in exact:
                columns[name] = column
    return columns


def data_schema(
    variables: Sequence[Variable],
    columns: Mapping[str, str],
    rules: RowRules,
    target: str | None = None,
    presence: Collection[str] = (),
) -> DataSchema:
    """From names to positions. A variable that is not among `columns` is unobserved."""
    names = [variable.name for variable in variables]
    return DataSchema(
        tuple(variables),
        tuple(map(columns.get, names)),
        rules,
        None if target is None else names.index(target),
        frozenset(map(names.index, presence)),
    )


def schema_for(
    model: CoreModel, source: Source, without: int | None = None, weighted: bool = False
) -> DataSchema:
    """How to read a table as evidence for a finished model. A variable with no column is summed out."""
    spec = model.learned.spec if model.learned else None
    weight = spec.weight if spec and weighted else None
    matched = match_columns(model.names if weight is None else [*model.names, weight], source)
    hidden = spec.hidden if spec else ()
    wanted = [name for v, name in enumerate(model.names) if v != without]
    columns = {name: matched[name] for name in wanted if name in matched and name not in hidden}
    if wanted and not columns:
        raise DataError(
            f"{source.description} has no column for any variable that could be evidence",
            hint=f"its columns are {listing(source.names)}, and the model has {listing(wanted)}",
        )
    rules = RowRules(
        missing=spec.missing if spec else (),
        declared={columns[v.name]: v.states for v in model.variables if v.name in columns},
        weight=None if weight is None else matched.get(weight),
    )
    target = model.class_variable
    return data_schema(model.variables, columns, rules, None if target is None else model.names[target])
