"""The model as Python sees it. Each method looks names up and hands over; none does the work itself.

A method imports what only it needs, so that a first answer waits for nothing else.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from bayesmagic.common.arrays import checked_exp
from bayesmagic.compiler.cell import CompiledCell, compile_cell, example_model, load_model
from bayesmagic.compiler.python_evidence import evidence_from
from bayesmagic.compiler.trials import check_trials
from bayesmagic.errors import (
    BayesError,
    ExpectationFailed,
    FormatError,
    ModelError,
    ParseError,
    QuestionError,
)
from bayesmagic.inference import Engine, refuse_tuned
from bayesmagic.language.parser import parse_cell, parse_question
from bayesmagic.language.slips import blaming_slips
from bayesmagic.language.syntax import (
    Arithmetic,
    Classify,
    Decide,
    Expect,
    Explain,
    Map,
    Moment,
    ParsedCell,
    Predict,
    Probability,
    Question,
    Quiz,
    Save,
    Sourced,
    Value,
)
from bayesmagic.model.assumptions import check_exclusivity_known
from bayesmagic.model.diagram import with_costs_of, with_guard_of
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.identifiability import check_identifiable
from bayesmagic.model.network import BayesianNetwork, CoreModel
from bayesmagic.questions import ask
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.render.page import Page
from bayesmagic.results import Answer, Displayed, Distribution, Marginals, Places, places_of

if TYPE_CHECKING:
    import pandas as pd

    from bayesmagic.notebook.widgets.base import LiveWidget


EvidenceArgument: TypeAlias = Mapping[str, object] | str | None  # {"Smoker": "yes"}, or "Smoker, not XRay"


class Model(Displayed):
    """A Bayesian network, a classifier or a joint distribution. It never changes."""

    def __init__(self, core: CoreModel | Engine, seed: int = 0) -> None:
        """Given an engine, it is that engine's model, and goes on with the plans made so far."""
        self._engine = core if isinstance(core, Engine) else Engine(core)
        self._core = self._engine.model
        self._seed = seed

    def __reduce__(self) -> tuple[type[Model], tuple[Engine, int]]:
        """A pickle or a deep copy holds nothing that was worked out: an engine leaves its plans behind."""
        return Model, (self._engine, self._seed)

    @property
    def engine(self) -> Engine:
        """What does the inference, and keeps its plans and compiled tree from one question to the next."""
        return self._engine

    @property
    def core(self) -> CoreModel:
        """The model by positions and arrays, as the rest of the package sees it."""
        return self._core

    # Structure.

    @property
    def variables(self) -> tuple[str, ...]:
        return self._core.names

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The arcs, as (parent, child). A joint distribution has none."""
        core = self._core
        arcs = core.arcs if isinstance(core, BayesianNetwork) else ()
        return tuple((core.names[parent], core.names[child]) for parent, child in arcs)

    def states(self, variable: str) -> tuple[str, ...]:
        """In order. A Gaussian or text variable has none."""
        core = self._core
        if isinstance(core, DynamicNetwork) and core.spellings.get(str(variable)) is None:
            return core.processes.variables[core.processes.index(str(variable).partition("[")[0])].states
        return core.variables[self._index(variable)].states

    def parents(self, variable: str) -> tuple[str, ...]:
        core, v = self._core, self._index(variable)
        return tuple(core.names[p] for p in core.parents[v]) if isinstance(core, BayesianNetwork) else ()

    def table(self, variable: str) -> pd.DataFrame:
        """A row for each combination of parents; a column for each state or word, or `mean` and `sd`."""
        import pandas as pd

        core, v = self._core, self._index(variable)
        if isinstance(core, DynamicNetwork) and v in core.stand_ins:
            v = core.tables[core.process_of[v], None]
        if isinstance(core, BayesianNetwork):
            from bayesmagic.render.cpds import view_of

            return view_of(core, v).full_frame()
        states = pd.Index(core.variables[v].states, name=core.names[v])
        return pd.DataFrame([self._engine.posterior([v])], columns=states)

    # Questions.

    def ask(self, question: str, /, **names: object) -> Answer:
        """The answer to one question, written as in a cell. `names` stand in for Python variables."""
        if not isinstance(question, str):
            raise QuestionError('ask() takes the text of a question, such as "P(A | B)"')
        statement = parse_question(question, names)
        return Answer(statement, ask(statement, Context(self._engine, names, self._seed)), self._core)

    def posterior(self, variable: str, evidence: EvidenceArgument = None) -> Distribution:
        """P(variable | evidence). Evidence is a dict, or text as in a question."""
        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.questions.time import python as over_time

            return Distribution(*over_time.posterior(self._core, str(variable), evidence))
        core, v = self._core, self._index(variable)
        target = core.variables[v]
        if not target.discrete:
            raise QuestionError(
                f"{target.name} is a {target.adjective} variable, and has no states to give a posterior over",
                hint=f'see it with ask("show {target.name}")',
            )
        given = self._evidence(evidence, about=(v,))
        check_identifiable(core, [v, *given.variables])
        values = self._engine.posterior((v,), given)
        values.setflags(write=False)
        return Distribution(target, values)

    def marginals(self, evidence: EvidenceArgument = None) -> Marginals:
        """The posterior of every discrete variable, from one propagation."""
        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.questions.time import python as over_time

            engine, given = over_time.unrolled_for(self._core, evidence)
            return Marginals(engine.model, places_of(engine.model), engine.marginals(given).flat)
        core = self._core
        flat = self._engine.marginals(self._evidence(evidence, about=None)).flat
        flat.setflags(write=False)
        return Marginals(core, self._places, flat)

    def probability(self, evidence: EvidenceArgument) -> float:
        """P(evidence): 0 if it is impossible, and a density if it holds a Gaussian reading."""
        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.questions.time import python as over_time

            return checked_exp(over_time.log_probability(self._core, evidence))
        asked = self._evidence(evidence)
        check_identifiable(self._core, asked.variables)
        joint = "the probability of the class and a feature"
        refuse_tuned(self._core, asked.variables, Evidence(do=asked.do), joint)
        return checked_exp(self._engine.log_probability(asked))

    def sample(self, n: int, evidence: EvidenceArgument = None, seed: int = 0) -> pd.DataFrame:
        """`n` rows drawn from the model under the evidence."""
        from bayesmagic.questions.sample import draw

        if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
            raise QuestionError(f"{seed} cannot be a seed", hint="give a whole number, 0 or more")
        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.questions.time import python as over_time

            return over_time.sample(self._core, n, evidence, seed)
        every = tuple(range(len(self._core.variables)))
        return draw(self._engine, n, self._evidence(evidence, every), seed).frame()

    def whatif(self, evidence: EvidenceArgument = None) -> LiveWidget:
        """The live view. Its `evidence` trait can be read, set and observed."""
        from bayesmagic.notebook.widgets import model_widget, strip_widget

        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.questions.time import python as over_time

            return strip_widget(self._core, over_time.checked_terms(self._core, evidence))
        return model_widget(self._engine, evidence_from(self._core, evidence))

    # Data: a frame of any engine, a path, a dict of columns or a list of records.

    def predict(self, data: object, target: str | None = None) -> pd.Series[Any]:
        """The most probable state of `target` (the class, by default) for each row."""
        from bayesmagic.learning.predict import predict

        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.learning.sequences import predict as by_step

            return by_step.predict(self._core, data, _name(target))
        best: pd.Series[Any] = predict(self._engine, data, _name(target))
        return best

    def predict_proba(self, data: object, target: str | None = None) -> pd.DataFrame:
        """The posterior of `target` (the class, by default) for each row, with a column for each state."""
        from bayesmagic.learning.predict import predict_proba

        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.learning.sequences import predict as by_step

            return by_step.predict_proba(self._core, data, _name(target))
        chances: pd.DataFrame = predict_proba(self._engine, data, _name(target))
        return chances

    def log_likelihood(self, data: object) -> float:
        """The sum over rows of the natural logarithm of each one's probability."""
        from bayesmagic.learning.predict import log_likelihood

        if isinstance(self._core, DynamicNetwork):
            from bayesmagic.learning.sequences import predict as by_step

            return by_step.log_likelihood(self._core, data)
        return log_likelihood(self._engine, data)

    def fit(self, data: object) -> Model:
        """A new model with these arcs and states, and tables learned afresh."""
        from bayesmagic.learning.columns.matching import open_for
        from bayesmagic.learning.fit import fit
        from bayesmagic.learning.spec import spec_for

        if isinstance(self._core, DynamicNetwork):
            return bayesnet(f"use model\ndata rows\nseed {self._seed}", model=self, rows=data)
        return self._relearned(fit(spec_for(self._core), open_for(self._core, data)))

    def update(self, data: object) -> Model:
        """A new model with these rows added to the counts."""
        from bayesmagic.learning.columns.matching import open_for
        from bayesmagic.learning.update import update

        if isinstance(self._core, DynamicNetwork):
            return bayesnet("use model\nupdate rows", model=self, rows=data)  # which says why it cannot
        return self._relearned(update(self._core, open_for(self._core, data)))

    def _relearned(self, core: CoreModel) -> Model:
        return Model(with_guard_of(self._core, with_costs_of(self._core, core)), self._seed)

    # Keeping. The file formats load only when they are needed.

    @property
    def source(self) -> str:
        """Cell text that rebuilds the probabilities."""
        from bayesmagic.compiler.writer import source_of

        return source_of(self._core)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model; the ending picks the format. Whatever the format changes or loses is a warning."""
        from bayesmagic.questions.save import save

        for note in save(Context(self._engine), path_text(path)).notes:
            warnings.warn(note, stacklevel=2)

    def page(self) -> Page:
        from bayesmagic.render.model import model_page

        return model_page(self._engine)

    def _evidence(self, given: EvidenceArgument, about: tuple[int, ...] | None = ()) -> Evidence:
        """For a question `about` these variables or, with None, about all."""
        evidence = evidence_from(self._core, given)
        if evidence.trials:
            check_trials(self._core, evidence, self._core.discrete if about is None else about)
        if self._core.has_maybe_exclusive:
            check_exclusivity_known(
                self._core, [*evidence.mentioned, *(about or ())], with_any_other=about is None
            )
        return evidence

    def _index(self, variable: object) -> int:
        if isinstance(variable, list | tuple | set):
            raise QuestionError(
                f"this takes one variable's name, not a {type(variable).__name__}",
                hint='for a joint table, use ask("P(A, B)"); for every variable, marginals()',
            )
        return self._core.index(str(variable))

    @cached_property
    def _places(self) -> Places:
        return places_of(self._core)


def path_text(path: object) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise FormatError(
            f"a file's path is needed here, not {type(path).__name__}",
            hint='give its name, such as "alarm.bif": the ending picks the format',
        )
    return os.fsdecode(path)


def _name(column: object) -> str | None:
    """A frame's columns may be numbers."""
    return None if column is None else str(column)


