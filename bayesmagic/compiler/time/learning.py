"""A cell with `data` and `sequence`: the columns become processes, and their tables are learned."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayesmagic.common.names import Lookup
from bayesmagic.compiler.fixed import with_start_from
from bayesmagic.compiler.settings import check_applies, settings_in, with_settings
from bayesmagic.compiler.symbols import declares
from bayesmagic.compiler.time.template import nodes_in, process_name, template_of
from bayesmagic.data.source import Source
from bayesmagic.errors import ModelError
from bayesmagic.language import syntax as s
from bayesmagic.learning.sequences.fit import fit_sequences
from bayesmagic.learning.sequences.rows import read_for_learning
from bayesmagic.model.cpd.poisson import not_learned
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.provenance import Bins, LearningSpec

_NOT_OVER_TIME = (
    s.WeightSetting, s.SearchSetting, s.ForbidSetting, s.ParentsSetting, s.PriorSetting, s.ClassSetting,
    s.DateSetting, s.TextSetting, s.PresenceSetting, s.PairsSetting, s.KeepSetting, s.TuneSetting,
)  # fmt: skip


def from_sequences(
    definitions: Sequence[s.Definition], base: DynamicNetwork | None, source: Source
) -> DynamicNetwork:
    sequences = [one for one in settings_in(definitions) if isinstance(one, s.SequenceSetting)]
    if not sequences and base is None:
        hint = "add `sequence` if all the rows are one run, or `sequence Patient` to name the column of runs"
        raise ModelError("nothing says which rows are the steps of one sequence", hint=hint)
    settings = [_by_process(one) for one in settings_in(definitions) if one not in sequences]
    for setting in settings:
        if isinstance(setting, _NOT_OVER_TIME):
            raise ModelError(
                f"`{setting.keyword}` does not apply to sequences", setting.span, "remove this line"
            )
    spec = with_start_from(base, with_settings(_starting_spec(base), settings, str))
    check_applies(spec, settings)
    reading = _spec_for_reading(spec, definitions, base, Lookup(source.names))
    parents, numeric = _parent_names(definitions, base), _numeric_processes(definitions)
    sequence = base.sequence if base else None
    if sequences:
        sequence = next((word.text for word in sequences[0].words), None)
    rows, report = read_for_learning(
        reading, parents, source, sequence, sequences[0].span if sequences else None
    )
    read = Lookup(variable.name for variable in rows.variables)
    in_data = {
        name: rows.variables[v]
        for name in reading.keep
        if (v := read.get(name)) is not None and name not in numeric
    }
    graph, cpds, _ = template_of(definitions, base, in_data)
    for v, variable in enumerate(graph.variables):
        if variable.whole and v not in cpds:
            raise not_learned(f"the Poisson distribution of {variable.name}")
    return fit_sequences(spec, graph, cpds, rows, report)


def _spec_for_reading(
    spec: LearningSpec, definitions: Sequence[s.Definition], base: DynamicNetwork | None, columns: Lookup
) -> LearningSpec:
    """One that reads a column for each observed process, with the states that the cell gives it."""
    # A bare word after a table's bar may be a state.
    names = [
        *_process_names(definitions, base),
        *(name for name in _parent_names(definitions, base) if name in columns.exact),
    ]
    names = list(dict.fromkeys(names))
    written = {process_name(word.text) for one in definitions for word in _defined_by(one)}
    states = {
        process_name(word.text): one.states
        for one in definitions
        if isinstance(one, s.Declaration)
        for word in one.names
    }
    places = {("variables", process_name(n)): w.span for n, w in nodes_in(definitions, base).items() if w}
    hidden = Lookup(spec.hidden)
    # What has a written table may have no column; anything else must have one, or be called hidden.
    seen = [n for n in names if n not in hidden and (n in columns or n not in written)]
    return replace(
        spec,
        keep=tuple(seen),
        variables=tuple(seen),
        hidden=(),
        smoothing_of={},
        kinds={**spec.kinds, **dict.fromkeys(_numeric_processes(definitions).intersection(seen), "gaussian")},
        states={name: its for name, its in {**spec.states, **states}.items() if name in seen},
        places={**spec.places, **places},
    )


def _numeric_processes(definitions: Sequence[s.Definition]) -> set[str]:
    """Those with a written normal or Poisson distribution."""
    return {
        process_name(word.text)
        for one in definitions
        if isinstance(one, s.TableStatement) and isinstance(one.values[0], s.Normal | s.Poisson)
        for word in _defined_by(one)
    }


def _by_process(setting: s.Setting) -> s.Setting:
    """`hidden Rain[t]` is `hidden Rain`."""
    if isinstance(setting, s.ColumnsSetting | s.MissingSetting):
        return setting
    return replace(
        setting, words=tuple(replace(word, text=process_name(word.text)) for word in setting.words)
    )


def _starting_spec(base: DynamicNetwork | None) -> LearningSpec:
    """The states and the settings that `use` brings."""
    if base is None:
        return LearningSpec("network")
    spec = base.learned.spec if base.learned else LearningSpec("network")
    variables = [one for one in base.processes.variables if not base.bare or one.states != ("yes", "no")]
    return replace(
        spec,
        written={},
        start={},
        steps=None,
        columns=(),
        hidden=tuple(name for name in spec.hidden if name in base.processes.names),
        smoothing_of={process_name(name): how for name, how in spec.smoothing_of.items()},
        states={one.name: one.states for one in variables if one.discrete and one.edges is None},
        bins={one.name: Bins(one.edges) for one in variables if one.edges},
        kinds={one.name: "gaussian" for one in variables if not one.discrete},
    )


def _defined_by(statement: s.Definition) -> list[s.Word]:
    if isinstance(statement, s.TableStatement):
        return [s.word_of(leaf) for leaf in s.leaves(statement.head.targets)]
    return [statement.name] if isinstance(statement, s.Logical) else []


def _process_names(definitions: Sequence[s.Definition], base: DynamicNetwork | None) -> list[str]:
    names = [*(base.names if base else ()), *nodes_in(definitions, base)]
    for one in definitions:
        words = [*declares(one), *(one.words if isinstance(one, s.Arcs) else ()), *_defined_by(one)]
        if isinstance(one, s.TableBlock):
            words += [s.word_of(leaf) for leaf in s.leaves(one.head.given)]
        names += [word.text for word in words]
    return list(dict.fromkeys(map(process_name, names)))


def _parent_names(definitions: Sequence[s.Definition], base: DynamicNetwork | None) -> list[str]:
    names = [base.names[parent] for parent, _ in base.arcs] if base else []
    for one in definitions:
        if isinstance(one, s.Arcs):
            names += [word.text for tails, _ in one.links for word in tails]
        elif isinstance(one, s.TableStatement | s.Logical):
            terms = [one.event] if isinstance(one, s.Logical) else one.head.given
            names += [s.word_of(leaf).text for leaf in s.leaves(terms)]
    return list(map(process_name, names))
