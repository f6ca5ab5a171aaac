"""What the three what-if views share: the evidence, as a trait and as chips."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import traitlets

from bayesmagic.common.names import quoted, spell
from bayesmagic.common.numbers import from_log
from bayesmagic.compiler.evidence import evidence_from
from bayesmagic.inference.query import engine_of
from bayesmagic.model.evidence import Evidence, evidence_text
from bayesmagic.model.network import CoreModel, JointDistribution
from bayesmagic.notebook.widget import Json, Live
from bayesmagic.questions.whatif import view
from bayesmagic.render import whatif as static
from bayesmagic.render.document import Page


def widget_for(
    model: CoreModel, evidence: Evidence | None = None, name: str | None = None, introduce: bool = False
) -> WhatIf:
    """The live view that suits the model. With `introduce`, it also says how the model was made."""
    evidence = evidence or Evidence()
    kind: type[WhatIf]
    if isinstance(model, JointDistribution):
        from bayesmagic.notebook.joint import LiveJoint as kind
    elif model.target is None or model.target in evidence.mentioned:
        model.require_tables()
        from bayesmagic.notebook.network import LiveNetwork as kind
    else:
        from bayesmagic.notebook.classifier import LiveClassifier as kind
    return kind(model, evidence, name, introduce)


def without(evidence: Evidence, v: int) -> Evidence:
    """The evidence with `v` released."""
    observed, readings, do = (
        {other: value for other, value in part.items() if other != v}
        for part in (evidence.observed, evidence.leaf_values, evidence.do)
    )
    return replace(evidence, observed=observed, leaf_values=readings, do=do)  # type: ignore[arg-type]


class WhatIf(Live):
    """A live view of a model, which it never changes.

    `evidence` is a dict that can be read, set (also from text), observed and linked: `{"Smoker": "no"}`.
    An intervention is `{"do(Smoker)": "no"}`, and any other term `{"Cough or Fever": True}`.
    """

    evidence = traitlets.Any()
    about = traitlets.Unicode().tag(sync=True)  # HTML to show under the view

    def __init__(self, model: CoreModel, evidence: Evidence, name: str | None, introduce: bool) -> None:
        self._model, self._given, self._name = model, evidence, name
        super().__init__()
        with self._opening():
            self._start(introduce)
            self._take(evidence)

    def _start(self, introduce: bool) -> None:
        """Work that is done once."""
        raise NotImplementedError

    def _frame(self, given: Evidence) -> Json:
        """What to draw for this evidence. If it raises, the view stays as it was."""
        raise NotImplementedError

    def page(self) -> Page:
        return static.page(view(engine_of(self._model), self._given))

    def __repr__(self) -> str:
        given = evidence_text(self._given, self._model.variables)
        return f"<whatif {given}>" if given else "<whatif>"

    def _show(self, given: Evidence) -> None:
        frame = self._frame(given)
        self._given = given
        self.frame = {"chips": self._chips(given), **frame}

    def _take(self, given: Evidence) -> None:
        self._show(given)
        self.evidence = self._as_dict()

    @traitlets.validate("evidence")
    def _set_from_python(self, proposal: Any) -> dict[str, Any]:
        if not isinstance(proposal.value, dict) or proposal.value != self._as_dict():
            self._show(evidence_from(self._model, proposal.value))
        return self._as_dict()

    def _as_dict(self) -> dict[str, Any]:
        return dict(map(self._entry, self._given.terms()))

    def _entry(self, term: Evidence) -> tuple[str, str | float | bool]:
        variables = self._model.variables
        for v, state in term.observed.items():
            return variables[v].name, variables[v].states[state]
        for v, state in term.do.items():
            return f"do({variables[v].name})", variables[v].states[state]
        for v, reading in term.leaf_values.items():
            return variables[v].name, reading
        return evidence_text(term, variables), True

    def _chips(self, given: Evidence) -> list[Json]:
        chips = []
        for term in given.terms():
            key, value = self._entry(term)
            shown = quoted(value) if term.leaf_values and isinstance(value, str) else spell(value)
            text = key if value is True else f"{key[:-1]} = {shown})" if term.do else f"{key} = {shown}"
            chips.append({"key": key, "text": text, "do": bool(term.do)})
        return chips

    def _weight(self, given: Evidence, log: float) -> str:
        """P(evidence), where that is a probability or a density."""
        if given.likelihoods or given.jeffrey or not (given.observed or given.events or given.leaf_values):
            return ""
        dense = any(self._model.variables[v].domain == "continuous" for v in given.leaf_values)
        return f"{'density' if dense else 'P'}(evidence{' | do' * bool(given.do)}) = {from_log(log)}"

    def _on_reset(self) -> None:
        self._take(Evidence())

    def _on_release(self, key: str) -> None:
        self._take(Evidence.of([term for term in self._given.terms() if self._entry(term)[0] != key]))

    def _on_set(self, v: int, value: int | str | None, do: bool = False) -> None:
        """A state by its position, or whatever was typed; nothing releases the variable."""
        variable, rest = self._model.variables[v], without(self._given, v)
        if value is None or (isinstance(value, str) and not value.strip()):
            term = Evidence()
        elif not variable.discrete:
            term = evidence_from(self._model, {variable.name: value})
        else:
            state = {v: variable.find(value) if isinstance(value, str) else value}
            term = Evidence(do=state) if do else Evidence(state)
        self._take(Evidence.of([rest, term]))
