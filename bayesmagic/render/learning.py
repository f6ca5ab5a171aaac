"""How EM, the gradient or a search for arcs went, and how far to trust what it found."""

from __future__ import annotations

from functools import partial
from itertools import pairwise

from bayesmagic.common.wording import counted, listing
from bayesmagic.model.identifiability import has_too_few_effects
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.model.provenance import FitTrace, Provenance, SearchTrace
from bayesmagic.render.document import Block, Line, Note, Picture, Styled, muted, strong, typed
from bayesmagic.render.plots import Series, plot_svg

METHOD_NAMES = {
    "em": "EM",
    "gradient": "Gradient ascent",
    "bic": "BIC",
    "bdeu": "BDeu",
    "tree": "log-likelihood",
}


def learning_blocks(model: CoreModel) -> list[Block]:
    if not (isinstance(model, BayesianNetwork) and model.learned):
        return []
    history = model.learned.history
    if all(cpd.origin == "written" for cpd in model.cpds):
        return _nothing_learned(history.tables if history else None)
    if history is None:
        return _why_no_curve(model, model.learned)
    blocks = _search_blocks(history.structure, model) if history.structure else []
    return blocks + (_fit_blocks(history.tables, model, model.learned.spec.hidden) if history.tables else [])


def _nothing_learned(fit: FitTrace | None) -> list[Block]:
    aside = f" · log-likelihood {score_text(fit.log_likelihoods[-1])}" if fit else ""
    advice = (
        "Leave out the tables that the data should decide. "
        "To start EM from these, and learn them, write `learn tables by em from written`."
    )
    return [
        Line([strong("Nothing was learned"), ": every table is written, and stays so", muted(aside)]),
        *([_impossible_rows_line(fit)] if fit and fit.impossible else []),
        Note(advice),
    ]


def _impossible_rows_line(fit: FitTrace) -> Line:
    ruled_out = f"The written tables give {counted(fit.impossible, 'row')} probability 0"
    return Line(Styled(f"{ruled_out}, and nothing could be learned from those.", "bad"))


def _why_no_curve(network: BayesianNetwork, learned: Provenance) -> list[Block]:
    """Say why there is no curve, where the user would look for one."""
    gaps = any(column.missing for column in learned.report.columns if column.name in network.names)
    method = learned.spec.method
    if method == "em" and not (gaps and network.target is None):
        return []
    reason = "Only variables with no children have gaps" if gaps else "Nothing is missing"
    name = "EM" if method == "em" else "the gradient"
    return [Note(f"{reason}, so counting gives at once the tables that {name} would converge to.")]


def score_text(value: float) -> str:
    """Scores are compared by their differences, so a large one keeps its decimals."""
    return f"{value:,.{2 if abs(value) >= 100 else 4}f}".replace("-", "−")


def _search_blocks(search: SearchTrace, network: BayesianNetwork) -> list[Block]:
    names = network.names
    how, score = "", METHOD_NAMES[search.method]
    if search.method == "tree":
        how = ", as a Chow–Liu tree" if network.target is None else ", as a tree among the features"
    aside = "" if search.unlinked else f" · {score} {score_text(search.score)}"  # it would leave those out
    learned = counted(len(search.arcs), "arc") if search.arcs else "no arcs"
    blocks: list[Block] = [Line([strong(f"Learned {learned}"), how if search.arcs else "", muted(aside)])]

    def arrows(arcs: tuple[tuple[int, int], ...], most: int) -> str:
        return listing([f"{names[a]} → {names[b]}" for a, b in arcs], most)

    if search.arcs and network.target is not None:  # a classifier's view has no picture of the graph
        blocks.append(Line(arrows(search.arcs, 24)))
    if search.rounds:
        blocks.append(
            Line(
                f"The data is incomplete, so this took {counted(search.rounds, 'round')} of structural EM, "
                "which finds a local optimum: a better graph may exist."
            )
        )
    if search.arcs:
        blocks.append(Line("Learned arcs show dependence. They are not proof of cause."))
    if search.resamples:
        share = (
            f"An arc's label is the share of {search.resamples:,} resamples of the rows that join its ends."
        )
        blocks.append(Note(f"{share} `show arcs` lists them."))
    if search.undirected:
        every = len(search.undirected) == len(search.arcs)
        which = "any learned arc points" if every else f"these point: {arrows(search.undirected, 8)}"
        blocks.append(Note(f"The data cannot tell which way {which}. The graph draws such arcs dashed."))
    if search.unlinked:
        leaves = listing([names[v] for v in search.unlinked], most=8, last=" and ")
        text: list[str | Styled] = [f"Gaussian and text variables gain no arcs: {leaves}."]
        if any(network.variables[v].domain == "continuous" for v in search.unlinked):
            text += [" Cut a number with ", typed("bins"), " to let it join."]
        blocks.append(Note(text))
    return blocks


def _convergence_line(fit: FitTrace, steps_were_set: bool) -> Line:
    method = METHOD_NAMES[fit.method]
    # A first step that gains nothing is not recorded.
    steps = counted(max(len(fit.log_likelihoods) - 1, 1), "step")
    unfinished = "" if fit.converged else ", and was still gaining"
    verdict: list[str | Styled]
    if steps_were_set:
        verdict = [strong(f"{method} took {steps}"), ", as asked"]
    elif fit.converged:
        verdict = [strong(f"{method} converged"), f" in {steps}"]
    else:
        verdict = [Styled(f"{method} did not converge", "bad"), f" in {steps}"]
    return Line([*verdict, unfinished, muted(f" · log-likelihood {score_text(fit.log_likelihoods[-1])}")])


def _learning_curve(fit: FitTrace) -> Picture:
    logs, title = fit.log_likelihoods, f"{METHOD_NAMES[fit.method]}, step by step"
    curve = Series("", range(len(logs)), logs, dots=len(logs) <= 40)
    draw = partial(plot_svg, [curve], title, "step", "log-likelihood", size=(340, 120))
    return Picture(draw, f"log-likelihood by step, from {score_text(logs[0])} to {score_text(logs[-1])}")


def _fit_blocks(fit: FitTrace, network: BayesianNetwork, hidden: tuple[str, ...]) -> list[Block]:
    logs = fit.log_likelihoods
    blocks: list[Block] = [_convergence_line(fit, bool(network.learned and network.learned.spec.steps))]
    if len(logs) > 1:
        blocks.append(_learning_curve(fit))
    notes = ["Every row counts: what a row leaves unknown is summed out."]
    if fit.impossible:
        blocks.append(_impossible_rows_line(fit))
        notes = []
    visible_dip = (max(logs) - min(logs)) / 200
    if any(before - after > visible_dip for before, after in pairwise(logs)):
        notes.append("The curve can dip because what is climbed also includes the smoothing.")
    if fit.starts > 1:
        notes.append(f"This is the best of {fit.starts} random starts, and may be a local optimum.")
    if hidden:
        whose = listing(hidden, last=" or ")
        notes.append(f"The data never shows {whose}: read what each state means from the tables.")
    if unidentified := [network.names[v] for v in sorted(network.hidden) if has_too_few_effects(network, v)]:
        whose = listing(unidentified, last=" and ")
        blocks.append(Line(f"Other tables for {whose} fit just as well: too few columns depend on it."))
    return [*blocks, Note(" ".join(notes))] if notes else blocks
