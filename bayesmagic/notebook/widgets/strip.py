"""The live view of a dynamic network: click findings into a strip of steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from traitlets import Dict, validate

from bayesmagic.compiler.time.findings import terms_from
from bayesmagic.notebook.widgets.base import Actions, LiveWidget, inner_html, script
from bayesmagic.questions.time.strip import MOST_STEPS, Strip
from bayesmagic.render.math import Prob
from bayesmagic.render.model import dynamic_blocks
from bayesmagic.render.page import Page

_MOST_CLICKED = 4  # states; with more, a cell is a list to choose from


class StripWidget(LiveWidget):
    """`evidence` holds the findings in its cells, such as {"Umbrella[1]": "yes"}."""

    evidence = Dict()

    _esm = script("strip.js")

    def __init__(self, strip: Strip, introduce: bool = False) -> None:
        self._strip = self._initial = strip
        self._about = inner_html(dynamic_blocks(strip.network)) if introduce else ""
        super().__init__()
        with self._opening():
            self._show(strip)

    def page(self) -> Page:
        return self._strip.page()

    def _actions(self) -> Actions:
        return {
            "set": lambda process, step, text: self._show(self._strip.with_cell(process, step, text.strip())),
            "steps": lambda more: self._show(self._strip.with_steps(self._strip.steps + more)),
            "watch": lambda process, state: self._show(replace(self._strip, watched=(process, state))),
            "reset": lambda: self._show(replace(self._initial, watched=self._strip.watched)),
        }

    def _findings(self) -> dict[str, str]:
        return {
            self._strip.network.name_at(*place): text for place, text in sorted(self._strip.cells.items())
        }

    @validate("evidence")
    def _take_evidence(self, proposal: Mapping[str, Mapping[str, object]]) -> dict[str, str]:
        if proposal["value"] != self._findings():
            strip = Strip.of(self._strip.network, terms_from(proposal["value"]))
            self._draw(replace(strip, steps=max(strip.steps, self._strip.steps), watched=self._strip.watched))
        return self._findings()

    def _show(self, strip: Strip) -> None:
        self._draw(strip)
        self.evidence = self._findings()

    def _draw(self, strip: Strip) -> None:
        """Impossible findings raise before anything has changed."""
        network, plot, given = strip.network, inner_html(strip.blocks()), strip.evidence()
        rows = [
            {
                "name": variable.name,
                "states": variable.states,
                "clicked": 0 < len(variable.states) <= _MOST_CLICKED,
                "static": p in network.static,
                "cells": [
                    strip.cells.get((p, t), "")
                    for t in range(1, 2 if p in network.static else strip.steps + 1)
                ],
            }
            for p, variable in enumerate(network.processes.variables)
        ]
        self._strip = strip
        self.frame = {
            "about": self._about,
            "rows": rows,
            "steps": strip.steps,
            "most": MOST_STEPS,
            "watched": list(strip.watched),
            "others": ", ".join(strip.others),
            "plot": plot,
            "question": Prob(strip.subject, given).text,
        }
