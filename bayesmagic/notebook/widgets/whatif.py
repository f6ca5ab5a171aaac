"""What the views of a model share: the evidence, as a trait and as chips."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import traitlets

from bayesmagic.compiler.python_evidence import evidence_from
from bayesmagic.errors import BayesError, QuestionError
from bayesmagic.inference import Engine
from bayesmagic.model.evidence import Evidence
from bayesmagic.model.notation import assignment_text, evidence_text, value_text
from bayesmagic.model.regions import Region
from bayesmagic.model.variables import Variable
from bayesmagic.notebook.widgets.base import Actions, JsonObject, LiveWidget
from bayesmagic.questions.whatif import static_view
from bayesmagic.render.document import abridged
from bayesmagic.render.page import Page


def without(evidence: Evidence, v: int) -> Evidence:
    """The evidence with `v` released."""
    return replace(
        evidence,
        observed={other: state for other, state in evidence.observed.items() if other != v},
        leaf_values={other: value for other, value in evidence.leaf_values.items() if other != v},
        do={other: state for other, state in evidence.do.items() if other != v},
    )


def why_not_forced(variable: Variable) -> str:
    """For a leaf, which `do` cannot set."""
    return f"Nothing depends on {variable.name}, so forcing it would change no belief."


class WhatIfWidget(LiveWidget):
    """A live view of a model, which it never changes.

    `evidence` is a dict that can be read, set (also from text), observed and linked: `{"Smoker": "no"}`.
    An intervention is `{"do(Smoker)": "no"}`, and any other term `{"Cough or Fever": True}`.
    """

    evidence = traitlets.Any()
    about = traitlets.Unicode().tag(sync=True)  # HTML to show under the view

    def __init__(self, engine: Engine, evidence: Evidence, introduce: bool) -> None:
        """With `introduce`, the view says how the model was made."""
        self._engine, self._model, self._given = engine, engine.model, evidence
        super().__init__()
        with self._opening():
            self._start()
            if introduce:
                self.about = self._introduction()
            self._set_evidence(evidence)

    def _start(self) -> None:
        """Sets up the subclass, before the first frame."""
        raise NotImplementedError

    def _introduction(self) -> str:
        """HTML: how the model was made."""
        raise NotImplementedError

    def _frame(self, given: Evidence) -> JsonObject:
        """What to draw for this evidence. If it raises, the view stays as it was."""
        raise NotImplementedError

    def _actions(self) -> Actions:
        return {"set": self._on_set, "release": self._on_release, "reset": self._on_reset}

    def page(self) -> Page:
        return static_view(self._engine, self._given).page()

    def __repr__(self) -> str:
        given = evidence_text(self._given, self._model.variables)
        return f"<whatif {given}>" if given else "<whatif>"

    def _show(self, given: Evidence) -> None:
        frame = self._frame(given)
        self._given = given
        self.frame = {"chips": [self._chip(term) for term in self._chip_terms(given)], **frame}

    def _set_evidence(self, given: Evidence) -> None:
        """Show it, and tell whoever observes the trait."""
        self._show(given)
        self.evidence = self._as_dict()

    @traitlets.validate("evidence")
    def _set_from_python(self, proposal: Mapping[str, Mapping[str, object] | str | None]) -> JsonObject:
        wanted = proposal["value"]
        if not isinstance(wanted, dict) or wanted != self._as_dict():
            self._show(evidence_from(self._model, wanted))
        return self._as_dict()

    def _as_dict(self) -> JsonObject:
        return dict(map(self._item, self._given.terms()))

    def _item(self, term: Evidence) -> tuple[str, str | float | bool]:
        """One term of the evidence, as its key and value in the trait."""
        variables = self._model.variables
        if term.observed:
            [(v, state)] = term.observed.items()
            return variables[v].name, variables[v].states[state]
        if term.do:
            [(v, state)] = term.do.items()
            return f"do({variables[v].name})", variables[v].states[state]
        if term.leaf_values:
            [(v, value)] = term.leaf_values.items()
            if not isinstance(value, Region):
                return variables[v].name, value
        return evidence_text(term, variables), True

    def _chip_terms(self, given: Evidence) -> list[Evidence]:
        """The terms that get a chip: a label with a button that releases the term."""
        return given.terms()

    def _chip(self, term: Evidence) -> JsonObject:
        key, value = self._item(term)
        if term.do:
            [v] = term.do
            text = f"do({assignment_text(self._model.names[v], str(value))})"
        elif term.observed:
            text = assignment_text(key, str(value))
        elif term.leaf_values and not term.ranges:
            text = f"{key} = {abridged(value_text(value), 80)}"
        else:
            text = key
        return {"key": key, "text": text, "do": bool(term.do)}

    def _on_reset(self) -> None:
        self._set_evidence(Evidence())

    def _on_release(self, key: str) -> None:
        self._set_evidence(Evidence.of([term for term in self._given.terms() if self._item(term)[0] != key]))

    def _on_set(self, v: int, value: int | str | None, do: bool = False) -> None:
        """`value` is a state's position, or whatever was typed. An empty one releases the variable.

        So does a text that is refused: what the variable held was only the start of that text.
        """
        rest = without(self._given, v)
        try:
            self._set_evidence(Evidence.of([rest, self._term(v, value, do)]))
        except BayesError:
            if isinstance(value, str):
                self._set_evidence(rest)
            raise

    def _term(self, v: int, value: int | str | None, do: bool) -> Evidence:
        variable = self._model.variables[v]
        if value is None or (isinstance(value, str) and not value.strip()):
            return Evidence()
        if variable.discrete:
            state = variable.find(value) if isinstance(value, str) else value
            return Evidence(do={v: state}) if do else Evidence({v: state})
        if do:
            raise QuestionError(why_not_forced(variable))
        return evidence_from(self._model, {variable.name: value})
