"""The static view of a whole model: a network, a classifier, a joint distribution or a bare graph."""

from __future__ import annotations

from collections import Counter

from bayesmagic.common.wording import counted
from bayesmagic.inference import Engine
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.network import BayesianNetwork, CoreModel, JointDistribution
from bayesmagic.model.tuning import TunedClassifier
from bayesmagic.render.cpds import tables_blocks
from bayesmagic.render.document import Block, Details, Line, Note, muted, strong
from bayesmagic.render.joint import rows_under
from bayesmagic.render.learning import learning_blocks
from bayesmagic.render.marginals import graph_under
from bayesmagic.render.page import Page
from bayesmagic.render.report import brief_report_blocks, smoothing_text
from bayesmagic.render.time import dynamic_title, template_picture_blocks, template_table_blocks
from bayesmagic.render.tuning import tuning_blocks

_MOST_TABLES = 12  # a larger network leaves its tables to `show`
_MOST_FEATURES = 24
_MOST_ROWS = 16
_MOST_NOTES = 12
_KINDS = {"discrete": "categorical", "gaussian": "Gaussian", "text": "text"}


def model_page(engine: Engine) -> Page:
    model = engine.model
    if isinstance(model, DynamicNetwork):
        return Page(dynamic_blocks(model))
    blocks: list[Block] = [_title(model)]
    if isinstance(model, JointDistribution):
        blocks += [Line(fact.text(model.variables), 1) for fact in model.facts]
        if model.is_open:
            blocks.append(Note("Many joint distributions fit these, so some questions have only bounds."))
        else:
            blocks += rows_under(engine, Evidence()).blocks()
    elif model.target is not None and not model.bare:
        if not _is_naive(model, model.target):
            blocks += graph_under(engine, Evidence()).blocks()
        return Page([*blocks, *classifier_blocks(model)])
    else:
        blocks += graph_under(engine, Evidence()).blocks()
        if not model.bare and len(model.variables) <= _MOST_TABLES:
            blocks.append(Details("Tables", tables_blocks(model, _MOST_TABLES, _MOST_ROWS)))
    return Page([*blocks, *report_blocks(model)])


def dynamic_blocks(network: DynamicNetwork) -> list[Block]:
    tables = [] if network.bare else [Details("Tables", template_table_blocks(network, most_rows=_MOST_ROWS))]
    return [dynamic_title(network), *template_picture_blocks(network), *tables, *report_blocks(network)]


def classifier_blocks(classifier: BayesianNetwork) -> list[Block]:
    """A classifier's likelihood tables, and its report."""
    tables = tables_blocks(classifier, 1 + _MOST_FEATURES, _MOST_ROWS)
    if isinstance(classifier, TunedClassifier):
        plain = Details("The plain tables, which answer questions about features", tables)
        tables = [*tuning_blocks(classifier), plain]
    return [*tables, *report_blocks(classifier)]


def report_blocks(model: CoreModel) -> list[Block]:
    """How the data was read and learned from, and the model's own notes."""
    notes = list(model.notes[:_MOST_NOTES])
    if len(model.notes) > _MOST_NOTES:
        notes.append(f"… and {counted(len(model.notes) - _MOST_NOTES, 'more note')}")
    read = brief_report_blocks(model.learned) if model.learned else []
    return [*learning_blocks(model), *read, *map(Note, notes)]


def summary(model: CoreModel) -> str:
    """`14 rows · 4 categorical features · no smoothing`."""
    parts = [counted(model.learned.report.sample_size, "row")] if model.learned else []
    if isinstance(model, BayesianNetwork) and model.target is not None:
        kinds = Counter(
            _KINDS.get(v.adjective, v.adjective) for i, v in enumerate(model.variables) if i != model.target
        )
        parts += [counted(count, f"{kind} feature") for kind, count in kinds.items()]
    else:
        parts.append(counted(len(model.variables), "variable"))
        if isinstance(model, BayesianNetwork):
            parts.append(counted(sum(map(len, model.parents)), "arc"))
            if model.bare:
                parts.append("no tables")
            if model.unmeasured:
                parts.append(f"{len(model.unmeasured):,} hidden")
    # Smoothing touches no Gaussian, and by default no class.
    if isinstance(model, TunedClassifier):
        parts.append(counted(len(model.tuning.lines), "tuned line"))
    elif model.learned and (isinstance(model, JointDistribution) or not _only_gaussians(model)):
        parts.append(smoothing_text(model.learned, none="no smoothing"))
    return " · ".join(filter(None, parts))


def _only_gaussians(network: BayesianNetwork) -> bool:
    """Apart from a class that is not smoothed."""
    return all(
        variable.domain == "continuous" or (v == network.target and cpd.without_smoothing() is cpd)
        for v, (variable, cpd) in enumerate(zip(network.variables, network.cpds, strict=False))
    )


def classifier_name(network: BayesianNetwork, target: int) -> str:
    """In a tree-augmented one, a feature may have one parent beside the class."""
    if isinstance(network, TunedClassifier) and target == network.target:
        return "tuned naive Bayes"
    if _is_naive(network, target):
        return "naive Bayes"
    if all(target in parents and len(parents) <= 2 for parents in network.parents if parents):
        return "tree-augmented naive Bayes"
    return "Bayesian network classifier"


def _is_naive(network: BayesianNetwork, target: int) -> bool:
    return all(parent == target for parents in network.parents for parent in parents)


def _title(model: CoreModel) -> Line:
    if isinstance(model, JointDistribution):
        kind = "Facts about a joint distribution" if model.facts else "Joint distribution"
    elif model.target is not None:
        name = classifier_name(model, model.target)
        kind = f"{name[0].upper()}{name[1:]} for {model.names[model.target]}"
    elif model.is_diagram:
        kind = "Influence diagram"
    else:
        kind = "Graph" if model.bare else "Bayesian network"
    return Line([strong(kind), muted(f" · {summary(model)}")])
