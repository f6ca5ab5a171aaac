"""A model from the counts that a learned one has kept: `use` with new settings, tables or `update`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from bayesmagic.compiler.fixed import with_fixed_cpds, with_notes
from bayesmagic.compiler.network import known_in
from bayesmagic.compiler.settings import ESTIMATE_SETTINGS, check_applies, settings_in, with_settings
from bayesmagic.compiler.symbols import SymbolTable
from bayesmagic.language import syntax as s
from bayesmagic.learning.refit import refit
from bayesmagic.model.network import CoreModel

if TYPE_CHECKING:
    from bayesmagic.data.source import Source


def from_counts(definitions: Sequence[s.Definition], base: CoreModel, source: Source | None) -> CoreModel:
    """The counted model under new settings and tables, with the rows of `source` added."""
    assert base.learned
    settings = settings_in(definitions)
    symbols = SymbolTable(definitions, known_in(base))
    spec = with_settings(base.learned.spec, settings, symbols.spelled)
    check_applies(spec, settings)
    # The model has these arcs already, and writing them settles their direction.
    if directed := tuple(symbols.arcs):
        undirected = tuple(arc for arc in spec.undirected if arc not in directed)
        spec = replace(spec, arcs=tuple(dict.fromkeys(spec.arcs + directed)), undirected=undirected)
    notes: list[str] = []
    if symbols.heads or symbols.logical:
        # The unwritten rows of a partly written table follow this cell's estimates.
        estimated = base
        if estimates := [one for one in settings if isinstance(one, ESTIMATE_SETTINGS)]:
            estimated = refit(base, with_settings(base.learned.spec, estimates, symbols.spelled))
        spec, notes = with_fixed_cpds(spec, symbols, estimated)
    if source is None:
        return with_notes(refit(base, spec), notes)
    from bayesmagic.learning.update import update  # loads pyarrow

    return with_notes(update(base, source, spec), notes)