Magic: TypeAlias = Literal["bayesnet", "naivebayes"]


@dataclass(frozen=True)
class CellRun:
    model: Model
    shows_model: bool  # if the cell defines anything, and sets no quiz that the model would give away
    answers: Iterable[Answer]


def start_cell(
    text: str,
    magic: Magic,
    names: Mapping[str, object],
    only: tuple[type, ...] = (object,),
    is_kept: bool = False,
) -> CellRun:
    """Build the model. Each question (of the classes in `only`) is answered as `answers` is read, once.

    A model that `is_kept` may later be asked anything, so it must be whole.
    """
    with blaming_slips(text, partial(_runs, magic, names, None)):
        cell, built = _compiled(text, magic, names, is_kept)
    model = Model(_engine_for(built.model, _model_used(cell, names)), built.seed)
    context = Context(model.engine, names, built.seed)

    def asked(question: Question) -> tuple[Question, Result]:
        with blaming_slips(text, partial(_runs, magic, names, question)):
            try:
                return question, ask(question, context)
            except (ModelError, QuestionError):
                from bayesmagic.compiler.second_reading import reread_question

                if not (reread := reread_question(question, built.model, names)):
                    raise
            return reread, ask(reread, context)

    def answers() -> Iterator[Answer]:
        # A cell speaks of smoothing once, and `explain` does so itself.
        may_note = built.model.learned and not any(isinstance(q, Explain) for q in cell.questions)
        for question, result in (asked(q) for q in cell.questions if issubclass(_kind(q), only)):
            note = None
            if may_note:
                from bayesmagic.questions.shared.smoothing import default_smoothing_note

                note = default_smoothing_note(question, result, context)
                may_note = note is None
            yield Answer(question, result, built.model, note)

    shows_model = built.shows_model and not any(isinstance(q, Quiz) for q in cell.questions)
    return CellRun(model, shows_model, answers())


