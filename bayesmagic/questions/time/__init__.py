"""Any question to a dynamic network.

One about a few numbered steps is asked of the unrolled network, like any other. A row for each step, a path,
the long run, and whatever is too long to unroll are answered on the model's chain.
"""

from __future__ import annotations

from collections.abc import Callable

from bayesmagic.compiler.time.findings import steps_in
from bayesmagic.compiler.time.words import words_of
from bayesmagic.errors import QuestionError
from bayesmagic.language import syntax as s
from bayesmagic.model.dynamic import DynamicNetwork
from bayesmagic.questions.shared.context import Context
from bayesmagic.questions.shared.result import Result
from bayesmagic.questions.time.far import far_answer, long_run
from bayesmagic.questions.time.path import likeliest_path
from bayesmagic.questions.time.runs import drawn_run
from bayesmagic.questions.time.series import step_series
from bayesmagic.questions.time.strip import Strip
from bayesmagic.questions.time.unrolling import MOST_UNROLLED, check_effects, last_step, unrolled
from bayesmagic.questions.time.views import shown_template
from bayesmagic.questions.time.working import explained_over_time

Ask = Callable[[s.Question, Context], Result]


def answer(statement: s.Question, context: Context, ordinary: Ask) -> Result:
    """`ordinary` answers as for a model without time."""
    network = context.model
    assert isinstance(network, DynamicNetwork)
    if isinstance(statement, s.Expect | s.Quiz | s.Arithmetic | s.Save):
        return ordinary(statement, context)  # each question within it comes back here
    if isinstance(statement, s.Evaluate | s.Predict):
        hint = "in Python, `model.predict(data, target)` and `model.log_likelihood(data)` take rows as steps"
        raise QuestionError("this takes each row on its own, and this model's rows are steps", hint=hint)
    if isinstance(statement, s.Interval) and network.learned:
        raise QuestionError("`interval` draws each table on its own, and here all steps share one")
    if isinstance(statement, s.Show) and (view := shown_template(network, statement)):
        return view
    check_effects(network, statement)
    if result := _on_the_chain(network, statement, context):
        return result
    names_static = any(
        network.processes.spellings.get(word.text) in network.static for word in words_of(statement)
    )
    if isinstance(statement, s.Blanket) and names_static:
        raise QuestionError(f"{statement.name.text} has no step, so its blanket may run through all of them")
    if not (steps_in(network, statement) or names_static or isinstance(statement, s.Show | s.Probability)):
        example = network.name_at(network.changing[0], 3)
        raise QuestionError(
            "this model has no last step", hint=f"ask about numbered steps, such as {example}"
        )
    if isinstance(statement, s.Map) and statement.explained:
        hint = "name every variable that is unknown in those steps and has children, or ask without `explain`"
        raise QuestionError("these states are not a path through the trellis", hint=hint)
    return ordinary(*unrolled(network, statement, context, _steps_needed(network, statement)))


def _steps_needed(network: DynamicNetwork, statement: s.Question) -> int:
    """Later steps change no probability. A question about the graph needs each named variable's children."""
    is_numeric = isinstance(
        statement, s.Probability | s.Moment | s.Explain | s.Map | s.Approximate | s.Sensitivity | s.Solve
    )
    if is_numeric or (isinstance(statement, s.Show) and not steps_in(network, statement.what)):
        return 0
    return last_step(network, statement) + max(
        (one.lag for inputs in network.inputs for one in inputs), default=0
    )


def _on_the_chain(network: DynamicNetwork, statement: s.Question, context: Context) -> Result | None:
    kinds = {place.kind for _, place in steps_in(network, statement)}
    if isinstance(statement, s.WhatIf) and kinds.isdisjoint({"relative", "limit"}):
        return Strip.of(network, statement.given)
    if isinstance(statement, s.Sample):
        return drawn_run(network, statement.rows, statement.given, context.seed)
    if isinstance(statement, s.Map):
        return likeliest_path(network, statement)
    if isinstance(statement, s.Explain) and statement.order:
        return None
    question = statement.question if isinstance(statement, s.Explain) else statement
    if not isinstance(question, s.Probability | s.Moment):
        return None
    result: Result | None = None
    if "limit" in kinds:
        result = long_run(network, question)
    elif isinstance(question, s.Probability) and "relative" in kinds:
        result = step_series(network, question)
    elif kinds <= {"step", "range"} and network.unrolled_size(last_step(network, question)) > MOST_UNROLLED:
        result = far_answer(network, question)
    return explained_over_time(network, question, result) if isinstance(statement, s.Explain) else result
