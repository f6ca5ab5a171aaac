"""How a table of data was read."""

from __future__ import annotations

from collections import Counter

from bayesmagic.common.names import quoted, spell
from bayesmagic.common.wording import counted, listing
from bayesmagic.model.provenance import ColumnReport, DataReport, Provenance, Smoothing
from bayesmagic.model.reasons import Reason
from bayesmagic.render.document import Block, Cell, Details, Grid, Line, Note, Text, message, muted

_KINDS = {"gaussian": "Gaussian", "presence": "text, by presence", "pairs": "text, with pairs"}
_WEIGHTS = {
    "relative": "The weights are not whole numbers, so only their ratios count: together they are {rows}.",
    "shares": "Each combination comes once, so the weights are taken as its share, and not as a sample.",
}
_MOST_COLUMNS = 200
_MOST_MERGED = 3  # states whose spellings are listed, for one column


def full_report_blocks(learned: Provenance) -> list[Block]:
    """The whole report."""
    report = learned.report
    return [Line(_rows_text(report)), *_columns(learned), *map(Note, _sentences(report))]


def brief_report_blocks(learned: Provenance) -> list[Block]:
    """Whatever was dropped or guessed, in the open; the list of columns, folded."""
    report, columns = learned.report, learned.report.columns
    said = []
    if ignored := [
        f"{c.name} ({c.reason})" if c.reason else c.name for c in columns if _kind(c) == "ignored"
    ]:
        said.append(f"Ignored: {listing(ignored, 6)}.")
    if gaps := [
        f"{c.missing:,} in {c.name}{_gaps_text(c)}" for c in columns if c.missing and c.kind != "ignored"
    ]:
        said.append(f"Missing cells: {listing(gaps, 6)}.")
    if merged := [c.name for c in columns if c.merged]:
        said.append(f"Spellings were merged in {listing(merged, 6, ' and ')}.")
    return [
        Details([_rows_text(report), muted(f" {_kinds_text(report)}.")], _columns(learned)),
        *map(Note, [*said, *_sentences(report)]),
    ]


def smoothing_text(learned: Provenance, none: str = "none (plain counts)") -> str:
    """`add 1 to every count (Laplace); for Wind, …`. `none` words the case of no smoothing."""

    def text(smoothing: Smoothing) -> str:
        if not smoothing.amount:
            return none
        if not smoothing.spread:
            added = f"add {spell(smoothing.amount)} to every count"
            return f"{added} (Laplace)" if smoothing.amount == 1 else added
        shares = ", ".join(f"{state} {spell(share)}" for state, share in smoothing.shares)
        how = f"shared as {shares}" if shares else "spread evenly"
        return f"{counted(float(smoothing.amount), 'imagined row')}, {how}"

    spec = learned.report.effective_spec(learned.spec)
    general = text(spec.general_smoothing)
    if thin := learned.report.thin:
        general += f", but lean on fewer parents for {listing(thin, 3, ' and ')}"
    by_name = (f"for {name}, {text(smoothing)}" for name, smoothing in spec.smoothing_of.items())
    return "; ".join([general, *by_name])


def smoothing_note(learned: Provenance) -> str:
    return f"These counts are smoothed: {smoothing_text(learned)}. `smooth none` uses them as they are."


def _rows_text(report: DataReport) -> str:
    size = report.sample_size
    weight = f", which count as {counted(size, 'row')}" if size != report.rows else ""
    return f"Read {counted(report.rows, 'row')} of {listing(report.sources, 4, ' and ')}{weight}."


def _kind(column: ColumnReport) -> str:
    return "date" if column.reason == Reason("date_parts") else _KINDS.get(column.kind, column.kind)


def _gaps_text(column: ColumnReport) -> str:
    return f" (written {listing([quoted(gap) for gap in column.gaps], last=' or ')})" if column.gaps else ""


def _kinds_text(report: DataReport) -> str:
    kinds = Counter(map(_kind, report.columns))
    return "Columns: " + ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())


def _sentences(report: DataReport) -> list[Text]:
    gaps = "".join(_gaps_text(column) for column in report.columns if column.reason == Reason("class"))
    lost = [f"Left out {counted(report.unlabelled, 'row')} with no class{gaps}."] if report.unlabelled else []
    if report.weighting != "counts":
        lost.append(_WEIGHTS[report.weighting].format(rows=counted(report.sample_size, "row")))
    return [*lost, *map(message, [*report.notes, *report.remarks])]


def _columns(learned: Provenance) -> list[Block]:
    report = learned.report
    shown = report.columns[:_MOST_COLUMNS]
    rows: list[list[Cell]] = [
        [column.name, _kind(column), f"{column.missing:,}", muted(_remarks(column))] for column in shown
    ]
    header = ["column", "read as", "missing", "remarks" if any(map(_remarks, shown)) else ""]
    grid = Grid(header, rows, total=len(report.columns), most=_MOST_COLUMNS)
    return [grid, Note(f"Smoothing: {smoothing_text(learned)}.")]


def _remarks(column: ColumnReport) -> str:
    remarks = [str(column.reason)] if column.reason else []
    if column.gaps:
        remarks.append(f"{listing([quoted(gap) for gap in column.gaps], last=' and ')} taken as missing")
    for _, spellings in column.merged[:_MOST_MERGED]:
        remarks.append(f"{listing(spellings, 4, ' and ')} are one state")
    if len(column.merged) > _MOST_MERGED:
        remarks.append(f"{len(column.merged) - _MOST_MERGED:,} more merged")
    return "; ".join(remarks)