def _compiled(
    text: str, magic: Magic, names: Mapping[str, object], is_kept: bool
) -> tuple[ParsedCell, CompiledCell]:
    try:
        cell = parse_cell(text, names)
        return cell, compile_cell(cell, magic, names)
    except (ParseError, ModelError):
        from bayesmagic.compiler.second_reading import reread_cell  # a cell that works does without

        if not (reread := reread_cell(text, magic, names, is_kept)):
            raise
    return reread


def _kind(question: Question) -> type:
    """`expect quiz …` runs wherever `expect` does."""
    return Expect if isinstance(question, Quiz) and question.is_marked else type(question)


def _runs(magic: Magic, names: Mapping[str, object], question: Question | None, text: str) -> bool:
    """Whether the text makes a model that answers the question. One that is slow or writes is not tried."""
    if question and not isinstance(
        question, Expect | Explain | Probability | Arithmetic | Classify | Map | Moment | Decide | Value
    ):
        return False
    try:
        model = compile_cell(parse_cell(text, names), magic, names).model
        if question:
            ask(question, Context(Engine(model), names))
    except ExpectationFailed:
        return True
    except BayesError:
        return False
    return True


def _model_used(cell: ParsedCell, names: Mapping[str, object]) -> Model | None:
    """The one that the cell's `use NAME` names."""
    for line in cell.definitions:
        if isinstance(line, Sourced) and line.keyword == "use" and line.source.kind == "python":
            used = names.get(line.source.name)
            return used if isinstance(used, Model) else None
    return None


