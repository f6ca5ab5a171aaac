"""Samples that were drawn by hand, written out: each draw, each weight, and the table of them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from bayesmagic.common.names import name_text
from bayesmagic.common.numbers import number
from bayesmagic.common.wording import listing
from bayesmagic.model.evidence import state_is
from bayesmagic.model.notation import event_text
from bayesmagic.questions.approximate.by_hand import Draw, DrawChoice, HandSample, HandSampler
from bayesmagic.questions.explain.elimination import holds_in
from bayesmagic.questions.explain.factor_math import MOST_FACTORS, FactorWriter
from bayesmagic.questions.shared.query import Query
from bayesmagic.questions.shared.steps import Step
from bayesmagic.render.document import Block, Cell, Equation, Grid, Inline, Line, Row, Text, muted, strong
from bayesmagic.render.figures import as_written, figure
from bayesmagic.render.labels import names_of, state_names
from bayesmagic.render.math import Math, Phrase, Prob

_MOST_DRAWS = 12  # that are listed, of one sample
_MOST_OPTIONS = 4  # whose chances are listed, of one draw
_MOST_COLUMNS = 10


class SampleWriter:
    def __init__(self, sampler: HandSampler) -> None:
        self._sampler, self._network = sampler, sampler.network
        self._write = FactorWriter(sampler.derivation)

    def start(self, sample: HandSample) -> Step:
        verdict = "The chain starts here." if sample.weight else "This case is impossible, so draw again."
        return self._step("Start, with the evidence held", sample, [Line(verdict, 1)])

    def sample(self, place: int, sample: HandSample) -> Step:
        closing: Sequence[Block] = []
        match self._sampler.method:
            case "rejection":
                kept = "It agrees with the evidence, and is kept."
                closing = [
                    Line(kept if sample.weight else "It contradicts the evidence, and is rejected.", 1)
                ]
            case "weighting":
                closing = [self._weight(sample)]
            case "gibbs":
                closing = list(self._products(sample))
        return self._step(f"Sample {place}", sample, closing)

    def table(self, samples: Sequence[HandSample], count: int, total: Fraction, query: Query) -> Grid:
        """A row for each sample. Those that count towards the event are marked."""
        network, sampler, event = self._network, self._sampler, query.event
        columns = sampler.drawn
        if len(columns) > _MOST_COLUMNS:
            columns = list(dict.fromkeys([*query.variables, *columns]))[:_MOST_COLUMNS]
        rows = []
        for place, sample in enumerate(samples, 1):
            hit = bool(sample.weight and event and holds_in(event, sample.states))
            cells: list[Cell] = [
                str(place),
                *state_names(network, columns, (sample.states[v] for v in columns)),
            ]
            rows.append(Row([*cells, figure(sample.weight)], marked=hit))
        amount = {"rejection": "kept", "weighting": "weight", "gibbs": "counts"}[sampler.method]
        header = ["sample", *(network.names[v] for v in columns), amount]
        foot: list[Cell] = ["total", *("" for _ in columns), figure(total)]
        title = "" if columns is sampler.drawn else f"{len(columns)} of the {len(sampler.drawn):,} variables"
        return Grid(header, rows, [foot], title, total=count)

    def _step(self, title: str, sample: HandSample, closing: Sequence[Block]) -> Step:
        shown = sample.draws[:_MOST_DRAWS]
        header = ["draw from", "chances", "number", "picks"]
        grid = Grid(header, list(map(self._draw_row, shown)), total=len(sample.draws))
        touched = [v for draw in shown for v in draw.choice.variables]
        return Step(title, [grid, *closing] if shown else closing, touched)

    def _draw_row(self, draw: Draw) -> list[Cell]:
        choice = draw.choice
        drawn = as_written(draw.number) if isinstance(draw.number, Fraction) else number(draw.number)
        picked = ", ".join(state_names(self._network, choice.variables, choice.options[draw.picked]))
        return [self._distribution(choice), self._chances(draw), drawn, strong(picked)]

    def _distribution(self, choice: DrawChoice) -> Prob:
        network = self._network
        subject = listing([name_text(network.names[v]) for v in choice.variables], 6)
        given = [event_text(state_is(v, state), network.variables) for v, state in choice.given.items()]
        return Prob(subject, "rest" if choice.factors else listing(given, 4))

    def _chances(self, draw: Draw) -> Text:
        """Of many options, only the range of numbers that picks this one."""
        choice, bounds = draw.choice, [Fraction(0), *draw.choice.totals]
        if len(choice.options) * len(choice.variables) > _MOST_OPTIONS:
            return [
                muted("its share is "),
                figure(bounds[draw.picked]),
                muted(" to "),
                figure(bounds[draw.picked + 1]),
            ]
        parts: list[Inline] = []
        for place, option in enumerate(choice.options):
            label = ", ".join(state_names(self._network, choice.variables, option))
            parts += ["; ", muted(f"{label} "), figure(bounds[place + 1] - bounds[place])]
        return parts[1:]

    def _weight(self, sample: HandSample) -> Block:
        write, findings = self._write, self._sampler.findings
        if not findings:
            return Line("With no evidence, its weight is 1.", 1)
        sides: list[Math] = [write.product(findings, sample.states)]
        if 1 < len(findings) <= MOST_FACTORS:
            sides.append(write.numbers(findings, sample.states))
        return Equation(Phrase("weight"), [*sides, figure(sample.weight)])

    def _products(self, sample: HandSample) -> Iterator[Block]:
        """Where a Gibbs draw's chances come from: a product for each option, which is then normalised."""
        write = self._write
        for draw in sample.draws[:_MOST_DRAWS]:
            choice = draw.choice
            line: list[Inline] = [self._distribution(choice), " ∝ ", write.product(choice.factors)]
            if len(choice.options) * len(choice.factors) <= MOST_FACTORS:
                for place, option in enumerate(choice.options):
                    states = {**choice.given, **dict(zip(choice.variables, option, strict=True))}
                    line += [" against " if place else ": ", write.numbers(choice.factors, states)]
            if len(choice.variables) > 1:
                line.append(
                    muted(f". Zeros tie {names_of(self._network, choice.variables)}, so they go as one.")
                )
            yield Line(line, 1)