def _engine_for(core: CoreModel, used: Model | None) -> Engine:
    """The used model's own engine if nothing changed, and otherwise one that keeps what plans it can."""
    if used is None:
        return Engine(core)
    if core is used.core:
        return used.engine
    if isinstance(core, BayesianNetwork) and _has_tables(core) and _has_tables(used.core):
        return used.engine.for_network(core)
    return Engine(core)


def _has_tables(core: CoreModel) -> bool:
    return (
        isinstance(core, BayesianNetwork)
        and not core.bare
        and not isinstance(core, DynamicNetwork)
        and not core.rates
    )


def run_cell(
    text: str, magic: Magic, names: Mapping[str, object], only: tuple[type, ...] = (object,)
) -> CellRun:
    """As `start_cell`, with `answers` a finished list: any mistake in the cell has been raised."""
    run = start_cell(text, magic, names, only)
    return replace(run, answers=list(run.answers))


def bayesnet(source: str, /, **names: object) -> Model:
    """The model that a `%%bayesnet` cell with this text defines.

    `names` stand in for the notebook's variables. `expect`, `predict` and `save` run; nothing is displayed.
    """
    return _model(source, "bayesnet", names)


def naivebayes(source: str, /, **names: object) -> Model:
    """As `bayesnet`, for a `%%naivebayes` cell: `naivebayes("data df\\nclass income", df=frame)`."""
    return _model(source, "naivebayes", names)


def load(path: str | os.PathLike[str]) -> Model:
    """The model in a file, whose ending gives its format."""
    return Model(load_model(path_text(path)))


def example(name: str) -> Model:
    """A model that ships with the package, such as "asia"."""
    return Model(example_model(name))


def _model(source: object, magic: Magic, names: dict[str, object]) -> Model:
    if not isinstance(source, str):
        raise ParseError(
            f"{magic}() takes the text of a cell, not a {type(source).__name__}",
            hint=f'for a table, write {magic}("data df", df=frame); for a network file, load(path)',
        )
    run = start_cell(source, magic, names, only=(Expect, Predict, Save), is_kept=True)
    list(run.answers)
    return run.model
